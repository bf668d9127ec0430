use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Jeito reads at most 200,000 skills.",
    stage: Some(Stage::Found),
    has_shared_cause: true,
    ..Lint::reported(Rule::LibraryLimit)
};
