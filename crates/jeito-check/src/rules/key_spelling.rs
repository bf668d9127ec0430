use jeito_core::{Host, Rule};

use super::{Example, Lint};
use crate::Stage;
use crate::cause::Cause;
use crate::fix::Fix;
use crate::subject::Subject;

pub(super) const LINT: Lint = Lint {
    explanation: "Agents match keys exactly and ignore the rest, so a misspelt `disable-model-invocation` protects \
        nothing.",
    stage: Some(Stage::Parsed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable_model_invocation: true\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable-model-invocation: true\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::fixed(Rule::KeySpelling, fix)
};

fn fix(_: &Subject, cause: &Cause) -> Option<Fix> {
    let field = cause.field?;
    // These would let the skill do more than it does today.
    Some(Fix::replace(cause.span.clone()?, field).unsafe_if(matches!(field, "allowed-tools" | "hooks")))
}
