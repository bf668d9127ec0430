use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::{Change, Fix};
use crate::markdown::line_around;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Agents differ in what else they accept.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "----\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::FrontmatterDelimiter, fix)
};

fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, span) = (subject.text(), cause.span.clone()?);
    if text[span.clone()].ends_with('\r') {
        let bare = text.match_indices('\r').filter(|(at, _)| !text[at + 1..].starts_with('\n'));
        return Some(Fix::safe(Change::Edits(bare.map(|(at, _)| (at..at + 1, "\n".to_owned())).collect())));
    }
    let line = line_around(text, span.start);
    let (before, after) =
        (&text[line.start..span.start], text[span.end.min(line.end)..line.end].trim_start());
    let break_if = |has_text: bool| if has_text { subject.newline() } else { "" };
    let start = line.start + before.trim_end().len();
    Some(Fix::replace(
        start..span.end,
        format!("{}---{}", break_if(!before.trim().is_empty()), break_if(!after.is_empty())),
    ))
}
