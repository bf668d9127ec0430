use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::fix::{Change, Fix};
use crate::subject::Subject;
use crate::{Finding, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Every agent looks for exactly `SKILL.md`. Another case works only where the file system ignores \
        case, so the skill vanishes on Linux and in CI.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/skill.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::WrongFileName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let is_only_case = subject.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
    let fix = Fix::safe(Change::Move(subject.path.with_file_name("SKILL.md"))).unsafe_if(!is_only_case);
    subject
        .causes(Rule::WrongFileName)
        .map(|cause| cause.finding(subject).with_fix(Some(fix.clone())))
        .collect()
}
