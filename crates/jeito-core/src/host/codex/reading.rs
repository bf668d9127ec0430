//! How Codex reads a file: strictly, but for one attempt to quote values.

use std::borrow::Cow;
use std::ops::Range;

use crate::host::common::characters::refused_by_libyaml;
use crate::limits::NAME_CHARACTERS;
use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::parse::{faults, intent, lines, skip_space};
use crate::{Document, Mapping, Node, Problem, Reason, Rule, Value};

pub(super) const FIELDS: [&str; 2] = ["name", "description"];

pub(super) fn parse(bytes: &[u8]) -> Document<'_> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => {
            let (text, at) = (String::from_utf8_lossy(bytes), error.valid_up_to());
            let verdict =
                Reason::new(Rule::NotUtf8, "some bytes are not UTF-8", "save it as UTF-8").at(&text, at..at);
            return intent::refuse(text, bytes, verdict);
        }
    };
    load(text, bytes).unwrap_or_else(|verdict| intent::refuse(text.into(), bytes, verdict))
}

fn load<'a>(text: &'a str, bytes: &[u8]) -> Result<Document<'a>, Problem> {
    let (block, body_start) = block(text)?;
    let (frontmatter, sound_block) = match entries(text, &Patched::unchanged(text, block.clone()), &block) {
        Ok(frontmatter) => (frontmatter, Some(block)),
        Err(problem) => (entries(text, &repaired(text, block.clone()), &block).map_err(|_| problem)?, None),
    };
    let span = |key| frontmatter.entry(key).map_or(0..0, |entry| entry.node.span.clone());
    let written = |key| frontmatter.get(key).and_then(Value::as_text).unwrap_or_default();
    check_name(&one_line(written("name")))
        .map_err(|reason| reason.at(text, span("name")).in_field(Some("name")))?;
    if written("description").trim().is_empty() {
        return Err(faults::no_description().at(text, span("description")).in_field(Some("description")));
    }
    let mut document = Document::with_fields(text.into(), frontmatter, body_start, &FIELDS);
    intent::explain(&mut document, bytes, sound_block, &FIELDS);
    Ok(document)
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn check_name(name: &str) -> Result<(), Reason> {
    let length = name.chars().count();
    if length > NAME_CHARACTERS {
        let message = format!("the name has {length} characters, over the limit of {NAME_CHARACTERS}");
        return Err(Reason::new(Rule::NameTooLong, message, "shorten it"));
    }
    Ok(())
}

/// What lies between the first two lines of `---`, indented or not, and where the body starts.
fn block(text: &str) -> Result<(Range<usize>, usize), Problem> {
    let is_delimiter = |line: &str| line.trim() == "---";
    let mut lines = lines(text, 0..text.len());
    let (_, first) = lines.next().unwrap_or_default();
    if first.strip_prefix('\u{feff}').is_some_and(is_delimiter) {
        let message = "the file starts with a byte order mark, which hides the frontmatter";
        let reason = Reason::new(Rule::ByteOrderMark, message, "save it as UTF-8 without the mark");
        return Err(reason.at(text, 0..'\u{feff}'.len_utf8()));
    }
    if !is_delimiter(first) {
        return Err(faults::no_frontmatter(text));
    }
    let (end, last) =
        lines.find(|(_, line)| is_delimiter(line)).ok_or_else(|| faults::unclosed(text, 0..first.len()))?;
    Ok((first.len()..end, skip_space(text, end + last.len())))
}

/// YAML as libyaml takes it: lenient on indentation, and strict on control characters.
pub(super) fn parse_yaml(text: &str, source: &Patched) -> Result<Value, Error> {
    if let Some(at) = refused_by_libyaml(&source.text) {
        return Err(Error::Syntax {
            message: "it holds a control character".into(),
            offset: source.origin(at),
        });
    }
    let mut source = Cow::Borrowed(source);
    // YAML 1.1 has three more line breaks. Each stand-in is as long, which keeps the spans.
    for (line_break, stand_in) in [('\u{85}', "\r\n"), ('\u{2028}', " \r\n"), ('\u{2029}', " \r\n")] {
        if source.text.contains(line_break) {
            source.to_mut().text = source.text.replace(line_break, stand_in).into();
        }
    }
    let mut value = yaml::parse_loosely(text, &source)?.value;
    if let Value::Map(mapping) = &mut value {
        check_tabs(text, &source, mapping)?;
        if source.text.contains("<<:") {
            // Codex does not apply merge keys. A merged entry was written before the end of the one above it.
            let mut end = 0;
            mapping.entries.retain(|entry| {
                let is_own = entry.key_span.start >= end;
                end = end.max(entry.node.span.end);
                is_own
            });
        }
    }
    Ok(value)
}

/// Even a blank line may start with a tab only between quotes or brackets.
fn check_tabs(text: &str, source: &Patched, mapping: &Mapping) -> Result<(), Error> {
    let is_enclosed = |offset: &usize| {
        let mut spans = mapping.entries.iter().map(|entry| &entry.node.span);
        spans.any(|span| span.contains(offset) && text[span.start..].starts_with(['"', '\'', '[', '{']))
    };
    let mut tabs = source.text.match_indices("\n\t").map(|(at, _)| source.origin(at + 1));
    match tabs.find(|offset| !is_enclosed(offset)) {
        Some(offset) => Err(Error::Syntax { message: "a tab is used for indentation".into(), offset }),
        None => Ok(()),
    }
}

/// The frontmatter, if the keys that Codex knows have the right types.
fn entries(text: &str, source: &Patched, block: &Range<usize>) -> Result<Mapping, Problem> {
    let mut mapping = match parse_yaml(text, source).map_err(|error| error.problem(text, block.clone()))? {
        Value::Map(mapping) => mapping,
        Value::Null => Mapping::default(),
        _ => {
            let error = Error::Syntax { message: "it is not a set of fields".into(), offset: block.start };
            return Err(error.problem(text, block.clone()));
        }
    };
    for field in FIELDS {
        if let Some(node) = only(&mut mapping, field, field, text)? {
            make_text(node, field, field, text)?;
        }
    }
    if let Some(node) = only(&mut mapping, "metadata", "metadata", text)? {
        match &mut node.value {
            Value::Map(metadata) => {
                if let Some(node) = only(metadata, "short-description", "metadata", text)? {
                    make_text(node, "short-description", "metadata", text)?;
                }
            }
            Value::Null if !matches!(&text[node.span.clone()], "~" | "null" | "Null" | "NULL") => {}
            _ => {
                let hint = "write `key: value` lines indented under it, or remove it";
                let reason = Reason::new(Rule::InvalidValue, "`metadata` is not a mapping", hint);
                return Err(reason.at(text, node.span.clone()).in_field(Some("metadata")));
            }
        }
    }
    Ok(mapping)
}

/// The value of `key`, which may be set only once. It is, or lies within, the field `field`.
fn only<'a>(
    mapping: &'a mut Mapping,
    key: &str,
    field: &'static str,
    text: &str,
) -> Result<Option<&'a mut Node>, Problem> {
    let mut entries = mapping.entries.iter_mut().filter(|entry| entry.key == key);
    let first = entries.next();
    if let Some(second) = entries.next() {
        return Err(faults::set_twice(key).at(text, second.key_span.clone()).in_field(Some(field)));
    }
    Ok(first.map(|entry| &mut entry.node))
}

/// A number or a flag counts as the text that it was written with.
fn make_text(node: &mut Node, key: &str, field: &'static str, text: &str) -> Result<(), Problem> {
    match node.value {
        Value::Null | Value::Text(_) => {}
        Value::Bool(_) | Value::Number(_) => {
            let written = &text[node.span.clone()];
            let is_alias = written.starts_with('*');
            node.value = Value::Text(if is_alias { node.value.coerced().into() } else { written.into() });
        }
        Value::List(_) | Value::Map(_) => {
            return Err(faults::not_text(key).at(text, node.span.clone()).in_field(Some(field)));
        }
    }
    Ok(())
}

/// Quotes each value outside block text that holds `: ` or is a broken list, healthy lines included.
fn repaired(text: &str, block: Range<usize>) -> Patched<'_> {
    let (mut edits, mut block_indent) = (Vec::new(), None);
    for (start, line) in lines(text, block.clone()) {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if block_indent.is_some_and(|outer| indent > outer || line.trim().is_empty()) {
            continue;
        }
        block_indent = None;
        let Some(span) = value_span(line) else { continue };
        let value = &line[span.clone()];
        if value.starts_with(['|', '>']) {
            block_indent = Some(indent);
        } else if needs_quotes(value) {
            edits.push((start + span.start..start + span.end, format!("'{}'", value.replace('\'', "''"))));
        }
    }
    Patched::new(text, block, edits)
}

/// What follows the line's first colon, up to any comment.
fn value_span(line: &str) -> Option<Range<usize>> {
    let (key, rest) = line.split_once(':')?;
    if key.trim().is_empty() || !rest.starts_with(char::is_whitespace) {
        return None;
    }
    let comment = rest.match_indices('#').find(|&(at, _)| rest[..at].ends_with(char::is_whitespace));
    let value = rest[..comment.map_or(rest.len(), |(at, _)| at)].trim();
    let start = line.len() - rest.trim_start().len();
    Some(start..start + value.len())
}

fn needs_quotes(value: &str) -> bool {
    let has_separator = value.split(':').skip(1).any(|after| after.starts_with(char::is_whitespace));
    let is_broken = || {
        value.starts_with(['[', '{', '@', '`'])
            && parse_yaml(value, &Patched::unchanged(value, 0..value.len())).is_err()
    };
    !value.starts_with(['"', '\'']) && (has_separator || is_broken())
}
