use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::markdown::line_around;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code and Gemini CLI take the last value. The other agents drop the skill.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nname: notes\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::DuplicateKey, fix)
};

/// Removes the earlier entry, which no host goes by.
fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, later) = (subject.text(), subject.entry_at(cause.span.as_ref()?)?);
    let earlier = subject
        .meant
        .frontmatter
        .entries
        .iter()
        .find(|entry| entry.key == later.key && entry.key_span != later.key_span)?;
    let end =
        line_around(text, text[..earlier.node.span.end.max(earlier.key_span.end)].trim_end().len()).end + 1;
    Some(
        Fix::replace(line_around(text, earlier.key_span.start).start..end, "")
            .unsafe_if(earlier.node != later.node),
    )
}
