use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "In YAML a space and `#` start a comment, a leading `&` or `!` is a mark, and brackets make a \
        list or a mapping. The file is valid, so no agent complains.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes for the #releases channel. Use when a version ships.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: \"Drafts release notes for the #releases channel. Use when a version ships.\"\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::UnquotedText, fix)
};

fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let entry = subject.entry_at(cause.span.as_ref()?)?;
    Some(Fix::quote(entry.node.span.clone(), entry.node.value.as_text()?))
}
