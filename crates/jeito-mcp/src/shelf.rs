//! The newest snapshot, for every request of every client.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use jeito_core::{Environment, Reason};
use jeito_sandbox::Policy;
use tokio::sync::watch;

use crate::log::Log;
use crate::notices::Versions;
use crate::snapshot::Snapshot;

pub(crate) struct Shelf {
    /// The sandbox for scripts and inline commands. Without one, nothing is run.
    pub(crate) sandbox: Option<Policy>,
    pub(crate) log: Arc<Log>,
    pub(crate) versions: watch::Sender<Versions>,
    environment: Environment,
    newest: RwLock<Arc<Snapshot>>,
    /// Held while a snapshot is taken, so that an older one never replaces a newer.
    turn: Mutex<()>,
}

impl Shelf {
    pub(crate) fn new(environment: Environment, sandbox: Option<Policy>, log: Log) -> Result<Self, Reason> {
        let log = Arc::new(log);
        let first = Snapshot::take(&environment, log.clone(), None)?;
        first.permissions.fault.clone().map_or(Ok(()), Err)?;
        let (newest, versions) = (RwLock::new(Arc::new(first)), watch::Sender::default());
        Ok(Self { sandbox, log, versions, environment, newest, turn: Mutex::default() })
    }

    pub(crate) fn newest(&self) -> Arc<Snapshot> {
        self.newest.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A snapshot under the settings as they are now. One of them may just have closed a skill.
    pub(crate) fn current(&self) -> Result<Arc<Snapshot>, Reason> {
        let newest = self.newest();
        if newest.has_stale_settings() { self.replace_if(Snapshot::has_stale_settings) } else { Ok(newest) }
    }

    /// A snapshot that is taken now.
    pub(crate) fn fresh(&self) -> Result<Arc<Snapshot>, Reason> {
        self.replace_if(|_| true)
    }

    fn replace_if(&self, is_due: impl Fn(&Snapshot) -> bool) -> Result<Arc<Snapshot>, Reason> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let last = self.newest();
        if !is_due(&last) {
            return Ok(last);
        }
        let next = Arc::new(Snapshot::take(&self.environment, self.log.clone(), Some(&last))?);
        *self.newest.write().unwrap_or_else(PoisonError::into_inner) = next.clone();
        Ok(next)
    }
}
