//! YAML as Copilot's parser takes it: `serde_yaml`, on top of libyaml.

use std::collections::HashSet;
use std::ops::Range;

use crate::host::common::characters::refused_by_libyaml;
use crate::parse::faults;
use crate::parse::fields::keys;
use crate::parse::patch::Patched;
use crate::parse::yaml::{self, Error};
use crate::{Mapping, Node, Problem, Reason, Rule, Value};

/// The entries at the bytes `block` of `text`. Valid YAML that is no mapping has none.
pub(super) fn entries(text: &str, block: Range<usize>) -> Result<Mapping, Problem> {
    let source = &text[block.clone()];
    if let Some(at) = refused_by_libyaml(source) {
        return Err(syntax("it holds a control character", text, block.start + at));
    }
    let mut root = yaml::parse_loosely(text, &Patched::unchanged(text, block.clone()))
        .map_err(|error| error.problem(text, block.clone()))?;
    let mut tabs = source.match_indices('\t').map(|(at, _)| block.start + at);
    if let Some(at) = tabs.find(|&at| text[..at].ends_with('\n') && !is_enclosed(&root, text, at)) {
        return Err(syntax("a tab is used for indentation", text, at));
    }
    settle(&mut root, text)?;
    Ok(if let Value::Map(mapping) = root.value { mapping } else { Mapping::default() })
}

fn syntax(message: &str, text: &str, offset: usize) -> Problem {
    Error::Syntax { message: message.into(), offset }.problem(text, offset..offset)
}

/// Whether byte `at` lies within quotes or brackets, the only places where a line may start with a tab.
fn is_enclosed(node: &Node, text: &str, at: usize) -> bool {
    node.span.contains(&at)
        && match (&node.value, text.as_bytes().get(node.span.start)) {
            (Value::Text(_), Some(b'"' | b'\''))
            | (Value::List(_), Some(b'['))
            | (Value::Map(_), Some(b'{')) => true,
            (Value::List(items), _) => items.iter().any(|item| is_enclosed(item, text, at)),
            (Value::Map(mapping), _) => {
                mapping.entries.iter().any(|entry| is_enclosed(&entry.node, text, at))
            }
            _ => false,
        }
}

/// Refuses what only libyaml refuses, or a repeated key at any depth, and tells
/// numbers from text as `serde_yaml` does.
fn settle(node: &mut Node, text: &str) -> Result<(), Problem> {
    let written = text.get(node.span.clone()).unwrap_or_default();
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
    let is_decimal = !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit());
    match &mut node.value {
        Value::List(items) => {
            if let Some(item) = items.iter().find(|item| follows_dash_and_tab(text, item.span.start)) {
                return Err(syntax("a tab follows the dash of a list item", text, item.span.start));
            }
            return items.iter_mut().try_for_each(|item| settle(item, text));
        }
        Value::Text(_) if written.starts_with('"') && escapes_surrogate(written) => {
            let hint = "write the character itself, or as `\\U` with eight digits";
            let message = "the frontmatter is not valid YAML: an escape stands for half a character";
            return Err(Reason::new(Rule::InvalidYaml, message, hint).at(text, node.span.clone()));
        }
        Value::Map(mapping) => {
            let mut seen = HashSet::new();
            if let Some(second) = mapping.entries.iter().find(|entry| !seen.insert(&entry.key)) {
                let problem = faults::set_twice(&second.key).at(text, second.key_span.clone());
                return Err(problem.in_field(keys().find(|&key| key == second.key)));
            }
            return mapping.entries.iter_mut().try_for_each(|entry| settle(&mut entry.node, text));
        }
        Value::Number(_) if is_decimal && unsigned.len() > 1 && unsigned.starts_with('0') => {
            node.value = Value::Text(written.to_owned());
        }
        Value::Number(_) if is_decimal && needs_128_bits(written) => {
            let reason =
                Reason::new(Rule::InvalidValue, "a whole number is too large", "put it in double quotes");
            return Err(reason.at(text, node.span.clone()));
        }
        Value::Number(number) if number.is_infinite() && written.contains(['e', 'E']) => {
            node.value = Value::Text(written.to_owned());
        }
        Value::Text(plain) if plain == written => {
            let in_base = |(prefix, base)| u32::from_str_radix(unsigned.strip_prefix(prefix)?, base).ok();
            if let Some(size) = [("0b", 2), ("0o", 8), ("0x", 16)].into_iter().find_map(in_base) {
                node.value =
                    Value::Number(f64::from(size) * if written.starts_with('-') { -1.0 } else { 1.0 });
            }
        }
        _ => {}
    }
    Ok(())
}

fn follows_dash_and_tab(text: &str, start: usize) -> bool {
    let before = text[..start].trim_end_matches([' ', '\t']);
    before.ends_with('-') && text[before.len()..start].contains('\t')
}

/// JSON writes an emoji as two such escapes.
fn escapes_surrogate(quoted: &str) -> bool {
    let mut codes = quoted.split(r"\\").flat_map(|part| part.split(r"\u").skip(1));
    codes.any(|code| {
        let unit = code.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        matches!(unit, Some(0xd800..=0xdfff))
    })
}

/// Anything larger still is taken as a fraction.
fn needs_128_bits(integer: &str) -> bool {
    (integer.parse::<u64>().is_err() && integer.parse::<i64>().is_err())
        && (integer.parse::<u128>().is_ok() || integer.parse::<i128>().is_ok())
}
