//! The user's suppressions of audit findings, and when they count.

use std::path::{Path, PathBuf};

use jeito_audit::{Audit, Finding};
use jeito_check::Suppression;
use jeito_core::{Host, Library, Reason, Rule, Trust};

use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

/// A suppression that holds only while the finding's content is what the user saw.
pub(crate) struct Pinned {
    pub(crate) suppression: Suppression,
    pub(crate) fingerprint: String,
    /// All of it in a line, which is what `jeito trust` shows and accepts.
    pub(crate) summary: String,
}

#[derive(Default)]
pub(crate) struct Suppressions(Vec<Pinned>);

/// What the project asks for, its suppressions included.
pub(crate) fn trust(library: &Library) -> Result<Trust, Failure> {
    let mut trust = library.trust().map_err(Failure::from_reason)?;
    if let Some(path) = Config::locate(library.environment()) {
        let summaries = Config::read(&path)?.pinned.into_iter().map(|pinned| pinned.summary).collect();
        trust.claims.extend(library.claim(&path, "suppression", summaries).map_err(Failure::from_reason)?);
    }
    Ok(trust)
}

impl Suppressions {
    /// Those of the project's `jeito.toml`, if it is trusted and lies outside all that is `audited`.
    pub(crate) fn in_force(
        context: &Context,
        audited: &[PathBuf],
        output: &mut Output,
    ) -> Result<Self, Failure> {
        let Some(path) = Config::locate(&context.environment) else { return Ok(Self::default()) };
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let places = [path.clone(), real(&path)];
        let is_inside =
            audited.iter().map(|dir| real(dir)).any(|dir| places.iter().any(|place| place.starts_with(&dir)));
        let pinned = match Config::read(&path) {
            Ok(config) => config.pinned,
            // What is audited must not be able to stop its audit.
            Err(_) if is_inside => Vec::new(),
            Err(failure) => return Err(failure),
        };
        let (cause, hint) = if pinned.is_empty() {
            return Ok(Self::default());
        } else if is_inside {
            (
                "it is part of what is audited",
                "if the project is yours, give no path, or the folder of its skills",
            )
        } else if context.environment.trusted || trust(context.discover(Host::Jeito))?.holds() {
            return Ok(Self(pinned));
        } else {
            ("the project is not trusted as it is now", "run `jeito trust`, or pass --trust")
        };
        let reason =
            Reason::new(Rule::UntrustedProject, format!("its suppressions do not count: {cause}"), hint);
        output.warning(Some(output.place(&path, None)), &reason)?;
        Ok(Self::default())
    }

    /// Takes the findings that are set aside out of the audit of `dir`, each with its reason.
    pub(crate) fn take_from(&self, audit: &mut Audit, dir: &Path) -> Vec<(Finding, String)> {
        let mut taken = Vec::new();
        audit.findings.retain(|finding| {
            let covering = self.0.iter().find(|pinned| {
                pinned.fingerprint == finding.fingerprint
                    && pinned.suppression.covers(finding.rule, &dir.join(&finding.path))
            });
            taken.extend(covering.map(|pinned| (finding.clone(), pinned.suppression.reason().to_owned())));
            covering.is_none()
        });
        taken
    }
}
