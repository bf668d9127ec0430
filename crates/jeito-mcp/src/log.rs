//! What was left out, for whoever runs the server.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jeito_core::Reason;

/// Past this many, the log forgets what it has said instead of growing.
const MOST_REMEMBERED: usize = 50_000;

/// One line of the log. Its texts can quote a skill, so escape them to show them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The file that it concerns.
    pub path: Option<PathBuf>,
    /// What was left out, and what to do.
    pub reason: Reason,
}

/// Says each thing once, however many requests come upon it.
pub(crate) struct Log {
    sink: Box<dyn Fn(Remark) + Send + Sync>,
    said: Mutex<HashSet<u64>>,
}

impl Log {
    pub(crate) fn new(sink: impl Fn(Remark) + Send + Sync + 'static) -> Self {
        Self { sink: Box::new(sink), said: Mutex::default() }
    }

    pub(crate) fn say(&self, path: Option<&Path>, reason: &Reason) {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        if said.len() >= MOST_REMEMBERED {
            said.clear();
        }
        if said.insert(crate::stamp::hash((path, &reason.message))) {
            (self.sink)(Remark { path: path.map(Path::to_owned), reason: reason.clone() });
        }
    }

    /// As [`Self::say`], with what follows from the reason put first.
    pub(crate) fn explain(&self, path: &Path, outcome: &str, reason: &Reason) {
        let message = format!("{outcome}: {}", reason.message).into();
        self.say(Some(path), &Reason { message, ..reason.clone() });
    }
}
