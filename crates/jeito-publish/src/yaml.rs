//! Writing YAML that readers of versions 1.1 and 1.2 take alike. `source` is the text that a node's span is in.

use std::fmt::Write;

use jeito_check::yaml_string;
use jeito_core::{Node, Value};

/// Whether some reader rejects `character` as it stands, or takes it for a line break.
pub(crate) fn is_unsafe(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\r'))
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether `text` without quotes is a flag, a number or a date to some reader.
pub(crate) fn looks_typed(text: &str) -> bool {
    ["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&text.to_lowercase().as_str())
        || text.chars().all(|character| character.is_ascii_digit() || "-_:.".contains(character))
}

pub(crate) fn string(text: &str) -> String {
    yaml_string(text).chars().fold(String::new(), |mut quoted, character| {
        if is_unsafe(character) {
            _ = write!(quoted, "\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
        quoted
    })
}

pub(crate) fn key(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    if is_plain && !looks_typed(text) { text.to_owned() } else { string(text) }
}

/// `node` on one line.
pub(crate) fn flow(node: &Node, source: &str) -> String {
    inline(node, source, string)
}

/// `node` as text, which is all that `metadata` may hold. A collection becomes JSON.
pub(crate) fn as_text(node: &Node, source: &str) -> String {
    match &node.value {
        Value::Null => String::new(),
        Value::Text(text) => text.clone(),
        _ => inline(node, source, |text| serde_json::Value::from(text).to_string()),
    }
}

fn inline(node: &Node, source: &str, quote: fn(&str) -> String) -> String {
    match &node.value {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        // As written, so that the version 1.10 does not become 1.1.
        Value::Number(number) => source
            .get(node.span.clone())
            .filter(|written| {
                written.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
            })
            .map_or_else(|| number.to_string(), str::to_owned),
        Value::Text(text) => quote(text),
        Value::List(items) => {
            let items: Vec<String> = items.iter().map(|item| inline(item, source, quote)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Map(mapping) => {
            let entries = mapping.entries.iter();
            let entries =
                entries.map(|entry| format!("{}: {}", quote(&entry.key), inline(&entry.node, source, quote)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}
