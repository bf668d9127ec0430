use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::language::{is_placeholder, is_vague};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "The model matches requests against the description alone. Name what the skill does, and the \
        words that a user would say. English and Portuguese are judged; other languages never are.",
    stage: Some(Stage::DescribedWell),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Helps with documentation\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("vague-description", "The description gives the model nothing to match.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(pitch) = subject.pitch() else { return Vec::new() };
    let message = if is_placeholder(&pitch) {
        "the description is still a placeholder"
    } else if is_vague(&pitch, &subject.skill.name) {
        "the description is too vague for the model to match a request against"
    } else {
        return Vec::new();
    };
    vec![subject.finding_in(
        Severity::Warning,
        "description",
        message,
        "say what the skill does, then \"Use when …\" with the words that a user would say",
    )]
}
