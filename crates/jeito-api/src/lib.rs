//! Blocking, streaming clients for the Claude Messages API and for OpenAI-compatible endpoints.
//!
//! ```
//! use jeito_api::{Client, Message, Part, Progress, Request, Stop};
//!
//! # let mock = jeito_mock::Mock::new([jeito_mock::Turn::say("Hello.")]);
//! # let variables = mock.variables(jeito_mock::Api::OpenAi).into_iter().collect();
//! let client = Client::from_variables(&variables, None)?;
//! let model = client.default_model()?;
//! let messages = [Message::User(vec![Part::Text("Say hello.".into())])];
//! let request = Request { model: &model, messages: &messages, ..Request::default() };
//!
//! let mut shown = String::new();
//! let reply = client.send(&request, &mut |progress| match progress {
//!     Progress::Text(text) => shown.push_str(text),
//!     Progress::Retry { .. } => shown.clear(),
//! })?;
//! assert_eq!((shown.as_str(), reply.stop), ("Hello.", Stop::EndTurn));
//! # Ok::<(), jeito_api::Error>(())
//! ```
//!
//! # A tour
//!
//! - A [`Client`] is made from a map of the usual environment variables, which pick its [`Protocol`]. It opens no
//!   socket and loads no certificate until it is used.
//! - [`Client::send`] takes a [`Request`], reports [`Progress`] and returns a [`Reply`]. It retries within its
//!   [`Limits`], and does without an optional parameter that the server rejects.
//! - A conversation is a list of [`Message`]s. Put each reply into it as it came, and answer each [`ToolCall`] with a
//!   [`Part::ToolResult`] in the next message.
//! - [`Skills`] lists, downloads and uploads the skills of a Claude workspace, with the same set-up and retries.
//! - An [`Error`] has a cause and a next step, and never a key.
//!
//! Inside, `claude` and `openai` each write a request and assemble a reply. The rest is shared: `endpoint`, `proxy`
//! and `secrets` read the variables, `stream` and `sse` read a response, and `failure` and `retry` judge a bad one.
//!
//! The crate prints nothing, follows no redirect, and takes its keys, addresses and proxy from the map alone.

mod claude;
mod client;
mod conversation;
mod dialect;
mod endpoint;
mod error;
mod failure;
mod json;
mod multipart;
mod openai;
mod proxy;
mod reply;
mod retry;
mod secrets;
mod skills;
mod sse;
mod stream;

pub use client::{Client, Limits, Progress};
pub use conversation::{Message, Part, Request, Tool};
pub use endpoint::Protocol;
pub use error::{Error, ErrorKind};
pub use reply::{Reply, Stop, ToolCall, Usage};
pub use secrets::SECRET_VARIABLES;
pub use skills::{RemoteSkill, SkillVersion, Skills};
