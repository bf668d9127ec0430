use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "The description is all that the model has to choose a skill by. Claude Code and Copilot CLI make \
        do with the start of the body, OpenCode hides the skill, and the others drop it.",
    stage: Some(Stage::DescribedWell),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::MissingDescription)
};

fn check(subject: &Subject) -> Vec<Finding> {
    // The model never chooses a user-only skill.
    let least = if subject.meant.fields.user_only { Severity::Advice } else { Severity::Warning };
    let of_cause = |cause: &Cause| {
        cause.finding(subject).at_least(if cause.hosts().is_empty() { Severity::Advice } else { least })
    };
    subject.causes(Rule::MissingDescription).map(of_cause).collect()
}
