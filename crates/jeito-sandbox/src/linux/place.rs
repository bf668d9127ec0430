//! A name in a folder of the job's file system, held open so that it cannot be swapped after a check.

use std::ffi::{CString, OsStr};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::layout::c_string;
use super::sys::{self, Word, syscall};
use crate::view::route::MOST_LINKS;

pub(super) struct Place {
    pub(super) folder: OwnedFd,
    /// One component. It keeps a final slash, with which the kernel insists on a folder.
    pub(super) name: CString,
    /// Absolute and free of links.
    pub(super) path: PathBuf,
    bare_name: CString,
}

impl Place {
    /// Resolves all but the last component of `path`, as the job would.
    pub(super) fn find(root: &OwnedFd, path: &Path) -> Option<Self> {
        let bytes = path.as_os_str().as_bytes();
        let end = bytes.iter().rposition(|byte| *byte != b'/')?;
        let start = bytes[..end].iter().rposition(|byte| *byte == b'/')? + 1;
        let [parent, name, bare_name] =
            [&bytes[..start], &bytes[start..], &bytes[start..=end]].map(OsStr::from_bytes);
        if bare_name == "." || bare_name == ".." {
            return None;
        }
        let (parent, resolve) = (c_string(parent), libc::RESOLVE_IN_ROOT | libc::RESOLVE_NO_MAGICLINKS);
        let open = || sys::open(root.as_raw_fd(), &parent, libc::O_PATH | libc::O_DIRECTORY, 0, resolve);
        // The kernel gives up on `..` if anything on the machine is renamed meanwhile.
        let is_settled =
            |result: &io::Result<_>| !result.as_ref().is_err_and(|error| sys::errno(error) == libc::EAGAIN);
        let folder = std::iter::repeat_with(open).take(100).find(is_settled)?.ok()?;
        let path =
            std::fs::read_link(format!("/proc/thread-self/fd/{}", folder.as_raw_fd())).ok()?.join(bare_name);
        Some(Self { folder, name: c_string(name), path, bare_name: c_string(bare_name) })
    }

    /// Also follows links in the last component, to a name that need not exist.
    pub(super) fn follow(root: &OwnedFd, path: &Path) -> Option<Self> {
        let mut place = Self::find(root, path)?;
        for _ in 0..MOST_LINKS {
            let Some(text) = place.link_text() else { return Some(place) };
            place = Self::find(root, &place.path.parent()?.join(text))?;
        }
        None
    }

    fn link_text(&self) -> Option<PathBuf> {
        let mut text = [0_u8; 4096];
        // SAFETY: the name is a C string, and the buffer has the length given.
        let length = unsafe {
            syscall!(SYS_readlinkat, &self.folder, &*self.bare_name, text.as_mut_ptr(), text.len())
        };
        Some(OsStr::from_bytes(&text[..length.ok()?.word()]).into())
    }

    /// The `S_IF…` kind of what has this name, if anything does.
    pub(super) fn kind(&self) -> Option<u32> {
        status(self.folder.as_raw_fd(), &self.bare_name).map(|status| status.st_mode & libc::S_IFMT)
    }

    /// The kernel keeps the job from removing its own mount points, but would let us, from outside.
    pub(super) fn is_mount_point(&self) -> bool {
        let flags = libc::O_PATH | libc::O_NOFOLLOW;
        sys::open(self.folder.as_raw_fd(), &self.bare_name, flags, 0, libc::RESOLVE_NO_XDEV)
            .is_err_and(|error| sys::errno(&error) == libc::EXDEV)
    }

    pub(super) fn open(&self, flags: i32, mode: u32) -> io::Result<OwnedFd> {
        sys::open(self.folder.as_raw_fd(), &self.name, flags, mode, libc::RESOLVE_NO_SYMLINKS)
    }

    pub(super) fn remove(&self, flags: i32) -> io::Result<i32> {
        // SAFETY: the name is a C string.
        unsafe { syscall!(SYS_unlinkat, &self.folder, &*self.name, flags) }
    }
}

/// `lstat`, in the kernel's own layout.
pub(super) fn status(folder: i32, path: &std::ffi::CStr) -> Option<libc::stat> {
    // SAFETY: the status is plain numbers, which the call fills.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        syscall!(SYS_newfstatat, folder, path, &raw mut status, libc::AT_SYMLINK_NOFOLLOW)
            .ok()
            .map(|_| status)
    }
}
