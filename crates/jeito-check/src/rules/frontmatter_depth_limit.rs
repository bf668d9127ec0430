use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;

pub(super) const LINT: Lint = Lint {
    explanation: "Jeito reads at most 32 levels of nesting.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nmetadata: &loop [*loop]\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::reported(Rule::FrontmatterDepthLimit)
};
