//! The socket on which the sandbox reports to its caller. Sending does not allocate.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use super::sys::{self, syscall};

#[derive(Clone, Copy)]
pub(super) enum Report {
    /// The job is confined. The seccomp listener and the job's root folder come with this.
    Ready,
    Failed {
        stage: i32,
        errno: i32,
    },
    Ended {
        status: i32,
    },
}

/// A control message with two descriptors.
#[repr(C)]
struct Rights {
    length: usize,
    level: i32,
    kind: i32,
    descriptors: [RawFd; 2],
}

impl Rights {
    fn new(descriptors: [RawFd; 2]) -> Self {
        Self { length: size_of::<Self>(), level: libc::SOL_SOCKET, kind: libc::SCM_RIGHTS, descriptors }
    }
}

/// The kernel's `msghdr`, whose fields the C libraries declare in different widths.
#[repr(C)]
struct Header {
    name: [usize; 2],
    parts: *mut libc::iovec,
    part_count: usize,
    rights: *mut Rights,
    rights_length: usize,
    flags: i32,
}

pub(super) fn pair() -> io::Result<[OwnedFd; 2]> {
    let mut ends = [0; 2];
    // SAFETY: the call fills the array with two new descriptors, which are ours alone.
    unsafe {
        syscall!(
            SYS_socketpair,
            libc::AF_UNIX,
            libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC,
            0,
            ends.as_mut_ptr()
        )?;
        Ok(ends.map(|end| OwnedFd::from_raw_fd(end)))
    }
}

fn with_header<T>(
    words: &mut [i32; 3],
    rights: Option<&mut Rights>,
    call: impl FnOnce(*mut Header) -> T,
) -> T {
    let mut part = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(words) };
    let rights_length = if rights.is_some() { size_of::<Rights>() } else { 0 };
    let rights = rights.map_or(std::ptr::null_mut(), std::ptr::from_mut);
    let mut header =
        Header { name: [0; 2], parts: &raw mut part, part_count: 1, rights, rights_length, flags: 0 };
    call(&raw mut header)
}

pub(super) fn send(socket: RawFd, report: Report, descriptors: Option<[RawFd; 2]>) -> io::Result<i32> {
    let mut words = match report {
        Report::Ready => [1, 0, 0],
        Report::Failed { stage, errno } => [2, stage, errno],
        Report::Ended { status } => [3, status, 0],
    };
    with_header(&mut words, descriptors.map(Rights::new).as_mut(), |header| {
        // SAFETY: the header points only to values that outlive this closure.
        unsafe { syscall!(SYS_sendmsg, socket, header, libc::MSG_NOSIGNAL) }
    })
}

/// No report means that the sandbox is gone, or, with `MSG_DONTWAIT`, that it has said nothing.
pub(super) fn receive(socket: &OwnedFd, flags: i32) -> (Option<Report>, Option<[OwnedFd; 2]>) {
    let (mut words, mut rights) = ([0; 3], Rights::new([-1; 2]));
    _ = with_header(&mut words, Some(&mut rights), |header| {
        // SAFETY: the header points only to values that outlive this closure.
        sys::uninterrupted(|| unsafe {
            syscall!(SYS_recvmsg, socket, header, flags | libc::MSG_CMSG_CLOEXEC)
        })
    });
    // SAFETY: a descriptor that the kernel wrote here is new, and ours alone.
    let [first, second] = rights.descriptors.map(|fd| (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd) }));
    let report = match words {
        [1, ..] => Some(Report::Ready),
        [2, stage, errno] => Some(Report::Failed { stage, errno }),
        [3, status, _] => Some(Report::Ended { status }),
        _ => None,
    };
    (report, first.zip(second).map(Into::into))
}
