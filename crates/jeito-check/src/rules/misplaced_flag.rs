use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::fix::{Change, Fix};
use crate::markdown::line_around;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Agents look for the invocation flags only at the top level of the frontmatter.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nmetadata:\n  disable-model-invocation: true\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable-model-invocation: true\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::MisplacedFlag)
};

fn check(subject: &Subject) -> Vec<Finding> {
    subject
        .causes(Rule::MisplacedFlag)
        .map(|cause| cause.finding(subject).at_least(Severity::Warning).with_fix(fix(subject, cause)))
        .collect()
}

/// Moves a flag that has a line of its own out of the value above it.
fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, span) = (subject.text(), cause.span.clone()?);
    let (line, first) = (
        line_around(text, span.start),
        line_around(text, subject.meant.frontmatter.entries.first()?.key_span.start).start,
    );
    let moved = format!("{}{}", text[span.clone()].trim(), subject.newline());
    (line.start == span.start).then(|| {
        Fix::safe(Change::Edits(vec![(first..first, moved), (line.start..line.end + 1, String::new())]))
            .unsafe_if(true)
    })
}
