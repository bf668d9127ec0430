use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::words::titles;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code and Gemini CLI look only one folder down, so category folders hide skills from them. \
        Only Codex and OpenCode load a skill that lies inside another.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/writing/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::FolderTooDeep)
};

fn check(subject: &Subject) -> Vec<Finding> {
    if subject.causes(Rule::FolderTooDeep).next().is_none() {
        return Vec::new();
    }
    let shallow: Vec<Host> =
        Host::ALL.iter().copied().filter(|host| !host.reads_category_folders()).collect();
    let is_sample = subject.path.ancestors().skip(1).take(3).any(|dir| {
        ["assets", "template", "templates", "example", "examples", "fixtures"]
            .iter()
            .any(|name| dir.ends_with(name))
    });
    let graded = |finding: Finding| {
        let message = format!("{} ({} look only one folder down)", finding.message, titles(&shallow));
        Finding { message, ..finding }.graded(if is_sample { Severity::Advice } else { Severity::Error })
    };
    subject.reported(Rule::FolderTooDeep).into_iter().map(graded).collect()
}
