//! Skills for claude.ai and the Claude API: what would go wrong there, the archive, and the upload.
//!
//! ```
//! use jeito_check::Policy;
//! use jeito_core::{Caller, Environment, Host, Library};
//! use jeito_publish::{Destination, review};
//!
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let library = Library::discover(Host::Jeito, &Environment::new(project));
//! let package = |name| {
//!     let skill = library.find(name, Caller::User).unwrap();
//!     review(&library, skill, Destination::Api, &Policy::default()).package
//! };
//! assert!(package("api-docs").unwrap().paths().any(|path| path == "SKILL.md"));
//! assert!(package("deploy-prod").is_none(), "an upload cannot be kept from the model");
//! ```
//!
//! # A tour
//!
//! - [`review()`] gives every finding on one skill for a [`Destination`], and its [`Package`] unless one is an error.
//!   There is no other way to a package, so [`check`], an archive and an upload cannot disagree.
//! - [`Package::save`] writes the archive.
//! - A [`Workspace`] is the server's side. [`Workspace::plan`] compares a package with it and gives a [`Plan`],
//!   which [`Workspace::upload`] carries out.
//!
//! Inside, `files` collects what goes in, `frontmatter` decides on the keys, and `rewrite` and `yaml` write them.
//! `meaning`, `limits`, `secrets` and `container` each find one kind of fault. The lints are explained in
//! [`jeito_check::upload`].
//!
//! The crate reads no variable, prints nothing, runs nothing, and never writes inside a skill.

mod container;
mod files;
mod frontmatter;
mod limits;
mod meaning;
mod package;
mod receipts;
mod review;
mod rewrite;
mod secrets;
mod workspace;
mod yaml;

pub use jeito_api::{Error, SkillVersion, Skills};
pub use package::Package;
pub use review::{Destination, Review, check, review};
pub use workspace::{Plan, Workspace};
