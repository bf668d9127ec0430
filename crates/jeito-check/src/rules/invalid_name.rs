use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::spec::{name_fault, renaming_hint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Lower-case ASCII letters, digits and hyphens work everywhere. The specification's validator also \
        accepts letters such as `ã`, which Copilot CLI and uploads refuse.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::Copilot,
        wrong: "==> .agents/skills/revisão/SKILL.md\n---\nname: revisão\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/revisao/SKILL.md\n---\nname: revisao\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::InvalidName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let name = subject.meant.fields.name.as_deref().unwrap_or(&subject.skill.name);
    let of_cause = |cause: &Cause| {
        let mut finding = cause.finding(subject).at_least(if cause.hosts().is_empty() {
            Severity::Advice
        } else {
            Severity::Warning
        });
        if cause.field == Some("name") || name == subject.skill.name {
            finding.hint = if jeito_core::portable_name(name).is_some_and(|portable| portable == name) {
                finding.hint
            } else {
                renaming_hint(name)
            };
        }
        if !name.is_ascii() && name_fault(name).is_none() {
            finding.message.push_str(", although the specification's validator accepts the name");
        }
        finding
    };
    subject.causes(Rule::InvalidName).map(of_cause).collect()
}
