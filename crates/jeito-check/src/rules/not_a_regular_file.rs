use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Only regular files are read: a pipe could block for ever.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/SKILL.md/text.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::NotARegularFile)
};
