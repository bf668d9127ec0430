//! Landlock keeps a job from changing names by itself, and from the host's Unix sockets.
//!
//! Reading needs no rules, since the job's root holds only what it may read. The calls are raw because the
//! rules name folders that exist only in the child, which must not allocate.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use super::sys::{self, syscall};

const WRITE_FILE: u64 = 1 << 1;
/// From removing a folder (bit 4) to moving between folders (bit 13).
const CHANGE_NAMES: u64 = (1 << 14) - (1 << 4);
const TRUNCATE: u64 = 1 << 14;
const CONNECT_BY_PATH: u64 = 1 << 16;
const ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;

#[derive(Clone, Copy)]
pub(super) enum Right {
    /// To change the contents of existing files.
    Contents,
    /// Also to make, move and remove names.
    Everything,
}

/// How a job is kept from the host's Unix sockets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UnixSockets {
    /// Landlock tells them from the job's own.
    Scoped,
    /// The job has only connected kinds, which the broker connects.
    Brokered,
    /// The job has only connected pairs.
    Denied,
}

/// The kernel's version of Landlock.
#[derive(Clone, Copy)]
pub(super) struct Landlock(pub(super) i32);

#[repr(C, packed)]
struct PathBeneath {
    access: u64,
    folder: i32,
}

impl Landlock {
    /// Version 2 came with Linux 5.19, as did the last of the seccomp features that we use.
    pub(super) fn detect() -> Option<Self> {
        // SAFETY: with flag 1 and no attributes, the call only returns the version.
        unsafe { syscall!(SYS_landlock_create_ruleset, 0, 0, 1) }
            .ok()
            .filter(|version| *version >= 2)
            .map(Self)
    }

    pub(super) fn unix_sockets(self, has_network: bool) -> UnixSockets {
        match (self.0, has_network) {
            (9.., _) => UnixSockets::Scoped,
            (_, false) => UnixSockets::Brokered,
            (_, true) => UnixSockets::Denied,
        }
    }

    pub(super) fn restrict(self, rules: &[(CString, Right)]) -> io::Result<i32> {
        let since = |version, rights| if self.0 >= version { rights } else { 0 };
        let contents = WRITE_FILE | since(3, TRUNCATE);
        let handled =
            [contents | CHANGE_NAMES | since(9, CONNECT_BY_PATH), 0, since(6, ABSTRACT_SOCKETS_AND_SIGNALS)];
        // SAFETY: the array has the layout of `landlock_ruleset_attr`, and the new descriptor is ours alone.
        let ruleset = unsafe {
            OwnedFd::from_raw_fd(syscall!(
                SYS_landlock_create_ruleset,
                handled.as_ptr(),
                size_of_val(&handled),
                0
            )?)
        };
        for (path, right) in rules {
            let folder = sys::open(libc::AT_FDCWD, path, libc::O_PATH, 0, libc::RESOLVE_NO_SYMLINKS)?;
            let access = match right {
                Right::Contents => contents,
                Right::Everything => contents | CHANGE_NAMES,
            };
            let rule = PathBeneath { access, folder: folder.as_raw_fd() };
            // SAFETY: rule type 1 takes a `landlock_path_beneath_attr`, whose layout `rule` has.
            unsafe { syscall!(SYS_landlock_add_rule, &ruleset, 1, &raw const rule, 0) }?;
        }
        // SAFETY: the call takes no pointer.
        unsafe { syscall!(SYS_landlock_restrict_self, &ruleset, 0) }
    }
}
