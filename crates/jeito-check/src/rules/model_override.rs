use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "A prompt cache belongs to one model. Switching makes the new model read the whole conversation \
        at full price. With `context: fork` the skill starts from an empty context instead, and Claude \
        Code then also honours the field when the model calls the skill.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nmodel: haiku\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nmodel: haiku\ncontext: fork\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("model-override", "`model` costs the conversation its prompt cache.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let (fields, hosts) = (&subject.meant.fields, subject.hosts_where(|view| view.host().honours("model")));
    let Some(model) = fields.model.as_ref().filter(|_| !fields.fork && !hosts.is_empty()) else {
        return Vec::new();
    };
    let message = format!(
        "switching to `{model}` misses the prompt cache, so the whole conversation is paid for again"
    );
    vec![
        subject
            .finding_in(Severity::Advice, "model", message, "add `context: fork`, or remove `model`")
            .on(hosts),
    ]
}
