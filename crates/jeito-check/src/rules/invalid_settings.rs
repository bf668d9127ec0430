use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::survey::Scene;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code ignores a whole settings file for one invalid value, so every skill that the file \
        switches off comes back.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/settings.json\n{\"skillOverrides\": {\"notes\": false}}\n",
        right: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/settings.json\n{\"skillOverrides\": {\"notes\": \"off\"}}\n",
    }),
    check: Check::Library(check),
    ..Lint::reported(Rule::InvalidSettings)
};

fn check(scene: &Scene) -> Vec<Finding> {
    scene.noted(Rule::InvalidSettings, Severity::Warning)
}
