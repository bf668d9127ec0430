use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::markdown::line_around;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code ends the frontmatter at the next three hyphens, even inside quotes or a comment. The \
        rest of the value, and every later field, becomes body text.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes --- use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::DashesInFrontmatter, fix)
};

fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, span) = (subject.text(), cause.span.as_ref()?);
    let Some(entry) = subject.entry_at(span).filter(|entry| entry.node.span.contains(&span.start)) else {
        // A rule drawn in a comment.
        let line = span.start..line_around(text, span.start).end;
        return Some(Fix::replace(line.clone(), text[line].replace("---", "===")));
    };
    // From the colon on, so that a `>` or `|` goes too.
    let colon = entry.key_span.end + text[entry.key_span.end..].find(':')? + 1;
    let start = text.len() - text[colon..].trim_start().len();
    Some(Fix::quote(
        start..text[..entry.node.span.end].trim_end().len(),
        entry.node.value.as_text()?.trim_end(),
    ))
}
