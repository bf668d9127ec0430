//! Makes git take a tracked file that is masked for unchanged, without reading it.
//!
//! Git reads a file unless its status matches its index entry and is older than the index. Where that does not
//! hold, the job is given a backdated status, and a copy of the index that matches it. If git saves that index,
//! the entry is merely out of date, so git outside the sandbox compares the content and misses no change.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::index::{DEVICE, Entry, Index, MODE, MODIFIED, Stamp};
use super::layout::c_string;
use super::place::{self, Place};
use super::sys::syscall;
use crate::view::route::Route;
use crate::view::{View, git};

const LARGEST_INDEX_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Tracked {
    pub(super) may_have_any: bool,
    backdated: BTreeMap<PathBuf, libc::stat>,
    /// The worktree of each index that has a backdated file.
    worktrees: BTreeMap<PathBuf, PathBuf>,
}

impl Tracked {
    pub(super) fn of(view: &View) -> Self {
        let mut by_worktree: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for (worktree, name) in view.masked.iter().filter_map(|path| git::split_at_worktree(path)) {
            by_worktree.entry(worktree).or_default().push(name);
        }
        let mut tracked = Self::default();
        for (worktree, names) in by_worktree {
            tracked.add_worktree(worktree, &names);
        }
        tracked
    }

    fn add_worktree(&mut self, worktree: &Path, masked: &[&Path]) -> Option<()> {
        let path = Route::to(&git::git_dir_of(worktree).join("index")).target;
        path.is_file().then_some(())?;
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path).ok()?;
        let (index, written) = (Index::parse(&contents(&file)?)?, file.metadata().ok()?.mtime());
        self.may_have_any |= index.is_split;
        for entry in index.entries.iter().filter(|entry| masked.contains(&&*entry.name)) {
            self.may_have_any = true;
            let file = worktree.join(&entry.name);
            let Some(mut status) = place::status(libc::AT_FDCWD, &c_string(&file)) else { continue };
            let is_settled = status.st_mtime < written && stamp(&status, entry) == entry.stamp;
            let mode = status.st_mode & !libc::S_IXUSR | entry.stamp[MODE] & libc::S_IXUSR;
            if status.st_mode & libc::S_IFMT == libc::S_IFREG && !(is_settled && mode == status.st_mode) {
                status.st_mtime = status.st_mtime.min(written).saturating_sub(1);
                status.st_mode = mode;
                // A size of zero is git's own mark for an entry that it must compare.
                status.st_size = status.st_size.max(1);
                self.backdated.insert(file, status);
                self.worktrees.insert(path.clone(), worktree.into());
            }
        }
        Some(())
    }

    pub(super) fn amends_an_index(&self) -> bool {
        !self.worktrees.is_empty()
    }

    /// What `lstat` tells the job of a masked file.
    pub(super) fn status(&self, path: &Path) -> Option<libc::stat> {
        self.backdated.get(path).copied().or_else(|| place::status(libc::AT_FDCWD, &c_string(path)))
    }

    /// The copy to read in place of `path`, if that is an index with a backdated file.
    pub(super) fn amended_index(&self, root: &OwnedFd, path: &Path) -> Option<OwnedFd> {
        path.ends_with("index").then_some(())?;
        let place = Place::find(root, path).filter(|place| place.kind() == Some(libc::S_IFREG))?;
        let worktree = self.worktrees.get(&place.path)?;
        let original = File::from(place.open(libc::O_RDONLY | libc::O_NONBLOCK, 0).ok()?);
        let mut bytes = contents(&original)?;
        Index::parse(&bytes)?.restamp(&mut bytes, |entry| {
            self.backdated.get(&worktree.join(&entry.name)).map(|status| stamp(status, entry))
        });
        // SAFETY: the name is a C string, and the new descriptor is ours alone.
        let mut copy =
            unsafe { File::from_raw_fd(syscall!(SYS_memfd_create, c"index", libc::MFD_CLOEXEC).ok()?) };
        copy.write_all(&bytes).and_then(|()| copy.rewind()).ok()?;
        // By this time git knows which other files are too fresh to trust.
        copy.set_modified(original.metadata().ok()?.modified().ok()?).ok()?;
        Some(copy.into())
    }
}

fn contents(file: &File) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(LARGEST_INDEX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The mode stays the entry's, since it is what gets committed. Git ignores the device.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "git keeps the low half")]
fn stamp(status: &libc::stat, entry: &Entry) -> Stamp {
    let mut stamp = entry.stamp;
    stamp[..MODIFIED].copy_from_slice(&[status.st_ctime as u32, status.st_ctime_nsec as u32]);
    stamp[MODIFIED..DEVICE].copy_from_slice(&[status.st_mtime as u32, status.st_mtime_nsec as u32]);
    stamp[DEVICE + 1] = status.st_ino as u32;
    stamp[MODE + 1..].copy_from_slice(&[status.st_uid, status.st_gid, status.st_size as u32]);
    stamp
}
