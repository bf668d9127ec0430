//! Writes a `SKILL.md` again, keeping every line that any YAML reader takes as it was meant.

use std::ops::Range;

use jeito_core::{Document, Entry, Mapping, Value, strict_frontmatter};

use crate::yaml;

/// The only ones that an upload may have.
pub(crate) const KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

pub(crate) fn last_of_each_key(mapping: &Mapping) -> impl Iterator<Item = &Entry> {
    mapping
        .entries
        .iter()
        .filter(|entry| mapping.entry(&entry.key).is_some_and(|last| std::ptr::eq(last, *entry)))
}

/// Where the parts of a file lie.
struct Layout<'a> {
    text: &'a str,
    /// A title or comment above the frontmatter.
    preamble: &'a str,
    /// Between the delimiters.
    block: Range<usize>,
    /// From the end of the closing delimiter.
    body: &'a str,
    /// The start of each key's line, ascending.
    starts: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn of(document: &'a Document) -> Self {
        let text = &*document.text;
        let entries = document.frontmatter.entries.iter();
        let mut starts: Vec<usize> = entries.map(|entry| line_start(text, entry.key_span.start)).collect();
        starts.sort_unstable();
        let end = text[..document.body_start].trim_end().len();
        let closing = line_start(text, end);
        let lines = text[..closing].split_inclusive('\n').scan(0, |next, line| {
            *next += line.len();
            Some((*next - line.len()..*next, line))
        });
        let mut openings = lines.filter(|(_, line)| without_mark(line).trim_start().starts_with("---"));
        let opening = openings.next().map_or(0..0, |(span, _)| span);
        let preamble = without_mark(&text[..opening.start]).trim();
        Self { text, preamble, block: opening.end..closing, body: &text[end..], starts }
    }

    /// From the line of the key to that of the next.
    fn lines_of(&self, entry: &Entry) -> &'a str {
        let start = line_start(self.text, entry.key_span.start);
        let end = self.starts.iter().copied().find(|&next| next > start).unwrap_or(self.block.end);
        self.text.get(start..end).unwrap_or_default()
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1)
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// The file with the entries `kept`, and the keys and texts `moved` at the end of `metadata`.
pub(crate) fn rewrite(document: &Document, kept: &Mapping, moved: &[(&str, String)]) -> String {
    let layout = Layout::of(document);
    let newline = if layout.text[..document.body_start].contains("\r\n") { "\r\n" } else { "\n" };
    let comments = |lines: &str| -> String {
        let comments = lines
            .lines()
            .filter(|line| line.starts_with('#') && !line.contains(yaml::is_unsafe) && !line.contains('\r'));
        comments.flat_map(|line| [line, newline]).collect()
    };
    let additions = |indent: &str| -> String {
        let lines = moved
            .iter()
            .map(|(key, text)| format!("{indent}{}: {}{newline}", yaml::key(key), yaml::string(text)));
        lines.collect::<Vec<_>>().concat()
    };
    let write = |entry: &Entry| {
        let lines = Some(layout.lines_of(entry))
            .filter(|lines| !entry.key_span.is_empty() && is_sound(lines, entry, document));
        if entry.key != "metadata" || moved.is_empty() {
            return lines.map_or_else(
                || format!("{}: {}{newline}", entry.key, value(entry, document)),
                str::to_owned,
            );
        }
        let own = entry.node.value.as_mapping().map_or(&[][..], |mapping| &mapping.entries);
        let indent = own
            .first()
            .map(|first| &layout.text[line_start(layout.text, first.key_span.start)..first.key_span.start]);
        match (lines, indent.filter(|indent| !indent.is_empty() && indent.trim().is_empty())) {
            (Some(lines), Some(indent)) if !lines.lines().next().is_some_and(|line| line.contains('{')) => {
                format!("{lines}{}", additions(indent))
            }
            _ => {
                let own = own.iter().map(|entry| {
                    format!("  {}: {}{newline}", yaml::key(&entry.key), yaml::flow(&entry.node, layout.text))
                });
                format!("metadata:{newline}{}{}", own.collect::<Vec<_>>().concat(), additions("  "))
            }
        }
    };

    let first = layout.starts.first().copied().unwrap_or(layout.block.end);
    let mut pieces = vec![
        format!("---{newline}"),
        comments(layout.text.get(layout.block.start..first).unwrap_or_default()),
    ];
    pieces.extend(kept.entries.iter().filter(|entry| entry.key_span.is_empty()).map(write));
    for entry in last_of_each_key(&document.frontmatter) {
        pieces.push(if KEYS.contains(&entry.key.as_str()) {
            write(entry)
        } else {
            comments(layout.lines_of(entry))
        });
    }
    if kept.entry("metadata").is_none() && !moved.is_empty() {
        pieces.push(format!("metadata:{newline}{}", additions("  ")));
    }
    pieces.push("---".to_owned());
    if !layout.preamble.is_empty() {
        pieces.push(format!("{newline}{}", layout.preamble));
    }
    let body = without_mark(layout.body).trim_start_matches([' ', '\t']);
    if !body.starts_with('\n') && !body.starts_with("\r\n") {
        pieces.push(newline.to_owned());
    }
    pieces.concat() + body
}

/// Whether any reader takes `lines`, on their own, for exactly `entry`.
fn is_sound(lines: &str, entry: &Entry, document: &Document) -> bool {
    let is_portable = lines.ends_with('\n')
        && lines.trim_start_matches(['"', '\'']).starts_with(&entry.key)
        && !lines.contains(yaml::is_unsafe)
        && !lines
            .lines()
            .any(|line| line.contains('\r') || line.starts_with("---") || line.starts_with("..."));
    let read = strict_frontmatter(lines, 0..lines.len()).unwrap_or_default();
    let [alone] = &read.entries[..] else { return false };
    is_portable
        && alone.key == entry.key
        && match (entry.key.as_str(), &alone.node.value) {
            // The engine turns every spelling of these into a list, so the values cannot be compared.
            ("allowed-tools", _) => {
                document.problems.iter().all(|problem| problem.field != Some("allowed-tools"))
            }
            ("metadata", _) => alone == entry,
            (_, Value::Text(text)) => {
                alone == entry && (!yaml::looks_typed(text) || lines.contains(['"', '\'']))
            }
            (_, Value::Bool(_) | Value::Number(_)) => false,
            _ => alone == entry,
        }
}

fn value(entry: &Entry, document: &Document) -> String {
    match (entry.key.as_str(), &entry.node.value) {
        ("allowed-tools", _) => yaml::string(&document.fields.allowed_tools.join(" ")),
        (_, Value::Bool(_) | Value::Number(_)) => yaml::string(&yaml::as_text(&entry.node, &document.text)),
        _ => yaml::flow(&entry.node, &document.text),
    }
}
