//! The skills that the user may call, as prompts.

use jeito_core::{Call, Caller, Reason, Rule, Skill};
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value;

use crate::page::{self, Page};
use crate::shelf::Shelf;
use crate::snapshot::{Snapshot, handle};

/// The argument that takes free text, after the named ones.
const REST: &str = "arguments";

pub(crate) fn list(snapshot: &Snapshot, cursor: Option<&str>) -> Result<Page<Prompt>, Reason> {
    let skills = snapshot.after(page::last_key(cursor)?.as_deref()).filter(|skill| !skill.fields.model_only);
    Ok(page::fill(page::LONG_SIZE, skills, |skill| handle(skill), |skill| Some(prompt(skill))))
}

fn prompt(skill: &Skill) -> Prompt {
    let names = &skill.fields.arguments;
    let hint = skill.fields.argument_hint.as_deref().filter(|_| names.is_empty());
    let rest =
        PromptArgument::new(REST).with_description(one_line(hint.unwrap_or("Anything else for the skill")));
    let arguments =
        names.iter().map(|name| PromptArgument::new(one_line(name))).chain(has_rest(skill).then_some(rest));
    let arguments = arguments.map(|argument| argument.with_required(false)).collect();
    Prompt::new(handle(skill), Some(one_line(&skill.description)), Some(arguments))
}

fn has_rest(skill: &Skill) -> bool {
    skill.fields.arguments.iter().all(|name| name != REST)
}

/// A client shows these in a terminal's menu.
fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").chars().take(1_024).collect()
}

/// The skill behind a listed prompt. Unlike the user of the command line, a client cannot give a path.
pub(crate) fn find<'a>(snapshot: &'a Snapshot, name: &str) -> Result<&'a Skill, Reason> {
    let skill =
        snapshot.library.named(name).next().and_then(|_| snapshot.library.find(name, Caller::User).ok());
    let is_prompt = |skill: &Skill| skill.standing.is_loaded() && !skill.fields.model_only;
    skill.filter(|skill| is_prompt(skill)).ok_or_else(|| snapshot.library.unknown(name, is_prompt))
}

pub(crate) fn get(shelf: &Shelf, name: &str, given: &JsonObject) -> Result<GetPromptResult, Reason> {
    let snapshot = shelf.current()?;
    let skill = find(&snapshot, name)?;
    let (values, rest) = arguments(skill, given)?;
    let text = crate::call::by_user(shelf, Call::by_user(name).with_values(&values).with_arguments(&rest))?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(one_line(&skill.description)))
}

/// The values of the named arguments, in order, and the free text.
fn arguments(skill: &Skill, given: &JsonObject) -> Result<(Vec<String>, String), Reason> {
    let names = &skill.fields.arguments;
    if let Some(other) = given.keys().find(|key| *key != REST && !names.contains(key)) {
        let known: Vec<&str> =
            names.iter().map(String::as_str).chain(has_rest(skill).then_some(REST)).collect();
        let message = format!("the prompt has no argument `{other}`");
        return Err(Reason::new(Rule::InvalidValue, message, format!("it takes {}", known.join(", "))));
    }
    let value = |name: &str| match given.get(name) {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    let mut values: Vec<String> = names.iter().map(|name| value(name)).collect();
    let rest = if has_rest(skill) { value(REST) } else { String::new() };
    while rest.is_empty() && values.pop_if(|last| last.is_empty()).is_some() {}
    Ok((values, rest))
}
