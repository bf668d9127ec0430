use std::path::Path;

use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::Finding;
use crate::spec::{NAME_LIMIT, Standard, Submission, name_fault, normalized, renaming_hint};

pub(super) const LINT: Lint = Lint {
    explanation: "Checked by `--spec` and `--for`. A name has 1 to 64 lower-case letters, digits and single inner \
        hyphens, and equals the folder's. An upload's need not equal it, and is ASCII, without the words `claude` and \
        `anthropic`.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: Notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("spec-name", "`name` is missing or breaks the specification.", Check::Standard(check))
};

fn check(skill: &Submission) -> Vec<Finding> {
    let (entry, name) = match skill.required("name") {
        Some(Ok((entry, name))) => (entry, normalized(name.trim())),
        missing => return missing.and_then(Result::err).into_iter().collect(),
    };
    let folder =
        normalized(&skill.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy());
    let (length, is_upload) = (name.chars().count(), skill.standard == Standard::Upload);
    let faults = [
        (length > NAME_LIMIT).then(|| {
            (format!("has {length} characters, over the limit of {NAME_LIMIT}"), "shorten it".to_owned())
        }),
        name_fault(&name).map(|fault| (fault.to_owned(), renaming_hint(&name))),
        (!is_upload && name != folder)
            .then(|| (format!("does not match its folder, `{folder}`"), "make them the same".to_owned())),
        (is_upload && !name.is_ascii()).then(|| ("is not ASCII".to_owned(), renaming_hint(&name))),
        (is_upload && (name.contains("claude") || name.contains("anthropic")))
            .then(|| ("has a reserved word".to_owned(), "leave out `claude` and `anthropic`".to_owned())),
    ];
    faults
        .into_iter()
        .flatten()
        .map(|(fault, hint)| skill.error(Some(entry), format!("the name `{name}` {fault}"), hint))
        .collect()
}
