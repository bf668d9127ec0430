//! What this machine has uploaded, for a server that does not hand files back.
//!
//! A receipt is about one version, and a version never changes, so a receipt can be missing but not stale.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use jeito_api::{Error, SkillVersion};
use jeito_core::limits::STORED_BYTES;
use jeito_core::{read_text, stored};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::workspace::refusal;

const VERSION: u32 = 1;
const LONGEST_WAIT: Duration = Duration::from_mins(1);

#[derive(Default, Serialize, Deserialize)]
struct Record {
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
    /// `None` if `dir` cannot be written, as in some CI. It is only a cache, so a damaged record counts as empty.
    pub(crate) fn open(dir: &Path, server: String) -> Result<Option<Self>, Error> {
        let Ok(lock) = fs::create_dir_all(dir).and_then(|()| File::create(dir.join("pushed.lock"))) else {
            return Ok(None);
        };
        let start = Instant::now();
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            if start.elapsed() > LONGEST_WAIT {
                let message = "another push has been running for over a minute".to_owned();
                return Err(refusal(message, "try again when it ends"));
            }
            thread::sleep(Duration::from_millis(50));
        }
        let path = dir.join("pushed.json");
        let text = read_text(&path, STORED_BYTES).ok().flatten().unwrap_or_default();
        let found: Value = serde_json::from_str(&text).unwrap_or_default();
        stored::require_version(&path, u32::deserialize(&found["version"]).unwrap_or(VERSION), VERSION)
            .map_err(|reason| refusal(reason.message.into(), &reason.hint))?;
        let record = Record::deserialize(found).unwrap_or_default();
        Ok(Some(Self { path, server, record, _lock: lock }))
    }

    pub(crate) fn digest_of(&self, version: &SkillVersion) -> Option<&str> {
        let receipt = self.record.skills.get(&self.key(version))?;
        (receipt.version_id == version.id).then_some(&receipt.digest)
    }

    pub(crate) fn add(&mut self, version: &SkillVersion, digest: String) -> io::Result<()> {
        self.record.skills.insert(self.key(version), Receipt { version_id: version.id.clone(), digest });
        stored::write_json(&self.path, VERSION, &self.record)
    }

    fn key(&self, version: &SkillVersion) -> String {
        format!("{} {}", self.server, version.skill_id)
    }
}
