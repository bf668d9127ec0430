//! Which of a skill's files go into an upload.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jeito_check::{Finding, Severity, upload};
use jeito_core::{BundledFile, DEBRIS, Skill, unignored_paths};

use crate::package::{Files, SKILL_FILE};
use crate::review::unfit;
use crate::{Destination, limits, secrets};

/// The content of every file that goes in, but the `SKILL.md`.
pub(crate) fn collect(
    skill: &Skill,
    dir: &Path,
    destination: Destination,
    findings: &mut Vec<Finding>,
) -> Files {
    let bundle = match skill.bundle() {
        Ok(bundle) => bundle,
        Err(reason) => {
            findings.push(unfit(&skill.path, &reason));
            return Files::new();
        }
    };
    findings.extend(bundle.left_out.iter().map(|reason| unfit(&skill.path, reason)));
    let shared = Shared(unignored_paths(dir));
    findings.extend(unlisted(skill, dir, &shared));
    let listed: Vec<BundledFile> = bundle.files.into_iter().filter(|file| shared.has(&file.path)).collect();
    findings.extend(limits::exceeded(&skill.path, &listed, destination));

    let mut files = Files::new();
    for file in listed {
        let path = dir.join(&file.path);
        if file.path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE)) {
            let message = format!("there is a second SKILL.md at {}, and an upload takes one", file.path);
            let hint = "rename it, or move that skill out and pack it alone";
            findings.push(Finding::of(&upload::NESTED_SKILL, Severity::Error, &path, message, hint));
        }
        match read(skill, dir, &file.path, &shared) {
            Ok(content) => _ = files.insert(file.path, content),
            Err(finding) => findings.push(*finding),
        }
    }
    files
}

/// A path within a skill, as an archive spells it.
pub(crate) fn name(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// As Anthropic's own packer has it, and without a repository, a virtual environment or an editor's backup.
fn is_debris(path: &str) -> bool {
    path.starts_with("evals/")
        || path.ends_with('~')
        || Path::new(path).extension().is_some_and(|extension| extension == "pyc")
        || path.split('/').any(|part| DEBRIS.contains(&part))
}

/// The paths that git does not ignore. What the user keeps out of the repository is not for an upload either.
struct Shared(Option<HashSet<String>>);

impl Shared {
    fn has(&self, path: &str) -> bool {
        !is_debris(path) && self.0.as_ref().is_none_or(|paths| paths.contains(path.trim_end_matches('/')))
    }
}

fn read(skill: &Skill, dir: &Path, file: &str, shared: &Shared) -> Result<Vec<u8>, Box<Finding>> {
    let path = dir.join(file);
    let refusal =
        |message: &str, hint: &str| Finding::of(&upload::FILE, Severity::Error, &path, message, hint);
    if file.contains(|character: char| character.is_control() || matches!(character, '\\' | '"' | '\u{fffd}'))
    {
        let message =
            "the name has a control character, a backslash, a double quote or bytes that are not UTF-8";
        return Err(refusal(message, "rename the file").into());
    }
    if let Some(finding) = secrets::by_name(&path) {
        return Err(finding.into());
    }
    let real = skill.locate(file).map_err(|reason| unfit(&path, &reason))?;
    // What is left out is not searched for secrets, so no link may bring it back in.
    let target = dir.canonicalize().ok().and_then(|root| Some(name(real.strip_prefix(root).ok()?)));
    if target.is_none_or(|target| !shared.has(&target)) {
        return Err(
            refusal("the link leads to a file that is not uploaded", "put a copy in its place").into()
        );
    }
    Ok(skill.read(file).map_err(|reason| unfit(&path, &reason))?)
}

/// What a bundle passes over without a word: links to its own folders, and what is left out.
fn unlisted(skill: &Skill, dir: &Path, shared: &Shared) -> Vec<Finding> {
    let (mut findings, mut left_out, mut pending) = (Vec::new(), Vec::new(), vec![PathBuf::new()]);
    let is_inside = |path: &Path| {
        path.canonicalize().is_ok_and(|real| dir.canonicalize().is_ok_and(|root| real.starts_with(root)))
    };
    while let Some(folder) = pending.pop() {
        for entry in dir.join(&folder).read_dir().into_iter().flatten().flatten() {
            let (relative, path) = (folder.join(entry.file_name()), entry.path());
            let spelt = format!("{}{}", name(&relative), if path.is_dir() { "/" } else { "" });
            if !shared.has(&spelt) {
                left_out.push(spelt);
            } else if path.is_dir() && !path.is_symlink() {
                pending.push(relative);
            } else if path.is_dir() && is_inside(&path) {
                let (message, hint) =
                    ("an upload cannot hold a link to a folder", "use the folder's real path, or a copy");
                findings.push(Finding::of(&upload::FILE, Severity::Error, &path, message, hint));
            }
        }
    }
    left_out.sort();
    let (debris, ignored): (Vec<_>, Vec<_>) = left_out.into_iter().partition(|path| is_debris(path));
    for (paths, cause, severity, hint) in [
        (debris, "", Severity::Advice, "move whatever the skill needs out of there"),
        (
            ignored,
            ", which git ignores",
            Severity::Warning,
            "to upload one, put `!` and its path in the skill's .ignore file",
        ),
    ] {
        if !paths.is_empty() {
            let message = format!("the upload leaves out {}{cause}", paths.join(", "));
            findings.push(Finding::of(&upload::CHANGE, severity, &skill.path, message, hint));
        }
    }
    findings
}
