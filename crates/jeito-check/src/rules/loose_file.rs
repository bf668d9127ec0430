use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::fix::{Change, Fix};
use crate::spec::name_fault;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "A skill is a folder. A Markdown file directly in a skills folder is passed over.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::LooseFile)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let name = if subject.path.ends_with("SKILL.md") {
        subject.meant.fields.name.as_deref()
    } else {
        Some(subject.skill.name.as_str())
    };
    let target = name
        .filter(|name| name_fault(name).is_none())
        .map(|name| subject.path.with_file_name(name).join("SKILL.md"));
    // Moving the file breaks its relative links.
    let fix = target.map(|target| Fix::safe(Change::Move(target)).unsafe_if(true));
    // Without a description it may well be a page of notes.
    let severity =
        if subject.meant.fields.description.is_some() { Severity::Error } else { Severity::Warning };
    subject
        .causes(Rule::LooseFile)
        .map(|cause| cause.finding(subject).graded(severity).with_fix(fix.clone()))
        .collect()
}
