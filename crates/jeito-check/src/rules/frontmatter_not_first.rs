use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::{Change, Fix};
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Even a blank line is enough. Claude Code then loads the skill with no fields, so that a \
        user-only skill is open to the model. The other agents drop it.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::FrontmatterNotFirst, fix)
};

/// Removes blank space, and moves anything else below the frontmatter.
fn fix(subject: &Subject, cause: &Cause) -> Option<Fix> {
    let (text, dashes, body) = (subject.text(), cause.span.as_ref()?.start, subject.meant.body_start);
    let above =
        text[..dashes].trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
    let mut edits = vec![(0..dashes, String::new())];
    if !above.is_empty() {
        let newline = subject.newline();
        edits.push((
            body..body,
            format!("{}{above}{newline}{newline}", if text[..body].ends_with('\n') { "" } else { newline }),
        ));
    }
    Some(Fix::safe(Change::Edits(edits)))
}
