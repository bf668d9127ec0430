//! `jeito serve`: the skills as an MCP server.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use clap::Args;
use jeito_core::Environment;
use jeito_mcp::{Http, Remark, Server};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::one_line;
use crate::sandbox_flags::SandboxFlags;

const TOKEN_VARIABLE: &str = "JEITO_MCP_TOKEN";
const LONGEST_TOKEN: u64 = 4_096;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Offer a tool that runs skills' scripts, and run inline commands, in the sandbox
    #[arg(long)]
    allow_scripts: bool,
    /// Serve over HTTP, on a port of loopback or on IP:PORT [default: stdin and stdout]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    http: Option<SocketAddr>,
    /// The file with the token that requests must bear [default: the variable JEITO_MCP_TOKEN]
    #[arg(long, value_name = "FILE", requires = "http")]
    #[expect(clippy::doc_markdown, reason = "it is shown as help")]
    token_file: Option<PathBuf>,
    /// Also answer to this name in the Host header
    #[arg(long = "allow-host", value_name = "NAME", requires = "http")]
    allowed_hosts: Vec<String>,
    /// Also take requests with this Origin header
    #[arg(long = "allow-origin", value_name = "ORIGIN", requires = "http")]
    allowed_origins: Vec<String>,
    /// Tell clients to retry past this many requests at once [default: 256]
    #[arg(long, value_name = "N", requires = "http", value_parser = clap::value_parser!(u16).range(1..))]
    max_requests: Option<u16>,
    /// Keep no sessions for older clients either, which then hear of no edits
    #[arg(long, requires = "http")]
    no_sessions: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or_else(|| text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|_| text.parse()).map_err(|_| "give a port, or IP:PORT such as 127.0.0.1:8765")
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    context.require_own_host("serve")?;
    let environment = &context.environment;
    let mut sandbox = arguments.sandbox.widen(jeito_agent::Options::new(environment).sandbox, environment)?;
    sandbox
        .hidden
        .extend(arguments.token_file.iter().filter_map(|file| environment.resolve(file).canonicalize().ok()));
    let http = arguments.http.map(|address| arguments.http_options(address, environment)).transpose()?;

    let (log, is_json) = (Log::start(), output.is_json);
    let lines = log.lines.clone();
    let tell = move |remark: Remark| _ = lines.send(Some(worded(&remark, is_json)));
    let server = Server::new(environment.clone(), arguments.allow_scripts.then_some(sandbox), tell)
        .map_err(Failure::from_reason)?;
    let outcome = if let Some(http) = http {
        let listener = http.bind(&server).map_err(Failure::from_reason)?;
        let url = listener.url();
        _ = log.lines.send(Some(if is_json {
            json!({ "url": url }).to_string()
        } else {
            format!("serving at {url}")
        }));
        listener.serve()
    } else {
        pipes().and_then(|(input, output)| server.serve_pipes(input, output))
    };
    log.finish();
    outcome.map_err(|error| {
        Failure::unusable(
            format!("the server stopped: {error}"),
            "check that the client speaks MCP, and start it again",
        )
    })
}

impl Arguments {
    fn http_options(&self, address: SocketAddr, environment: &Environment) -> Result<Http, Failure> {
        let mut http = Http::new(address);
        let mut token = environment.variables.get(TOKEN_VARIABLE).cloned();
        if let Some(path) = &self.token_file {
            let mut bytes = Vec::new();
            File::open(environment.resolve(path))
                .and_then(|file| file.take(LONGEST_TOKEN).read_to_end(&mut bytes))
                .map_err(|error| {
                    Failure::unusable(
                        format!("cannot read {}: {error}", path.display()),
                        "give --token-file a file that holds only the token",
                    )
                })?;
            token = Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        }
        http.token = token.map(|token| token.trim().to_owned());
        http.hosts.clone_from(&self.allowed_hosts);
        http.origins.clone_from(&self.allowed_origins);
        http.most_requests = self.max_requests.unwrap_or(http.most_requests);
        http.has_sessions = !self.no_sessions;
        Ok(http)
    }
}

/// Stdin and stdout as files. [`Output`] holds the lock on stdout, which the server's threads would wait for.
fn pipes() -> io::Result<(File, File)> {
    #[cfg(unix)]
    let (input, output) = {
        use std::os::fd::AsFd;
        (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?)
    };
    #[cfg(windows)]
    let (input, output) = {
        use std::os::windows::io::AsHandle;
        (io::stdin().as_handle().try_clone_to_owned()?, io::stdout().as_handle().try_clone_to_owned()?)
    };
    Ok((input.into(), output.into()))
}

fn worded(Remark { path, reason, .. }: &Remark, is_json: bool) -> String {
    let path = path.as_ref().map(|path| path.to_string_lossy());
    if is_json {
        return json!({ "path": path, "rule": reason.rule, "message": reason.message, "hint": reason.hint })
            .to_string();
    }
    let place = path.map(|path| format!("{path}: ")).unwrap_or_default();
    one_line(&format!("warning[{}]: {place}{reason}", reason.rule)).into_owned()
}

/// Writes to stderr from a thread of its own, so that a client which never reads it cannot stall the server.
struct Log {
    /// `None` is the end.
    lines: Sender<Option<String>>,
    done: mpsc::Receiver<()>,
}

impl Log {
    fn start() -> Self {
        let ((lines, waiting), (finished, done)) = (mpsc::channel::<Option<String>>(), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(line)) = waiting.recv() {
                _ = io::stderr().write_all((line + "\n").as_bytes());
            }
            _ = finished.send(());
        });
        Self { lines, done }
    }

    fn finish(self) {
        _ = self.lines.send(None);
        _ = self.done.recv_timeout(Duration::from_secs(1));
    }
}
