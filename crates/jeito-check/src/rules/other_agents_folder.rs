use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::{Subject, View};
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "`.agents/skills` is read by Codex, OpenCode, Gemini CLI and Copilot CLI, but not by Claude Code. \
        `.claude/skills` is read by Claude Code, OpenCode and Copilot CLI. A link from one to the other \
        serves them all, and `jeito sync` makes those links. This is an error only if none of the chosen hosts gets the skill.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/skills/notes -> ../../.agents/skills/notes\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::OtherAgentsFolder)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let has_copy =
        |view: &View| view.library.named(&subject.skill.name).any(|copy| copy.standing.is_loaded());
    if subject.causes(Rule::OtherAgentsFolder).next().is_none()
        || subject.views.iter().all(|view| view.is_reader() || has_copy(view))
    {
        return Vec::new();
    }
    // What a user keeps at home for another agent is no fault of this project.
    let is_deliberate = !subject.hosts().is_empty() || subject.skill.scope == jeito_core::Scope::Personal;
    let graded = |finding: Finding| if is_deliberate { finding.graded(Severity::Advice) } else { finding };
    subject.reported(Rule::OtherAgentsFolder).into_iter().map(graded).collect()
}
