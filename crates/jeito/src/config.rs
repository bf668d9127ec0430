//! A project's `jeito.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jeito_check::{Lint, Policy, Severity, Suppression};
use jeito_core::limits::STORED_BYTES;
use jeito_core::stored::from_toml;
use jeito_core::{Environment, Host, line_of, read_text};
use serde::Deserialize;
use toml::Spanned;

use crate::commands::audit::suppress::Pinned;
use crate::failure::Failure;

const VERSION: u32 = 1;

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
    /// Only for a rule of `audit`, and then required.
    fingerprint: Option<String>,
}

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) hosts: Vec<Host>,
    pub(crate) policy: Policy,
    /// The suppressions of audit findings.
    pub(crate) pinned: Vec<Pinned>,
}

impl Config {
    /// Reads the nearest `jeito.toml`, if the project has one.
    pub(crate) fn find(environment: &Environment) -> Result<Self, Failure> {
        Self::locate(environment).map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    pub(crate) fn locate(environment: &Environment) -> Option<PathBuf> {
        let dirs = std::iter::once(environment.working_dir.clone()).chain(environment.project_dirs());
        dirs.map(|dir| dir.join("jeito.toml")).find(|path| path.is_file())
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let text = read_text(path, STORED_BYTES).map_err(Failure::from_reason)?.unwrap_or_default();
        let invalid = |offset: usize, cause: &str, hint: &str| {
            let line = line_of(&text, offset);
            Failure::unusable(format!("{}:{line}: {cause}", path.display()), hint)
        };
        let keys = "the file takes `hosts`, `[rules]` and `[[suppress]]` with `rule`, `path` and `reason`";
        let file: File = from_toml(path, &text, VERSION, keys).map_err(Failure::from_reason)?;
        let rule = |name: &Spanned<String>| {
            let unknown = || {
                if jeito_audit::Rule::named(name.get_ref()).is_some() {
                    let hint = "suppress one finding at a time, with its `fingerprint` from `jeito audit`";
                    return invalid(
                        name.span().start,
                        &format!("`{name}` is a rule of `audit`, which cannot be set aside as a whole"),
                        hint,
                    );
                }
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
        for Suppress { rule: name, path: pattern, reason, fingerprint } in &file.suppress {
            if reason.get_ref().trim().is_empty() {
                return Err(invalid(
                    reason.span().start,
                    "a suppression needs a reason",
                    "say why the finding does not apply",
                ));
            }
            let of_audit = jeito_audit::Rule::named(name.get_ref()).filter(|_| fingerprint.is_some());
            let rule = of_audit.map_or_else(|| rule(name), |rule| Ok(rule.name))?;
            let suppression =
                Suppression::new(rule, path.parent().unwrap_or(path), pattern.get_ref(), reason.get_ref())
                    .map_err(|cause| invalid(pattern.span().start, &cause, "give a path or a glob"))?;
            match fingerprint.clone() {
                None => config.policy.suppressions.push(suppression),
                Some(_) if of_audit.is_none() => {
                    return Err(invalid(
                        name.span().start,
                        "only a rule of `audit` takes a fingerprint",
                        "remove it",
                    ));
                }
                Some(fingerprint) => {
                    let summary = format!("{rule} {fingerprint} in {pattern}: {reason}");
                    config.pinned.push(Pinned { suppression, fingerprint, summary });
                }
            }
        }
        Ok(config)
    }
}
