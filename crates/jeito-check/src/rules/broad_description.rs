use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Such a skill is loaded where it does not help, and takes prompts from the skills that would. \
        What should hold in every conversation belongs in CLAUDE.md or AGENTS.md.",
    stage: Some(Stage::DescribedWell),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Always use this skill for any task.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("broad-description", "The description would fire on anything.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let pitch = subject.pitch().unwrap_or_default();
    let finding = jeito_route::too_broad(&pitch).map(|words| {
        let message = format!("\"{words}\" asks the model to load the skill whatever the request is");
        subject.finding_in(Severity::Warning, "description", message, "name the requests that need it")
    });
    finding.into_iter().collect()
}
