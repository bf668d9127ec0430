//! Connects a job's sockets for it, where Landlock cannot tell its own Unix sockets from the host's.
//!
//! Python's `multiprocessing` needs them. A checked call cannot be let through, since the job could change the
//! address or the descriptor after the check, so every `connect` is made here. That is sound only without the
//! network, when abstract names and IP addresses lead nowhere but the job's own namespace.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use super::layout::{Layer, Layout};
use super::place::Place;
use super::request::Request;
use super::sys::syscall;

const UNIX_FAMILY: [u8; 2] = 1_u16.to_ne_bytes();

pub(super) fn on_behalf(request: &Request, root: &OwnedFd, layout: &Layout) -> io::Result<i32> {
    let (socket, address) = request.socket_and_address()?;
    let name = address.strip_prefix(&UNIX_FAMILY).and_then(|rest| rest.split(|byte| *byte == 0).next());
    let Some(name) = name.filter(|name| !name.is_empty()) else { return connect(&socket, &address) };
    let path = request.absolute(libc::AT_FDCWD, OsStr::from_bytes(name).into());
    let place =
        path.and_then(|path| Place::follow(root, &path)).ok_or(io::Error::from_raw_os_error(libc::ENOENT))?;
    let file = place.open(libc::O_PATH, 0)?;
    if layout.layer_of(&place.path) != Layer::Private {
        return Err(io::Error::from_raw_os_error(libc::EACCES));
    }
    connect(
        &socket,
        &[&UNIX_FAMILY, format!("/proc/thread-self/fd/{}\0", file.as_raw_fd()).as_bytes()].concat(),
    )
}

fn connect(socket: &OwnedFd, address: &[u8]) -> io::Result<i32> {
    // SAFETY: the address has the length given.
    unsafe { syscall!(SYS_connect, socket, address.as_ptr(), address.len()) }
}
