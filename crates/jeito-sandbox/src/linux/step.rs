//! One step in building a job's file system. The parent plans them and the child, without allocating, takes them.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, OwnedFd};

use super::sys::{self, syscall};

#[derive(Debug)]
pub(super) enum Step {
    /// Stops mounts from spreading to or from the host.
    Detach,
    Folder(CString, u32),
    File(CString, u32, Vec<u8>),
    Link {
        path: CString,
        text: CString,
    },
    /// Writes to a file of `/proc`.
    Set(&'static CStr, String),
    Mount {
        kind: &'static CStr,
        path: CString,
        flags: u64,
        options: CString,
    },
    /// With `is_optional`, a target that has gone or is out of reach is no fault.
    Bind {
        source: CString,
        target: CString,
        attributes: u64,
        is_optional: bool,
    },
    ReadOnly(CString),
    /// Makes `root` the root, and leaves the old one at `old` or, without it, drops it.
    Pivot {
        root: CString,
        old: Option<&'static CStr>,
    },
    Enter(CString),
    RaiseLoopback,
}

impl Step {
    pub(super) fn take(&self) -> io::Result<()> {
        const HERE: i32 = libc::AT_FDCWD;
        // SAFETY: every pointer is to a C string, or is null where the call allows it.
        unsafe {
            match self {
                Self::Detach => syscall!(SYS_mount, 0, c"/", 0, libc::MS_REC | libc::MS_PRIVATE, 0)?,
                Self::Folder(path, mode) => syscall!(SYS_mkdirat, HERE, path.as_c_str(), *mode)?,
                Self::Link { path, text } => syscall!(SYS_symlinkat, text.as_c_str(), HERE, path.as_c_str())?,
                Self::Mount { kind, path, flags, options } => {
                    syscall!(SYS_mount, *kind, path.as_c_str(), *kind, *flags, options.as_c_str())?
                }
                Self::Enter(path) => syscall!(SYS_chdir, path.as_c_str())?,
                Self::Pivot { root, old } => {
                    syscall!(SYS_chdir, root.as_c_str())?;
                    syscall!(SYS_pivot_root, c".", old.unwrap_or(c"."))?;
                    if old.is_some() { 0 } else { syscall!(SYS_umount2, c".", libc::MNT_DETACH)? }
                }
                Self::File(path, mode, bytes) => {
                    return write(path, libc::O_CREAT | libc::O_EXCL, *mode, bytes);
                }
                Self::Set(path, text) => return write(path, 0, 0, text.as_bytes()),
                Self::ReadOnly(path) => set_attributes(&find(path)?, libc::MOUNT_ATTR_RDONLY, 0)?,
                Self::RaiseLoopback => raise_loopback()?,
                Self::Bind { source, target, attributes, is_optional } => match find(target) {
                    Err(error)
                        if *is_optional && matches!(sys::errno(&error), libc::ENOENT | libc::EACCES) =>
                    {
                        0
                    }
                    target => bind(&find(source)?, &target?, *attributes)?,
                },
            };
        }
        Ok(())
    }
}

fn write(path: &CStr, flags: i32, mode: u32, bytes: &[u8]) -> io::Result<()> {
    File::from(sys::open(libc::AT_FDCWD, path, libc::O_WRONLY | flags, mode, 0)?).write_all(bytes)
}

/// The plan's paths have no links, so one that appears since is an attempt to redirect a mount.
fn find(path: &CStr) -> io::Result<OwnedFd> {
    sys::open(libc::AT_FDCWD, path, libc::O_PATH, 0, libc::RESOLVE_NO_SYMLINKS)
}

fn bind(source: &OwnedFd, target: &OwnedFd, attributes: u64) -> io::Result<i32> {
    let whole = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE).cast_unsigned();
    let flags = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | whole;
    // SAFETY: the path is a C string, and the new descriptor is ours alone.
    let tree = unsafe { OwnedFd::from_raw_fd(syscall!(SYS_open_tree, source, c"", flags)?) };
    set_attributes(&tree, attributes, libc::AT_RECURSIVE)?;
    let flags = libc::MOVE_MOUNT_F_EMPTY_PATH | libc::MOVE_MOUNT_T_EMPTY_PATH;
    // SAFETY: both paths are C strings.
    unsafe { syscall!(SYS_move_mount, &tree, c"", target, c"", flags) }
}

fn set_attributes(mount: &OwnedFd, attributes: u64, flags: i32) -> io::Result<i32> {
    let change = [attributes, 0, 0, 0];
    // SAFETY: the array has the layout of `struct mount_attr`.
    unsafe {
        syscall!(
            SYS_mount_setattr,
            mount,
            c"",
            flags | libc::AT_EMPTY_PATH,
            change.as_ptr(),
            size_of_val(&change)
        )
    }
}

/// The job's own loopback, so that its processes can serve each other.
fn raise_loopback() -> io::Result<i32> {
    // A `struct ifreq`: the name, then `IFF_UP` as the flags.
    let mut request = [0_u8; size_of::<libc::ifreq>()];
    request[..2].copy_from_slice(b"lo");
    request[libc::IFNAMSIZ] = 1;
    // SAFETY: the new descriptor is ours alone, and the request has the size that the call reads.
    unsafe {
        let socket = OwnedFd::from_raw_fd(syscall!(SYS_socket, libc::AF_INET, libc::SOCK_DGRAM, 0)?);
        syscall!(SYS_ioctl, &socket, libc::SIOCSIFFLAGS, request.as_ptr())
    }
}
