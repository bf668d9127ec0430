//! Jeito's own TOML files, and the limit on sources that a user or an administrator can set.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jeito_core::{Environment, Reason, Rule};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Source;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    /// Absent means 1.
    version: Option<u32>,
}

/// A file that does not exist is empty.
pub(crate) fn read_versioned<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Reason> {
    let unusable = |cause: String, hint: &'static str| {
        Reason::new(Rule::InvalidSettings, format!("{}{cause}", path.display()), hint)
    };
    let bytes = match path.metadata().and_then(|file| {
        if file.is_file() { std::fs::read(path) } else { Err(ErrorKind::InvalidInput.into()) }
    }) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(T::default());
        }
        outcome => {
            outcome.map_err(|error| unusable(format!(": {error}"), "make it a file that you may read"))?
        }
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let damaged = |error: toml::de::Error| {
        let line = 1 + text
            .bytes()
            .take(error.span().unwrap_or_default().start)
            .filter(|&byte| byte == b'\n')
            .count();
        let hint = if text.contains("\n=======") {
            "resolve the merge conflict in it"
        } else {
            "mend it, or restore it from version control"
        };
        unusable(format!(":{line}: {}", error.message()), hint)
    };
    match toml::from_str::<Versioned>(&text).map_err(damaged)?.version.unwrap_or(VERSION) {
        VERSION => toml::from_str(&text).map_err(damaged),
        other => Err(unusable(format!(" has format version {other}, not {VERSION}"), "upgrade jeito")),
    }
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

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    allowed_sources: Option<Vec<String>>,
}

/// Refuses a source that the administrator's or the user's list leaves out. A project has no say.
pub(crate) fn require_allowed(source: &Source, environment: &Environment) -> Result<(), Reason> {
    let managed = environment.managed_dir.clone().unwrap_or_else(|| "/etc/jeito".into());
    for file in [Some(managed), environment.own_folder("XDG_CONFIG_HOME", ".config")]
        .into_iter()
        .flatten()
        .map(|dir| dir.join("config.toml"))
    {
        let Some(patterns) = read_versioned::<Config>(&file)?.allowed_sources else { continue };
        let identity = source.identity();
        let matches = |pattern: &String| {
            let pattern = Source { address: pattern.clone(), ..Source::default() }.identity();
            let glob = globset::GlobBuilder::new(pattern.trim_end_matches('/'))
                .literal_separator(true)
                .build()
                .map(|glob| glob.compile_matcher());
            // A pattern covers what lies under what it matches.
            glob.is_ok_and(|glob| Path::new(&identity).ancestors().any(|start| glob.is_match(start)))
        };
        if !patterns.iter().any(matches) {
            let message = format!("{identity} is not among the `allowed-sources` of {}", file.display());
            return Err(Reason::new(
                Rule::SourceRefused,
                message,
                format!("choose from: {}", patterns.join(", ")),
            ));
        }
    }
    Ok(())
}
