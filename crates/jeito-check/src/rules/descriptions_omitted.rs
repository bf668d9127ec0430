use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::survey::Scene;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Codex lists only names unless `features.omit_skill_descriptions` is false. It is a fact about \
        the host, so it is said once.",
    stage: Some(Stage::FitsTheBudget),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> ~/.codex/config.toml\n[features]\nomit_skill_descriptions = false\n",
    }),
    check: Check::Library(check),
    ..Lint::reported(Rule::DescriptionsOmitted)
};

fn check(scene: &Scene) -> Vec<Finding> {
    scene.noted(Rule::DescriptionsOmitted, Severity::Advice)
}
