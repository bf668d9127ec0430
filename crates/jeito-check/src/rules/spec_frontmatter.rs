use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::spec::Submission;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Checked by `--spec`. The file is named `SKILL.md`, is UTF-8, starts with `---`, and \
        has a YAML mapping with no key twice.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts notes: use when a version ships.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "spec-frontmatter",
        "The file has no frontmatter that the specification accepts.",
        Check::Standard(check),
    )
};

fn check(skill: &Submission) -> Vec<Finding> {
    let entries = match &skill.frontmatter {
        Ok(frontmatter) => &frontmatter.entries,
        Err(finding) => return vec![finding.clone()],
    };
    let mut seen = std::collections::HashSet::new();
    let repeated = entries.iter().filter(|entry| !seen.insert(&entry.key));
    let mut findings: Vec<Finding> = repeated
        .map(|entry| skill.error(Some(entry), format!("`{}` is set twice", entry.key), "remove one of them"))
        .collect();
    if !skill.path.ends_with("SKILL.md") {
        // The reference tool lets `skill.md` pass, though the specification does not.
        let severity = if skill.path.ends_with("skill.md") { Severity::Warning } else { Severity::Error };
        findings.push(Finding::new(severity, skill.path, "the file must be named SKILL.md", "rename it"));
    }
    findings
}
