//! The built binary, run as a user would, in a throwaway home.
#![cfg(unix)]

mod check;
mod docs;
mod doctor;
mod levels;
mod list;
mod sandbox;
