use jeito_core::{Host, Rule};

use super::{Check, Example, Lint};
use crate::cause::Cause;
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The host reads the skill, and leaves this part without effect: `paths` in a plugin, say, or \
        `${CLAUDE_SKILL_DIR}` in a hook.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: sh ${CLAUDE_SKILL_DIR}/done.sh\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: sh ${CLAUDE_PLUGIN_ROOT}/done.sh\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Skill(check),
    ..Lint::reported(Rule::NotApplied)
};

fn check(subject: &Subject) -> Vec<Finding> {
    let of_cause = |cause: &Cause| {
        subject
            .finding_in(
                Severity::Warning,
                cause.field.unwrap_or_default(),
                cause.reason.message.clone(),
                cause.reason.hint.clone(),
            )
            .on(cause.hosts())
    };
    subject.causes(Rule::NotApplied).map(of_cause).chain(subject.dead_values(Rule::NotApplied)).collect()
}
