//! The transport over HTTP: its options, its connections and its end.

mod door;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use jeito_core::{Reason, Rule};
use tokio::runtime::Builder;
use tokio::sync::Semaphore;

use self::door::Door;
use crate::Server;

const SHORTEST_TOKEN: usize = 16;
/// Well within the usual limit of 1,024 open files, which the skills' own files share.
const MOST_CONNECTIONS: usize = 768;
const LARGEST_HEAD: usize = 64 << 10;
/// Also how long an idle connection is kept. That is longer than load balancers keep theirs by default.
const HEAD_TIME: Duration = Duration::from_secs(75);
/// How long the requests under way get to finish after a signal.
const GRACE: Duration = Duration::from_secs(10);

/// How to serve over HTTP.
#[derive(Clone)]
#[non_exhaustive]
pub struct Http {
    /// Where to listen.
    pub address: SocketAddr,
    /// What every request must bear. Required off loopback, and with scripts.
    pub token: Option<String>,
    /// The names by which clients reach the server, besides loopback and its own address.
    pub hosts: Vec<String>,
    /// The origins, such as `https://app.example.com`, whose requests are taken besides the server's own.
    pub origins: Vec<String>,
    /// The most requests at once. Others are told to retry.
    pub most_requests: u16,
    /// Whether a client of a revision before 2026-07-28 gets a session, which it needs to hear of edits.
    pub has_sessions: bool,
}

/// A bound address, on which connections wait until [`Self::serve`].
pub struct Listener {
    socket: TcpListener,
    options: Http,
    server: Server,
}

impl Http {
    /// The defaults: no token, no other names or origins, and 256 requests at once.
    pub fn new(address: SocketAddr) -> Self {
        Self {
            address,
            token: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            most_requests: 256,
            has_sessions: true,
        }
    }

    /// Takes the address, unless the options would leave the server open to strangers.
    pub fn bind(mut self, server: &Server) -> Result<Listener, Reason> {
        self.check(server.shelf.sandbox.is_some())?;
        let bound = TcpListener::bind(self.address).and_then(|socket| Ok((socket.local_addr()?, socket)));
        let (address, socket) = bound.map_err(|error| {
            Reason::new(
                Rule::InvalidValue,
                format!("cannot listen on {}: {error}", self.address),
                "choose another address, or port 0 for any free one",
            )
        })?;
        self.address = address;
        Ok(Listener { socket, options: self, server: server.clone() })
    }

    fn check(&self, runs_scripts: bool) -> Result<(), Reason> {
        let refuse = |message: &str, hint: &'static str| {
            Err(Reason::new(Rule::InvalidValue, message.to_owned(), hint))
        };
        let (ip, give) = (self.address.ip(), "put one in JEITO_MCP_TOKEN, or give --token-file");
        match &self.token {
            None if !ip.is_loopback() => {
                return refuse(&format!("{ip} is not loopback, so a token is required"), give);
            }
            None if runs_scripts => return refuse("scripts over HTTP require a token", give),
            Some(token)
                if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                return refuse(
                    "the token must be 16 or more visible ASCII characters",
                    "make one with `openssl rand -hex 32`",
                );
            }
            _ => {}
        }
        if ip.is_unspecified() && self.hosts.is_empty() {
            return refuse(
                &format!("on {ip}, the server cannot know the name by which clients reach it"),
                "give --allow-host NAME",
            );
        }
        if let Some(host) = self
            .hosts
            .iter()
            .find(|host| host.contains('*') || host.parse::<hyper::http::uri::Authority>().is_err())
        {
            return refuse(&format!("`{host}` is not a host"), "write it as NAME or NAME:PORT");
        }
        self.origins.iter().find(|origin| door::with_port(origin).is_none()).map_or(Ok(()), |origin| {
            refuse(&format!("`{origin}` is not an origin"), "write it as https://NAME or http://NAME:PORT")
        })
    }
}

impl Listener {
    /// The URL to give to clients.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.options.address, door::PATH)
    }

    /// Answers until a signal comes, then lets the requests under way finish.
    pub fn serve(self) -> io::Result<()> {
        let Self { socket, options, server } = self;
        socket.set_nonblocking(true)?;
        server.run(Builder::new_multi_thread(), async |signalled| {
            let socket = tokio::net::TcpListener::from_std(socket)?;
            let door = Arc::new(Door::new(&options, server.clone()));
            let (connections, places) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
            let mut protocol = http1::Builder::new();
            protocol.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(LARGEST_HEAD);
            let accept = || async { (places.clone().acquire_owned().await, socket.accept().await) };
            while let Some((place, accepted)) = signalled.run_until_cancelled(accept()).await {
                let Ok((stream, _)) = accepted else {
                    // Most likely there is no descriptor to spare, until a connection ends.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                _ = stream.set_nodelay(true);
                let door = door.clone();
                let service = service_fn(move |request| door.clone().answer(request));
                let connection = connections.watch(protocol.serve_connection(TokioIo::new(stream), service));
                tokio::spawn(async move {
                    _ = connection.await;
                    drop(place);
                });
            }
            drop(socket);
            _ = tokio::time::timeout(GRACE, async { tokio::join!(connections.shutdown(), door.close()) })
                .await;
            Ok(())
        })
    }
}
