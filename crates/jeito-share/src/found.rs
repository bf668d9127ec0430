//! Where a skill's folder and its copies are, and what they hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jeito_core::{Host, Reason, Rule, real_path};

use crate::links::points_to;
use crate::lock::Entry;
use crate::tree::{self, Folder, Hashes, SKILL_FILE, Tree};
use crate::{Change, Site};

/// A skill as it is on disk.
#[derive(Default)]
pub(crate) struct Found {
    /// The folder that the copies are made from.
    pub(crate) store: Option<Folder>,
    /// The copies that Jeito made in hosts' own folders.
    pub(crate) copies: BTreeMap<PathBuf, Folder>,
    /// Those among them that are just as Jeito once installed them.
    known: Vec<Hashes>,
}

impl Found {
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Folder> + Clone {
        self.store.iter().chain(self.copies.values())
    }

    pub(crate) fn hashes(&self) -> Vec<Hashes> {
        self.folders().map(|folder| tree::hashes(&folder.tree)).collect()
    }

    /// The user's version: the one folder that differs from `expected`, or else any. A folder that holds an
    /// earlier version, or has lost its `SKILL.md`, is nobody's version.
    pub(crate) fn current(&self, expected: &Hashes) -> Result<Option<&Tree>, Reason> {
        let is_version = |tree: &&Tree| {
            tree.contains_key(SKILL_FILE)
                && (tree::hashes(tree) == *expected || !self.known.contains(&tree::hashes(tree)))
        };
        let mut versions = self.folders().map(|folder| &folder.tree).filter(is_version);
        let mut edited = versions.clone().filter(|tree| tree::hashes(tree) != *expected);
        let first = edited.next();
        if edited.any(|other| first.map(tree::hashes) != Some(tree::hashes(other))) {
            return Err(Reason::new(
                Rule::LocalEdits,
                "its copies have been edited in different ways",
                "make them the same, or discard the edits with --force",
            ));
        }
        Ok(first.or_else(|| versions.next()))
    }

    /// Whether replacing them all by `kept` would lose anything that Jeito did not install itself.
    pub(crate) fn needs_backup(&self, kept: &Hashes) -> bool {
        self.hashes().iter().any(|files| !files.is_empty() && files != kept && !self.known.contains(files))
    }
}

impl Site {
    /// The folders, other than the store, in which `hosts` look.
    pub(crate) fn host_folders(&self, hosts: &[Host]) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = hosts
            .iter()
            .filter_map(|&host| self.installation(host).folder)
            .map(|dir| real_path(&dir))
            .collect();
        folders.retain(|dir| *dir != self.store());
        folders.sort();
        folders.dedup();
        folders
    }

    /// Where the folder `dir` really is, if skills can be put there.
    pub(crate) fn skills_folder(&self, dir: &Path) -> Result<PathBuf, Reason> {
        if dir.is_file() {
            let message = format!("{} is a file, as git leaves where it cannot make a link", dir.display());
            let hint = "check it out again with `core.symlinks` on, or delete it and run `jeito sync --copy`";
            return Err(Reason::new(Rule::BrokenLink, message, hint));
        }
        self.confined(dir)
    }

    /// A skill's place in the own folder of `host`, if that is not the store.
    pub(crate) fn place_in(&self, host: Host, name: &str) -> Option<PathBuf> {
        Some(self.host_folders(&[host]).pop()?.join(name))
    }

    /// The folder that a skill's links and copies are made from.
    pub(crate) fn original(&self, name: &str, entry: Option<&Entry>) -> PathBuf {
        let kept = entry.and_then(|entry| self.place_in(entry.copied_from.as_ref()?.parse().ok()?, name));
        kept.unwrap_or_else(|| self.folder(name))
    }

    /// The host in whose folder the user keeps their own skill, unless they keep it in the store.
    pub(crate) fn keeper(&self, name: &str) -> Option<(Host, PathBuf)> {
        let (store, old) = (self.folder(name), self.lock.skills.get(name));
        let is_original = |place: &Path| match old {
            Some(old) if old.copy && !store.is_symlink() => *place == self.original(name, Some(old)),
            _ => points_to(&store, place) || !store.join(SKILL_FILE).is_file(),
        };
        let mut places = Host::ALL.iter().filter_map(|&host| Some((host, self.place_in(host, name)?)));
        places.find(|(_, place)| place.join(SKILL_FILE).is_file() && is_original(place))
    }

    pub(crate) fn inspect(&self, name: &str) -> Result<Found, Reason> {
        self.inspect_as(name, self.lock.skills.get(name))
    }

    /// What is on disk now, of what `change` was planned on.
    pub(crate) fn inspect_for(&self, change: &Change) -> Result<Found, Reason> {
        if change.takes_over {
            self.inspect_as(&change.name, change.entry.as_ref())
        } else {
            self.inspect(&change.name)
        }
    }

    /// `entry` says which copies are Jeito's.
    pub(crate) fn inspect_as(&self, name: &str, entry: Option<&Entry>) -> Result<Found, Reason> {
        let tracked = entry.map(Entry::pristine).unwrap_or_default();
        let installed = entry.map(|entry| tree::overlaid(entry.expected(), &tracked));
        let read = |dir: &Path| -> Result<Folder, Reason> {
            let mut folder = tree::read(dir, &tracked).map_err(|error| {
                Reason::new(
                    Rule::UnreadableFile,
                    format!("{} cannot be read: {error}", dir.display()),
                    "mend that, or move it away",
                )
            })?;
            if let Some(installed) =
                installed.as_ref().filter(|_| entry.is_some_and(|it| it.copy || !it.is_own()))
            {
                folder.set_aside_ignored(dir, installed);
            }
            Ok(folder)
        };
        let store = self.original(name, entry);
        let copies = entry
            .filter(|entry| entry.copy)
            .map(|entry| [self.host_folders(&entry.hosts()), vec![self.store()]].concat())
            .unwrap_or_default();
        let copies = copies
            .into_iter()
            .map(|dir| dir.join(name))
            .filter(|copy| copy.is_dir() && !copy.is_symlink() && *copy != real_path(&store));
        let mut found = Found {
            known: Vec::new(),
            store: store.is_dir().then(|| read(&store)).transpose()?,
            copies: copies.map(|copy| read(&copy).map(|folder| (copy, folder))).collect::<Result<_, _>>()?,
        };
        found.known = found.hashes().into_iter().filter(|files| self.memory.knows(name, files)).collect();
        Ok(found)
    }
}
