//! Installs skills once for every agent, pins them in a lock file, and never loses an edit.
//!
//! ```
//! use jeito_core::{Environment, Host};
//! use jeito_share::{Addition, Offer, Site, Source};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let (project, home) = (folder.path().join("project"), folder.path().join("home"));
//! # std::fs::create_dir(&project).unwrap();
//! # let team = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let environment = Environment::new(&project).with_variables([("HOME", home.to_string_lossy())]);
//! let mut offer = Offer::fetch(&Source::parse(&format!("{team}/.claude/skills/api-docs"), &environment)?, &environment)?;
//! let mut site = Site::open(&environment, false)?;
//! let addition = Addition { hosts: vec![Host::ClaudeCode], ..Addition::default() };
//! let plan = site.plan_add(&mut offer, &[0], &addition);
//! // Here the user reads `plan.changes[0].review`, and agrees.
//! site.apply(&plan.changes)?;
//! assert!(project.join(".claude/skills/api-docs/SKILL.md").is_file());
//! # Ok::<(), jeito_core::Reason>(())
//! ```
//!
//! # A tour
//!
//! - A [`Source`] is what the user typed. An [`Offer`] is its content, fetched but neither written nor run.
//! - A [`Site`] is a project or the home folder, with its lock file. Only one process has it open at a time.
//!   [`locked_hosts`] tells which hosts a project installs for, without opening it.
//! - Each `plan_` method returns a [`Plan`]: a [`Change`] per skill with its [`Review`], and a reason for each
//!   skill that it must leave alone. Planning writes nothing there, and consent is the caller's to get.
//! - [`Site::apply`] makes all the changes or none, and [`Site::confirm`] asks each host's profile about the result.
//! - [`Marketplaces`] are named sources of plugins.

mod apply;
mod bases;
mod confirm;
mod cost;
mod fetch;
mod found;
mod links;
mod lock;
mod marketplace;
mod meaning;
mod memory;
mod merge;
mod origin;
mod placement;
mod plan;
mod site;
mod source;
mod stored;
mod transaction;
mod tree;

pub use confirm::Sighting;
pub use fetch::{Candidate, Offer};
pub use marketplace::{Marketplaces, init_marketplace};
pub use plan::{Action, Addition, Change, Conflicts, Plan, Repair, Review};
pub use site::{Site, locked_hosts};
pub use source::Source;
