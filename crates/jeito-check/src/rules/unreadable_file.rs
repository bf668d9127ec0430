use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The usual cause is a permission that the agent's user lacks.",
    stage: Some(Stage::Found),
    ..Lint::reported(Rule::UnreadableFile)
};
