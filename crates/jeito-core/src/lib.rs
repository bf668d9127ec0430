//! Agent Skills for your agent: discover them, show the model a catalog, load one when it is called.
//!
//! A skill is a folder with a `SKILL.md`. It reaches the model in three levels, and each is one call:
//!
//! ```
//! use jeito_core::{Call, Caller, Conversation, Environment, Host, Library};
//!
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let library = Library::discover(Host::Jeito, &Environment::new(project));
//!
//! // Level 1 goes into the system prompt: a line per skill, within a budget.
//! assert!(library.catalog().text.contains("- api-docs: Writes reference pages"));
//!
//! // Level 2 is the result of the model's tool call.
//! let mut conversation = Conversation::default();
//! let call = Call::by_model("api-docs").with_arguments("GET /orders");
//! let activation = library.activate(&mut conversation, call)?;
//! assert!(activation.text.contains("Document this endpoint: GET /orders"));
//!
//! // Level 3 is read on demand, and never from outside the skill.
//! let skill = library.find("api-docs", Caller::Model)?;
//! assert!(skill.read(&activation.files[0].path).is_ok());
//! assert!(skill.read("../../settings.json").is_err());
//! # Ok::<(), jeito_core::Reason>(())
//! ```
//!
//! # A tour
//!
//! - An [`Environment`] says where the agent runs. Pass it [`std::env::vars`] to include the user's personal
//!   skills, and set [`trusted`](Environment::trusted) once the user trusts the project. The crate reads no
//!   variable itself, prints nothing and runs nothing. It writes only when told to.
//! - A [`Host`] says whose rules apply. Build on [`Host::Jeito`], which reads what authors meant and never
//!   loses a protective flag. The others predict another agent, faults included.
//! - A [`Library`] holds a [`Skill`] for everything that was meant to be one. Its [`Standing`] says how far
//!   it gets, its [`Fields`] what it declares, and its [`Problem`]s what is wrong with its file.
//! - A [`Catalog`] is the text for the model, with a [`CatalogEntry`] per skill and the [`Budget`]. Call
//!   [`Library::touch`] when the model opens a file, to get the skills that were waiting for it.
//! - An [`Activation`] is the text for one [`Call`], with the [`Effects`] for your agent to apply and the
//!   [`InlineCommand`]s for it to run. A [`Conversation`] sees to it that a body is sent once; tell it when
//!   you [`compact`](Conversation::compact). [`Library::preload`] does the same for a subagent.
//! - [`Permissions`] hold the rules of the settings, of active skills and your own. [`Library::decide`] gives
//!   the [`Decision`] on a [`ToolCall`], and [`Library::trust`] says what a project asks for.
//!
//! Nothing is dropped in silence. Whatever a stage leaves out carries a [`Reason`]: a [`Rule`], what
//! happened, and what to do. Errors are the same type.

mod activate;
mod bundle;
mod catalog;
mod digest;
mod discover;
mod environment;
mod file;
mod git;
mod host;
mod inspect;
mod library;
pub mod limits;
mod name;
mod parse;
mod permit;
mod reason;
mod records;
mod session;
mod skill;
pub mod stored;
mod trust;

pub use activate::{Activation, Call, Caller, Conversation, Effects, InlineCommand, Preload};
pub use bundle::{Bundle, BundledFile, DEBRIS};
pub use catalog::{Budget, Catalog, CatalogEntry, State};
pub use digest::digest;
pub use discover::misplaced::is_beside_skills_folder;
pub use environment::Environment;
pub use file::{hold_folder, read_text, replace_file};
pub use git::{ignored_among, main_checkout, unignored_paths};
pub use host::{Host, Installation, Setting, possible_inline_commands};
pub use inspect::agents_folder;
pub use library::{Inputs, Library};
pub use name::{did_you_mean, folded, is_among, most_similar, portable_name};
pub use parse::{
    Document, Effort, Entry, Fields, Mapping, Node, Value, is_only_information, strict_frontmatter,
};
pub use permit::paths::{is_env_file, real as real_path};
pub use permit::{Decision, Hook, HookAnswer, Permissions, Source, ToolCall, Verdict};
pub use reason::{Note, Problem, Reason, Rule, line_of};
pub use session::{Instructions, ModelChoice};
pub use skill::{FileId, Plugin, Scope, Skill, Standing, Usage};
pub use trust::{Claim, Power, Trust};
