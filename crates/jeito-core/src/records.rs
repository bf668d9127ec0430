//! What Jeito remembers between calls: which projects are trusted, and how often each skill was used.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Environment, Library, Reason, Rule};

const VERSION: u32 = 1;

/// One file of JSON.
pub(crate) trait Record: Default + Serialize + DeserializeOwned {
    const FILE: &'static str;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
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
    let Some(path) = folder(environment).map(|dir| dir.join(T::FILE)) else { return Ok(T::default()) };
    let unusable = |cause: String, hint: &'static str| {
        Reason::new(Rule::InvalidSettings, format!("{} cannot be used: {cause}", path.display()), hint)
    };
    let damaged =
        |error: serde_json::Error| unusable(error.to_string(), "mend it, or delete it to start afresh");
    let bytes = match fs::read(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(T::default());
        }
        outcome => outcome.map_err(|error| crate::file::unreadable(&path, &error))?,
    };
    // The version first, so that a newer file is not faulted for its shape.
    match serde_json::from_slice::<Versioned<()>>(&bytes).map_err(damaged)?.version {
        VERSION => serde_json::from_slice(&bytes).map_err(damaged),
        other => Err(unusable(format!("it has format version {other}, not {VERSION}"), "upgrade jeito")),
    }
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
    let staged = dir.join(T::FILE).with_extension("new");
    let replace = || {
        let mut file = File::create(&staged)?;
        file.write_all(&serde_json::to_vec_pretty(&Versioned { version: VERSION, content })?)?;
        file.sync_data()?;
        fs::rename(&staged, dir.join(T::FILE))
    };
    replace().map_err(failed)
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
