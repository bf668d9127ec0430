//! Reads frontmatter that is not valid YAML, one entry at a time, so that one fault costs one value.

use std::ops::Range;

use super::{keys, lines, record};
use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::parse::{Entry, Mapping, Node, Value};
use crate::{Problem, Reason, Rule};

/// A key and the lines that belong to it.
struct Written<'a> {
    key: &'a str,
    key_start: usize,
    /// From just after the colon to the end of the entry's last line.
    value: Range<usize>,
}

pub(super) fn entries(
    text: &str,
    block: Range<usize>,
    problems: &mut Vec<Problem>,
) -> Result<Mapping, Problem> {
    let known = problems.len();
    let mut entries = Vec::new();
    for written in split(text, block.clone())? {
        let field = keys::field(written.key);
        let key_span = written.key_start..written.key_start + written.key.len();
        let (node, fault) =
            read(text, &written).map_err(|error| error.problem(text, block.clone()).in_field(field))?;
        if let Some((message, hint)) = fault {
            let reason = Reason::new(
                Rule::InvalidYaml,
                format!("the value of `{}` is not valid YAML: {message}", written.key),
                hint,
            );
            record(problems, reason, text, node.span.clone(), field);
        }
        entries.push(Entry { key: written.key.to_owned(), key_span, node });
    }
    if problems.len() == known {
        let reason = Reason::new(
            Rule::InvalidYaml,
            "the frontmatter is not valid YAML: its keys do not line up",
            "start every key at the same column, without tabs",
        );
        problems.push(reason.at(text, block));
    }
    Ok(Mapping { entries })
}

fn split(text: &str, block: Range<usize>) -> Result<Vec<Written<'_>>, Problem> {
    let mut entries: Vec<Written> = Vec::new();
    let mut margin = None;
    for (start, line) in lines(text, block) {
        let content = line.trim_start();
        let (indent, end) = (line.len() - content.len(), start + line.len());
        if content.is_empty() || (content.starts_with('#') && indent <= margin.unwrap_or(indent)) {
            continue;
        }
        let is_indented = indent > *margin.get_or_insert(indent);
        // One stray space before a field is a slip, unless the value above is still to come.
        let is_slip = |key| {
            indent == margin.unwrap_or_default() + 1
                && keys::field(key) == Some(key)
                && entries.last().is_some_and(|last| {
                    !text[last.value.clone()].trim_start_matches(' ').starts_with(['\n', '\r', '|', '>'])
                })
                && entries.last().is_some_and(|last| !last.value.is_empty())
        };
        match (keys::split(content).filter(|(key, _)| !is_indented || is_slip(key)), entries.last_mut()) {
            (Some((key, value)), _) => {
                let key_start = start + indent + content.find(key).unwrap_or_default();
                entries.push(Written { key, key_start, value: end - value.len()..end });
            }
            (None, Some(last)) if is_indented || continues(&text[last.value.clone()], content) => {
                last.value.end = end;
            }
            (None, _) => {
                let hint = "indent it under the field that it belongs to, or close the frontmatter with `---` above it";
                let reason =
                    Reason::new(Rule::InvalidYaml, "a line in the frontmatter is not `key: value`", hint);
                return Err(reason.at(text, start..end));
            }
        }
    }
    Ok(entries)
}

/// Whether an unindented `line` plainly belongs to `value`: a list's item, or the rest of something left open.
fn continues(value: &str, line: &str) -> bool {
    let is_list = value.trim().is_empty() || value.trim_start().starts_with("- ");
    (is_list && line.starts_with("- ")) || is_open(value.trim())
}

/// Whether a quote or bracket at the start is never closed.
fn is_open(value: &str) -> bool {
    match value.chars().next() {
        Some(quote @ ('"' | '\'')) => !value[1..].contains(quote),
        Some('[') => value.matches('[').count() > value.matches(']').count(),
        Some('{') => value.matches('{').count() > value.matches('}').count(),
        _ => false,
    }
}

type Fault = (&'static str, &'static str);

/// The value as YAML if it can be, with sound indentation; else as the text that was typed.
fn read(text: &str, written: &Written) -> Result<(Node, Option<Fault>), Error> {
    let raw = &text[written.value.clone()];
    let head = std::iter::once((written.value.start..written.value.start, "k: ".to_owned()));
    let gap = raw.len() - raw.trim_start_matches([' ', '\t', '\u{a0}']).len();
    let indents = lines(text, written.value.clone()).enumerate().map(|(index, (start, line))| {
        if index == 0 {
            (start..start + gap, String::new())
        } else {
            let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
            (start..start + indent.len(), format!(" {}", indent.replace('\t', "  ")))
        }
    });
    let error = match yaml::parse(text, &Patched::new(text, written.value.clone(), head.chain(indents)))
        .map(|node| node.value)
    {
        Ok(Value::Map(mut mapping)) if mapping.entries.len() == 1 => {
            let is_clean = text[..written.value.start].ends_with(':')
                && raw.chars().next().is_none_or(|first| " \t\r\n".contains(first));
            let fault = if !is_clean {
                Some(("a colon and a space must follow the key", "write `key: value`"))
            } else if lines(text, written.value.clone()).skip(1).any(|(_, line)| line.starts_with('\t')) {
                Some(("it is indented with tabs", "indent with spaces"))
            } else {
                None
            };
            return Ok((mapping.entries.remove(0).node, fault));
        }
        Err(limit @ (Error::TooLarge | Error::TooDeep)) => return Err(limit),
        Err(syntax) => syntax,
        Ok(_) => Error::Syntax { message: "the value is ambiguous".into(), offset: written.value.start },
    };
    let typed = typed_text(raw);
    // Hooks have no meaning as text, and a guard among them must not vanish.
    if is_open(&typed) || keys::field(written.key) == Some("hooks") {
        return Err(error);
    }
    let unquoted = ['"', '\''].into_iter().find_map(|quote| {
        // `"a" or "b"` has quotes at both ends, but they are not a pair.
        let inner = typed.strip_prefix(quote)?.strip_suffix(quote)?;
        let closes_early = inner
            .split_once(quote)
            .is_some_and(|(before, after)| !before.ends_with(' ') && after.starts_with([' ', ',']));
        (!closes_early).then_some(inner)
    });
    let fault = match unquoted {
        Some(_) => (
            "its quotes hold another quote or a backslash",
            "escape it, or write the text indented under `>-`",
        ),
        None if typed.contains(": ") || typed.ends_with(':') => {
            ("it holds an unquoted colon", "put the value in double quotes")
        }
        None if typed.starts_with(['"', '\'']) => ("only a part of it is quoted", "put all of it in quotes"),
        None => ("it starts with a character that YAML reserves", "put the value in double quotes"),
    };
    let value = Value::Text(unquoted.unwrap_or(&typed).to_owned());
    Ok((Node { value, span: typed_span(raw, written.value.start) }, Some(fault)))
}

/// The text of an unquoted value: its lines joined, without comments. `#word` and `# 12` are text, and `# words` a comment.
pub(super) fn typed_text(raw: &str) -> String {
    typed_parts(raw).map(|(_, part)| part).collect::<Vec<_>>().join(" ")
}

/// The place of [`typed_text`], for a `raw` that starts at `offset`.
pub(super) fn typed_span(raw: &str, offset: usize) -> Range<usize> {
    let start = typed_parts(raw).next().map_or(0, |(at, _)| at);
    offset + start..offset + typed_parts(raw).last().map_or(start, |(at, part)| at + part.len())
}

fn typed_parts(raw: &str) -> impl Iterator<Item = (usize, &str)> {
    let parts = lines(raw, 0..raw.len()).map(|(start, line)| {
        let is_comment = |&(at, _): &(usize, &str)| {
            line[..at].chars().next_back().is_none_or(char::is_whitespace)
                && line[at..].trim_start_matches('#').chars().next().is_none_or(char::is_whitespace)
                && !line[at + 1..].trim_start().starts_with(|next: char| next.is_ascii_digit())
        };
        (
            start + line.len() - line.trim_start().len(),
            line[..line.match_indices('#').find(is_comment).map_or(line.len(), |(at, _)| at)].trim(),
        )
    });
    parts.filter(|(_, part)| !part.is_empty())
}
