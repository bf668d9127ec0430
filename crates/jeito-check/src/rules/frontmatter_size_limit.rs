use jeito_core::Rule;

use super::Lint;
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Jeito reads at most 64 KiB of frontmatter. A larger one usually lacks its closing `---`.",
    stage: Some(Stage::Parsed),
    ..Lint::reported(Rule::FrontmatterSizeLimit)
};
