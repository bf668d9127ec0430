//! Telling that a file has changed, without reading it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, SystemTime};

const PAUSE: Duration = Duration::from_millis(5);
/// Enough to outlast [`SAVING_TIME`]: on a busy machine an editor can stall between emptying and writing.
const ATTEMPTS: usize = 200;
/// A file that has been empty for longer is not in the middle of being saved.
const SAVING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) bytes: u64,
    modified: Option<SystemTime>,
    /// The inode and the time of its last change, which a copy that keeps times does not keep.
    identity: (u64, i64, i64),
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok(), identity })
    }

    /// Saving in place empties a file first.
    fn is_being_saved(self) -> bool {
        self.bytes == 0 && self.modified.is_some_and(|time| time.elapsed().is_ok_and(|age| age < SAVING_TIME))
    }
}

/// What `read` gives while `path` holds still. A file that never does is taken as it comes.
pub(crate) fn steadily<T>(path: &Path, mut read: impl FnMut() -> T) -> T {
    for _ in 0..ATTEMPTS {
        let before = Stamp::of(path);
        if !before.is_some_and(Stamp::is_being_saved) {
            let value = read();
            if Stamp::of(path) == before {
                return value;
            }
        }
        std::thread::sleep(PAUSE);
    }
    read()
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
