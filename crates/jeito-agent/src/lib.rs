//! Runs Agent Skills with a model: invocation control, tool permissions and a sandbox, all on by default.
//!
//! ```
//! use jeito_agent::{Agent, Client, Event, Options, Stop};
//! use jeito_core::Environment;
//! # use jeito_mock::{Api, Mock, Turn};
//! # let call = Turn::call("Skill", serde_json::json!({ "skill": "api-docs", "args": "GET /orders" }));
//! # let mock = Mock::new([call, Turn::say("Done.")]);
//! # let variables = mock.variables(Api::Claude);
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//!
//! let environment = Environment::new(project).with_variables(variables);
//! let client = Client::from_variables(&environment.variables, None)?;
//! let mut agent = Agent::new(&environment, client, Options::new(&environment))?;
//!
//! let mut loaded = Vec::new();
//! let summary = agent.run("Document GET /orders", &mut |event: Event| {
//!     if let Event::Skill { name, .. } = event {
//!         loaded.push(name.to_owned());
//!     }
//! })?;
//! assert_eq!((summary.stop, loaded), (Stop::Done, vec!["api-docs".to_owned()]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A tour
//!
//! - An [`Agent`] holds one conversation. Each [`run`](Agent::run) is a turn: it gives the model the catalog
//!   and the tools, and ends in a [`Summary`] with a [`Ledger`] of what the skills cost.
//! - A [`Frontend`] is told each [`Event`], and is asked about the calls that need approval. A closure is a
//!   frontend that approves nothing.
//! - A [`Gate`] is the part without a model, for a loop or a server of your own. It decides on calls, asks
//!   hooks, loads skills with their inline commands, and runs scripts in the sandbox.
//! - [`described`], [`catalog_for`], [`loaded`], [`excerpt`] and [`search_skills`] give such a loop the same words.
//! - A [`Probe`] only asks whether a model reaches for a skill, for trigger tests.

mod agent;
mod confine;
mod event;
mod gate;
mod ledger;
mod probe;
mod prompt;
mod session;
mod subagent;
mod thread;
mod tools;

pub use agent::{Agent, Error, Options, Stop, Summary};
pub use confine::{remarks, sandbox};
pub use event::{Event, Frontend, Question};
pub use gate::{Admission, Gate};
pub use jeito_api::{Client, ErrorKind, Protocol, SECRET_VARIABLES, Usage};
pub use ledger::Ledger;
pub use probe::{Choice, Probe};
pub use prompt::{catalog_for, loaded};
pub use tools::{described, excerpt, search_skills};
