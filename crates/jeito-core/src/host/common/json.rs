//! Settings files and manifests in JSON.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::file::read_within;
use crate::limits::SETTINGS_BYTES;
use crate::{Note, Reason, Rule};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Syntax {
    Strict,
    /// With comments and trailing commas, and in UTF-16 too.
    Lenient,
}

/// Reads a file, and notes why if it exists and is ignored.
pub(in crate::host) fn read<T: DeserializeOwned>(
    path: &Path,
    syntax: Syntax,
    notes: &mut Vec<Note>,
) -> Option<T> {
    read_or(path, syntax, "the file is ignored", notes)
}

/// The same, for a host on which a fault has another `consequence`.
pub(in crate::host) fn read_or<T: DeserializeOwned>(
    path: &Path,
    syntax: Syntax,
    consequence: &str,
    notes: &mut Vec<Note>,
) -> Option<T> {
    path.symlink_metadata().ok()?;
    let parsed = read_within(path, SETTINGS_BYTES).and_then(|bytes| {
        let text = match syntax {
            Syntax::Strict => encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0,
            Syntax::Lenient => encoding_rs::UTF_8.decode(&bytes).0,
        };
        parse(if text.trim().is_empty() { "{}" } else { &text }, syntax)
            .map_err(|cause| Reason::new(Rule::InvalidSettings, cause, "make it valid JSON, saved as UTF-8"))
    });
    let note = |reason: Reason| {
        Reason { message: format!("{consequence}: {}", reason.message).into(), ..reason }.about(path)
    };
    parsed.map_err(|reason| notes.push(note(reason))).ok()
}

pub(in crate::host) fn parse<T: DeserializeOwned>(text: &str, syntax: Syntax) -> Result<T, String> {
    match syntax {
        Syntax::Strict => serde_json::from_str(text).map_err(|error| error.to_string()),
        Syntax::Lenient => jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default())
            .map_err(|error| error.to_string()),
    }
}
