//! Makes sure that no protective field is lost, wherever and however it was written.

use std::collections::BTreeMap;
use std::ops::Range;

use super::keys::{self, PROTECTIVE};
use super::{lines, record};
use crate::parse::fields::{USER_INVOCABLE_KEY, USER_ONLY_KEY, flag};
use crate::parse::{Entry, Mapping, Node, Value};
use crate::{Problem, Reason, Rule};

/// Each invocation flag, with the value that restricts.
const FLAGS: [(&str, bool); 2] = [(USER_ONLY_KEY, true), (USER_INVOCABLE_KEY, false)];

/// Refuses a file whose body begins with a protective field, as when the frontmatter closes too early.
pub(super) fn refuse_left_behind(text: &str, body_start: usize) -> Result<(), Problem> {
    let mut paragraph = lines(text, body_start..text.len()).take_while(|(_, line)| !line.trim().is_empty());
    let is_field = |(_, line): (usize, &str)| line.contains(':') && setting(line).is_some();
    let body = &text[body_start..];
    let is_suspect = body.starts_with("---") || (!body.starts_with(['`', '~']) && paragraph.any(is_field));
    if is_suspect { refuse_stranded(text, body_start) } else { Ok(()) }
}

/// Refuses a file that sets a protective field from `start` on, where no frontmatter is recognised.
///
/// The search ends at a code fence after some text, which is an example and not a setting.
pub(super) fn refuse_stranded(text: &str, start: usize) -> Result<(), Problem> {
    let content = lines(text, start..text.len()).filter(|(_, line)| !line.trim().is_empty());
    for (index, (at, line)) in content.enumerate() {
        if index > 0 && (line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~")) {
            break;
        }
        if let Some((field, _)) = setting(line) {
            let message = format!("`{field}` stands outside the frontmatter, where it would protect nothing");
            let hint = "start the file with `---`, then the fields, then `---`";
            return Err(Reason::new(Rule::MisplacedFlag, message, hint)
                .at(text, at..at + line.len())
                .in_field(Some(field)));
        }
    }
    Ok(())
}

/// The protective field that a line sets, and the value.
fn setting(line: &str) -> Option<(&'static str, &str)> {
    let line =
        line.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
    if !line.starts_with(['d', 'D', 'u', 'U', '"', '\'']) {
        return None;
    }
    let (key, value) = keys::split(line).or_else(|| line.split_once('=')).or_else(|| line.split_once(' '))?;
    let field = keys::field(key.trim()).filter(|field| PROTECTIVE.contains(field))?;
    let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'', ',']);
    // A sentence that merely begins with the field's name sets nothing.
    (!value.contains(' ') || field == "disallowed-tools" && line.contains(':')).then_some((field, value))
}

/// The stretches of a line that could each be a setting: the line, the members of a `{…}`, and an unquoted
/// end, where two lines have been joined.
fn pieces(at: usize, line: &str) -> Vec<(usize, &str)> {
    let mut pieces = vec![(at, line)];
    let Some((_, value)) = line.split_once(':').filter(|(_, value)| value.contains("nvo")) else {
        return pieces;
    };
    let mut start = line.len() - value.len();
    if value.trim_start().starts_with('{') {
        for member in value.split(['{', ',', '}']) {
            pieces.push((at + start, member));
            start += member.len() + 1;
        }
    } else if let Some((words, last)) = value.rsplit_once(": ")
        && matches!(last.trim(), "true" | "false")
        && let Some(space) = words.rfind(' ')
    {
        pieces.push((at + start + space, &value[space..]));
    }
    pieces
}

/// Reduces each flag to one boolean, the most restrictive of all that were written.
pub(super) fn settle(
    frontmatter: &mut Mapping,
    text: &str,
    block: Range<usize>,
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let protective = frontmatter.entries.iter().filter_map(|entry| {
        Some((entry.key_span.start, PROTECTIVE.into_iter().find(|key| *key == entry.key)?))
    });
    let mut own_keys: BTreeMap<usize, &str> = protective.collect();
    for (at, line) in lines(text, block).flat_map(|(at, line)| pieces(at, line)) {
        let span = at..at + line.len();
        let Some((field, value)) = setting(line) else { continue };
        if own_keys.range(span.clone()).any(|(_, &key)| key == field) {
            continue;
        }
        let message = format!("`{field}` is part of the value above it, not a field of its own");
        let reason =
            Reason::new(Rule::MisplacedFlag, message, format!("write `{field}: …` at the start of a line"));
        let value = Value::Text(value.to_owned());
        match FLAGS.into_iter().find(|&(key, _)| key == field) {
            Some((_, restricting)) if flag(&value) == Some(!restricting) => {}
            Some(_) if flag(&value).is_some() => {
                own_keys.insert(span.start, field);
                frontmatter.entries.push(Entry {
                    key: field.to_owned(),
                    key_span: span.clone(),
                    node: Node { value, span: span.clone() },
                });
                record(problems, reason, text, span, Some(field));
            }
            _ => return Err(reason.at(text, span).in_field(Some(field))),
        }
    }
    for (field, restricting) in FLAGS {
        let mut restricts = false;
        for entry in frontmatter.entries.iter().filter(|entry| entry.key == field) {
            restricts |= restricting
                == flag(&entry.node.value).ok_or_else(|| {
                    let reason = Reason::new(
                        Rule::InvalidValue,
                        format!("`{field}` is neither true nor false"),
                        "write `true` or `false`",
                    );
                    reason.at(text, entry.key_span.clone()).in_field(Some(field))
                })?;
        }
        for entry in frontmatter.entries.iter_mut().filter(|entry| entry.key == field) {
            entry.node.value = Value::Bool(restricts == restricting);
        }
    }
    Ok(())
}
