//! The built binary, run as a user would, in a throwaway home.
#![cfg(unix)]

mod check;
mod docs;
mod doctor;
mod exec;
mod levels;
mod list;
mod pack;
mod push;
mod reports;
mod run;
mod sandbox;
mod skills_api;
mod subagents;
mod triggers;
