use jeito_core::Rule;

use super::{Check, Lint};
use crate::cause::Cause;
use crate::fix::Fix;
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Windows PowerShell and some editors save UTF-16 or a legacy code page. Of the five agents only \
        Gemini CLI reads UTF-16, and Codex drops a file for one stray byte.",
    stage: Some(Stage::Parsed),
    check: Check::Skill(check),
    ..Lint::reported(Rule::NotUtf8)
};

fn check(subject: &Subject) -> Vec<Finding> {
    // A marked UTF-16 file is known exactly. What a legacy code page meant is for its author to say.
    let is_exact = !subject.text().contains(char::REPLACEMENT_CHARACTER);
    let fix = (is_exact && subject.text().starts_with('\u{feff}'))
        .then(|| Fix::replace(0..'\u{feff}'.len_utf8(), ""));
    let is_in_frontmatter =
        |cause: &Cause| cause.span.as_ref().is_some_and(|span| span.start < subject.meant.body_start);
    let severity = |cause: &Cause| match (is_exact, is_in_frontmatter(cause)) {
        (true, _) => Severity::Advice,
        (false, true) => Severity::Error,
        (false, false) => Severity::Warning,
    };
    subject
        .causes(Rule::NotUtf8)
        .map(|cause| cause.finding(subject).at_least(severity(cause)).with_fix(fix.clone()))
        .collect()
}
