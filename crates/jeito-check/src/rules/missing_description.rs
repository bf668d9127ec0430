use jeito_core::{Entry, Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::fix::Fix;
use crate::language::{folded, is_among};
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
    let is_slip = |entry: &&Entry| {
        let key = folded(&entry.key);
        is_among("desc descricao descripcion summary", &key)
            || (1..=2).contains(&strsim::osa_distance(&key, "description"))
    };
    let of_cause = |cause: &Cause| {
        let finding =
            cause.finding(subject).at_least(if cause.hosts().is_empty() { Severity::Advice } else { least });
        let Some(slip) = subject.meant.frontmatter.entries.iter().find(is_slip) else { return finding };
        let fix = Fix::replace(slip.key_span.clone(), "description").unsafe_if(true);
        Finding { hint: format!("rename `{}` to `description`", slip.key), ..finding }
            .at(subject.text(), slip.key_span.clone())
            .with_fix(Some(fix))
    };
    subject.causes(Rule::MissingDescription).map(of_cause).collect()
}
