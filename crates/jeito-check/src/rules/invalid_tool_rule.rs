use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::fix::{Change, Fix};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Rules are separated by commas or spaces, and tool names are case-sensitive. With a space before \
        the bracket, `Bash (git:*)` is two rules, and the first approves every command.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nallowed-tools: Bash (git log:*)\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nallowed-tools: Bash(git log:*)\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::InvalidToolRule)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let of_cause = |cause: &Cause| {
        let field = cause.field.unwrap_or_default();
        let hosts: Vec<Host> = cause.hosts().into_iter().filter(|host| host.honours(field)).collect();
        let mut finding = cause.finding(subject).with_fix(fix(subject, cause, &hosts));
        if let Some(tool) = widened(subject, &hosts) {
            finding.message = format!("{}, and every use of {tool} is approved", finding.message);
        }
        if hosts.is_empty() { finding } else { finding.at_least(Severity::Warning) }
    };
    subject
        .causes(Rule::InvalidToolRule)
        .map(of_cause)
        .chain(subject.dead_values(Rule::InvalidToolRule))
        .collect()
}

/// The rules that `hosts` take the skill to grant.
fn granted<'a>(subject: &'a Subject, hosts: &'a [Host]) -> impl Iterator<Item = &'a String> {
    subject
        .views
        .iter()
        .filter(|view| hosts.contains(&view.host()))
        .flat_map(|view| &view.entry.skill.fields.allowed_tools)
}

/// A tool that a host grants whole, although the author wrote a pattern for it.
fn widened<'a>(subject: &'a Subject, hosts: &'a [Host]) -> Option<&'a String> {
    let meant = &subject.meant.fields.allowed_tools;
    granted(subject, hosts)
        .find(|&tool| !meant.contains(tool) && meant.iter().any(|rule| rule.starts_with(&format!("{tool}("))))
}

fn fix(subject: &Subject, cause: &Cause, hosts: &[Host]) -> Option<Fix> {
    let (text, fields, entry) =
        (subject.text(), &subject.meant.fields, subject.meant.frontmatter.entry(cause.field?)?);
    let rules = if entry.key == "allowed-tools" { &fields.allowed_tools } else { &fields.disallowed_tools };
    let written = &text[entry.node.span.clone()];
    if widened(subject, hosts).is_some() {
        let gaps = written.match_indices(" (").map(|(at, _)| entry.node.span.start + at);
        return Some(Fix::safe(Change::Edits(
            gaps.map(|at| (text[..at].trim_end().len()..at + 1, String::new())).collect(),
        )));
    }
    // Rules that had no effect begin to count.
    let value = entry.key_span.end..text[..entry.node.span.end].trim_end().len();
    (!rules.is_empty()).then(|| {
        Fix::replace(value, format!(": {}", serde_json::Value::from(rules.join(", ")))).unsafe_if(true)
    })
}
