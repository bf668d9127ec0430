use jeito_core::{Host, Preload, Rule};

use super::{Check, Example, Lint};
use crate::survey::Scene;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code silently leaves out a skill that is unknown, user-only, switched off or waiting for \
        a path, and the subagent starts without it.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/agents/releaser.md\n---\nname: releaser\ndescription: Prepares a release.\nskills: [note]\n---\nPrepare it.\n",
        right: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/agents/releaser.md\n---\nname: releaser\ndescription: Prepares a release.\nskills: [notes]\n---\nPrepare it.\n",
    }),
    ..Lint::new(
        "skipped-preload",
        "An agent file preloads a skill that will be skipped.",
        Check::Library(check),
    )
};

fn check(scene: &Scene) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for library in scene.survey.libraries() {
        let is_checked = |preload: &Preload| {
            scene.survey.covers(&preload.path)
                && preload.plugin.as_ref().is_none_or(|plugin| !plugin.is_installed)
        };
        for preload in library.preloads().into_iter().filter(is_checked) {
            for (name, reason) in &preload.skipped {
                let message = format!("the subagent starts without `{name}`: {}", reason.message);
                let hint = if reason.rule == Rule::UserOnly {
                    "remove it from `skills`, or open it to the model"
                } else {
                    &reason.hint
                };
                match findings.iter_mut().find(|known| {
                    known.path == preload.path && known.message.contains(&format!("without `{name}`"))
                }) {
                    Some(known) if known.hosts.contains(&library.host()) => {}
                    Some(known) => known.hosts.push(library.host()),
                    None => findings.push(Finding {
                        line: preload.line,
                        ..Finding::new(Severity::Warning, &preload.path, message, hint).on([library.host()])
                    }),
                }
            }
        }
    }
    findings
}
