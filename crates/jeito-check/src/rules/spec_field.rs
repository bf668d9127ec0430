use jeito_core::{Entry, Host};

use super::{Check, Example, Lint};
use crate::spec::Submission;
use crate::words::quoted;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Checked by `--spec` and `--for`. The specification has six fields: `name`, `description`, \
        `license`, `compatibility` (at most 500 characters), `metadata` and `allowed-tools`. Any other \
        fails its validator; `pack` and `push` move it under `metadata`. A type that only the specification's text forbids is advice.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ncontext: fork\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "spec-field",
        "A field is unknown to the specification, or has the wrong form.",
        Check::Standard(check),
    )
};

const FIELDS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const COMPATIBILITY_LIMIT: usize = 500;

fn check(skill: &Submission) -> Vec<Finding> {
    let Ok(frontmatter) = &skill.frontmatter else { return Vec::new() };
    let unknown: Vec<&Entry> =
        frontmatter.entries.iter().filter(|entry| !FIELDS.contains(&entry.key.as_str())).collect();
    let mut findings = Vec::from_iter(unknown.first().map(|&first| {
        let message =
            format!("the specification has no field {}", quoted(unknown.iter().map(|entry| &entry.key)));
        skill.error(
            Some(first),
            message,
            "remove each such field, or move it under `metadata` if it only describes the skill",
        )
    }));
    if let Some(entry) = skill
        .entry("compatibility")
        .filter(|entry| skill.scalar(entry).is_none_or(|text| text.chars().count() > COMPATIBILITY_LIMIT))
    {
        findings.push(skill.error(
            Some(entry),
            format!("`compatibility` must be text of at most {COMPATIBILITY_LIMIT} characters"),
            "say it in a sentence",
        ));
    }
    let is_flat = |entry: &&Entry| {
        entry
            .node
            .value
            .as_mapping()
            .is_some_and(|mapping| mapping.entries.iter().all(|entry| skill.scalar(entry).is_some()))
    };
    let forms = [
        (skill.entry("metadata").filter(|entry| !is_flat(entry)), "a mapping of keys to text"),
        (
            skill.entry("allowed-tools").filter(|entry| skill.scalar(entry).is_none()),
            "one string, with spaces between the rules",
        ),
    ];
    for (entry, form) in forms.into_iter().filter_map(|(entry, form)| Some((entry?, form))) {
        findings.push(
            skill
                .error(Some(entry), format!("`{}` should be {form}", entry.key), "rewrite it in that form")
                .graded(Severity::Advice),
        );
    }
    findings
}
