//! The names that Copilot accepts, and what it makes of them.

use crate::parse::trim;
use crate::skill::Form;
use crate::{Reason, Rule, Skill};

const MAX_NAME: usize = 64;

/// The name that `written` is loaded as: each run of spaces becomes a hyphen.
pub(super) fn accept(written: &str) -> Result<String, Reason> {
    let name = trim(written);
    let hint = "use lowercase letters without accents, digits and hyphens";
    if let Some(bad) = name.chars().find(|&next| !next.is_ascii_alphanumeric() && !"-_.: ".contains(next)) {
        return Err(Reason::new(Rule::InvalidName, format!("the name holds the character {bad:?}"), hint));
    }
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return Err(Reason::new(Rule::InvalidName, "the name does not start with a letter or a digit", hint));
    }
    if name.len() > MAX_NAME {
        let message = format!("the name has {} characters, over the limit of {MAX_NAME}", name.len());
        return Err(Reason::new(Rule::NameTooLong, message, "shorten it"));
    }
    Ok(name.split_ascii_whitespace().collect::<Vec<_>>().join("-"))
}

/// Names a skill after its `name` field, or else after its folder or file.
pub(super) fn assign(skill: &mut Skill) {
    let name = if skill.form == Form::Command {
        // A command's file needs a valid name even if the field replaces it.
        let from_file = accept(&skill.path.file_stem().unwrap_or_default().to_string_lossy())
            .map_err(|reason| Reason { hint: format!("rename the file: {}", reason.hint).into(), ..reason });
        from_file.and_then(|name| skill.fields.name.as_deref().map_or(Ok(name), accept))
    } else {
        accept(skill.fields.name.as_deref().unwrap_or(&skill.name))
            .map_err(|reason| Reason { hint: "rename the folder, or add a `name`".into(), ..reason })
    };
    match name {
        Ok(name) => skill.name = name,
        Err(reason) => skill.skip(reason),
    }
}
