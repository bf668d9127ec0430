//! The built binary, run as a user would, in a throwaway home.
#![cfg(unix)]

mod check;
mod docs;
mod doctor;
mod exec;
mod levels;
mod list;
mod reports;
mod run;
mod sandbox;
mod serve;
mod subagents;
mod triggers;
