//! Reading and writing the files that Jeito keeps.

use std::path::{Path, PathBuf};

use jeito_core::limits::STORED_BYTES;
use jeito_core::stored::from_toml;
use jeito_core::{Environment, Reason, Rule, read_text};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) const VERSION: u32 = 1;

/// Refuses to write what could not be read again.
pub(crate) fn require_size(path: &Path, bytes: u64, hint: &'static str) -> Result<(), Reason> {
    let message = || format!("{} is over the limit of {} MiB", path.display(), STORED_BYTES >> 20);
    if bytes > STORED_BYTES { Err(Reason::new(Rule::InvalidSettings, message(), hint)) } else { Ok(()) }
}

/// Reads TOML. A file that does not exist is empty.
pub(crate) fn read_versioned<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Reason> {
    let parse = |text: String| from_toml(path, &text, VERSION, "mend it, or restore it from version control");
    read_text(path, STORED_BYTES)?.map_or_else(|| Ok(T::default()), parse)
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
