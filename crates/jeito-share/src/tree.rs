//! A skill's files in memory, and their hashes.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeito_core::limits::{BUNDLE_BYTES, BUNDLE_FILES};
use jeito_core::{DEBRIS, Host, digest, is_env_file, unignored_paths};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Plain,
    /// Only its owner may read it.
    Private,
    Executable,
    /// Only the user makes these: a source's links are replaced by what they lead to. The bytes are the target.
    Link,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) mode: Mode,
    pub(crate) hash: String,
}

/// `bytes` with line feeds for line ends, if it is text.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') || bytes.contains(&0) {
        return bytes.into();
    }
    let kept =
        bytes.iter().enumerate().filter(|&(at, &byte)| byte != b'\r' || bytes.get(at + 1) != Some(&b'\n'));
    kept.map(|(_, &byte)| byte).collect()
}

impl File {
    /// Git changes line ends from one checkout to the next, so the hash disregards them.
    pub(crate) fn new(bytes: Vec<u8>, mode: Mode) -> Self {
        let hash = digest(&with_line_feeds(&bytes));
        Self {
            hash: if mode == Mode::Link { format!("link:{hash}") } else { hash },
            bytes: bytes.into(),
            mode,
        }
    }

    pub(crate) fn is_executable(&self) -> bool {
        self.mode == Mode::Executable
    }

    pub(crate) fn set_executable(&mut self, is_executable: bool) {
        if self.mode != Mode::Link && self.is_executable() != is_executable {
            self.mode = if is_executable { Mode::Executable } else { Mode::Plain };
        }
    }
}

/// By path, with `/` between the parts.
pub(crate) type Tree = BTreeMap<String, File>;
pub(crate) type Hashes = BTreeMap<String, String>;

pub(crate) fn hashes(tree: &Tree) -> Hashes {
    tree.iter().map(|(path, file)| (path.clone(), file.hash.clone())).collect()
}

pub(crate) fn executables(tree: &Tree) -> BTreeSet<String> {
    tree.iter().filter(|(_, file)| file.is_executable()).map(|(path, _)| path.clone()).collect()
}

/// `tree` with exactly these files executable.
pub(crate) fn with_executables(mut tree: Tree, executables: &BTreeSet<String>) -> Tree {
    for (path, file) in &mut tree {
        file.set_executable(executables.contains(path));
    }
    tree
}

/// One short name for a whole version.
pub(crate) fn digest_of(files: &Hashes) -> String {
    digest(serde_json::json!(files).to_string().as_bytes())["sha256:".len()..][..32].to_owned()
}

/// What a lock writes for a file that is gone.
const REMOVED: &str = "removed";

/// What turns `from` into `to`.
pub(crate) fn difference(from: &Hashes, to: &Hashes) -> Hashes {
    let changed = to
        .iter()
        .filter(|(path, hash)| from.get(*path) != Some(hash))
        .map(|(path, hash)| (path.clone(), hash.clone()));
    changed
        .chain(
            from.keys().filter(|path| !to.contains_key(*path)).map(|path| (path.clone(), REMOVED.to_owned())),
        )
        .collect()
}

pub(crate) fn overlaid(mut hashes: Hashes, difference: &Hashes) -> Hashes {
    hashes.extend(difference.clone());
    hashes.retain(|_, hash| hash != REMOVED);
    hashes
}

/// Such as `SKILL.md (edited), notes.md (added)`.
pub(crate) fn described(from: &Hashes, to: &Hashes) -> String {
    let changes = difference(from, to);
    let words = changes.iter().take(8).map(|(path, hash)| match (from.contains_key(path), hash == REMOVED) {
        (_, true) => format!("{path} (missing)"),
        (true, _) => format!("{path} (edited)"),
        (false, _) => format!("{path} (added)"),
    });
    words
        .chain((changes.len() > 8).then(|| format!("and {} more", changes.len() - 8)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A folder as it is on disk.
#[derive(Clone, Default)]
pub(crate) struct Folder {
    pub(crate) tree: Tree,
    /// What tools have left in it, such as `node_modules`. It is no part of the skill, and outlasts an update.
    pub(crate) debris: Vec<PathBuf>,
    /// The user's files that git ignores. They are debris too.
    ignored: Vec<PathBuf>,
}

impl Folder {
    /// The debris that no tool can make again.
    pub(crate) fn private_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.debris.iter().filter(|path| path.ends_with(".git") || is_env_file(path)).chain(&self.ignored)
    }

    /// Sets aside what git ignores in `dir`, unless it is `tracked`. No other clone has it, so no lock may list it.
    pub(crate) fn set_aside_ignored(&mut self, dir: &Path, tracked: &Hashes) {
        let shared = LazyCell::new(|| unignored_paths(dir));
        let is_ignored = |path: &String, _: &mut File| {
            let is_switch =
                || Host::ALL.iter().filter_map(|host| host.user_only_file()).any(|it| it.0 == path);
            !tracked.contains_key(path)
                && !is_switch()
                && shared.as_ref().is_some_and(|it| !it.contains(path))
        };
        self.ignored = self.tree.extract_if(.., is_ignored).map(|(path, _)| path.into()).collect();
        self.debris.extend_from_slice(&self.ignored);
    }
}

/// A `.env` file is the user's alone, unless it is among the `tracked` files.
pub(crate) fn read(dir: &Path, tracked: &Hashes) -> io::Result<Folder> {
    let (mut folder, mut pending, mut total) = (Folder::default(), vec![String::new()], 0);
    while let Some(prefix) = pending.pop() {
        for entry in dir.join(&prefix).read_dir()? {
            let entry = entry?;
            let name = entry
                .file_name()
                .into_string()
                .map_err(|name| io::Error::other(format!("the name {} is not UTF-8", name.display())))?;
            let (path, metadata) = (format!("{prefix}{name}"), entry.metadata()?);
            total += if metadata.is_file() { metadata.len() } else { 0 };
            if total > BUNDLE_BYTES || folder.tree.len() > BUNDLE_FILES {
                return Err(io::Error::other("it is over the limit of 20,000 files and 256 MiB"));
            }
            let is_secret = is_env_file(&entry.path()) && !tracked.contains_key(&path);
            let is_empty = metadata.is_dir() && entry.path().read_dir()?.next().is_none();
            if is_secret
                || is_empty
                || DEBRIS.contains(&name.as_str())
                || !(metadata.is_dir() || metadata.is_file() || metadata.is_symlink())
            {
                folder.debris.push(path.into());
            } else if metadata.is_dir() {
                pending.push(path + "/");
            } else if metadata.is_symlink() {
                folder.tree.insert(
                    path,
                    File::new(entry.path().read_link()?.to_string_lossy().as_bytes().to_vec(), Mode::Link),
                );
            } else {
                folder.tree.insert(path, File::new(fs::read(entry.path())?, mode_of(&metadata)));
            }
        }
    }
    Ok(folder)
}

pub(crate) fn mode_of(metadata: &fs::Metadata) -> Mode {
    #[cfg(unix)]
    match std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) {
        bits if bits & 0o100 != 0 => return Mode::Executable,
        bits if bits & 0o044 == 0 => return Mode::Private,
        _ => {}
    }
    Mode::Plain
}

/// Writes into a folder that does not exist yet.
pub(crate) fn write(tree: &Tree, dir: &Path) -> io::Result<()> {
    let mut made = PathBuf::new();
    // Links last, so that nothing is written through one.
    let (links, files): (Vec<_>, Vec<_>) = tree.iter().partition(|(_, file)| file.mode == Mode::Link);
    for (path, file) in files.into_iter().chain(links) {
        let path = dir.join(path);
        if let Some(parent) = path.parent().filter(|parent| *parent != made) {
            fs::create_dir_all(parent)?;
            parent.clone_into(&mut made);
        }
        if file.mode == Mode::Link {
            link(Path::new(&*String::from_utf8_lossy(&file.bytes)), &path)?;
            continue;
        }
        let mut options = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            match file.mode {
                Mode::Executable => 0o777,
                Mode::Private => 0o600,
                _ => 0o666,
            },
        );
        options.write(true).create_new(true).open(path)?.write_all(&file.bytes)?;
    }
    Ok(())
}

pub(crate) fn link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}

/// Whether a path from a source or a lock stays where it is put, and means the same on every system.
pub(crate) fn is_plain_path(path: &str) -> bool {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..") && !part.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git")
    };
    path.split('/').all(is_plain)
        && !path.contains(|it: char| it.is_control() || it == '\\')
        && path.as_bytes().get(1) != Some(&b':')
}
