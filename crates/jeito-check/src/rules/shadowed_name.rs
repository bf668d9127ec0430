use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code prefers enterprise, then personal, then project skills. Gemini CLI and Copilot CLI \
        prefer the project's. An identical copy that loses is only advice.",
    stage: Some(Stage::WonItsName),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> ~/.claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nMy own way.\n==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::ShadowedName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let graded = |finding: Finding| {
        let mut losers = subject.views.iter().filter(|view| view.rule() == Some(Rule::ShadowedName));
        if losers.all(|view| view.name_leads_to(subject.text())) {
            finding.graded(Severity::Advice)
        } else {
            finding
        }
    };
    subject.reported(Rule::ShadowedName).into_iter().map(graded).collect()
}
