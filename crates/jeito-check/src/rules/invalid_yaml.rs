use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::{Change, Fix};
use crate::markdown::line_around;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "The usual cause is a colon and a space in unquoted text. Each agent repairs some faults and not \
        others, and Claude Code's repair can switch off `disable-model-invocation`.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes: use when a version is about to ship.\ndisable-model-invocation: true # by hand only\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: \"Drafts release notes: use when a version is about to ship.\"\ndisable-model-invocation: true # by hand only\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::InvalidYaml, fix)
};

fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, span) = (subject.text(), cause.span.as_ref()?);
    let (first, end) = (subject.meant.frontmatter.entries.first()?.key_span.start, subject.meant.body_start);
    let mut edits = Vec::new();
    // First the layout of all lines: tabs, stray spaces before a key, and a missing space after it.
    let mut next = line_around(text, first).start;
    let mut keys = subject.meant.frontmatter.entries.iter().map(|entry| entry.key_span.clone()).peekable();
    for line in text[next..end].split_inclusive('\n') {
        let (indent, line_end) =
            (next..next + line.len() - line.trim_start_matches([' ', '\t']).len(), next + line.len());
        next = line_end;
        if let Some(key) = keys.next_if(|key| key.start < line_end) {
            edits.extend((!indent.is_empty()).then(|| (indent, String::new())));
            let after = text.get(key.end..line_end)?;
            let separator = after.len() - after.trim_start_matches([':', '：', '\u{a0}']).len();
            if separator > 0 && !(separator == 1 && after[1..].starts_with([' ', '\t', '\r', '\n'])) {
                edits.push((key.end..key.end + separator, ": ".to_owned()));
            }
        } else if text[indent.clone()].contains('\t') {
            edits.push((indent.clone(), text[indent].replace('\t', "  ")));
        }
    }
    if !edits.is_empty() {
        return Some(Fix::safe(Change::Edits(edits)));
    }
    let entry = subject.entry_at(span)?;
    // A mapping or list that was taken as text must not become text for good.
    let is_nested = text.get(entry.key_span.end..entry.node.span.start)?.contains('\n')
        && !matches!(&*entry.key, "description" | "when_to_use");
    Some(Fix::quote(entry.node.span.clone(), entry.node.value.as_text()?).unsafe_if(is_nested))
}
