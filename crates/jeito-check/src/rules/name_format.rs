use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::spec::{name_fault, normalized, renaming_hint};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The specification wants lower-case letters, digits and single hyphens, the same in `name` as in \
        the folder. Claude Code goes by the folder and the other agents by `name`, so a mismatch gives \
        one skill two names.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: Release_Notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "name-format",
        "The name breaks the specification's naming rule, or differs from the folder.",
        Check::Skill(check),
    )
};

fn check(subject: &Subject) -> Vec<Finding> {
    let (Some(name), Some(folder)) = (&subject.meant.fields.name, subject.folder_name()) else {
        return Vec::new();
    };
    let (message, hint) = match name_fault(&normalized(name)) {
        Some(fault) => (format!("the name `{name}` {fault}"), renaming_hint(name)),
        None if normalized(name) != normalized(folder) => (
            format!("the name `{name}` does not match its folder, `{folder}`"),
            "make them the same".to_owned(),
        ),
        None => return Vec::new(),
    };
    vec![subject.finding_in(Severity::Advice, "name", message, hint)]
}
