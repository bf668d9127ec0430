use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The `jeito` host does not let a link bring an arbitrary file to the model.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::Jeito,
        wrong: "==> secret.txt\npassword\n==> .claude/skills/notes/SKILL.md -> ../../../secret.txt\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::LinkLeavesSkill)
};
