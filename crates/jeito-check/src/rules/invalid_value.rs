use jeito_core::{Host, Rule, Value};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::fix::Fix;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "An agent either ignores such a value or drops the skill for it. `effort` is one of `low`, \
        `medium`, `high`, `xhigh` and `max`. Copilot CLI wants `argument-hint` quoted, as `[file]` alone \
        is a list.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\neffort: extreme\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\neffort: max\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::InvalidValue)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let of_cause = |cause: &Cause| {
        let mut ignoring = cause.hosts();
        ignoring.retain(|host| cause.field.is_some_and(|field| host.honours(field)));
        let finding = cause.finding(subject).with_fix(fix(subject, cause));
        if finding.severity == Severity::Advice && !ignoring.is_empty() {
            finding.graded(Severity::Warning).on(ignoring)
        } else {
            finding
        }
    };
    subject.causes(Rule::InvalidValue).map(of_cause).chain(subject.dead_values(Rule::InvalidValue)).collect()
}

fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let entry = subject.meant.frontmatter.entry(cause.field?)?;
    let (span, fields) = (entry.node.span.clone(), &subject.meant.fields);
    match (entry.key.as_str(), &entry.node.value) {
        ("argument-hint", Value::List(_)) if subject.text()[span.clone()].starts_with('[') => {
            Some(Fix::quote(span, fields.argument_hint.as_ref()?))
        }
        ("name", Value::Number(_) | Value::Bool(_)) => Some(Fix::quote(span, fields.name.as_ref()?)),
        ("context", _) if fields.fork => Some(Fix::replace(span, "fork")),
        (_, Value::Bool(flag)) => Some(Fix::replace(span, flag.to_string())),
        _ => None,
    }
}
