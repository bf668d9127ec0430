use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "In Claude Code the folder gives the name, and the `name` field a second one if that is free. \
        This usually means that a skill was copied and not renamed.",
    stage: Some(Stage::WonItsName),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes-old/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::NameTaken)
};

fn check(subject: &Subject) -> Vec<Finding> {
    // The skill still loads under its folder's name, so nothing is misread.
    let of_cause = |cause: &Cause| {
        subject
            .finding_in(Severity::Warning, "name", cause.reason.message.clone(), cause.reason.hint.clone())
            .on(cause.hosts())
    };
    subject.causes(Rule::NameTaken).map(of_cause).collect()
}
