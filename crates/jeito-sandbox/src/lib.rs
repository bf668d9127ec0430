//! A policy in, a confined process out.
//!
//! A [`Policy`] says what may be read, written and reached, and a [`Job`] is a script or a shell line.
//! [`Policy::run`] gives an [`Outcome`]: the capped output, the [`End`], and what was [`Blocked`]. Where the
//! confinement cannot be made, it gives an [`Error`] and runs nothing.
//!
//! ```
//! use jeito_sandbox::{Blocked, Job, Policy};
//!
//! let project = tempfile::tempdir()?;
//! let outcome = Policy::new(project.path()).run(&Job::shell("echo hello; touch note"))?;
//! assert_eq!(outcome.stdout, b"hello\n");
//! assert_eq!(outcome.blocked, [Blocked::Write(project.path().into())]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Inside, `interpreter` turns the job into a command line, `view` works out which files it sees, and
//! `line_endings` mends those saved for Windows. `linux` or `macos` enforces that, `watch` holds the job to its
//! limits, and `blame` explains a failure.
//!
//! The crate reads no environment variable and prints nothing. Any thread may call it, and several at once.

#[cfg(unix)]
mod blame;
#[cfg(unix)]
mod capture;
#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod git_config;
#[cfg(unix)]
mod interpreter;
mod job;
#[cfg(unix)]
mod line_endings;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod macos;
mod outcome;
#[cfg(unix)]
mod plain;
mod policy;
#[cfg(unix)]
mod usage;
#[cfg(unix)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux asks the guard about each change")
)]
mod view;
#[cfg(unix)]
mod watch;

pub use job::{Job, Stream};
pub use outcome::{Blocked, End, Error, Outcome, shell_word};
pub use policy::{Limits, Policy};
