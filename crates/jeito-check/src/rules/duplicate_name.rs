use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Codex lists both, and then `$name` reaches neither. OpenCode keeps whichever it happens to \
        finish reading last, which varies from run to run.",
    stage: Some(Stage::WonItsName),
    example: Some(Example {
        host: Host::OpenCode,
        wrong: "==> .agents/skills/notes-old/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nThe old way.\n==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::DuplicateName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    subject
        .causes(Rule::DuplicateName)
        .map(|cause| cause.finding(subject).at_least(Severity::Warning))
        .collect()
}
