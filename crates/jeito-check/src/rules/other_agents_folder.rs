use std::path::Path;

use jeito_core::{Host, Rule, Scope};

use super::{Check, Example, Lint};
use crate::subject::{Subject, View};
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "`.agents/skills` is read by Codex, OpenCode, Gemini CLI and Copilot CLI, but not by Claude Code. \
        `.claude/skills` is read by Claude Code, OpenCode and Copilot CLI. A link from one to the other \
        serves them all, and `jeito sync` makes those links. This is an error if none of the chosen hosts gets the skill, and a \
        warning if only some do. A personal skill, or one in a single agent's own folder such as `.codex/skills`, gets advice.",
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
    let folder = subject.skill.dir().and_then(Path::parent);
    let is_shared = Host::ALL.iter().any(|host| folder.is_some_and(|it| it.ends_with(host.skills_folder())));
    let graded = |finding: Finding| match subject.skill.scope {
        Scope::Personal => finding.graded(Severity::Advice),
        _ if subject.hosts().is_empty() => finding,
        _ if is_shared => Finding {
            hint: "run `jeito sync`, which links it for each host".into(),
            ..finding.graded(Severity::Warning)
        },
        _ => finding.graded(Severity::Advice),
    };
    subject.reported(Rule::OtherAgentsFolder).into_iter().map(graded).collect()
}
