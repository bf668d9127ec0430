//! The engine through its public API, on files in a temporary folder.
#![cfg(unix)]

mod bad_inputs;
mod calls;
#[path = "../support/case.rs"]
#[expect(dead_code, reason = "these tests load no recordings")]
mod case;
mod discovery;
mod fixture;
mod jeito_host;
mod permissions;
mod properties;
mod reading;
mod reports;
mod shell;
mod trust;
