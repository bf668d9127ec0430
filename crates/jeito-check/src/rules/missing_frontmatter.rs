use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code then takes the first line for a description. The other agents drop the skill.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> .agents/skills/notes/SKILL.md\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::MissingFrontmatter)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let mut findings = subject.reported(Rule::MissingFrontmatter);
    if subject.text().trim_start().starts_with("```") {
        for finding in &mut findings {
            "take the fields out of the code fence: the first line must be `---`"
                .clone_into(&mut finding.hint);
        }
    }
    findings
}
