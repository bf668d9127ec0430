//! Reading and writing the files that Jeito keeps.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jeito_core::{Environment, Reason, Rule};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const VERSION: u32 = 1;

/// A lock of this size lists over half a million files.
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Deserialize)]
struct Versioned {
    /// Absent means 1.
    version: Option<u32>,
}

fn unusable(path: &Path, cause: &str, hint: &'static str) -> Reason {
    Reason::new(Rule::InvalidSettings, format!("{}{cause}", path.display()), hint)
}

pub(crate) fn require_size(path: &Path, bytes: u64, hint: &'static str) -> Result<(), Reason> {
    if bytes > LARGEST_FILE { Err(unusable(path, " is over the limit of 64 MiB", hint)) } else { Ok(()) }
}

pub(crate) fn require_version(path: &Path, version: u32) -> Result<(), Reason> {
    if version == VERSION {
        return Ok(());
    }
    Err(unusable(path, &format!(" has format version {version}, not {VERSION}"), "upgrade jeito"))
}

/// `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, Reason> {
    let unreadable = |cause: &str| unusable(path, &format!(": {cause}"), "make it a file that you may read");
    let metadata = match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        outcome => outcome.map_err(|error| unreadable(&error.to_string()))?,
    };
    if !metadata.is_file() {
        return Err(unreadable("it is not a regular file"));
    }
    require_size(path, metadata.len(), "restore it from version control, or delete it")?;
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error.to_string()))?;
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// Reads TOML. A file that does not exist is empty.
pub(crate) fn read_versioned<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Reason> {
    let Some(text) = read_text(path)? else { return Ok(T::default()) };
    let damaged = |error: toml::de::Error| {
        let before = text.bytes().take(error.span().unwrap_or_default().start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        let hint = if text.contains("\n=======") {
            "resolve the merge conflict in it"
        } else {
            "mend it, or restore it from version control"
        };
        unusable(path, &format!(":{line}: {}", error.message()), hint)
    };
    // The version first, so that a newer file is not faulted for its shape.
    require_version(path, toml::from_str::<Versioned>(&text).map_err(damaged)?.version.unwrap_or(VERSION))?;
    toml::from_str(&text).map_err(damaged)
}

pub(crate) fn versioned(content: &impl Serialize) -> String {
    format!("version = {VERSION}\n\n{}", toml::to_string(content).expect("tables of strings are valid TOML"))
}

/// The user's own folder of one kind, such as `XDG_CONFIG_HOME` or else `.config`.
pub(crate) fn user_folder(
    environment: &Environment,
    variable: &str,
    default: &str,
) -> Result<PathBuf, Reason> {
    environment
        .own_folder(variable, default)
        .ok_or_else(|| Reason::new(Rule::InvalidSettings, "there is no home folder", "set HOME"))
}
