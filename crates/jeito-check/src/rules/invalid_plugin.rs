use jeito_core::Rule;

use super::{Check, Lint};

use crate::survey::Scene;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "The plugin loads in part or not at all.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    check: Check::Library(check),
    ..Lint::reported(Rule::InvalidPlugin)
};

fn check(scene: &Scene) -> Vec<Finding> {
    [scene.noted(Rule::InvalidPlugin, Severity::Warning), scene.stopped(Rule::InvalidPlugin, Severity::Error)]
        .concat()
}
