//! Whether Gemini CLI trusts the working directory.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::settings::read_file;
use crate::{Environment, Note, Reason, Rule};

pub(super) enum Trust {
    Granted,
    /// The user is asked at the first start.
    Undecided,
    Refused(Reason),
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Level {
    TrustFolder,
    TrustParent,
    DoNotTrust,
}

/// `is_checked` is the setting `security.folderTrust.enabled`.
pub(super) fn decide(
    environment: &Environment,
    home: Option<&Path>,
    is_checked: bool,
    notes: &mut Vec<Note>,
) -> Trust {
    if environment.trusted {
        return Trust::Granted;
    }
    for (variable, value) in [("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")] {
        if environment.variable(variable) == Some(value) {
            let message = format!("{variable}={value} marks the folder as not trusted");
            return Trust::Refused(Reason::new(Rule::UntrustedProject, message, "unset that variable"));
        }
    }
    if environment.variable("GEMINI_CLI_TRUST_WORKSPACE") == Some("true") || !is_checked {
        return Trust::Granted;
    }
    let moved = environment.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(|path| environment.resolve(path));
    match moved.or_else(|| Some(home?.join(".gemini/trustedFolders.json"))) {
        Some(file) => recorded(&file, environment, notes),
        None => Trust::Undecided,
    }
}

/// Of the records that cover the working directory, the one with the longest path decides.
fn recorded(file: &Path, environment: &Environment, notes: &mut Vec<Note>) -> Trust {
    let records: BTreeMap<String, Level> = read_file(file, notes).unwrap_or_default();
    let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
    let here = real(environment.working_dir.clone());
    let covering = records.into_iter().map(|(path, level)| (environment.resolve(path), level)).filter(
        |(path, level)| {
            let parent = path.parent().filter(|_| *level == Level::TrustParent);
            here.starts_with(real(parent.unwrap_or(path).to_owned()))
        },
    );
    match covering.min_by_key(|(path, _)| Reverse(path.to_string_lossy().chars().count())) {
        None => Trust::Undecided,
        Some((path, Level::DoNotTrust)) => Trust::Refused(Reason::new(
            Rule::UntrustedProject,
            format!("{} marks {} as not trusted", file.display(), path.display()),
            "trust the folder with `/permissions trust`, or remove that record",
        )),
        Some(_) => Trust::Granted,
    }
}
