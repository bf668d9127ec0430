//! What Jeito has itself put into each skill's folder on this machine. When a teammate changes the lock, this tells
//! an earlier version, which can be replaced, from an edit.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::tree::{Hashes, digest_of};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    #[serde(default)]
    versions: BTreeMap<String, BTreeSet<String>>,
}

impl Memory {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.versions.contains_key(name)
    }

    pub(crate) fn knows(&self, name: &str, files: &Hashes) -> bool {
        self.versions.get(name).is_some_and(|versions| versions.contains(&digest_of(files)))
    }

    pub(crate) fn note(&mut self, name: &str, files: &Hashes) {
        self.versions.entry(name.to_owned()).or_default().insert(digest_of(files));
    }

    pub(crate) fn forget(&mut self, name: &str) {
        self.versions.remove(name);
    }
}
