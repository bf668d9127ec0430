//! What must not leave the machine.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use jeito_audit::{Audit, SECRET_RULE, known_secret};
use jeito_check::{Finding, Severity, upload};
use jeito_core::is_env_file;
use jeito_core::limits::BUNDLE_BYTES;
use zip::ZipArchive;

use crate::package::{Files, entries, read_within};

const KEY_FILES: [&str; 7] =
    ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".git-credentials"];
/// The audit cannot read these as text.
const KEY_ENDINGS: [&str; 5] = [".p12", ".pfx", ".jks", ".keystore", ".ppk"];

const IF_NO_SECRET: &str = "remove it; if it is no secret, suppress this rule for the file in jeito.toml";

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
            (&upload::POSSIBLE_SECRET, IF_NO_SECRET)
        };
        let mut finding = Finding::of(lint, Severity::Error, &dir.join(&found.path), &found.message, hint);
        finding.line = found.line;
        finding
    });
    secrets.collect()
}

/// The audit reads only text, and a database or an archive leaks just as well.
pub(crate) fn in_binaries(dir: &Path, audit: &Audit, files: &Files) -> Vec<Finding> {
    let mut unread: BTreeMap<&String, &Vec<u8>> =
        audit.unread.iter().filter_map(|unread| files.get_key_value(&unread.path)).collect();
    for found in audit.findings.iter().filter(|found| found.rule == SECRET_RULE) {
        unread.remove(&found.path);
    }
    let mut room = BUNDLE_BYTES;
    let findings = unread.into_iter().filter_map(|(path, content)| {
        let message = search(content, &mut room)?;
        Some(Finding::of(&upload::POSSIBLE_SECRET, Severity::Error, &dir.join(path), message, IF_NO_SECRET))
    });
    findings.collect()
}

/// What stands against a file, or against anything that it unpacks to within `room` bytes.
fn search(content: &[u8], room: &mut u64) -> Option<String> {
    let mut pending = vec![("this file".to_owned(), Cow::from(content))];
    while let Some((name, content)) = pending.pop() {
        let inner = match *content {
            [b'P', b'K', 3, 4, ..] => entries(&content, room),
            [0x1f, 0x8b, ..] => {
                read_within(MultiGzDecoder::new(&*content), room).map(|plain| [(name.clone(), plain)].into())
            }
            _ if content.get(257..262) == Some(b"ustar") => members(&content, room),
            // A Python program that is one zip.
            [b'#', b'!', ..] if ZipArchive::new(Cursor::new(&*content)).is_ok() => entries(&content, room),
            _ => match known_secret(&content) {
                Some(what) => return Some(format!("{what} is in {name}")),
                None => continue,
            },
        };
        let Some(inner) = inner else {
            return Some(format!(
                "{name} cannot be searched for secrets: it is locked, damaged or over 256 MiB unpacked"
            ));
        };
        if let Some(path) = inner.keys().find(|path| by_name(Path::new(path)).is_some()) {
            return Some(format!("this archive has {path}, and a file of that name holds secrets"));
        }
        pending.extend(inner.into_iter().map(|(path, content)| (path, content.into())));
    }
    None
}

fn members(archive: &[u8], room: &mut u64) -> Option<Files> {
    let mut tar = tar::Archive::new(archive);
    let files = tar.entries().ok()?.map(|member| {
        let member = member.ok()?;
        Some((String::from_utf8_lossy(&member.path_bytes()).into_owned(), read_within(member, room)?))
    });
    files.collect()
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
