//! Trigger tests: does a skill fire on the prompts that its author labelled, among its real rivals?
//!
//! ```
//! use jeito_core::{Environment, Host};
//! use jeito_trigger::{Baseline, Plan, Selection};
//!
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let plan = Plan::new(&Environment::new(project), &[Host::ClaudeCode], &Selection::default())?;
//! let mut cases = plan.predict();
//! Baseline::default().judge(&mut cases, None);
//! assert!(cases.iter().any(|case| case.skill == "release-notes" && case.is_right()));
//! # Ok::<(), jeito_core::Reason>(())
//! ```
//!
//! A [`Plan`] finds the prompts beside each chosen skill, and the catalog that each host shows. It gives a
//! [`Case`] per host, skill and prompt, first from the offline predictor and then, with [`Plan::ask`], from a
//! model. A [`Baseline`] remembers both, and gives each case its [`Status`].

mod baseline;
mod case;
mod live;
mod plan;
mod suite;

pub use baseline::Baseline;
pub use case::{Case, Source, Status, Tally, Verdict};
pub use live::Live;
pub use plan::{Plan, Selection};
