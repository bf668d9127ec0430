//! All that there is to say about uploading one skill.

use std::path::Path;

use jeito_check::{Finding, Policy, Report, Severity, Survey, upload};
use jeito_core::{Host, Library, Reason, Skill};

use crate::package::{Files, SKILL_FILE};
use crate::{Package, container, files, frontmatter, limits, meaning, secrets};

/// Where a skill is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The upload form of claude.ai.
    ClaudeAi,
    /// The Claude API.
    Api,
}

impl Destination {
    /// The name used on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeAi => "claude-ai",
            Self::Api => "api",
        }
    }
}

/// The verdict on one skill.
#[derive(Debug)]
#[non_exhaustive]
pub struct Review {
    /// Every finding.
    pub report: Report,
    /// What would be uploaded. `None` if a finding is an error.
    pub package: Option<Package>,
}

/// The findings of [`review`] for every skill of a survey of [`Host::Jeito`].
pub fn check(survey: &Survey, destination: Destination, policy: &Policy) -> Report {
    let reports = survey.map_skills(|library, skill| review(library, skill, destination, policy).report);
    let mut all = policy.apply(Vec::new(), reports.len());
    for report in reports {
        all.findings.extend(report.findings);
        all.suppressed.extend(report.suppressed);
    }
    all
}

/// Reviews a skill of a library of [`Host::Jeito`]. No fault keeps another from being found.
pub fn review(library: &Library, skill: &Skill, destination: Destination, policy: &Policy) -> Review {
    let mut findings = Vec::new();
    let package = assemble(library, skill, destination, &mut findings);
    secrets::withhold_excerpts(&mut findings);
    let (firm, negotiable): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_firm);
    let mut report = policy.apply(negotiable, 1);
    report.findings = Policy::default().apply([firm, report.findings].concat(), 1).findings;
    Review { package: package.filter(|_| report.count(Severity::Error) == 0), report }
}

/// A project may overrule a judgement, or a limit that the service has raised. It cannot let a secret out,
/// or call for an upload that lacks a file.
fn is_firm(finding: &Finding) -> bool {
    let negotiable = [
        upload::MEANING.name,
        upload::LIMIT.name,
        upload::NESTED_SKILL.name,
        upload::POSSIBLE_SECRET.name,
        "spec-description",
    ];
    finding.severity == Severity::Error && !negotiable.contains(&finding.rule)
}

fn assemble(
    library: &Library,
    skill: &Skill,
    destination: Destination,
    findings: &mut Vec<Finding>,
) -> Option<Package> {
    let Some(dir) = skill.dir().filter(|_| !skill.path.is_dir()) else {
        findings.push(match skill.standing.reason() {
            Some(reason) => unfit(&skill.path, reason),
            None => Finding::of(
                &upload::FILE,
                Severity::Error,
                &skill.path,
                "a single file is no skill",
                "make it the SKILL.md of a folder",
            ),
        });
        return None;
    };
    let mut files = files::collect(skill, dir, destination, findings);
    let source = library.source(skill).and_then(|_| skill.read(&skill.path));
    let main = source.map_err(|reason| findings.push(unfit(&skill.path, &reason))).ok().and_then(|source| {
        let document = Host::Jeito.parse(&source);
        findings.extend(meaning::losses(library, skill, &document, &files));
        if destination == Destination::ClaudeAi {
            findings.extend(limits::long_description(&skill.path, &document));
        }
        frontmatter::for_upload(&skill.path, &source, &document, findings)
    });
    findings.extend(inspect(skill, dir, &files, destination));
    let (name, text) = main?;
    files.insert(SKILL_FILE.to_owned(), text.into_bytes());
    Some(Package { name, files })
}

/// What the audit finds in the files that go in.
fn inspect(skill: &Skill, dir: &Path, files: &Files, destination: Destination) -> Vec<Finding> {
    let is_uploaded = |path: &Path| {
        path == skill.path || path.strip_prefix(dir).is_ok_and(|path| files.contains_key(&files::name(path)))
    };
    let audit = jeito_audit::audit(dir);
    let mut findings = secrets::in_text(dir, &audit);
    findings.extend(container::needs(dir, &audit, destination));
    findings.retain(|finding| is_uploaded(&finding.path));
    findings.extend(secrets::in_binaries(dir, &audit, files));
    findings.extend(secrets::unsearched(dir, &audit, files));
    findings
}

pub(crate) fn unfit(path: &Path, reason: &Reason) -> Finding {
    Finding::of(&upload::FILE, Severity::Error, path, reason.message.clone(), reason.hint.clone())
}
