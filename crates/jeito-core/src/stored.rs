//! The files that Jeito writes and reads again, each with the version of its format.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::limits::STORED_BYTES;
use crate::{Reason, Rule, read_text, replace_file};

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Refuses a file whose format is not the `known` one. Ask this first, so that a newer file is not faulted for its shape.
pub fn require_version(path: &Path, found: u32, known: u32) -> Result<(), Reason> {
    if found == known {
        return Ok(());
    }
    let message =
        format!("{} has format version {found}, and this jeito reads version {known}", path.display());
    Err(Reason::new(Rule::InvalidSettings, message, "upgrade jeito"))
}

/// Reads a file of JSON in the format `version`. One that does not exist gives the default.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path, version: u32) -> Result<T, Reason> {
    let Some(text) = read_text(path, STORED_BYTES)? else { return Ok(T::default()) };
    let damaged = |error: serde_json::Error| {
        let hint = "mend or restore it, or delete it to start afresh";
        Reason::new(Rule::InvalidSettings, format!("{} cannot be used: {error}", path.display()), hint)
    };
    require_version(path, serde_json::from_str::<Header>(&text).map_err(damaged)?.version, version)?;
    serde_json::from_str(&text).map_err(damaged)
}

/// Replaces a file of JSON in one step.
pub fn write_json(path: &Path, version: u32, content: &impl Serialize) -> io::Result<()> {
    replace_file(path, (serde_json::to_string_pretty(&Versioned { version, content })? + "\n").as_bytes())
}
