use jeito_core::Rule;

use super::{Check, Lint};
use crate::survey::Scene;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Gemini CLI loads a project's skills, and Claude Code the plugins among them, only in a folder \
        that the user trusts.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    check: Check::Library(check),
    ..Lint::reported(Rule::UntrustedProject)
};

fn check(scene: &Scene) -> Vec<Finding> {
    let mut findings = scene.noted(Rule::UntrustedProject, Severity::Advice);
    findings.extend(scene.stopped(Rule::UntrustedProject, Severity::Warning));
    findings
}
