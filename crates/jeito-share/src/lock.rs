//! `jeito.lock`: what is installed, from where, and each file's hash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jeito_core::{Host, Reason, Rule};
use serde::{Deserialize, Serialize};

use crate::origin::Origin;
use crate::source::Kind;
use crate::stored::{read_versioned, versioned};
use crate::tree::{Hashes, is_plain_path, overlaid};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    #[serde(default)]
    pub(crate) skills: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) origin: Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    /// The skill's name in its source, if it is installed under another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) renamed_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) plugin: Option<String>,
    pub(crate) hosts: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) copy: bool,
    /// For the user's own skill that is copied into the store: the host in whose folder they keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) copied_from: Option<String>,
    /// Upstream's executable files. They are apart from the hashes because not every system has that bit.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) executables: BTreeSet<String>,
    /// For each host whose settings we have changed, the name that we put there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) switches: BTreeMap<String, String>,
    /// The user's values that switches took the place of, by host or by the skill's file. They come back with the switch's end.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) replaced: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) marketplace: Option<Origin>,
    /// Upstream's files. For the user's own skill, those that were last copied.
    #[serde(default, skip_serializing_if = "Hashes::is_empty")]
    pub(crate) files: Hashes,
    /// What Jeito has changed in them, to keep the skill's meaning.
    #[serde(default, skip_serializing_if = "Hashes::is_empty")]
    pub(crate) generated: Hashes,
    /// What the user has changed on top, and accepted.
    #[serde(default, skip_serializing_if = "Hashes::is_empty")]
    pub(crate) local: Hashes,
}

impl Entry {
    pub(crate) fn is_own(&self) -> bool {
        self.origin.kind == Kind::Own
    }

    /// Whether any machine can get these very files from the source.
    pub(crate) fn is_reproducible(&self) -> bool {
        self.commit.is_some() && !self.origin.is_local()
    }

    pub(crate) fn hosts(&self) -> Vec<Host> {
        self.hosts.iter().filter_map(|id| id.parse().ok()).collect()
    }

    pub(crate) fn add_hosts(&mut self, hosts: &[Host]) {
        self.hosts.extend(hosts.iter().map(|host| host.id().to_owned()));
        self.hosts.sort();
        self.hosts.dedup();
    }

    /// The files as Jeito installs them.
    pub(crate) fn pristine(&self) -> Hashes {
        overlaid(self.files.clone(), &self.generated)
    }

    /// The files that should be on disk.
    pub(crate) fn expected(&self) -> Hashes {
        overlaid(self.pristine(), &self.local)
    }
}

/// Whether a name is fit to be a skill's folder.
pub(crate) fn is_folder_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && !name.contains(|it: char| it.is_control() || "/\\".contains(it))
}

impl Lock {
    pub(crate) fn read(path: &Path) -> Result<Self, Reason> {
        let lock: Self = read_versioned(path)?;
        // A cloned project's lock is a stranger's word.
        for (name, entry) in &lock.skills {
            let is_commit =
                |commit: &String| commit.len() >= 40 && commit.bytes().all(|digit| digit.is_ascii_hexdigit());
            if !is_folder_name(name)
                || !entry.expected().keys().all(|path| is_plain_path(path))
                || !entry.commit.iter().all(is_commit)
            {
                let message = format!(
                    "{}: the entry `{name}` has a name, path or commit that Jeito never writes",
                    path.display()
                );
                return Err(Reason::new(
                    Rule::InvalidSettings,
                    message,
                    "restore the file from version control",
                ));
            }
        }
        Ok(lock)
    }

    /// Whether the project has chosen copies over links, which new skills then follow.
    pub(crate) fn has_only_copies(&self) -> bool {
        !self.skills.is_empty() && self.skills.values().all(|entry| entry.copy)
    }

    /// Every host that some skill is installed for.
    pub(crate) fn hosts(&self) -> Vec<Host> {
        self.skills.values().flat_map(Entry::hosts).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(crate) fn text(&self) -> String {
        format!(
            "# Written by jeito. Commit it, and run `jeito sync` to install what it lists.\n{}",
            versioned(self)
        )
    }
}
