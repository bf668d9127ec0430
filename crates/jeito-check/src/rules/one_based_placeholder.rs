use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "In Claude Code the first argument is `$0`, unlike in a shell.",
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
    let (hosts, mut found) = subject.numbered_placeholders();
    let text = subject.text();
    found.retain(|(span, _)| {
        !subject
            .outline()
            .code_at(span.start)
            .is_some_and(|code| ["awk", "() {", "#!/"].iter().any(|sign| text[code.clone()].contains(sign)))
    });
    let has_first = found.iter().any(|(_, number)| *number == 0)
        || text.contains("$ARGUMENTS[0]")
        || fields.arguments.first().is_some_and(|name| text.contains(&format!("${name}")));
    let Some((span, _)) = found.iter().find(|(_, number)| *number == 1).filter(|_| !has_first) else {
        return Vec::new();
    };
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
