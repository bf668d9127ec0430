use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::language::is_among;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "No agent reads `skill.json`, `README.md` or any other file in its place. A folder that plainly \
        holds shared material is only advice.",
    stage: Some(Stage::Found),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/instructions.md\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::MissingSkillFile)
};

const SHARED: &str = "assets bin common data docs evals examples lib node_modules references resources scripts shared templates tests utils";

fn check(subject: &Subject) -> Vec<Finding> {
    let name = &subject.skill.name;
    let is_shared = name.starts_with('_') || name.ends_with("-workspace") || is_among(SHARED, name);
    let severity = if is_shared { Severity::Advice } else { Severity::Error };
    subject.causes(Rule::MissingSkillFile).map(|cause| cause.finding(subject).graded(severity)).collect()
}
