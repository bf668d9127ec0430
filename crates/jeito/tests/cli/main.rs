//! The built binary, run as a user would, in a throwaway home.
#![cfg(unix)]

mod docs;
mod levels;
mod list;
mod sandbox;
