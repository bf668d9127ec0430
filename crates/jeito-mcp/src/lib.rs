//! Serves Agent Skills to any MCP client: through the Skills extension, as tools, and as prompts.
//!
//! ```no_run
//! use jeito_core::Environment;
//! use jeito_mcp::{Http, Server};
//!
//! let server = Server::new(Environment::new("/srv/project"), None, |remark| eprintln!("{}", remark.reason))?;
//! let listener = Http::new(([127, 0, 0, 1], 8765).into()).bind(&server)?;
//! listener.serve()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A tour
//!
//! - A [`Server`] holds a library and keeps it current. It answers on [a pair of pipes](Server::serve_pipes),
//!   or on the [`Listener`] that [`Http`] binds. Both end on SIGINT or SIGTERM.
//! - Inside, a `snapshot` is the library at one moment. The `shelf` hands out the newest, and `watch` replaces
//!   it after an edit. `survey` logs what it leaves out. No file is kept in memory.
//! - `access` is the one way from a snapshot to the model. It judges a skill by its file as it is now, so a
//!   snapshot that lags behind an edit gives nothing away.
//! - `extension`, `tools` and `prompts` are the three faces of a skill. They are plain blocking functions,
//!   which `handler` ties to the protocol.
//!
//! The crate reads no environment variable and prints nothing. What it leaves out goes to the log that you give it.

mod access;
mod address;
mod call;
mod extension;
mod handler;
mod header;
mod http;
mod log;
mod media;
mod notices;
mod page;
mod pipes;
mod prompts;
mod server;
mod shelf;
mod snapshot;
mod stamp;
mod survey;
mod tools;
mod watch;

pub use http::{Http, Listener};
pub use log::Remark;
pub use server::Server;
