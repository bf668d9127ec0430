use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::fix::Fix;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code then loads the skill with no fields, and the other agents drop it. A horizontal \
        rule further down closes it by accident, and the body loses what stands above that.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::FrontmatterUnclosed)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let reported = subject.causes(Rule::FrontmatterUnclosed).map(|cause| cause.finding(subject));
    let mut findings: Vec<Finding> = reported.collect();
    if findings.is_empty() {
        findings.extend(closed_by_a_rule(subject));
    }
    findings.into_iter().map(|finding| finding.with_fix(fix(subject))).collect()
}

/// Frontmatter that ends in a title and text set off by blank lines, with no field among them.
fn closed_by_a_rule(subject: &Subject) -> Option<Finding> {
    let text = subject.text();
    let (block, _) = text.trim_start_matches('\u{feff}').strip_prefix("---")?.split_once("\n---")?;
    let title = block.find("\n\n#").or_else(|| block.find("\n\r\n#"))?;
    let is_field = |line: &str| {
        let key = line.trim_start_matches(['#', ' ']).split_once(':').map(|(key, _)| key);
        key.is_some_and(|key| key.starts_with(char::is_lowercase) && !key.contains(' '))
    };
    let is_body = block.trim_end_matches('\r').ends_with('\n') && !block[title..].lines().any(is_field);
    let at = text.find("---")? + 3 + block.len() + 1;
    let message = "the frontmatter is not closed before this horizontal rule, so the text above it is lost from the body";
    is_body.then(|| {
        subject.finding(Severity::Warning, at..at + 3, message, "add a line of `---` after the last field")
    })
}

/// Closes the frontmatter at the first line that does not look like part of a field.
fn fix(subject: &Subject) -> Option<Fix> {
    let text = subject.text();
    let opening = text.find("---")?;
    let is_field = |line: &&str| {
        let has_key = line.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
        !line.trim().is_empty()
            && (has_key || line.starts_with([' ', '\t']) || line.starts_with("- ") || line.starts_with("---"))
    };
    let end =
        opening + text[opening..].split_inclusive('\n').take_while(is_field).map(str::len).sum::<usize>();
    let before = if text[..end].ends_with('\n') { "" } else { subject.newline() };
    Some(Fix::replace(end..end, format!("{before}---{}", subject.newline())).unsafe_if(true))
}
