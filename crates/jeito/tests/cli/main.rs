//! The built binary, run as a user would, in a throwaway home.
#![cfg(unix)]

mod audit;
mod check;
mod docs;
mod doctor;
mod exec;
mod install;
mod install_faults;
mod levels;
mod list;
mod own_skills;
mod pack;
mod push;
mod report;
mod reports;
mod run;
mod sandbox;
mod serve;
mod skills_api;
mod subagents;
mod triggers;
mod upkeep;
