//! Calls. `$name` injects the whole file; the model has no tool for skills, and opens the file itself.

use super::{FACTS, real};
use crate::activate::{Rendered, Request};
use crate::host::common::reasons;
use crate::parse::fields::USER_ONLY_KEY;
use crate::{Caller, Reason, Rule, Standing};

/// After `$` these are taken for environment variables, in any case.
const VARIABLES: [&str; 11] =
    ["PATH", "HOME", "USER", "SHELL", "PWD", "TMPDIR", "TEMP", "TMP", "LANG", "TERM", "XDG_CONFIG_HOME"];

pub(super) fn permit(request: &Request) -> Result<(), Reason> {
    let (skill, name) = (request.skill, &request.skill.name);
    if request.call.caller != Caller::User {
        return if let Standing::Hidden(reason) = &skill.standing { Err(reason.clone()) } else { Ok(()) };
    }
    // A path, which is what the menu sends, reaches any skill.
    if request.call.skill.trim().trim_start_matches('/') != name {
        return Ok(());
    }
    if let Some(clash) = skill.problems.iter().find(|problem| problem.reason.rule == Rule::DuplicateName) {
        return Err(Reason { rule: Rule::AmbiguousName, ..clash.reason.clone() });
    }
    let (message, hint) = if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
    {
        (format!("`${name}` is not read as one name"), "use only ASCII letters, digits, `-` and `_` in it")
    } else if VARIABLES.iter().any(|variable| variable.eq_ignore_ascii_case(name)) {
        (format!("`${name}` is taken for an environment variable"), "rename the skill")
    } else {
        return Ok(());
    };
    Err(Reason::new(Rule::InvalidName, message, hint))
}

pub(super) fn render(request: &Request) -> Rendered {
    let (skill, document) = (request.skill, request.document);
    let text = if request.call.caller == Caller::User {
        let path = real(&skill.path);
        format!(
            "<skill>\n<name>{}</name>\n<path>{}</path>\n{}\n</skill>",
            skill.name,
            path.display(),
            document.text
        )
    } else {
        document.text.to_string()
    };
    let ignored = reasons::ignored_keys(document).map(|key| match reasons::ignored_field(key) {
        reason if key == USER_ONLY_KEY => Reason { hint: FACTS.user_only_hint.into(), ..reason },
        reason => reason,
    });
    let left_out = ignored.chain(reasons::unfilled_syntax(document.body())).collect();
    Rendered { left_out, ..Rendered::plain(text) }
}
