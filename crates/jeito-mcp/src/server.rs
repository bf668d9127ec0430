//! The server's life: its start and its end.

use std::io;
use std::sync::Arc;

use jeito_core::{Environment, Reason};
use jeito_sandbox::Policy;
use tokio::runtime::Builder;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::log::{Log, Remark};
use crate::shelf::Shelf;

pub(crate) const LARGEST_REQUEST: usize = 1 << 20;
pub(crate) const TOO_LARGE: &str = "the request is over the limit of 1 MiB; send less";
const READERS: usize = 16;
const RUNNERS: usize = 8;

/// A library of skills, ready to be served. Clones share it.
#[derive(Clone)]
pub struct Server {
    pub(crate) shelf: Arc<Shelf>,
    pub(crate) readers: Arc<Semaphore>,
    pub(crate) runners: Arc<Semaphore>,
    /// Ends the streams of notices, which would otherwise hold up the end for ever.
    pub(crate) stopping: CancellationToken,
}

impl Server {
    /// Finds the skills. Scripts and inline commands run only if there is a `sandbox` for them.
    ///
    /// It fails if the settings cannot be read, since they may keep a skill from the model. `log` must not block.
    pub fn new(
        environment: Environment,
        sandbox: Option<Policy>,
        log: impl Fn(Remark) + Send + Sync + 'static,
    ) -> Result<Self, Reason> {
        Ok(Self {
            shelf: Arc::new(Shelf::new(environment, sandbox, Log::new(log))?),
            readers: Arc::new(Semaphore::new(READERS)),
            runners: Arc::new(Semaphore::new(RUNNERS)),
            stopping: CancellationToken::new(),
        })
    }

    /// Runs a transport, which is given a token that a signal cancels.
    pub(crate) fn run(
        &self,
        mut builder: Builder,
        transport: impl AsyncFnOnce(CancellationToken) -> io::Result<()>,
    ) -> io::Result<()> {
        let runtime = builder.enable_all().build()?;
        let outcome = runtime.block_on(async {
            let (signal, signalled, stopping) = (signal()?, CancellationToken::new(), self.stopping.clone());
            let token = signalled.clone();
            tokio::spawn(async move {
                signal.await;
                stopping.cancel();
                token.cancel();
            });
            crate::watch::start(&self.shelf)?;
            transport(signalled).await
        });
        // A script may still be running, and the client may have stopped reading.
        runtime.shutdown_background();
        outcome
    }
}

#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
