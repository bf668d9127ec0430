//! The transport over a pair of pipes, a message a line.
//!
//! The SDK's own reader ignores a line that is not JSON, and answers a malformed request without its id, so the
//! client would wait for ever. Only its writer is used.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::runtime::Builder;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::Server;
use crate::handler::Handler;
use crate::server::{LARGEST_REQUEST, TOO_LARGE};

/// How much is kept of a line that is over the limit, to find its id. Some clients put that last.
const LONGEST_LINE: usize = 16 * LARGEST_REQUEST;

/// What a line holds.
enum Line {
    Message(Box<ClientJsonRpcMessage>),
    Fault(ErrorData, Option<RequestId>),
}

impl Server {
    /// Answers one client, a message a line, until `input` ends or a signal comes.
    pub fn serve_pipes(self, input: File, output: File) -> io::Result<()> {
        self.run(Builder::new_current_thread(), async |signalled| {
            let (sender, lines) = mpsc::channel(1);
            std::thread::Builder::new().name("input".to_owned()).spawn(move || read_lines(input, &sender))?;
            let writer = AsyncRwTransport::new_server(tokio::io::empty(), tokio::fs::File::from(output));
            let pipes = Pipes { lines, writer, refusal: None, stopping: self.stopping.clone() };
            match Handler::new(self.clone()).serve_with_ct(pipes, signalled).await {
                Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
                // A client may ask what the server is, and leave.
                Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
                Err(error) => Err(io::Error::other(error)),
            }
        })
    }
}

struct Pipes {
    lines: mpsc::Receiver<Line>,
    writer: AsyncRwTransport<RoleServer, tokio::io::Empty, tokio::fs::File>,
    /// The error that is being written. It is a task, since the SDK may drop `receive` at any wait.
    refusal: Option<JoinHandle<io::Result<()>>>,
    stopping: CancellationToken,
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusal) = &mut self.refusal {
                _ = refusal.await;
                self.refusal = None;
            }
            match self.lines.recv().await {
                Some(Line::Message(message)) => return Some(*message),
                Some(Line::Fault(error, id)) => {
                    self.refusal = Some(tokio::spawn(self.send(ServerJsonRpcMessage::error(error, id))));
                }
                None => {
                    // The SDK would first wait for the open streams of notices.
                    self.stopping.cancel();
                    return None;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}

fn read_lines(input: File, lines: &mpsc::Sender<Line>) -> io::Result<()> {
    let mut input = BufReader::new(input);
    loop {
        let mut bytes = Vec::new();
        let length = input.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut bytes)?;
        if length == 0 || parse(&bytes).is_some_and(|line| lines.blocking_send(line).is_err()) {
            return Ok(());
        }
        if length == LONGEST_LINE && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
    }
}

/// `None` for what gets no answer: a blank line, a malformed notification, or a response, since this server
/// asks nothing.
fn parse(bytes: &[u8]) -> Option<Line> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_end();
    let invalid = |message: String| {
        let id = serde_json::from_slice(bytes).ok().map(|Envelope { id }| id);
        Some(Line::Fault(ErrorData::invalid_request(message, None), id.filter(|_| !bytes.starts_with(b"["))))
    };
    if bytes.is_empty() {
        return None;
    }
    if bytes.len() > LARGEST_REQUEST {
        return invalid(TOO_LARGE.to_owned());
    }
    let value: Value = match serde_json::from_slice(bytes) {
        Ok(value) => value,
        Err(error) => {
            let message = format!("the line is not JSON: {error}; send one whole message a line");
            return Some(Line::Fault(ErrorData::parse_error(message, None), None));
        }
    };
    let has = |key| value.get(key).is_some();
    match ClientJsonRpcMessage::deserialize(&value) {
        Ok(request @ ClientJsonRpcMessage::Request(_)) => Some(Line::Message(request.into())),
        Ok(notice @ ClientJsonRpcMessage::Notification(_)) if !has("id") => {
            Some(Line::Message(notice.into()))
        }
        _ if value["method"].is_string() && !has("id") => None,
        _ if !has("method") && (has("result") || has("error")) => None,
        _ => invalid(format!("the request is not valid: {}", flaw(&value))),
    }
}

fn flaw(request: &Value) -> &'static str {
    if !request.is_object() {
        "it must be one object, and not a batch"
    } else if request["jsonrpc"] != "2.0" {
        "`jsonrpc` must be \"2.0\""
    } else if !request["method"].is_string() {
        "`method` must be text"
    } else if RequestId::deserialize(&request["id"]).is_err() {
        "`id` must be text or an integer"
    } else {
        "`params` must be an object that fits the method"
    }
}
