//! `jeito.lock`: what is installed, from where, and each file's hash.

use std::collections::BTreeMap;
use std::path::Path;

use jeito_core::{Host, Reason, Rule};
use serde::{Deserialize, Serialize};

use crate::Source;
use crate::settings::{read_versioned, versioned};
use crate::source::Kind;
use crate::tree::{Hashes, is_plain_path, overlaid};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    #[serde(default)]
    pub(crate) skills: BTreeMap<String, Entry>,
}

/// A source as it is written down. A path within the project is relative to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) source: String,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub(crate) reference: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) path: String,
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
    /// For each host whose settings we have changed, the name that we put there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) switches: BTreeMap<String, String>,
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

impl Origin {
    pub(crate) fn of(source: &Source, root: &Path) -> Self {
        let inside = Path::new(&source.address).strip_prefix(root).ok().filter(|_| root.is_absolute());
        let address = inside.map_or_else(
            || source.address.clone(),
            |path| format!("./{}", path.to_string_lossy().replace('\\', "/")),
        );
        Self {
            kind: source.kind,
            source: address,
            reference: source.reference.clone(),
            path: source.path.clone(),
        }
    }

    pub(crate) fn source(&self, root: &Path) -> Source {
        let inside = self
            .source
            .strip_prefix("./")
            .map(|path| root.join(path).to_string_lossy().trim_end_matches('/').to_owned());
        let address = inside.unwrap_or_else(|| self.source.clone());
        Source {
            kind: self.kind,
            address,
            reference: self.reference.clone(),
            path: self.path.clone(),
            ..Source::default()
        }
    }
}

impl Entry {
    pub(crate) fn is_own(&self) -> bool {
        self.origin.kind == Kind::Own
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

    pub(crate) fn text(&self) -> String {
        format!(
            "# Written by jeito. Commit it, and run `jeito sync` to install what it lists.\n{}",
            versioned(self)
        )
    }
}
