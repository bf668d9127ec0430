use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Its target was moved or removed, or the link leads back to itself.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes -> ../../gone\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::BrokenLink)
};
