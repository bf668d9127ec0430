//! The limit on sources that a user or an administrator can set.

use std::path::Path;

use jeito_core::{Environment, Reason, Rule};
use serde::Deserialize;

use crate::Source;
use crate::stored::read_versioned;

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
