//! Why a skill does not fire, and the fix.
//!
//! ```
//! use jeito_check::{Policy, Severity, Survey};
//! use jeito_core::{Environment, Host};
//!
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let survey = Survey::new(&Environment::new(project), &[Host::ClaudeCode], &[]);
//! let report = survey.check(&Policy::default());
//! assert!(report.findings.iter().any(|finding| finding.rule == "unquoted-text" && finding.severity == Severity::Error));
//! ```
//!
//! A [`Survey`] asks each chosen host about each file. [`Survey::check`] runs every [`Lint`] over the
//! answers and returns [`Finding`]s, which a [`Policy`] can regrade or suppress. [`Survey::repairs`] turns
//! their fixes into [`Repair`]s, and [`Survey::why`] follows one skill through each host's steps.
//!
//! This crate holds no host's rules: what a host does is always asked of `jeito-core`. Only
//! [`Repair::apply`] writes.

mod cause;
mod finding;
mod fix;
mod forecast;
mod language;
mod markdown;
mod policy;
mod repair;
mod rules;
mod spec;
mod subject;
mod survey;
mod why;
mod words;

pub use finding::{Excerpt, Finding, Severity};
pub use fix::{Safety, yaml_string};
pub use forecast::Forecast;
pub use policy::{Policy, Report, Suppression};
pub use repair::Repair;
pub use rules::{Example, Lint, upload};
pub use spec::{Standard, reference_catalog};
pub use survey::Survey;
pub use why::{Answer, Diagnosis, Journey, Outcome, Stage, Step};
