use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::{Subject, View};
use crate::words::titles;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "A skill with a built-in's name either replaces it, so that `/status` no longer does what people \
        expect, or is dropped.",
    stage: Some(Stage::WonItsName),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/status/SKILL.md\n---\nname: status\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .claude/skills/release-status/SKILL.md\n---\nname: release-status\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::BuiltInName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let dropped = subject.causes(Rule::BuiltInName).filter(|cause| !cause.drops.is_empty());
    let mut findings: Vec<Finding> = dropped.map(|cause| cause.finding(subject)).collect();
    let clashes = |view: &View| view.is_loaded() && view.library.has_built_in(&view.entry.skill.name);
    if let Some(view) = subject.views.iter().find(|view| clashes(view)) {
        let (name, hosts) = (&view.entry.skill.name, subject.hosts_where(clashes));
        let call = view.library.user_call(name).unwrap_or_else(|| name.clone());
        let message = format!("the name collides with the built-in {call} of {}", titles(&hosts));
        let hint = format!(
            "choose a more specific name, such as `team-{name}`, unless it is meant to replace the built-in"
        );
        findings.push(subject.finding_in(Severity::Warning, "name", message, hint).on(hosts));
    }
    findings
}
