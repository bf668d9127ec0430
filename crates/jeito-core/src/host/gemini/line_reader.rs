//! Gemini CLI's second attempt at frontmatter: `name` and `description`, line by line.
//!
//! It takes those keys in any case and at any depth, and knows nothing of escapes or comments after a value.

use std::ops::Range;

use crate::parse::{bare_lines, is_space, trim};
use crate::{Entry, Node, Value};

/// A line, without its ending.
#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    indent: usize,
    /// What follows the indent.
    content: &'a str,
}

impl<'a> Line<'a> {
    fn key_and_value(self) -> Option<(&'a str, &'a str)> {
        let (key, value) = self.content.split_once(':')?;
        let key = key.trim_end_matches([' ', '\t']);
        let is_key = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
        (is_key && !key.is_empty()).then(|| (key, trim(value)))
    }

    fn field(self) -> Option<(&'static str, &'a str)> {
        let (key, value) = self.key_and_value()?;
        super::FIELDS.into_iter().find(|field| field.eq_ignore_ascii_case(key)).map(|field| (field, value))
    }

    fn continues(self, first: Self) -> bool {
        !self.content.is_empty()
            && !self.content.starts_with('#')
            && self.field().is_none()
            && (self.indent > first.indent || self.key_and_value().is_none())
    }

    fn end(self) -> usize {
        self.start + self.indent + self.content.len()
    }
}

/// Each `name` and `description` in the bytes `block` of `text`.
pub(super) fn entries(text: &str, block: Range<usize>) -> Vec<Entry> {
    let lines = bare_lines(text, block).map(|(start, line)| {
        let content = line.trim_start_matches([' ', '\t']);
        Line { start, indent: line.len() - content.len(), content }
    });
    let (mut lines, mut entries) = (lines.peekable(), Vec::new());
    while let Some(first) = lines.next() {
        let Some((field, value)) = first.field() else { continue };
        let value_end = first.start + first.indent + first.content.trim_end_matches(is_space).len();
        let (mut parts, mut span) = (vec![value], value_end - value.len()..value_end);
        if field == "description" {
            parts.retain(|part| !matches!(*part, ">" | ">-" | ">+" | "|" | "|-" | "|+"));
            while let Some(line) = lines.next_if(|line| line.continues(first)) {
                parts.push(trim(line.content));
                span.end = line.end();
            }
            parts.retain(|part| !part.is_empty());
        }
        let key_start = first.start + first.indent;
        entries.push(Entry {
            key: field.to_owned(),
            key_span: key_start..key_start + field.len(),
            node: Node { value: Value::Text(unquoted(&parts.join(" ")).to_owned()), span },
        });
    }
    entries
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
