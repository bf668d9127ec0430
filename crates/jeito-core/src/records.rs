//! What Jeito remembers between calls: which projects are trusted, and how often each skill was used.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Environment, Library, Reason, Rule, stored};

const VERSION: u32 = 1;

/// One file of JSON.
pub(crate) trait Record: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;
}

/// For each project, the digest of each file's powers as the user accepted them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TrustRecord {
    pub(crate) projects: BTreeMap<String, BTreeMap<String, String>>,
}

impl Record for TrustRecord {
    const FILE: &'static str = "trust.json";
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct UsageRecord {
    pub(crate) skills: BTreeMap<String, Use>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Use {
    pub(crate) count: u64,
    /// In milliseconds since 1970.
    pub(crate) last_used: u64,
}

impl Record for UsageRecord {
    const FILE: &'static str = "usage.json";
}

pub(crate) fn folder(environment: &Environment) -> Option<PathBuf> {
    environment.own_folder("XDG_STATE_HOME", ".local/state")
}

pub(crate) fn read<T: Record>(environment: &Environment) -> Result<T, Reason> {
    folder(environment).map_or_else(|| Ok(T::default()), |dir| stored::read_json(&dir.join(T::FILE), VERSION))
}

/// Changes a record under a lock, and replaces its file in one step. A file that cannot be read is left alone.
pub(crate) fn update<T: Record>(
    environment: &Environment,
    change: impl FnOnce(&mut T),
) -> Result<(), Reason> {
    let unwritable = |cause: String| {
        Reason::new(Rule::UnreadableFile, cause, "set XDG_STATE_HOME to a folder that you may write to")
    };
    let dir =
        folder(environment).ok_or_else(|| unwritable(format!("there is no home folder for {}", T::FILE)))?;
    let failed =
        |error: io::Error| unwritable(format!("{} cannot be written: {error}", dir.join(T::FILE).display()));
    fs::create_dir_all(&dir).map_err(failed)?;
    let lock = File::create(dir.join("lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;
    let mut content = read(environment)?;
    change(&mut content);
    stored::write_json(&dir.join(T::FILE), VERSION, &content).map_err(failed)
}

impl Library {
    /// Counts a call of the skill `name`. Later catalogs keep the descriptions of the most used skills.
    pub fn record_use(&self, name: &str) -> Result<(), Reason> {
        let now = self.environment.now.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        update(&self.environment, |record: &mut UsageRecord| {
            let used = record.skills.entry(name.to_owned()).or_default();
            used.count = used.count.saturating_add(1);
            used.last_used = now.as_secs() * 1000;
        })
    }
}
