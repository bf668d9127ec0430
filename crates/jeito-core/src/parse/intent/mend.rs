//! Mends frontmatter that parses, but does not say what its author meant.

use std::ops::Range;

use super::recover::{typed_span, typed_text};
use super::{flags, keys, lines, record};
use crate::parse::fields::{USER_ONLY_KEY, flag};
use crate::parse::{Effort, Entry, Mapping, Node, Value, faults, tool_rules};
use crate::{Problem, Reason, Rule};

/// Whether [`mend`] would find nothing to say.
pub(super) fn is_needless(frontmatter: &Mapping, text: &str, block: Range<usize>) -> bool {
    let mut problems = Vec::new();
    mend(&mut frontmatter.clone(), text, block, &mut problems).is_ok() && problems.is_empty()
}

/// Gives each field its exact key and the value that was meant.
pub(super) fn mend(
    frontmatter: &mut Mapping,
    text: &str,
    block: Range<usize>,
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let mut seen = Vec::new();
    for index in 0..frontmatter.entries.len() {
        let is_inverse = keys::is_inverse_flag(&frontmatter.entries[index].key);
        let Some(field) =
            keys::field(&frontmatter.entries[index].key).or(is_inverse.then_some(USER_ONLY_KEY))
        else {
            continue;
        };
        // `Model: a` beside `model: b` is some other tool's key. A protective field counts in every spelling.
        let is_exact = frontmatter.entries[index].key == field;
        if !is_exact
            && !keys::PROTECTIVE.contains(&field)
            && (seen.contains(&field) || frontmatter.entry(field).is_some())
        {
            continue;
        }
        let next_key = frontmatter.entries.get(index + 1).map_or(block.end, |next| next.key_span.start);
        let entry = &mut frontmatter.entries[index];
        let key_span = entry.key_span.clone();
        let mut report = |reason: Reason| record(problems, reason, text, key_span.clone(), Some(field));
        if is_inverse {
            entry.node.value = flag(&entry.node.value).map_or(Value::Null, |is_open| Value::Bool(!is_open));
            report(Reason::new(
                Rule::KeySpelling,
                format!("`{}` is no field", entry.key),
                format!("write `{field}`, with the opposite value"),
            ));
            field.clone_into(&mut entry.key);
        } else if !is_exact {
            report(Reason::new(
                Rule::KeySpelling,
                format!("`{}` is not the field's exact name", entry.key),
                format!("write `{field}`"),
            ));
            field.clone_into(&mut entry.key);
        }
        if seen.contains(&field) {
            report(faults::set_twice(field));
        } else {
            seen.push(field);
        }
        let fault = match field {
            "description" | "when_to_use" | "argument-hint" => restore_text(entry, text, next_key, &block),
            "allowed-tools" | "disallowed-tools" => {
                tools(entry).map_err(|reason| reason.at(text, key_span.clone()).in_field(Some(field)))?
            }
            "effort" => keyword(entry, &["low", "medium", "high", "xhigh", "max"], |name| {
                Effort::from_name(name).is_some()
            }),
            "context" => keyword(entry, &["fork", "inline"], |_| false),
            "hooks" if !matches!(entry.node.value, Value::Map(_) | Value::Null) => Some(Reason::new(
                Rule::InvalidValue,
                "`hooks` is not a mapping of events, and is ignored",
                "list the hooks under an event such as `PreToolUse:`",
            )),
            _ => None,
        };
        fault.map(report);
    }
    unite_denials(frontmatter);
    flags::settle(frontmatter, text, block, problems)
}

/// Gives back the text that YAML took for a comment, a tag, an anchor or a collection.
fn restore_text(entry: &mut Entry, text: &str, next_key: usize, block: &Range<usize>) -> Option<Reason> {
    // Only `key: value` on a line of its own can be taken as typed, not an entry of `{…}` or of a merge.
    let after_key = text.get(entry.key_span.end..next_key)?;
    let line_start = text[..entry.key_span.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let margin = &text[line_start..entry.key_span.start];
    let raw = after_key.trim_start().strip_prefix(':')?;
    let first = raw.trim_start().chars().next()?;
    let is_plain =
        matches!(entry.node.value, Value::Text(_)) && !matches!(first, '&' | '!') && !raw.contains('#');
    let is_root = lines(text, block.clone())
        .find(|(_, line)| !line.trim().is_empty())
        .is_some_and(|(_, line)| !line.trim_start().starts_with('{'));
    if is_plain || !is_root || !margin.trim().is_empty() || matches!(first, '"' | '\'' | '|' | '>' | '*') {
        return None;
    }
    let own_lines = lines(raw, 0..raw.len()).skip(1).find(|(_, line)| {
        let content = line.trim_start();
        !content.is_empty() && line.len() - content.len() <= margin.len() && !content.starts_with("- ")
    });
    let own = &raw[..own_lines.map_or(raw.len(), |(at, _)| at)];
    let typed = typed_text(own);
    let anchor = typed.strip_prefix('&').and_then(|rest| rest.split(' ').next());
    let is_deliberate = typed.starts_with("!!")
        || anchor.is_some_and(|name| text[block.clone()].contains(&format!("*{name}")));
    let what = match &entry.node.value {
        _ if is_deliberate || typed.is_empty() => return None,
        Value::List(_) if entry.key != "description" => return None,
        Value::List(_) => "a list",
        Value::Map(_) => "a mapping",
        Value::Null if matches!(typed.as_str(), "~" | "null" | "Null" | "NULL") => return None,
        value if value.coerced().split_whitespace().eq(typed.split_whitespace()) => return None,
        _ if matches!(first, '&' | '!') => "an anchor or a tag, and drops its first word",
        _ if typed.contains('#') => "ending at ` #`, which starts a comment",
        _ => "a number or a keyword",
    };
    entry.node = Node { value: Value::Text(typed), span: typed_span(own, next_key - raw.len()) };
    Some(Reason::new(
        Rule::UnquotedText,
        format!("YAML reads `{}` as {what}", entry.key),
        "put the value in double quotes",
    ))
}

/// Rewrites a tool list as well-formed rules. A malformed grant is dropped; a malformed denial is an error.
fn tools(entry: &mut Entry) -> Result<Option<Reason>, Reason> {
    let lists = entry.node.value.strings();
    let mut meant = tool_rules::meant(&lists);
    let is_not_text = |value: &Value| !matches!(value, Value::Text(_) | Value::Null);
    if match &entry.node.value {
        Value::List(items) => items.iter().any(|item| is_not_text(&item.value)),
        value => is_not_text(value),
    } {
        meant.malformed.push("a value that is not text".to_owned());
    }
    let hint = "write rules as `Tool` or `Tool(pattern)`, separated by commas";
    let fault = match meant.malformed.first() {
        Some(piece) => Some(format!("`{}` holds something that is not a tool rule: {piece}", entry.key)),
        None if meant.rules != tool_rules::split(&lists) => Some(format!(
            "`{}` is not spelt as a list of rules; it seems to mean {}",
            entry.key,
            meant.rules.join(", ")
        )),
        None => None,
    }
    .map(|message| Reason::new(Rule::InvalidToolRule, message, hint));
    let span = entry.node.span.clone();
    entry.node.value = Value::List(
        meant.rules.into_iter().map(|rule| Node { value: Value::Text(rule), span: span.clone() }).collect(),
    );
    match fault {
        Some(reason) if entry.key == "disallowed-tools" && !meant.malformed.is_empty() => Err(reason),
        fault => Ok(fault),
    }
}

/// Makes the last `disallowed-tools` hold the rules of them all.
fn unite_denials(frontmatter: &mut Mapping) {
    let mut denials = frontmatter.entries.iter_mut().filter(|entry| entry.key == "disallowed-tools");
    if let Some(Entry { node: Node { value: Value::List(all), .. }, .. }) = denials.next_back() {
        for earlier in denials {
            if let Value::List(rules) = &mut earlier.node.value {
                all.append(rules);
            }
        }
    }
}

/// Accepts one of `names` in any case and with spaces around it.
fn keyword(entry: &mut Entry, names: &[&str], is_synonym: impl Fn(&str) -> bool) -> Option<Reason> {
    let written = entry.node.value.coerced();
    if entry.node.value == Value::Null || names.contains(&&*written) || is_synonym(&written) {
        return None;
    }
    let tidy = written.trim().to_lowercase();
    let message = if names.contains(&tidy.as_str()) {
        format!("`{}` is not spelt exactly `{tidy}`", entry.key)
    } else {
        format!("`{}` has no value `{written}`, which is ignored", entry.key)
    };
    entry.node.value = Value::Text(tidy);
    Some(Reason::new(Rule::InvalidValue, message, format!("write one of {}", names.join(", "))))
}
