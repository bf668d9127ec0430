use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The specification allows 64 characters. Codex and Copilot CLI enforce that; the other agents do \
        not.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: a-very-long-name-a-very-long-name-a-very-long-name-a-very-long-name-x\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::NameTooLong)
};
