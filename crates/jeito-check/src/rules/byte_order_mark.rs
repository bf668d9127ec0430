use jeito_core::Rule;

use super::{Check, Lint};
use crate::fix::Fix;
use crate::subject::Subject;
use crate::{Finding, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Some Windows editors put this invisible mark first. Codex then finds no frontmatter, and the \
        specification's validator refuses the file.",
    stage: Some(Stage::Parsed),
    check: Check::Skill(check),
    ..Lint::reported(Rule::ByteOrderMark)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let fix = Fix::replace(0..'\u{feff}'.len_utf8(), "");
    subject
        .causes(Rule::ByteOrderMark)
        .map(|cause| cause.finding(subject).with_fix(Some(fix.clone())))
        .collect()
}
