use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::language::{Words, is_placeholder, is_vague};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "A description that names its occasions fires more reliably than one that only says what the \
        skill is.",
    stage: Some(Stage::DescribedWell),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("missing-when", "The description does not say when to use the skill.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let lacks_when = |pitch: &String| {
        let words = Words::of(pitch);
        !words.names_occasion()
            && words.is_understood()
            && !is_placeholder(pitch)
            && !is_vague(pitch, &subject.skill.name)
    };
    let message = "the description says what the skill is, but not when to use it";
    let finding = |_| {
        subject.finding_in(
            Severity::Advice,
            "description",
            message,
            "add \"Use when …\" with the requests that should start it",
        )
    };
    subject.pitch().filter(lacks_when).map(finding).into_iter().collect()
}
