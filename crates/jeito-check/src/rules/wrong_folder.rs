use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The folder is a slip for one that agents read, or lies where this agent does not look.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skill/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::WrongFolder)
};
