use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The `jeito` host refuses a skill of more than 20,000 files or 256 MiB.",
    stage: Some(Stage::Found),
    ..Lint::reported(Rule::BundleLimit)
};
