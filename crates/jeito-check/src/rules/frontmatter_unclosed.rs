use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::fix::Fix;
use crate::subject::Subject;
use crate::{Finding, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code then loads the skill with no fields, and the other agents drop it.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::FrontmatterUnclosed)
};

fn check(subject: &Subject) -> Vec<Finding> {
    subject
        .causes(Rule::FrontmatterUnclosed)
        .map(|cause| cause.finding(subject).with_fix(fix(subject)))
        .collect()
}

/// Closes the frontmatter at the first line that does not look like part of a field.
fn fix(subject: &Subject) -> Option<Fix> {
    let text = subject.text();
    let opening = text.find("---")?;
    let is_field = |line: &&str| {
        let has_key = line.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
        !line.trim().is_empty()
            && (has_key || line.starts_with([' ', '\t']) || line.starts_with("- ") || line.starts_with("---"))
    };
    let end =
        opening + text[opening..].split_inclusive('\n').take_while(is_field).map(str::len).sum::<usize>();
    let before = if text[..end].ends_with('\n') { "" } else { subject.newline() };
    Some(Fix::replace(end..end, format!("{before}---{}", subject.newline())).unsafe_if(true))
}
