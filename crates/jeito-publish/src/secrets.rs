//! What must not leave the machine.

use std::path::Path;

use jeito_audit::{Audit, SECRET_RULE};
use jeito_check::{Finding, Severity, upload};
use jeito_core::is_env_file;

use crate::package::Files;

const KEY_FILES: [&str; 7] =
    ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".git-credentials"];
/// The audit cannot read these as text.
const KEY_ENDINGS: [&str; 5] = [".p12", ".pfx", ".jks", ".keystore", ".ppk"];

/// The refusal of a file that is there to hold secrets, whatever is in it now.
pub(crate) fn by_name(path: &Path) -> Option<Finding> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let is_key =
        KEY_FILES.contains(&name.as_str()) || KEY_ENDINGS.iter().any(|ending| name.ends_with(ending));
    (is_key || is_env_file(path)).then(|| {
        let hint = "move it out of the skill; a template with no values can be `.env.example`";
        Finding::of(&upload::SECRET, Severity::Error, path, "a file of this name holds secrets", hint)
    })
}

pub(crate) fn in_text(dir: &Path, audit: &Audit) -> Vec<Finding> {
    let secrets = audit.findings.iter().filter(|found| found.rule == SECRET_RULE).map(|found| {
        let is_certain = found.severity >= jeito_audit::Severity::High;
        let (lint, hint) = if is_certain {
            (&upload::SECRET, "remove it, and revoke it if the skill was ever shared")
        } else {
            (
                &upload::POSSIBLE_SECRET,
                "remove it; if it is no secret, suppress this rule for the file in jeito.toml",
            )
        };
        let mut finding = Finding::of(lint, Severity::Error, &dir.join(&found.path), &found.message, hint);
        finding.line = found.line;
        finding
    });
    secrets.collect()
}

/// The folders whose files would go in without having been searched.
pub(crate) fn unsearched(dir: &Path, audit: &Audit, files: &Files) -> Vec<Finding> {
    let holds_files =
        |folder: &str| folder == "." || files.keys().any(|path| path.starts_with(&format!("{folder}/")));
    let folders = audit.unread.iter().filter(|unread| holds_files(&unread.path)).map(|unread| {
        let message = format!("this folder was not searched for secrets: {}", unread.reason);
        Finding::of(
            &upload::FILE,
            Severity::Error,
            &dir.join(&unread.path),
            message,
            "move it out of the skill",
        )
    });
    folders.collect()
}

/// A finding quotes its line, which must not put a secret into a log.
pub(crate) fn withhold_excerpts(findings: &mut [Finding]) {
    let is_secret =
        |finding: &&Finding| [upload::SECRET.name, upload::POSSIBLE_SECRET.name].contains(&finding.rule);
    let places: Vec<_> =
        findings.iter().filter(is_secret).map(|secret| (secret.path.clone(), secret.line)).collect();
    for finding in findings {
        if places.iter().any(|(path, line)| *path == finding.path && *line == finding.line) {
            finding.excerpt = None;
        }
    }
}
