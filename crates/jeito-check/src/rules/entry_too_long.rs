use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::language::Words;
use crate::subject::{Subject, View};
use crate::words::they;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code shows 1,536 characters of a description and its `when_to_use`, and Codex 1,024. It \
        is a warning if the part that says when to use the skill is what goes.",
    stage: Some(Stage::FitsTheBudget),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/settings.json\n{\"skillListingMaxDescChars\": 50}\n",
        right: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Use when a version needs release notes.\n---\nGroup the changes by kind.\n==> .claude/settings.json\n{\"skillListingMaxDescChars\": 50}\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::EntryTooLong)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let is_cut = |view: &View| view.rule() == Some(Rule::EntryTooLong);
    let Some(pitch) = subject.views.iter().any(is_cut).then(|| subject.pitch()).flatten() else {
        return Vec::new();
    };
    let has_occasion = Words::of(&pitch).names_occasion();
    let when = subject.meant.fields.when_to_use.as_deref().map(|when| &when[..when.floor_char_boundary(20)]);
    let loses_trigger = |view: &View| {
        has_occasion
            && !Words::of(view.line()).names_occasion()
            && !when.is_some_and(|when| view.line().contains(when))
    };
    let blind = subject.hosts_where(|view| is_cut(view) && loses_trigger(view));
    let (severity, lost, hosts) = if blind.is_empty() {
        (Severity::Advice, "its end", subject.hosts_where(is_cut))
    } else {
        (Severity::Warning, "the part that says when to use the skill", blind)
    };
    let message = format!("{} the description, and the model never sees {lost}", they(&hosts, "cut"));
    vec![
        subject
            .finding_in(
                severity,
                "description",
                message,
                "say first when to use the skill, and move detail into the body",
            )
            .on(hosts),
    ]
}
