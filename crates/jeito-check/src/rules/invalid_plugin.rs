use jeito_core::Rule;

use super::{Check, Lint};
use crate::subject::Sighting;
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
    let of_skill = |sighting: &Sighting| {
        let view = sighting.views.iter().find(|view| view.rule() == Some(Rule::InvalidPlugin))?;
        Some(
            Finding::from_reason(Severity::Error, &view.entry.skill.path, view.entry.reason.as_ref()?)
                .on([view.host()]),
        )
    };
    scene
        .noted(Rule::InvalidPlugin, Severity::Warning)
        .into_iter()
        .chain(scene.sightings.iter().filter_map(of_skill))
        .collect()
}
