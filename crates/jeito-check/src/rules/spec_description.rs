use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::Finding;
use crate::spec::{DESCRIPTION_LIMIT, Standard, Submission};

pub(super) const LINT: Lint = Lint {
    explanation: "Checked by `--spec` and `--for`. A description has 1 to 1,024 characters. An upload's has no \
        angle brackets.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "spec-description",
        "`description` is missing or breaks the specification.",
        Check::Standard(check),
    )
};

fn check(skill: &Submission) -> Vec<Finding> {
    let (entry, description) = match skill.required("description") {
        Some(Ok(found)) => found,
        missing => return missing.and_then(Result::err).into_iter().collect(),
    };
    let length = description.chars().count();
    let faults = [
        (length > DESCRIPTION_LIMIT).then(|| {
            (
                format!("has {length} characters, over the limit of {DESCRIPTION_LIMIT}"),
                "move detail into the body",
            )
        }),
        (skill.standard == Standard::Upload && description.contains(['<', '>']))
            .then(|| ("has angle brackets".to_owned(), "write it without them")),
    ];
    faults
        .into_iter()
        .flatten()
        .map(|(fault, hint)| skill.error(Some(entry), format!("the description {fault}"), hint))
        .collect()
}
