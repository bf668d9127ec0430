//! How far a loaded skill gets: the settings, and the policy in its `agents/openai.yaml`.

use std::path::Path;

use super::reading::parse_yaml;
use super::settings::{self, Settings};
use crate::file::Source;
use crate::limits::FRONTMATTER_BYTES;
use crate::parse::patch::Patched;
use crate::parse::yaml::Error;
use crate::reason::line_of;
use crate::{Note, Reason, Rule, Skill, Standing, Value};

const FILE: &str = "agents/openai.yaml";

#[derive(Default)]
struct Policy {
    is_user_only: bool,
    is_for_other_products: bool,
}

pub(super) fn apply(skills: &mut [Skill], settings: &Settings, notes: &mut Vec<Note>) {
    let config = settings.home.join(settings::FILE);
    let (standing, path) = if !settings.lists_skills {
        let message = "`skills.include_instructions` is false, so the model is told of no skill";
        (Standing::Hidden(Reason::new(Rule::SwitchedOff, message, "remove the setting")), None)
    } else if settings.omits_descriptions {
        let message = "Codex sends the names of the skills without their descriptions";
        let hint = "set `omit_skill_descriptions = false` under `[features]` in config.toml";
        (Standing::NameOnly(Reason::new(Rule::DescriptionsOmitted, message, hint)), Some(config.clone()))
    } else {
        (Standing::Offered, None)
    };
    notes.extend(standing.reason().map(|reason| Note { reason: reason.clone(), path }));

    for skill in skills.iter_mut().filter(|skill| skill.standing.is_loaded()) {
        let file = skill.path.with_file_name(FILE);
        let policy = read(&file).map_err(|reason| notes.push(reason.about(file))).unwrap_or_default();
        skill.standing = if settings.switches_off(&skill.name, &skill.path) {
            let message = format!("a `[[skills.config]]` entry in {} turns it off", config.display());
            Standing::Skipped(Reason::new(Rule::SwitchedOff, message, "remove that entry"))
        } else if policy.is_for_other_products {
            let message = format!("`policy.products` in {FILE} names only other products");
            Standing::Skipped(Reason::new(Rule::SwitchedOff, message, "add `codex` to the list"))
        } else if policy.is_user_only {
            let message = format!("`policy.allow_implicit_invocation` is false in {FILE}");
            let hint = format!("call it with `${}`, or remove that setting", skill.name);
            Standing::Hidden(Reason::new(Rule::UserOnly, message, hint))
        } else {
            standing.clone()
        };
    }
}

/// One fault voids the whole file, and so shows the skill to the model.
fn read(path: &Path) -> Result<Policy, Reason> {
    if !path.is_file() {
        return Ok(Policy::default());
    }
    let ignored = |cause: &str| {
        Reason::new(Rule::InvalidSettings, format!("the file is ignored: {cause}"), "correct the file")
    };
    let mut source = Source::open(path)?;
    let bytes = source.head(FRONTMATTER_BYTES as u64 + 1)?;
    let text = str::from_utf8(bytes).map_err(|_| ignored("it is not UTF-8"))?;
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let root =
        parse_yaml(text, &Patched::unchanged(text, start..text.len())).map_err(|error| match error {
            Error::Syntax { message, offset } => {
                ignored(&format!("line {}: {message}", line_of(text, offset)))
            }
            Error::TooLarge | Error::TooDeep => ignored("it is too large or too deeply nested"),
        })?;
    policy(&root).map_err(|key| ignored(&format!("`{key}` has a value that it cannot take")))
}

/// The error is the key at fault.
fn policy(root: &Value) -> Result<Policy, &'static str> {
    fn member<'a>(parent: Option<&'a Value>, key: &str) -> Option<&'a Value> {
        parent?.as_mapping()?.get(key).filter(|value| **value != Value::Null)
    }
    for key in ["interface", "dependencies", "policy"] {
        if member(Some(root), key).is_some_and(|value| value.as_mapping().is_none()) {
            return Err(key);
        }
    }
    if member(member(Some(root), "dependencies"), "tools").is_some_and(|tools| {
        !matches!(tools, Value::List(tools) if tools.iter().all(|tool| tool.value.as_mapping().is_some()))
    }) {
        return Err("dependencies.tools");
    }
    let policy = member(Some(root), "policy");
    let is_user_only = match member(policy, "allow_implicit_invocation") {
        None => false,
        Some(Value::Bool(is_allowed)) => !is_allowed,
        Some(_) => return Err("policy.allow_implicit_invocation"),
    };
    let products = match member(policy, "products") {
        None => &[][..],
        Some(Value::List(products)) => products,
        Some(_) => return Err("policy.products"),
    };
    let mut is_for_other_products = !products.is_empty();
    for product in products {
        match product.value.as_text() {
            Some("codex" | "CODEX") => is_for_other_products = false,
            Some("chatgpt" | "CHATGPT" | "atlas" | "ATLAS") => {}
            _ => return Err("policy.products"),
        }
    }
    Ok(Policy { is_user_only, is_for_other_products })
}
