use jeito_core::Rule;

use super::Lint;
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Some Windows editors put this invisible mark first. Codex then finds no frontmatter, and the \
        specification's validator refuses the file.",
    stage: Some(Stage::Parsed),
    ..Lint::fixed(Rule::ByteOrderMark, fix)
};

fn fix(_: &Subject, cause: &Cause) -> Option<Fix> {
    Some(Fix::replace(cause.span.clone()?, ""))
}
