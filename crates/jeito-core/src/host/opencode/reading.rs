//! How OpenCode reads a file: as gray-matter does, and after a failure once more with colons made safe.

use std::ops::Range;

use super::dialect;
use crate::parse::{bare_lines, faults, intent, is_space, trim};
use crate::{Document, Mapping, Problem, Reason, Rule, Value};

pub(super) const FIELDS: [&str; 2] = ["name", "description"];

const DASHES: &str = "---";

pub(super) fn parse(bytes: &[u8]) -> Document<'_> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(bytes).0;
    let Reading { frontmatter, body_start, sound_block } = match read(&text) {
        Ok(reading) => reading,
        Err(verdict) => return intent::refuse(text, bytes, verdict),
    };
    let mut document = Document::with_fields(text, frontmatter, body_start, &FIELDS);
    intent::explain(&mut document, bytes, sound_block, &FIELDS);
    if let Some(entry) = document.frontmatter.entry("description")
        && document.fields.description.is_none()
        && !document.problems.iter().any(|problem| problem.field == Some("description"))
    {
        let problem = empty_description().at(&document.text, entry.key_span.clone());
        document.problems.push(problem.in_field(Some("description")));
    }
    // Both are used untrimmed, and an empty description is listed where a missing one is not.
    [document.fields.name, document.fields.description] =
        FIELDS.map(|key| document.frontmatter.get(key).and_then(Value::as_text).map(str::to_owned));
    document
}

fn empty_description() -> Reason {
    Reason { message: "the description is empty".into(), ..faults::no_description() }
}

struct Reading {
    frontmatter: Mapping,
    body_start: usize,
    /// The frontmatter's bytes, if they needed no repair.
    sound_block: Option<Range<usize>>,
}

fn read(text: &str) -> Result<Reading, Problem> {
    let start = opening(text)?;
    let closing = text[start - 1..].find("\n---").map(|at| start + at);
    let block = start..closing.unwrap_or(text.len());
    let (mut frontmatter, is_sound) = match dialect::parse(text, block.clone(), &[]) {
        Ok(parsed) => parsed,
        // Without a closing line, the body was read as YAML too.
        Err(_) if closing.is_none() => return Err(faults::unclosed(text, 0..start)),
        Err(problem) => {
            let repairs = repairs(text, block.clone());
            if repairs.is_empty() || !matches!(&text[..start], "---\n" | "---\r\n") {
                return Err(problem);
            }
            (dialect::parse(text, block.clone(), &repairs)?.0, false)
        }
    };
    check_fields(text, &mut frontmatter)?;
    let after = closing.map_or("", |closing| &text[closing + DASHES.len()..]);
    let after = after.strip_prefix('\r').unwrap_or(after);
    let body_start = text.len() - after.strip_prefix('\n').unwrap_or(after).len();
    Ok(Reading { frontmatter, body_start, sound_block: is_sound.then_some(block) })
}

/// The end of the opening line. A word after its dashes names the frontmatter's language.
fn opening(text: &str) -> Result<usize, Problem> {
    let opened = text.strip_prefix('\u{feff}').unwrap_or(text).strip_prefix(DASHES);
    let Some((language, rest)) = opened.and_then(|opened| opened.split_once('\n')) else {
        return Err(faults::no_frontmatter(text));
    };
    let end = text.len() - rest.len();
    if matches!(&*trim(language).to_ascii_lowercase(), "" | "yaml" | "yml") || trim(language) == "json" {
        return Ok(end);
    }
    let message = "the opening line holds more than `---`";
    Err(Reason::new(Rule::FrontmatterDelimiter, message, "make it exactly `---`").at(text, 0..end - 1))
}

/// Turns each unquoted top-level value that holds a colon into a literal block.
fn repairs(text: &str, block: Range<usize>) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    for (start, line) in bare_lines(text, block) {
        let Some((key, rest)) = line.split_once(':') else { continue };
        let (key, value) = (key.trim_end_matches(is_space), trim(rest));
        let is_key = key.starts_with(|first: char| !first.is_ascii_digit())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_left_alone = value.starts_with(['"', '\'']) || value.contains(['\r', '\u{2028}', '\u{2029}']);
        if is_key && value.contains(':') && !is_left_alone {
            let end = start + line.len();
            let value_start = end - rest.trim_start_matches(is_space).len();
            edits.push((start + key.len()..value_start, ": |-\n  ".to_owned()));
            edits.push((value_start + value.len()..end, String::new()));
        }
    }
    edits
}

fn check_fields(text: &str, frontmatter: &mut Mapping) -> Result<(), Problem> {
    if frontmatter.entry("name").is_none() {
        return Err(faults::no_name().at(text, 0..0).in_field(Some("name")));
    }
    for field in FIELDS {
        let Some(entry) = frontmatter.entries.iter_mut().find(|entry| entry.key == field) else { continue };
        let reason = match dialect::as_string(text, entry) {
            Some(string) => {
                entry.node.value = Value::Text(string);
                continue;
            }
            None if entry.node.value != Value::Null => faults::not_text(field),
            None if field == "name" => {
                Reason::new(Rule::MissingName, "the name is empty", "give it the folder's name")
            }
            None => empty_description(),
        };
        return Err(reason.at(text, entry.key_span.clone()).in_field(Some(field)));
    }
    Ok(())
}
