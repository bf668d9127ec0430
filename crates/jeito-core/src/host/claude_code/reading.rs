//! How Claude Code reads a file. It hardly ever rejects one: what it cannot parse loads with no fields.

use std::ops::Range;

use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::parse::{intent, is_space, skip_space, trim};
use crate::skill::Form;
use crate::{Document, Mapping, Skill, Value};

pub(super) fn parse(bytes: &[u8]) -> Document<'_> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(bytes).0;
    let (mut frontmatter, mut body_start, mut sound_block) = (Mapping::default(), 0, None);
    if let Some(block) = block(&text) {
        body_start = skip_space(&text, block.end + "---".len());
        let mut parsed = yaml::parse(&text, &Patched::unchanged(&text, block.clone()));
        let is_sound = parsed.is_ok();
        for line_ends in [LineEnds::OnlyLf, LineEnds::AlsoCrlf] {
            if matches!(parsed, Err(Error::Syntax { .. }))
                && let Some(attempt) = repaired(&text, block.clone(), line_ends)
            {
                parsed = yaml::parse(&text, &attempt);
            }
        }
        match parsed.map(|node| node.value) {
            Ok(Value::Map(mapping)) => (frontmatter, sound_block) = (mapping, is_sound.then_some(block)),
            Ok(_) | Err(Error::Syntax { .. }) => {}
            Err(limit) => {
                let problem = limit.problem(&text, block);
                return Document::refused(text, problem);
            }
        }
    }
    let mut document = Document::new(text, frontmatter, body_start);
    intent::explain(&mut document, bytes, sound_block, &crate::parse::fields::KEYS);
    document
}

/// What lies between a first line of `---` and the next three dashes, wherever those are.
fn block(text: &str) -> Option<Range<usize>> {
    let after = text.strip_prefix('\u{feff}').unwrap_or(text).strip_prefix("---")?;
    let blank = &after[..after.len() - after.trim_start_matches(is_space).len()];
    let start = text.len() - after.len() + blank.rfind('\n')? + 1;
    Some(start..start + text[start..].find("---")?)
}

/// The lines that a repair may quote.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    OnlyLf,
    /// The last attempt, which is given up if any value that it would quote may be meant as YAML.
    AlsoCrlf,
}

/// Leading tabs become spaces, and values that look risky are quoted, healthy or not.
fn repaired(text: &str, block: Range<usize>, line_ends: LineEnds) -> Option<Patched<'_>> {
    let (mut edits, mut next) = (Vec::new(), block.start);
    for line in text[block.clone()].split('\n') {
        let start = next;
        next += line.len() + 1;
        let line = line.strip_suffix('\r').filter(|_| line_ends == LineEnds::AlsoCrlf).unwrap_or(line);
        let tabs = line.len() - line.trim_start_matches('\t').len();
        if tabs > 0 {
            edits.push((start..start + tabs, "  ".repeat(tabs)));
        } else if let Some((key, value)) = risky_entry(line) {
            if line_ends == LineEnds::AlsoCrlf && may_be_yaml(trim(value)) {
                return None;
            }
            let (value_start, end) = (start + line.len() - value.len(), start + line.len());
            edits.push((start + key.len() + 1..value_start, " ".to_owned()));
            edits
                .push((value_start..end, format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))));
        }
    }
    Some(Patched::new(text, block, edits))
}

fn may_be_yaml(value: &str) -> bool {
    let mut depth = 0;
    let closes_brace = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    value.contains(" #")
        || value.contains("\t#")
        || match value.chars().next() {
            Some('#' | '&' | '!' | '>' | '|' | '"' | '\'') => true,
            Some('*') => value[1..].starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_'),
            Some('[') => !value.ends_with(']'),
            Some('{') => !value.contains('}') || value.find(closes_brace) == Some(value.len() - 1),
            _ => false,
        }
}

fn risky_entry(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start_matches(is_space);
    let is_key =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b'-');
    let is_risky = value.contains(": ")
        || value.contains(['!', '#', '%', '&', '*', '>', '@', '[', ']', '`', '{', '|', '}']);
    let is_wrapped = |quote| value.starts_with(quote) && value.ends_with(quote);
    let is_sound = || {
        value.starts_with(['"', '\'', '['])
            && yaml::parse(value, &Patched::unchanged(value, 0..value.len()))
                .is_ok_and(|node| !matches!(node.value, Value::Map(_)))
    };
    let is_left_alone = is_wrapped('"') || is_wrapped('\'') || value.contains(['\r', '\u{2028}', '\u{2029}']);
    (is_key && value.len() < rest.len() && is_risky && !is_left_alone && !is_sound()).then_some((key, value))
}

/// The body's first line without its heading marker, cut to 100 UTF-16 units.
pub(in crate::host) fn fallback_description(skill: &Skill, body: &str) -> String {
    let Some(line) = body.split('\n').map(trim).find(|line| !line.is_empty()) else {
        let kind = match (skill.plugin.is_some(), skill.form == Form::Skill) {
            (false, true) => "Skill",
            (false, false) => "Custom command",
            (true, true) => "Plugin skill",
            (true, false) => "Plugin command",
        };
        return kind.to_owned();
    };
    let title = line.trim_start_matches('#');
    let is_heading = title.len() < line.len()
        && title.starts_with(is_space)
        && !trim(title).contains(['\r', '\u{2028}', '\u{2029}']);
    let line = if is_heading { trim(title) } else { line };
    // Half a surrogate pair is later cleaned away like any invisible character.
    super::text::cut_utf16(line, 100, "...", ' ').into_owned()
}
