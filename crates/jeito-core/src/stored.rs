//! The files that Jeito writes and reads again, each with the version of its format. A file that names none is in
//! format 1.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::limits::STORED_BYTES;
use crate::{Reason, Rule, line_of, read_text, replace_file};

#[derive(Deserialize)]
struct Header {
    version: Option<u32>,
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
    require_version(
        path,
        serde_json::from_str::<Header>(&text).map_err(damaged)?.version.unwrap_or(1),
        version,
    )?;
    serde_json::from_str(&text).map_err(damaged)
}

/// Parses `text`, the TOML of the file at `path`, in the format `version`.
///
/// `hint` says what to do about a fault.
pub fn from_toml<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    version: u32,
    hint: &'static str,
) -> Result<T, Reason> {
    let damaged = |error: toml::de::Error| {
        let line = line_of(text, error.span().unwrap_or_default().start);
        let hint = if text.contains("\n=======") { "resolve the merge conflict in it" } else { hint };
        Reason::new(Rule::InvalidSettings, format!("{}:{line}: {}", path.display(), error.message()), hint)
    };
    require_version(path, toml::from_str::<Header>(text).map_err(damaged)?.version.unwrap_or(1), version)?;
    toml::from_str(text).map_err(damaged)
}

/// Replaces a file of JSON in one step.
pub fn write_json(path: &Path, version: u32, content: &impl Serialize) -> io::Result<()> {
    replace_file(path, (serde_json::to_string_pretty(&Versioned { version, content })? + "\n").as_bytes())
}
