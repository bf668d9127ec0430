//! A policy in, a confined process out.

#[cfg(unix)]
mod capture;
#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod interpreter;
mod job;
mod outcome;
#[cfg(unix)]
mod plain;
mod policy;
#[cfg(unix)]
mod usage;
#[cfg(unix)]
mod watch;

pub use job::Job;
pub use outcome::{Blocked, End, Error, Outcome};
pub use policy::{Limits, Policy};
