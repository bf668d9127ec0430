//! Opening files that nobody has vouched for (only regular ones, never blocking, never past a limit), and replacing one.

use std::fs::{File, Metadata, OpenOptions, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::{Reason, Rule};

/// An open regular file.
pub(crate) struct Source<'a> {
    path: &'a Path,
    file: File,
    metadata: Metadata,
    bytes: Vec<u8>,
    /// Whether `path` is a symbolic link to it.
    pub(crate) is_link: bool,
}

impl<'a> Source<'a> {
    /// Opens a path that a directory listing or an earlier check showed to be a regular file.
    pub(crate) fn open_listed(path: &'a Path) -> Result<Self, Reason> {
        let mut options = OpenOptions::new();
        // Should the file have become a pipe meanwhile, opening it must not wait for a writer.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path).map_err(|error| unreadable(path, &error))?;
        let metadata = file.metadata().map_err(|error| unreadable(path, &error))?;
        require_regular(path, &metadata)?;
        Ok(Self { path, file, metadata, bytes: Vec::new(), is_link: false })
    }

    /// Opens any path. It is examined first, because merely opening a device can have effects.
    pub(crate) fn open(path: &'a Path) -> Result<Self, Reason> {
        let own = path.symlink_metadata().map_err(|error| unreadable(path, &error))?;
        let is_link = own.is_symlink();
        require_regular(
            path,
            &if is_link { path.metadata().map_err(|error| unreadable(path, &error))? } else { own },
        )?;
        Ok(Self { is_link, ..Self::open_listed(path)? })
    }

    pub(crate) fn len(&self) -> u64 {
        self.metadata.len()
    }

    /// A number that all paths to one file share, and no other file has.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        #[cfg(unix)]
        let identity = Some(&self.metadata)
            .filter(|metadata| metadata.nlink() == 1)
            .map(|metadata| (metadata.dev(), metadata.ino()));
        #[cfg(not(unix))]
        let identity = None::<(u64, u64)>;
        // Hard links are separate skills, so there only the real path will do.
        match identity {
            Some(identity) => identity.hash(&mut hasher),
            None => self.path.canonicalize().as_deref().unwrap_or(self.path).hash(&mut hasher),
        }
        hasher.finish()
    }

    /// The first `length` bytes, or all of a shorter file.
    pub(crate) fn head(&mut self, length: u64) -> Result<&[u8], Reason> {
        let missing = length.min(self.len()).saturating_sub(self.bytes.len() as u64);
        self.bytes.reserve_exact(usize::try_from(missing).unwrap_or_default());
        (&self.file)
            .take(missing)
            .read_to_end(&mut self.bytes)
            .map_err(|error| unreadable(self.path, &error))?;
        Ok(&self.bytes[..self.bytes.len().min(usize::try_from(length).unwrap_or(usize::MAX))])
    }

    /// The whole file. The caller has checked [`Self::len`].
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>, Reason> {
        self.head(u64::MAX)?;
        Ok(self.bytes)
    }
}

/// The whole of a regular file of at most `limit` bytes, which is a whole number of MiB.
pub(crate) fn read_within(path: &Path, limit: u64) -> Result<Vec<u8>, Reason> {
    let source = Source::open(path)?;
    if source.len() > limit {
        let message = format!("{} is over the limit of {} MiB", path.display(), limit >> 20);
        return Err(Reason::new(Rule::UnreadableFile, message, "make it smaller, or remove it"));
    }
    source.into_bytes()
}

/// The text of a regular file of at most `limit` bytes, in UTF-8 or marked as UTF-16. `None` if nothing is there.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>, Reason> {
    let is_absent = |error: io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    if path.symlink_metadata().is_err_and(is_absent) {
        return Ok(None);
    }
    match encoding_rs::UTF_8.decode(&read_within(path, limit)?) {
        (text, _, false) => Ok(Some(text.into_owned())),
        _ => Err(Reason::new(Rule::NotUtf8, format!("{} is not UTF-8", path.display()), "save it as UTF-8")),
    }
}

fn require_regular(path: &Path, metadata: &Metadata) -> Result<(), Reason> {
    if metadata.is_file() { Ok(()) } else { Err(not_regular(path, metadata.is_dir())) }
}

pub(crate) fn not_regular(path: &Path, is_dir: bool) -> Reason {
    let kind = if is_dir { "a folder" } else { "a pipe, socket or device" };
    let message = format!("{} is {kind}, not a regular file", path.display());
    Reason::new(Rule::NotARegularFile, message, "only regular files are read")
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Reason {
    if error.kind() != ErrorKind::PermissionDenied
        && let Ok(target) = path.read_link()
        && !path.exists()
    {
        let message = format!("the link to {} leads nowhere", target.display());
        return Reason::new(Rule::BrokenLink, message, "restore its target, or remove the link");
    }
    let message = format!("{} cannot be read: {error}", path.display());
    Reason::new(Rule::UnreadableFile, message, "check that it exists and that you may read it")
}

/// Writes a file in one step, so that a failure loses nothing. A link to it and its permissions stay.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = crate::real_path(&std::path::absolute(path)?);
    let mut staged =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        if !old.is_file() || old.permissions().readonly() {
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "it is read-only, or not a regular file",
            ));
        }
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.write_all(bytes)?;
    staged.as_file().sync_data()?;
    Ok(staged.persist(path).map(drop)?)
}

/// Keeps other runs from changing `dir` until the file is dropped, or this process dies.
pub fn hold_folder(dir: &Path) -> Result<File, Reason> {
    let (file, start) = (File::open(dir).map_err(|error| unreadable(dir, &error))?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(unreadable(dir, &error)),
            Err(TryLockError::WouldBlock) if start.elapsed() < Duration::from_mins(2) => {
                std::thread::sleep(Duration::from_millis(10));
            }
            Err(TryLockError::WouldBlock) => {
                let message = format!("another jeito has been changing {} for two minutes", dir.display());
                return Err(Reason::new(Rule::NameInUse, message, "let it finish, or stop it"));
            }
        }
    }
}
