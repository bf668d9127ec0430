use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::spec::name_fault;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code, Codex and Copilot CLI fall back on the folder's name. OpenCode and Gemini CLI drop \
        the skill.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::OpenCode,
        wrong: "---\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::MissingName, fix)
};

fn fix(subject: &Subject, _: &Cause) -> Option<Fix> {
    let is_plain = |name: &&str| {
        name_fault(name).is_none()
            && name.starts_with(char::is_alphabetic)
            && subject.meant.frontmatter.entry("name").is_none()
    };
    let (name, first) =
        (subject.folder_name().filter(is_plain)?, subject.meant.frontmatter.entries.first()?.key_span.start);
    Some(Fix::replace(first..first, format!("name: {name}{}", subject.newline())))
}
