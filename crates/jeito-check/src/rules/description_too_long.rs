use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "The specification allows 1,024 characters, not bytes. Copilot CLI drops a skill with more, and \
        Codex cuts the description there.",
    stage: Some(Stage::Parsed),
    ..Lint::reported(Rule::DescriptionTooLong)
};
