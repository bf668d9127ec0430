//! The one form of hash that Jeito stores.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// `sha256:` and the 64 hex digits of the hash of `bytes`.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |mut text, byte| {
        _ = write!(text, "{byte:02x}");
        text
    })
}
