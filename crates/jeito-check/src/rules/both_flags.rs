use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "With `disable-model-invocation: true` and `user-invocable: false`, neither the user nor the \
        model can call the skill. Only the `jeito` host gives this a use: a skill that other skills call \
        by name.",
    stage: Some(Stage::Allowed),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable-model-invocation: true\nuser-invocable: false\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nuser-invocable: false\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "both-flags",
        "Both invocation flags are set, so nobody can call the skill.",
        Check::Skill(check),
    )
};

fn check(subject: &Subject) -> Vec<Finding> {
    let fields = &subject.meant.fields;
    if !(fields.user_only && fields.model_only) {
        return Vec::new();
    }
    let hosts = subject
        .hosts_where(|view| view.host().honours("disable-model-invocation") && view.host().is_predicted());
    let message = "the skill is closed to both the user and the model, so nobody can call it";
    let hint = "keep `disable-model-invocation: true` for people only, or `user-invocable: false` for the model only";
    let severity = if hosts.is_empty() { Severity::Advice } else { Severity::Warning };
    vec![subject.finding_in(severity, "user-invocable", message, hint).on(hosts)]
}
