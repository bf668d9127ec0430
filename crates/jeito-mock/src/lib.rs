//! A scripted model on loopback, for tests. It speaks the Claude Messages API and OpenAI's chat completions.
//!
//! ```
//! use jeito_mock::{Api, Mock, Turn};
//! use serde_json::json;
//!
//! let mock = Mock::new([Turn::status(429), Turn::call("Read", json!({"path": "a.md"})), Turn::say("Done.")]);
//! // Give these to the program under test, run it, and assert on `mock.requests()`.
//! assert_eq!(mock.variables(Api::Claude)[0], ("ANTHROPIC_BASE_URL".to_owned(), mock.url()));
//! ```
//!
//! # A tour
//!
//! - A [`Mock`] listens until it is dropped, and keeps each request as a [`Received`].
//! - A [`Turn`] is its answer to one request: a reply, an error or a fault of the connection. The request's path
//!   picks the [`Api`] whose wire form it takes, so one script tests both.
//! - A request that the real API would reject gets a 400 that names the fault, and uses up no turn.

mod http;
mod rules;
mod server;
mod turn;
mod wire;

pub use http::Received;
pub use server::Mock;
pub use turn::{Answer, Ending, Turn};

/// The wire form of a request and its answer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Api {
    /// `POST /v1/messages`.
    Claude,
    /// `POST /v1/chat/completions`.
    OpenAi,
}

impl Api {
    /// Both, for a test to loop over.
    pub const ALL: [Self; 2] = [Self::Claude, Self::OpenAi];

    /// The made-up key that [`Mock::variables`] gives.
    pub const fn key(self) -> &'static str {
        match self {
            Self::Claude => "made-up-key-for-claude",
            Self::OpenAi => "made-up-key-for-openai",
        }
    }
}

/// The only model that `GET /v1/models` lists, unless [`Mock::listing`] gives others.
pub const MODEL: &str = "mock-model";
/// The uncached input tokens that every reply reports.
pub const INPUT_TOKENS: u64 = 100;
/// The output tokens that every reply reports.
pub const OUTPUT_TOKENS: u64 = 20;
/// The tokens that every reply reports as read from the cache.
pub const CACHE_READ_TOKENS: u64 = 30;
/// The tokens that every reply reports as written to the cache.
pub const CACHE_WRITE_TOKENS: u64 = 10;
