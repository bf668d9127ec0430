//! Where js-yaml 3, which OpenCode uses, departs from YAML 1.2.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::host::common::characters::refused_by_js_yaml;
use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::parse::{bare_lines, faults};
use crate::{Entry, Mapping, Node, Problem, Reason, Rule, Value};

type Edit = (Range<usize>, String);

/// Keeps a hostile file from growing without bound as it is indented.
const MAX_INDENT: usize = 64;

/// The entries at `block` after `repairs`, and whether they are indented as YAML demands.
pub(super) fn parse(text: &str, block: Range<usize>, repairs: &[Edit]) -> Result<(Mapping, bool), Problem> {
    let attempt = |mut edits: Vec<Edit>| {
        // The line break before the closing dashes is dropped, and one is added if none is then left.
        if text[block.clone()].ends_with("\n\n") && block.end < text.len() {
            edits.push((block.end - 1..block.end, String::new()));
        } else if !text[block.clone()].ends_with('\n') {
            edits.push((block.end..block.end, "\n".to_owned()));
        }
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        yaml::parse(text, &Patched::new(text, block.clone(), edits))
    };
    let mut parsed = attempt(repairs.to_vec());
    let is_sound = parsed.is_ok();
    if matches!(parsed, Err(Error::Syntax { .. })) {
        let mut edits = reindentations(text, block.clone(), repairs);
        if !edits.is_empty() {
            edits.extend_from_slice(repairs);
            parsed = attempt(edits);
        }
    }
    let root = parsed.map_err(|error| error.problem(text, block))?;
    check(text, &root)?;
    Ok((if let Value::Map(mapping) = root.value { mapping } else { Mapping::default() }, is_sound))
}

/// js-yaml skips tabs in indentation, and lets quotes and brackets go on at any indentation.
fn reindentations(text: &str, block: Range<usize>, repairs: &[Edit]) -> Vec<Edit> {
    let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let (mut edits, mut previous) = (Vec::new(), "");
    // The end of the open quote or bracket, and the indentation of the key whose text goes on.
    let (mut flow_end, mut text_owner) = (0, None);
    let mut lines = bare_lines(text, block.clone()).filter(|(_, line)| !line.trim().is_empty()).peekable();
    while let Some((start, line)) = lines.next() {
        let (content, indent, end) = (line.trim_start_matches([' ', '\t']), spaces(line), start + line.len());
        if start < flow_end {
            edits.push((start..start, " ".repeat((spaces(previous) + "- ".len() + 1).min(MAX_INDENT))));
            continue;
        }
        if text_owner.is_some_and(|owner| indent > owner) {
            continue;
        }
        // A collection that opens after a tab ends at its first entry, so a second one stays a fault.
        let opens = previous.is_empty()
            || (previous.trim_end().ends_with(':') && (is_item(line) || indent > spaces(previous)));
        let has_sibling =
            lines.peek().is_some_and(|(_, next)| spaces(next) == indent && is_item(next) == is_item(line));
        let tabs = start + indent..end - content.len();
        if !tabs.is_empty() && (content.starts_with('#') || !(opens && has_sibling)) {
            edits.push((tabs, String::new()));
        }
        if content.starts_with('#') {
            continue;
        }
        let entry = content.trim_start_matches("- ");
        let keyed = entry.split_once(": ").filter(|_| !entry.starts_with(['"', '\'', '[', '{']));
        let value = keyed.map_or(entry, |(_, value)| value).trim_start();
        let is_repaired = repairs
            .get(repairs.partition_point(|(span, _)| span.start < start))
            .is_some_and(|(span, _)| span.start < end);
        if !is_repaired {
            let key_column = keyed.map(|_| indent + content.len() - entry.len());
            flow_end = split_after_flows(&text[..block.end], end - value.len(), key_column, &mut edits);
        }
        text_owner = (is_repaired || (keyed.is_some() && !value.is_empty())).then_some(indent);
        previous = line;
    }
    edits
}

/// After a closing quote or bracket, js-yaml takes a comment or the next key on the same line.
///
/// Returns the end of the last such value, beginning with the one at `start`.
fn split_after_flows(
    text: &str,
    mut start: usize,
    key_column: Option<usize>,
    edits: &mut Vec<Edit>,
) -> usize {
    let mut end = start;
    while text[start..].starts_with(['"', '\'', '[', '{']) {
        end = start + flow_length(&text[start..]);
        let tail = text[end..].lines().next().unwrap_or_default();
        let rest = tail.trim_start_matches([' ', '\t']);
        if rest.starts_with('#') {
            edits.push((end..end, " ".to_owned()));
            break;
        }
        let value =
            rest.split_once(": ").map(|(_, value)| value).or(rest.trim_end().ends_with(':').then_some(""));
        let (Some(value), Some(column)) = (value.filter(|_| !rest.starts_with(':')), key_column) else {
            break;
        };
        edits.push((end..end + tail.len() - rest.len(), format!("\n{}", " ".repeat(column.min(MAX_INDENT)))));
        start = end + tail.len() - value.trim_start().len();
    }
    end
}

/// The length of the quoted or bracketed value at the start of `text`.
fn flow_length(text: &str) -> usize {
    let (mut depth, mut quote, mut is_escaped, mut last) = (0, None, false, b',');
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(b'"'), b'\\') => is_escaped = true,
            (Some(b'\''), b'\'') if text[at + 1..].starts_with('\'') => is_escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') if b",:[{".contains(&last) => quote = Some(byte),
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth -= 1,
            _ => {}
        }
        if depth == 0 && quote.is_none() {
            return at + 1;
        }
        if !byte.is_ascii_whitespace() {
            last = byte;
        }
    }
    text.len()
}

/// Refuses repeated keys, unknown tags and control characters, which the shared parser lets pass.
fn check(text: &str, node: &Node) -> Result<(), Problem> {
    match &node.value {
        Value::List(items) => items.iter().try_for_each(|item| check(text, item)),
        Value::Map(mapping) => {
            let mut keys = HashSet::new();
            mapping.entries.iter().try_for_each(|entry| {
                let reason = if !keys.insert(&entry.key) {
                    faults::set_twice(&entry.key)
                } else if tag(text, entry).is_some_and(|tag| tag != "!" && !tag.starts_with("!!")) {
                    let message =
                        format!("the value of `{}` starts with `!`, which YAML reads as a tag", entry.key);
                    Reason::new(Rule::InvalidYaml, message, "put it in double quotes")
                } else {
                    return check(text, &entry.node);
                };
                Err(reason.at(text, entry.key_span.clone()))
            })
        }
        _ => {
            let written = text.get(node.span.clone()).unwrap_or_default();
            let Some((at, character)) = refused_by_js_yaml(written) else { return Ok(()) };
            let message =
                format!("the frontmatter holds the control character U+{:04X}", u32::from(character));
            let start = node.span.start + at;
            Err(Reason::new(Rule::InvalidYaml, message, "remove it")
                .at(text, start..start + character.len_utf8()))
        }
    }
}

/// What stands between an entry's colon and its value: a tag, an anchor or a block's header.
fn lead<'a>(text: &'a str, entry: &Entry) -> &'a str {
    text.get(entry.key_span.end..entry.node.span.start)
        .unwrap_or_default()
        .trim_start_matches([':', ' ', '\t'])
}

fn tag<'a>(text: &'a str, entry: &Entry) -> Option<&'a str> {
    lead(text, entry).split_whitespace().next().filter(|word| word.starts_with('!'))
}

/// Unquoted numbers and dates, as YAML 1.1 knows them.
static NUMBER_OR_DATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)^(
        [-+]? ( 0b[01_]*[01] | 0x[\da-fA-F_]*[\da-fA-F] | 0[0-7_]*[0-7] | [1-9][\d_]*(:[0-5]?\d)+ )
        | ( [-+]?(0|[1-9][\d_]*)(\.[\d_]*)? | \.[\d_]+ ) ([eE][-+]?\d+)?
        | [-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]* | [-+]?\.(inf|Inf|INF) | \.(nan|NaN|NAN)
        | \d{4}-\d\d-\d\d
        | \d{4}-\d\d?-\d\d?([Tt]|[\x20\t]+)\d\d?:\d\d:\d\d(\.\d*)?([\x20\t]*(Z|[-+]\d\d?(:\d\d)?))?
    )$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The entry's value, if js-yaml makes a string of it.
pub(super) fn as_string(text: &str, entry: &Entry) -> Option<String> {
    let written = text.get(entry.node.span.clone()).unwrap_or_default();
    let is_plain = !lead(text, entry).starts_with(['!', '|', '>']);
    let is_typed = is_plain
        && written.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        && !written.ends_with('_')
        && NUMBER_OR_DATE.is_match(written);
    match &entry.node.value {
        Value::Text(string) if !is_typed => Some(string.clone()),
        Value::Number(_) if !is_typed && !written.starts_with('*') => Some(written.to_owned()),
        _ => None,
    }
}
