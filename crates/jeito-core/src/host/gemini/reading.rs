//! How Gemini CLI reads a file: as YAML, and line by line if that gives no `name` and `description` as text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::Regex;

use super::{FIELDS, line_reader};
use crate::host::common::characters::refused_by_js_yaml;
use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::parse::{faults, intent, skip_space};
use crate::{Document, Mapping, Node, Problem, Reason, Rule, Value};

/// Each costs another parse.
const MAX_TOUCHING_COMMENTS: usize = 16;

pub(super) fn parse(bytes: &[u8]) -> Document<'_> {
    // The mark stays in the text, so that spans in a UTF-8 file are offsets in the file.
    let text =
        Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding).decode_without_bom_handling(bytes).0;
    let (block, body_start) = match delimit(&text) {
        Ok(found) => found,
        Err(problem) => return intent::refuse(text, bytes, problem),
    };
    let (mut frontmatter, fault) = match parse_yaml(&text, block.clone()) {
        Ok(node) => {
            let fault = strict_fault(&node, &text);
            let mapping = if let Value::Map(mapping) = node.value { mapping } else { Mapping::default() };
            let fault = fault.or_else(|| type_fault(&mapping, &text, &block));
            (mapping, fault)
        }
        Err(error @ Error::Syntax { .. }) => (Mapping::default(), Some(error.problem(&text, block.clone()))),
        Err(limit) => {
            let problem = limit.problem(&text, block);
            return Document::refused(text, problem);
        }
    };
    if fault.is_some() {
        frontmatter.entries.retain(|entry| !FIELDS.contains(&entry.key.as_str()));
        frontmatter.entries.extend(line_reader::entries(&text, block.clone()));
        frontmatter.entries.sort_by_key(|entry| entry.key_span.start);
    }
    if let Some(field) = FIELDS.into_iter().find(|field| frontmatter.get(field).is_none()) {
        let problem = missing(field, &text, &block);
        return intent::refuse(text, bytes, problem);
    }
    let mut document = Document::with_fields(text, frontmatter, body_start, &FIELDS);
    intent::explain(&mut document, bytes, fault.is_none().then_some(block), &FIELDS);
    if let Some(fault) = fault {
        blame(&mut document, bytes, fault);
    }
    // The description is sent untrimmed, with the newline that ends a block.
    let description = document.frontmatter.get("description").and_then(Value::as_text);
    document.fields.description = description.filter(|text| !text.is_empty()).map(str::to_owned);
    document
}

/// The lines between the first two lines of `---`, and where the body starts.
fn delimit(text: &str) -> Result<(Range<usize>, usize), Problem> {
    let is_delimiter = |line: &str| {
        let rest = line.strip_prefix("---").map(|rest| rest.trim_start_matches([' ', '\t']));
        matches!(rest, Some("" | "\n" | "\r\n"))
    };
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    // Decoding removes one mark, and another is allowed for.
    if !is_delimiter((0..2).fold(first, |line, _| line.strip_prefix('\u{feff}').unwrap_or(line))) {
        return Err(faults::no_frontmatter(text));
    }
    let (start, mut end) = (first.len(), first.len());
    for line in lines.clone() {
        if end > start && is_delimiter(line) {
            return Ok((start..end, skip_space(text, end + line.len())));
        }
        end += line.len();
    }
    if lines.next().is_some_and(is_delimiter) {
        return Err(missing("name", text, &(start..start)));
    }
    Err(faults::unclosed(text, 0..start))
}

/// Parses as leniently as js-yaml does.
fn parse_yaml(text: &str, block: Range<usize>) -> Result<Node, Error> {
    // The last of any blank lines goes with the delimiter.
    let lines = &text[block.clone()];
    let shorter = lines.strip_suffix("\r\n").or_else(|| lines.strip_suffix('\n'));
    let lines = shorter.filter(|shorter| shorter.ends_with('\n')).unwrap_or(lines);
    let block = block.start..block.start + lines.len();

    let mut spaces: Vec<usize> = Vec::new();
    loop {
        let edits = spaces.iter().map(|&at| (at..at, " ".to_owned()));
        match yaml::parse_loosely(text, &Patched::new(text, block.clone(), edits)) {
            // A comment may touch the quote or bracket before it.
            Err(Error::Syntax { offset, .. })
                if text[offset..].starts_with('#')
                    && spaces.len() < MAX_TOUCHING_COMMENTS
                    && spaces.last().is_none_or(|&last| last < offset) =>
            {
                spaces.push(offset);
            }
            parsed => return parsed,
        }
    }
}

fn missing(field: &'static str, text: &str, block: &Range<usize>) -> Problem {
    let reason = if field == "name" { faults::no_name() } else { faults::no_description() };
    reason.at(text, 0..block.start).in_field(Some(field))
}

fn type_fault(mapping: &Mapping, text: &str, block: &Range<usize>) -> Option<Problem> {
    let field = FIELDS
        .into_iter()
        .find(|field| mapping.entry(field).is_none_or(|entry| !is_text(&entry.node, text)))?;
    let Some(entry) = mapping.entry(field) else { return Some(missing(field, text, block)) };
    Some(faults::not_text(field).at(text, entry.key_span.clone()).in_field(Some(field)))
}

/// Unquoted dates and binary numbers are text to the shared parser, but not to js-yaml.
fn is_text(node: &Node, text: &str) -> bool {
    static OTHER_TYPE: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?";
        Regex::new(&format!(r"(?-u)^(0b[01]+|\d{{4}}-\d\d-\d\d|\d{{4}}-\d\d?-\d\d?{time})$"))
            .expect("the pattern is valid")
    });
    let written = text.get(node.span.clone()).unwrap_or_default();
    node.value.as_text().is_some()
        && !(written.starts_with(|first: char| first.is_ascii_digit()) && OTHER_TYPE.is_match(written))
}

/// What js-yaml refuses and the shared parser lets pass.
fn strict_fault(node: &Node, text: &str) -> Option<Problem> {
    let fault = |rule, message: String, hint, span: &Range<usize>| {
        Some(Reason::new(rule, message, hint).at(text, span.clone()))
    };
    match &node.value {
        Value::List(items) => items.iter().find_map(|item| strict_fault(item, text)),
        Value::Map(mapping) => {
            let mut keys = HashSet::new();
            mapping.entries.iter().find_map(|entry| {
                let (key, span) = (&entry.key, &entry.key_span);
                if !keys.insert(key) {
                    Some(faults::set_twice(key).at(text, span.clone()))
                } else if starts_with_own_tag(&text[span.end..]) {
                    let message = format!("YAML reads the start of `{key}` as a tag");
                    fault(Rule::UnquotedText, message, "put the value in double quotes", span)
                } else {
                    strict_fault(&entry.node, text)
                }
            })
        }
        _ => {
            let code = u32::from(refused_by_js_yaml(text.get(node.span.clone())?)?.1);
            let message = format!("the frontmatter is not valid YAML: it holds the character U+{code:04X}");
            fault(Rule::InvalidYaml, message, "remove that character", &node.span)
        }
    }
}

/// Whether the value after a key starts with a tag that is not one of YAML's.
fn starts_with_own_tag(after_key: &str) -> bool {
    let tag = after_key
        .trim_start()
        .strip_prefix(':')
        .and_then(|value| value.trim_start_matches([' ', '\t']).strip_prefix('!'));
    tag.is_some_and(|name| name.starts_with(|first: char| first != '!' && !first.is_whitespace()))
}

/// Charges to `fault` what reading line by line has changed, where no other problem accounts for it.
fn blame(document: &mut Document, bytes: &[u8], mut fault: Problem) {
    let meant = intent::read(bytes);
    fault.lost = meant.fields.differences(&document.fields);
    fault.lost.retain(|field| {
        FIELDS.contains(field) && document.problems.iter().all(|problem| !problem.lost.contains(field))
    });
    if meant.refusal.is_none() && !fault.lost.is_empty() {
        document.problems.retain(|problem| problem.reason != fault.reason || !problem.lost.is_empty());
        document.problems.push(fault);
    }
}
