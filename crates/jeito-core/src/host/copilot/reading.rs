//! How Copilot reads a file. It repairs nothing, and one field of the wrong type costs the whole skill.

use std::ops::Range;

use super::{length, libyaml, names};
use crate::parse::faults::{self, no_description};
use crate::parse::fields::{USER_INVOCABLE_KEY, USER_ONLY_KEY};
use crate::parse::{intent, lines, trim};
use crate::skill::Form;
use crate::{Document, Mapping, Problem, Reason, Rule, Value};

/// A command has all but the last.
pub(super) const FIELDS: [&str; 6] =
    ["name", "description", "argument-hint", "allowed-tools", USER_ONLY_KEY, USER_INVOCABLE_KEY];

const MAX_DESCRIPTION: usize = 1024;

pub(super) fn parse<'a>(bytes: &'a [u8], form: &Form) -> Document<'a> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(bytes).0;
    let is_command = *form == Form::Command;
    let keys = &FIELDS[..FIELDS.len() - usize::from(is_command)];
    let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let read = if is_command && !text[start..].trim_start().starts_with("---") {
        Ok((Mapping::default(), None, start))
    } else {
        block(&text, start).and_then(|(block, body_start)| {
            Ok((entries(&text, block.clone(), keys)?, Some(block), body_start))
        })
    };
    let (frontmatter, block, body_start) = match read {
        Ok(read) => read,
        Err(verdict) => return intent::refuse(text, bytes, verdict),
    };
    let mut document = Document::with_fields(text, frontmatter, body_start, keys);
    // The last line ending is no part of Copilot's YAML, but it is part of the frontmatter.
    let whole_lines = block.map(|block| {
        let ending = document.text[block.end..].find("---").unwrap_or_default();
        block.start..block.end + ending
    });
    intent::explain(&mut document, bytes, whole_lines, keys);
    // How Copilot splits tool rules is not known, so nothing is claimed of it.
    document.problems.retain(|problem| problem.reason.rule != Rule::InvalidToolRule);

    // The description goes to the model untrimmed, and a blank one gets no stand-in.
    if let Some(entry) = document.frontmatter.entry("description") {
        if document.fields.description.is_none() {
            let problem = no_description().at(&document.text, entry.key_span.clone());
            document.problems.push(problem.in_field(Some("description")));
        }
        document.fields.description = entry.node.value.as_text().map(str::to_owned);
    }
    document
}

/// The YAML between the first two lines of `---`, without its last line ending, and where the body starts.
fn block(text: &str, start: usize) -> Result<(Range<usize>, usize), Problem> {
    let mut lines = lines(text, start..text.len()).map(|(start, line)| start..start + line.len());
    let is_delimiter = |line: &Range<usize>| text[line.clone()].trim_end() == "---";
    let opening = lines.next().filter(is_delimiter).ok_or_else(|| faults::no_frontmatter(text))?;
    let closing = lines.find(is_delimiter).ok_or_else(|| faults::unclosed(text, opening.clone()))?;
    let yaml = &text[opening.end..closing.start];
    let yaml = yaml.strip_suffix("\r\n").or_else(|| yaml.strip_suffix('\n')).unwrap_or(yaml);
    let body = lines.find(|line| !text[line.clone()].trim().is_empty());
    Ok((opening.end..opening.end + yaml.len(), body.map_or(text.len(), |line| line.start)))
}

fn entries(text: &str, block: Range<usize>, keys: &[&'static str]) -> Result<Mapping, Problem> {
    let mapping = libyaml::entries(text, block)?;
    for &key in keys {
        if let Some(entry) = mapping.entry(key) {
            let span = entry.key_span.start..entry.node.span.end.max(entry.key_span.end);
            check(key, &entry.node.value).map_err(|reason| reason.at(text, span).in_field(Some(key)))?;
        }
    }
    Ok(mapping)
}

fn check(key: &str, value: &Value) -> Result<(), Reason> {
    let invalid = |fault, hint| Err(Reason::new(Rule::InvalidValue, format!("`{key}` {fault}"), hint));
    let no_name = || Err(Reason::new(Rule::MissingName, "`name` is empty", "write the folder's name there"));
    match (key, value) {
        ("name", Value::Null) => no_name(),
        ("name", Value::Text(name)) if trim(name).is_empty() => no_name(),
        ("name", Value::Text(name)) => names::accept(name).map(drop),
        ("description", Value::Null) => Err(no_description()),
        ("description", Value::Text(description)) => check_length(description),
        ("argument-hint", Value::Null | Value::Text(_))
        | ("allowed-tools", Value::Text(_))
        | (USER_ONLY_KEY | USER_INVOCABLE_KEY, Value::Bool(_)) => Ok(()),
        ("allowed-tools", Value::List(rules)) if rules.iter().all(|rule| rule.value.as_text().is_some()) => {
            Ok(())
        }
        ("allowed-tools", Value::Null) => invalid("is empty", "name the tools, or remove the field"),
        ("allowed-tools", _) => {
            invalid("is neither text nor a list of texts", "put each rule in double quotes")
        }
        (USER_ONLY_KEY | USER_INVOCABLE_KEY, _) => {
            invalid("is neither `true` nor `false`", "write one of the two, without quotes")
        }
        (_, Value::List(_)) => invalid("is a list, not text", "put the value in double quotes"),
        _ => Err(faults::not_text(key)),
    }
}

fn check_length(description: &str) -> Result<(), Reason> {
    let units = length(description);
    if units <= MAX_DESCRIPTION {
        return Ok(());
    }
    let characters = description.chars().count();
    let message = if characters > MAX_DESCRIPTION {
        format!("the description has {characters} characters, over the limit of {MAX_DESCRIPTION}")
    } else {
        format!(
            "the description has {units} characters if an emoji counts as two, over the limit of {MAX_DESCRIPTION}"
        )
    };
    Err(Reason::new(Rule::DescriptionTooLong, message, "shorten it, and move the details into the body"))
}

/// The body's first three lines that are neither blank nor headings, as far as the limit.
pub(super) fn fallback_description(body: &str) -> String {
    let lines = body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut units = 0;
    let fits = |character: &char| {
        units += character.len_utf16();
        units <= MAX_DESCRIPTION
    };
    lines.take(3).collect::<Vec<_>>().join(" ").chars().take_while(fits).collect()
}
