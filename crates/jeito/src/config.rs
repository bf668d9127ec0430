//! A project's `jeito.toml`.

use std::path::Path;

use jeito_core::{Environment, Host};
use serde::Deserialize;

use crate::failure::Failure;

const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// The format's version; absent means 1.
    version: Option<u32>,
    #[serde(default)]
    hosts: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) hosts: Vec<Host>,
}

impl Config {
    /// Reads the nearest `jeito.toml`, if the project has one.
    pub(crate) fn find(environment: &Environment) -> Result<Self, Failure> {
        let mut paths = std::iter::once(environment.working_dir.clone())
            .chain(environment.project_dirs())
            .map(|dir| dir.join("jeito.toml"));
        paths.find(|path| path.is_file()).map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    fn read(path: &Path) -> Result<Self, Failure> {
        let invalid = |line: Option<usize>, cause: &str| {
            let place =
                line.map_or_else(|| path.display().to_string(), |line| format!("{}:{line}", path.display()));
            Failure::unusable(
                format!("{place}: {cause}"),
                r#"a valid file is UTF-8 and looks like: hosts = ["claude-code"]"#,
            )
        };
        let text = std::fs::read_to_string(path).map_err(|error| invalid(None, &error.to_string()))?;
        let file: File = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .map(|span| 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
            invalid(line, error.message())
        })?;
        if let Some(version) = file.version.filter(|&version| version != VERSION) {
            let message = format!(
                "{} has format version {version}, and this jeito reads version {VERSION}",
                path.display()
            );
            return Err(Failure::unusable(message, "upgrade jeito"));
        }
        let hosts = file.hosts.iter().map(|id| id.parse().map_err(|cause: String| invalid(None, &cause)));
        Ok(Self { hosts: hosts.collect::<Result<_, _>>()? })
    }
}
