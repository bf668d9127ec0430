use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Codex follows a linked folder, but silently skips a linked `SKILL.md`.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> common/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .agents/skills/notes/SKILL.md -> ../../../common/notes/SKILL.md\n",
        right: "==> common/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .agents/skills/notes -> ../../common/notes\n",
    }),
    ..Lint::reported(Rule::LinkedSkillFile)
};
