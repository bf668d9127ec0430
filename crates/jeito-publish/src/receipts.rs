//! What this machine has uploaded, for a server that does not hand files back.
//!
//! A receipt is about one version, and a version never changes, so a receipt can be missing but not stale.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use jeito_api::SkillVersion;
use serde::{Deserialize, Serialize};

use crate::package::replace;

const VERSION: u32 = 1;
const LONGEST_WAIT: Duration = Duration::from_mins(1);

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// By the server's address and the skill's identifier.
    skills: BTreeMap<String, Receipt>,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    version_id: String,
    digest: String,
}

/// The record, locked so that two pushes cannot both find a skill missing and both create it.
pub(crate) struct Receipts {
    path: PathBuf,
    server: String,
    record: Record,
    _lock: File,
}

impl Receipts {
    /// A record that is damaged or of another format counts as empty.
    pub(crate) fn open(dir: &Path, server: String) -> io::Result<Self> {
        fs::create_dir_all(dir)?;
        let (lock, start) = (File::create(dir.join("pushed.lock"))?, Instant::now());
        while let Err(error) = lock.try_lock() {
            if !matches!(error, TryLockError::WouldBlock) || start.elapsed() > LONGEST_WAIT {
                return Err(error.into());
            }
            thread::sleep(Duration::from_millis(50));
        }
        let path = dir.join("pushed.json");
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let skills =
            stored.filter(|record| record.version == VERSION).map(|record| record.skills).unwrap_or_default();
        Ok(Self { path, server, record: Record { version: VERSION, skills }, _lock: lock })
    }

    pub(crate) fn digest_of(&self, version: &SkillVersion) -> Option<&str> {
        let receipt = self.record.skills.get(&self.key(version))?;
        (receipt.version_id == version.id).then_some(&receipt.digest)
    }

    pub(crate) fn add(&mut self, version: &SkillVersion, digest: String) -> io::Result<()> {
        self.record.skills.insert(self.key(version), Receipt { version_id: version.id.clone(), digest });
        replace(&self.path, &serde_json::to_vec_pretty(&self.record)?)
    }

    fn key(&self, version: &SkillVersion) -> String {
        format!("{} {}", self.server, version.skill_id)
    }
}
