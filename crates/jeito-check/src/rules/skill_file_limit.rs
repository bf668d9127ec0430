use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code skips a file of more than 1,000,000 bytes without a word, and Jeito reads none over \
        2 MiB.",
    stage: Some(Stage::Found),
    ..Lint::reported(Rule::SkillFileLimit)
};
