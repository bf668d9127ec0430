//! A project's `jeito.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use jeito_check::{Lint, Policy, Severity, Suppression};
use jeito_core::{Environment, Host};
use serde::Deserialize;
use toml::Spanned;

use crate::failure::Failure;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    /// Absent means 1.
    version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    hosts: Vec<Spanned<String>>,
    #[serde(default)]
    rules: BTreeMap<Spanned<String>, Level>,
    #[serde(default)]
    suppress: Vec<Suppress>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Advice,
    Warning,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suppress {
    rule: Spanned<String>,
    path: Spanned<String>,
    reason: Spanned<String>,
}

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) hosts: Vec<Host>,
    pub(crate) policy: Policy,
}

impl Config {
    /// Reads the nearest `jeito.toml`, if the project has one.
    pub(crate) fn find(environment: &Environment) -> Result<Self, Failure> {
        let dirs = std::iter::once(environment.working_dir.clone()).chain(environment.project_dirs());
        let mut paths = dirs.map(|dir| dir.join("jeito.toml"));
        paths.find(|path| path.is_file()).map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    fn read(path: &Path) -> Result<Self, Failure> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| Failure::unusable(format!("{}: {error}", path.display()), "save it as UTF-8"))?;
        let invalid = |offset: usize, cause: &str, hint: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            Failure::unusable(format!("{}:{line}: {cause}", path.display()), hint)
        };
        let malformed = |error: toml::de::Error| {
            invalid(
                error.span().unwrap_or_default().start,
                error.message(),
                "the file takes `hosts`, `[rules]` and `[[suppress]]` with `rule`, `path` and `reason`",
            )
        };
        // The version first, so that a newer file is not faulted for its new keys.
        if let Some(version) = toml::from_str::<Versioned>(&text)
            .map_err(malformed)?
            .version
            .filter(|&version| version != VERSION)
        {
            let message = format!(
                "{} has format version {version}, and this jeito reads version {VERSION}",
                path.display()
            );
            return Err(Failure::unusable(message, "upgrade jeito"));
        }
        let file: File = toml::from_str(&text).map_err(malformed)?;
        let rule = |name: &Spanned<String>| {
            let unknown = || {
                invalid(
                    name.span().start,
                    &format!("there is no rule `{name}`"),
                    &crate::commands::explain::suggestion(name.get_ref()),
                )
            };
            Lint::named(name.get_ref()).map(|lint| lint.name).ok_or_else(unknown)
        };
        let mut config = Self::default();
        for id in &file.hosts {
            config.hosts.push(
                id.get_ref()
                    .parse()
                    .map_err(|cause: String| invalid(id.span().start, &cause, "correct the name"))?,
            );
        }
        for (name, level) in &file.rules {
            let severity = match level {
                Level::Off => None,
                Level::Advice => Some(Severity::Advice),
                Level::Warning => Some(Severity::Warning),
                Level::Error => Some(Severity::Error),
            };
            config.policy.severities.insert(rule(name)?, severity);
        }
        for Suppress { rule: name, path: pattern, reason } in &file.suppress {
            if reason.get_ref().trim().is_empty() {
                return Err(invalid(
                    reason.span().start,
                    "a suppression needs a reason",
                    "say why the finding does not apply",
                ));
            }
            let suppression = Suppression::new(
                rule(name)?,
                path.parent().unwrap_or(path),
                pattern.get_ref(),
                reason.get_ref(),
            );
            config.policy.suppressions.push(
                suppression
                    .map_err(|cause| invalid(pattern.span().start, &cause, "give a path or a glob"))?,
            );
        }
        Ok(config)
    }
}
