//! Raw system calls. Nothing here allocates, so a forked child may use it.

use std::ffi::{CStr, c_long};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

/// Makes a system call, passing each argument as a whole register. It must be used in an `unsafe` block.
macro_rules! syscall {
    ($number:ident $(, $argument:expr)*) => {
        $crate::linux::sys::checked(libc::syscall(libc::$number $(, $crate::linux::sys::Word::word($argument))*))
    };
}
pub(super) use syscall;

/// What can be an argument of a system call.
pub(super) trait Word {
    fn word(self) -> usize;
}

macro_rules! numbers_are_words {
    ($($number:ty),*) => {$(
        impl Word for $number {
            #[allow(clippy::cast_sign_loss, clippy::cast_possible_truncation, reason = "only the bits matter")]
            fn word(self) -> usize {
                self as usize
            }
        }
    )*};
}
numbers_are_words!(i32, u32, u64, usize);

impl<T> Word for *const T {
    fn word(self) -> usize {
        self.expose_provenance()
    }
}

impl<T> Word for *mut T {
    fn word(self) -> usize {
        self.expose_provenance()
    }
}

impl Word for &CStr {
    fn word(self) -> usize {
        self.as_ptr().word()
    }
}

impl Word for &OwnedFd {
    fn word(self) -> usize {
        self.as_raw_fd().word()
    }
}

pub(super) fn checked(result: c_long) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(i32::try_from(result).unwrap_or(i32::MAX)) }
}

pub(super) fn errno(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(libc::EINVAL)
}

/// Repeats a call that a signal interrupted.
pub(super) fn uninterrupted(mut call: impl FnMut() -> io::Result<i32>) -> io::Result<i32> {
    loop {
        match call() {
            Err(error) if errno(&error) == libc::EINTR => {}
            result => return result,
        }
    }
}

/// `openat2`, with the descriptor closed on exec.
pub(super) fn open(folder: RawFd, path: &CStr, flags: i32, mode: u32, resolve: u64) -> io::Result<OwnedFd> {
    let how = [u64::from((flags | libc::O_CLOEXEC).cast_unsigned()), mode.into(), resolve];
    // SAFETY: `how` has the layout of `struct open_how`, and the new descriptor is ours alone.
    unsafe {
        syscall!(SYS_openat2, folder, path, how.as_ptr(), size_of_val(&how))
            .map(|fd| OwnedFd::from_raw_fd(fd))
    }
}

/// Gives up this thread's capabilities. Other threads keep theirs.
pub(super) fn drop_capabilities() -> io::Result<i32> {
    const VERSION_3: u32 = 0x2008_0522;
    let (header, sets) = ([VERSION_3, 0], [0_u32; 6]);
    // SAFETY: the arrays have the layout of the header and of the two sets that version 3 takes.
    unsafe { syscall!(SYS_capset, header.as_ptr(), sets.as_ptr()) }
}
