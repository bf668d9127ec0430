use jeito_core::{Call, Conversation, Host, Rule};

use super::{Check, Example, Lint};
use crate::subject::{Subject, View};
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Codex lists both, and then `$name` reaches neither. OpenCode keeps whichever it happens to \
        finish reading last, which varies from run to run. Between identical copies that does no harm.",
    stage: Some(Stage::WonItsName),
    example: Some(Example {
        host: Host::OpenCode,
        wrong: "==> .agents/skills/notes-old/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nThe old way.\n==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::DuplicateName)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let is_harmless = |view: &View| {
        let call = Call::by_user(&view.entry.skill.name);
        view.name_leads_to(subject.text())
            && view.library.activate(&mut Conversation::default(), call).is_ok()
    };
    let graded = |finding: Finding| {
        if subject.views.iter().filter(|view| finding.hosts.contains(&view.host())).all(is_harmless) {
            finding.graded(Severity::Advice)
        } else {
            finding.at_least(Severity::Warning)
        }
    };
    subject.reported(Rule::DuplicateName).into_iter().map(graded).collect()
}
