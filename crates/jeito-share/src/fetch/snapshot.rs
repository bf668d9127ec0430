//! A repository, a folder or an archive as one list of files, from which a skill's tree is taken.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jeito_core::limits::{BUNDLE_BYTES, BUNDLE_FILES};
use jeito_core::{DEBRIS, Environment, Reason, Rule, is_env_file};
use zip::ZipArchive;

use super::git::Repository;
use crate::Source;
use crate::source::{Kind, refused};
use crate::tree::{File, Mode, Tree, is_plain_path, mode_of};

const MOST_ITEMS: usize = 1_000_000;
/// A plan holds its files in memory, and a small archive can unpack to any size.
const MOST_BYTES_AT_ONCE: u64 = 512 << 20;
const MOST_LINKS: u8 = 8;
const TELL_AUTHOR: &str = "ask its author to mend that, or install a mended copy";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature {
    File(Mode),
    Unusable(&'static str),
}

#[derive(Clone)]
pub(super) struct Item {
    pub(super) nature: Nature,
    pub(super) size: u64,
    /// What its store knows it by.
    pub(super) handle: String,
}

pub(super) type Listing = BTreeMap<String, Item>;

enum Store {
    Git(Repository),
    Folder(PathBuf),
    Archive(ZipArchive<io::BufReader<fs::File>>),
}

pub(crate) struct Snapshot {
    store: Store,
    listing: Listing,
    /// The bytes of the trees that have been taken from it.
    taken: u64,
}

/// `dir/` if `dir` is not the root.
pub(crate) fn prefix(dir: &str) -> String {
    if dir.is_empty() { String::new() } else { format!("{dir}/") }
}

/// `path` from `dir`, unless that leaves the source.
pub(crate) fn within(dir: &str, path: &str) -> Option<String> {
    let mut parts: Vec<&str> = dir.split('/').filter(|part| !part.is_empty()).collect();
    for part in Some(path).filter(|path| !path.starts_with('/'))?.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl Snapshot {
    pub(crate) fn open(source: &Source, environment: &Environment) -> Result<Self, Reason> {
        let source = source.clone().checked()?;
        super::require_allowed(&source, environment)?;
        let unreachable = |error: io::Error| {
            Reason::new(
                Rule::UnreachableSource,
                format!("{} could not be read: {error}", source.address),
                "put it back, or add its skills from where it is now, with --replace",
            )
        };
        let (store, listing) = match source.kind {
            Kind::Git => return Self::of_commit(&source.address, source.reference.as_deref(), environment),
            Kind::Archive => archive(Path::new(&source.address)).map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => {
                    refused(format!("{}: {error}", source.address), "unpack it yourself, and add the folder")
                }
                _ => unreachable(error),
            })?,
            Kind::Folder | Kind::Own => (
                Store::Folder(source.address.clone().into()),
                folder(Path::new(&source.address)).map_err(unreachable)?,
            ),
        };
        Ok(Self::new(store, listing))
    }

    fn new(store: Store, mut listing: Listing) -> Self {
        listing.retain(|path, _| !is_debris(path));
        Self { store, listing, taken: 0 }
    }

    pub(crate) fn of_commit(
        address: &str,
        reference: Option<&str>,
        environment: &Environment,
    ) -> Result<Self, Reason> {
        let (repository, listing) = Repository::fetch(address, reference, environment)?;
        Ok(Self::new(Store::Git(repository), listing))
    }

    pub(crate) fn commit(&self) -> Option<&str> {
        if let Store::Git(repository) = &self.store { Some(&repository.commit) } else { None }
    }

    fn under<'a>(&'a self, dir: &str) -> impl Iterator<Item = (&'a String, &'a Item)> + use<'a> {
        let start = prefix(dir);
        self.listing.range(start.clone()..).take_while(move |(path, _)| path.starts_with(&start))
    }

    pub(crate) fn paths_under<'a>(&'a self, dir: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.under(dir).map(|(path, _)| path.as_str())
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.listing.contains_key(path) || self.under(path).next().is_some()
    }

    /// One file, of at most `limit` bytes.
    pub(crate) fn read(&mut self, path: &str, limit: u64) -> Result<Vec<u8>, Reason> {
        let mut found = Vec::new();
        self.gather(path, path.to_owned(), MOST_LINKS, &mut found)?;
        match &found[..] {
            [(_, item)] if item.size <= limit => self.bytes(path, item),
            [_] => {
                let message = format!("{path} is over the limit of {} MiB", limit >> 20);
                Err(Reason::new(Rule::SkillFileLimit, message, TELL_AUTHOR))
            }
            _ => Err(Reason::new(Rule::NotARegularFile, format!("{path} is not a file"), TELL_AUTHOR)),
        }
    }

    fn bytes(&mut self, path: &str, item: &Item) -> Result<Vec<u8>, Reason> {
        let all_of = |reader: &mut dyn Read| {
            let mut bytes = Vec::new();
            // An archive can lie about a size, and a file can grow.
            reader.take(item.size + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 == item.size {
                Ok(bytes)
            } else {
                Err(io::Error::other("it is not the size that was listed"))
            }
        };
        let bytes = match &mut self.store {
            Store::Git(repository) => repository.read(item),
            Store::Folder(root) if item.nature == Nature::File(Mode::Link) => {
                root.join(&item.handle).read_link().map(|target| target.to_string_lossy().as_bytes().to_vec())
            }
            Store::Folder(root) => {
                fs::File::open(root.join(&item.handle)).and_then(|mut file| all_of(&mut file))
            }
            Store::Archive(archive) => archive
                .by_index(item.handle.parse().unwrap_or(usize::MAX))
                .map_err(io::Error::other)
                .and_then(|mut file| all_of(&mut file)),
        };
        bytes.map_err(|error| {
            Reason::new(
                Rule::UnreadableFile,
                format!("{path} cannot be read: {error}"),
                "get the source again",
            )
        })
    }

    /// Adds the files at or under `path` to `found`, as if they were at `shown`. A link becomes what it leads to.
    fn gather(
        &mut self,
        path: &str,
        shown: String,
        links: u8,
        found: &mut Vec<(String, Item)>,
    ) -> Result<(), Reason> {
        if found.len() > BUNDLE_FILES {
            return Err(over_limit("20,000 files"));
        }
        let Some(item) = self.listing.get(path).cloned() else {
            let inside: Vec<String> =
                self.paths_under(path).take(BUNDLE_FILES + 2).map(str::to_owned).collect();
            return inside.iter().try_for_each(|inner| {
                self.gather(inner, prefix(&shown) + &inner[prefix(path).len()..], links, found)
            });
        };
        match item.nature {
            Nature::Unusable(cause) => Err(refused(format!("{path} {cause}"), TELL_AUTHOR)),
            Nature::File(Mode::Link) => {
                let target = if item.size <= 4_096 { self.bytes(path, &item)? } else { Vec::new() };
                let target = String::from_utf8_lossy(&target);
                let leaves = || {
                    Reason::new(
                        Rule::LinkLeavesSkill,
                        format!("{path} is a link to {target}, outside the source"),
                        TELL_AUTHOR,
                    )
                };
                let place =
                    within(path.rsplit_once('/').map_or("", |(dir, _)| dir), &target).ok_or_else(leaves)?;
                if links == 0 || !self.has(&place) {
                    return Err(Reason::new(
                        Rule::BrokenLink,
                        format!("{path} is a link that leads nowhere in the source, or in a circle"),
                        TELL_AUTHOR,
                    ));
                }
                self.gather(&place, shown, links - 1, found)
            }
            Nature::File(_) => {
                found.push((shown, item));
                Ok(())
            }
        }
    }

    /// The files under `dir`, but for those under the folders `apart`. The limits are checked before any is read.
    pub(crate) fn tree(&mut self, dir: &str, apart: &[String]) -> Result<Tree, Reason> {
        let (start, mut found) = (prefix(dir), Vec::new());
        let apart: HashSet<&str> = apart.iter().map(String::as_str).collect();
        let is_own = |path: &&str| !path.match_indices('/').any(|(at, _)| apart.contains(&path[..at]));
        for path in
            self.paths_under(dir).filter(is_own).take(BUNDLE_FILES + 2).map(str::to_owned).collect::<Vec<_>>()
        {
            self.gather(&path, path[start.len()..].to_owned(), MOST_LINKS, &mut found)?;
        }
        let bytes = found.iter().fold(0_u64, |sum, (_, item)| sum.saturating_add(item.size));
        if found.len() > BUNDLE_FILES {
            return Err(over_limit("20,000 files"));
        } else if bytes > BUNDLE_BYTES {
            return Err(over_limit("256 MiB"));
        } else if self.taken + bytes > MOST_BYTES_AT_ONCE {
            let message = "with it, this command is over the limit of 512 MiB from one source";
            return Err(Reason::new(Rule::BundleLimit, message, "take it in a command of its own"));
        }
        self.taken += bytes;
        let mut seen = HashSet::new();
        if let Some((path, _)) =
            found.iter().find(|(path, _)| !is_plain_path(path) || !seen.insert(path.to_lowercase()))
        {
            return Err(refused(
                format!("the path {path:?} would leave the skill, or overwrite another on some systems"),
                TELL_AUTHOR,
            ));
        }
        let file = |(path, item): (String, Item)| {
            let mode = if let Nature::File(mode) = item.nature { mode } else { Mode::Plain };
            self.bytes(&path, &item).map(|bytes| (path, File::new(bytes, mode)))
        };
        found.into_iter().map(file).collect()
    }
}

fn over_limit(limit: &str) -> Reason {
    Reason::new(Rule::BundleLimit, format!("the skill is over the limit of {limit}"), TELL_AUTHOR)
}

fn is_debris(path: &str) -> bool {
    // A `.git` in a repository or an archive is no accident, and is refused with its skill.
    path.split('/').any(|part| part != ".git" && (DEBRIS.contains(&part) || part == "__MACOSX"))
}

/// What git would ignore, and any `.env` file, is the author's own and no part of a skill.
fn folder(root: &Path) -> io::Result<Listing> {
    root.read_dir()?;
    let is_kept = |entry: &ignore::DirEntry| {
        DEBRIS.iter().all(|debris| entry.file_name() != *debris) && !is_env_file(entry.path())
    };
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .filter_entry(is_kept)
        .build();
    let mut listing = Listing::new();
    for (number, entry) in walk.enumerate() {
        let entry = entry.map_err(io::Error::other)?;
        let (inside, metadata) = (
            entry.path().strip_prefix(root).unwrap_or(entry.path()),
            entry.metadata().map_err(io::Error::other)?,
        );
        let nature = match inside.to_str() {
            _ if number > MOST_ITEMS => return Err(io::Error::other("it holds over 1,000,000 files")),
            _ if metadata.is_dir() => continue,
            None => Nature::Unusable("has a name that is not UTF-8"),
            _ if metadata.is_symlink() => Nature::File(Mode::Link),
            _ if metadata.is_file() => Nature::File(mode_of(&metadata)),
            _ => Nature::Unusable("is a pipe, socket or device"),
        };
        let path = inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        listing.insert(path.clone(), Item { nature, size: metadata.len(), handle: path });
    }
    Ok(listing)
}

fn archive(path: &Path) -> io::Result<(Store, Listing)> {
    let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    if !path.metadata()?.is_file() {
        return Err(invalid("it is not a regular file".to_owned()));
    }
    let mut archive = ZipArchive::new(io::BufReader::new(fs::File::open(path)?))
        .map_err(|_| invalid("it is not a zip file, or is damaged".to_owned()))?;
    let mut listing = Listing::new();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(|error| invalid(error.to_string()))?;
        // Some tools on Windows write its separator.
        let name = String::from_utf8_lossy(file.name_raw()).replace('\\', "/");
        let path = name.trim_start_matches("./");
        if path.starts_with('/') || path.split('/').any(|part| part == "..") {
            return Err(invalid(format!("the path {name:?} leaves the archive")));
        }
        let mode = match file.unix_mode().unwrap_or_default() {
            _ if path.is_empty() || path.ends_with('/') || path.split('/').any(|part| part == ".git") => {
                continue;
            }
            mode if mode & 0o170_000 == 0o120_000 => Mode::Link,
            mode if mode & 0o100 != 0 => Mode::Executable,
            _ => Mode::Plain,
        };
        listing.insert(
            path.to_owned(),
            Item { nature: Nature::File(mode), size: file.size(), handle: index.to_string() },
        );
    }
    Ok((Store::Archive(archive), listing))
}
