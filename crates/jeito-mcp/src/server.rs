//! The server's life: its start, the transport over pipes, and its end.

use std::fs::File;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use jeito_core::{Environment, Reason};
use jeito_sandbox::Policy;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::runtime::Builder;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::handler::Handler;
use crate::log::{Log, Remark};
use crate::shelf::Shelf;

pub(crate) const LARGEST_REQUEST: usize = 1 << 20;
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

    /// Answers one client, a message a line, until `input` ends or a signal comes.
    pub fn serve_pipes(self, input: File, output: File) -> io::Result<()> {
        self.run(Builder::new_current_thread(), async |signalled| {
            let input = Input { file: input.into(), stopping: self.stopping.clone() };
            let transport = AsyncRwTransport::new_server(input, tokio::fs::File::from(output))
                .with_max_line_length(LARGEST_REQUEST);
            match Handler::new(self.clone()).serve_with_ct(transport, signalled).await {
                Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
                // A client may ask what the server is, and leave.
                Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
                Err(error) => Err(io::Error::other(error)),
            }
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
        // A thread may be waiting for input that never comes.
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

/// Stops the server at the end of the input. The SDK would first wait for the open streams of notices.
struct Input {
    file: tokio::fs::File,
    stopping: CancellationToken,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let outcome = ready!(Pin::new(&mut self.file).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.stopping.cancel();
        }
        Poll::Ready(outcome)
    }
}
