//! An agent as its embedder sees it: the options, a turn, and how that ends.

use std::fmt;

use jeito_api::{Client, Protocol, Usage};
use jeito_core::{Conversation, Effort, Environment, Host, Library, Permissions, Reason, Rule};
use jeito_sandbox::Policy;
use serde::Serialize;

use crate::event::warn;
use crate::session::Session;
use crate::thread::{Thread, says_ultrathink};
use crate::{Frontend, Gate, Ledger, prompt};

/// How an [`Agent`] runs. The model is the [`Environment`]'s.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What commands may touch.
    pub sandbox: Policy,
    /// The effort where no skill sets one. By default the settings', or else the model's own.
    pub effort: Option<Effort>,
    /// The most requests in one turn, those of subagents included. 50 by default.
    pub max_requests: u32,
    /// The longest reply, in tokens.
    pub max_tokens: Option<u32>,
}

impl Options {
    /// The defaults. A command's output is cut at 30,000 bytes, since a model has to read it.
    pub fn new(environment: &Environment) -> Self {
        let mut sandbox = crate::sandbox(environment);
        sandbox.limits.output_bytes = 30_000;
        Self { sandbox, effort: None, max_requests: 50, max_tokens: None }
    }
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// The model gave its answer.
    Done,
    /// It had used all its requests.
    MaxTurns,
    /// Its reply was cut at the limit on tokens.
    MaxTokens,
    /// It declined.
    Refusal,
    /// Even the compacted conversation is too long for it.
    ContextFull,
    /// The server gave a reason that is not known.
    Unknown,
    /// The frontend left.
    Cancelled,
}

/// The end of a turn.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Why it ended.
    pub stop: Stop,
    /// The text of the last reply.
    pub answer: String,
    /// How many requests it took.
    pub requests: u32,
    /// The tokens of those requests, as the server counted them.
    pub usage: Usage,
    /// What skills have cost since the conversation began.
    pub ledger: Ledger,
}

/// Why a turn could not go on.
#[derive(Clone, Debug)]
pub enum Error {
    /// The user's skill is refused, or the settings cannot be trusted to hold.
    Refused(Reason),
    /// The model gave no reply.
    Model(jeito_api::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => reason.fmt(f),
            Self::Model(error) => write!(f, "{error}; {}", error.hint),
        }
    }
}

impl std::error::Error for Error {}

impl From<Reason> for Error {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason)
    }
}

impl From<jeito_api::Error> for Error {
    fn from(error: jeito_api::Error) -> Self {
        Self::Model(error)
    }
}

/// A conversation with a model that has the skills and the tools.
pub struct Agent {
    session: Session,
    main: Thread,
}

impl Agent {
    /// Discovers the skills and reads the settings. It refuses if a deny rule or a hook could not be read.
    pub fn new(environment: &Environment, client: Client, options: Options) -> Result<Self, Error> {
        let mut environment = environment.clone();
        if client.protocol() == Protocol::OpenAi && environment.model.is_none() {
            environment.model = Some(client.default_model()?);
        }
        let library = Library::discover(Host::Jeito, &environment);
        let mut gate = Gate::new(&library, Conversation::new(session_id()), options.sandbox.clone())?;
        if let Some(fault) = gate.permissions.fault.take() {
            return Err(fault.into());
        }
        if let Some((name, _)) =
            options.sandbox.variables.iter().find(|(_, value)| client.mask(value) != **value)
        {
            let message = format!("{name} holds a model's key, which no script is given");
            return Err(Reason::new(
                Rule::NotPermitted,
                message,
                "give the script a key of its own, under another name",
            )
            .into());
        }
        let session = Session::new(library, client, options);
        Ok(Self { session, main: Thread::new(gate, Vec::new(), Vec::new()) })
    }

    /// The skills.
    pub fn library(&self) -> &Library {
        &self.session.library
    }

    /// The rules in force, to which you can [`add`](Permissions::add) your own.
    pub fn permissions(&mut self) -> &mut Permissions {
        &mut self.main.gate.permissions
    }

    /// Runs one turn: a prompt, or `/name arguments` to call a skill as the user.
    pub fn run(&mut self, prompt: &str, frontend: &mut dyn Frontend) -> Result<Summary, Error> {
        let Self { session, main } = self;
        // The first prompt is made only now, so that the embedder's own rules bear on it.
        if main.system.is_empty() {
            session.withhold_instructions(&main.gate.permissions);
            *main = session.thread(main.gate.clone(), prompt::MAIN, true, |_| true);
        }
        warn(frontend, &std::mem::take(&mut session.pending));
        warn(frontend, &std::mem::take(&mut main.gate.permissions.left_out));
        (session.requests, session.usage) = (0, Usage::default());
        main.steering.thinks_harder = says_ultrathink(prompt);
        let outcome = session.start(main, prompt, frontend);
        main.end_turn(prompt, outcome.as_ref().map_or("", |(_, answer)| answer));
        let (stop, answer) = outcome?;
        Ok(Summary { stop, answer, requests: session.requests, usage: session.usage, ledger: session.ledger })
    }

    /// Reduces the finished turns to a line each. It happens by itself when the model's context is full.
    pub fn compact(&mut self) {
        self.main.compact();
    }
}

/// A random UUID. It tells sessions apart, and guards nothing.
fn session_id() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}
