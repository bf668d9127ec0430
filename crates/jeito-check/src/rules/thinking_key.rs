use jeito_core::limits::PROBLEMS_ALIKE;
use jeito_core::{Entry, Host, Value};

use super::{Check, Example, Lint};
use crate::language::is_among;
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "`ultrathink` is a word that a user types in a prompt. No agent reads it, or `thinking`, from the \
        frontmatter.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nultrathink: true\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\neffort: max\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "thinking-key",
        "A key such as `ultrathink` is meant to raise the effort, and does nothing.",
        Check::Skill(check),
    )
};

fn check(subject: &Subject) -> Vec<Finding> {
    let keys = "ultrathink ultra-think ultra_think think thinking extended-thinking extended_thinking reasoning-effort reasoning_effort";
    let of_entry = |entry: &Entry| {
        let message = format!("`{}` is no field, and has no effect", entry.key);
        subject.finding(
            Severity::Warning,
            entry.key_span.clone(),
            message,
            "write `effort: high` or `effort: max`",
        )
    };
    let is_meant =
        |entry: &&Entry| is_among(keys, &entry.key.to_lowercase()) && entry.node.value != Value::Bool(false);
    subject.meant.frontmatter.entries.iter().filter(is_meant).take(PROBLEMS_ALIKE).map(of_entry).collect()
}
