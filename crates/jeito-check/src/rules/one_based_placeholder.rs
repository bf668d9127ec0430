use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "In Claude Code and Copilot CLI the first argument is `$0`, unlike in a shell.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nargument-hint: \"[version]\"\n---\nDraft the notes for $1.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nargument-hint: \"[version]\"\n---\nDraft the notes for $0.\n",
    }),
    ..Lint::new("one-based-placeholder", "The body counts arguments from `$1`.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let fields = &subject.meant.fields;
    let hinted = fields.argument_hint.as_deref().map(|hint| match hint.matches(['[', '<']).count() {
        0 => hint.split_whitespace().count(),
        groups => groups,
    });
    let expected = hinted.unwrap_or(fields.arguments.len());
    if expected == 0 {
        return Vec::new();
    }
    let text = subject.text();
    if text.contains("$ARGUMENTS[0]")
        || fields.arguments.first().is_some_and(|name| text.contains(&format!("${name}")))
    {
        return Vec::new();
    }
    let is_in_script = |at: usize| subject.outline().code_at(at).is_some_and(|code| code.is_script(text));
    let slips = subject.numbered_placeholders().filter_map(|(host, mut found)| {
        found.retain(|(span, _)| !is_in_script(span.start));
        let (span, position) = found.into_iter().min_by_key(|(_, position)| *position)?;
        let is_price =
            text[span.end..].strip_prefix(['.', ',']).is_some_and(|rest| rest.starts_with(char::is_numeric));
        (position == 1 && &text[span.clone()] == "$1" && !is_price).then_some((host, span))
    });
    let (hosts, spans): (Vec<Host>, Vec<_>) = slips.unzip();
    let Some(span) = spans.first() else { return Vec::new() };
    let message = match expected {
        1 => "`$1` is the second argument, and the hint shows only one".to_owned(),
        _ => "`$1` is the second argument, and the first is never used".to_owned(),
    };
    vec![
        subject
            .finding(
                Severity::Warning,
                span.clone(),
                message,
                "count from `$0`, or use a named argument from `arguments`",
            )
            .on(hosts),
    ]
}
