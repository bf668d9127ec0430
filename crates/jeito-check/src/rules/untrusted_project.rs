use jeito_core::Rule;

use super::{Check, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Gemini CLI loads a project's skills, and Claude Code the plugins among them, only in a folder \
        that the user trusts.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    check: Check::Skill(check),
    ..Lint::reported(Rule::UntrustedProject)
};

fn check(subject: &Subject) -> Vec<Finding> {
    subject
        .causes(Rule::UntrustedProject)
        .map(|cause| cause.finding(subject).graded(Severity::Warning))
        .collect()
}
