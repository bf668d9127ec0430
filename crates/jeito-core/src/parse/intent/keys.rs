//! Recognises a field's key however it is spelt.

use crate::parse::fields::{self, USER_INVOCABLE_KEY, USER_ONLY_KEY};

/// The fields whose loss would let a skill do more than its author allowed.
pub(super) const PROTECTIVE: [&str; 3] = [USER_ONLY_KEY, USER_INVOCABLE_KEY, "disallowed-tools"];

/// The field that `key` means: in any case, with `_` or nothing for `-`, and with a slip in a protective one.
pub(super) fn field(key: &str) -> Option<&'static str> {
    if let Some(exact) = fields::keys().find(|&known| known == key) {
        return Some(exact);
    }
    if key.len() > 40 {
        return None;
    }
    let written = letters(key);
    let is_spelling = |known: &&str| known.bytes().filter(u8::is_ascii_alphabetic).eq(written.bytes());
    let is_slip = |known: &&str| {
        known.len().abs_diff(written.len() + 1) <= 3
            && known.as_bytes().first() == written.as_bytes().first()
            && {
                let known = letters(known);
                // `user-invocable-by` is another key, not a slip.
                strsim::osa_distance(&known, &written) <= if written.starts_with(&known) { 1 } else { 2 }
            }
    };
    let is_paraphrase =
        ["disablemodelinvo", "disableinvo", "disableautoinvo"].iter().any(|start| written.starts_with(start));
    fields::keys()
        .find(is_spelling)
        .or_else(|| PROTECTIVE.into_iter().find(is_slip))
        .or(is_paraphrase.then_some(USER_ONLY_KEY))
}

/// Whether `key` is the opposite of `disable-model-invocation`, which no host has but authors expect.
pub(super) fn is_inverse_flag(key: &str) -> bool {
    key.contains("nvo")
        && ["modelinvocable", "modelinvokable", "modelinvocation", "allowmodelinvocation"]
            .contains(&&*letters(key))
}

/// `key` in lower case, without whatever stands between its words, a word processor's dashes included.
fn letters(key: &str) -> String {
    let is_gap = |character: &char| matches!(character, '-' | '_' | ' ' | '\u{2010}'..='\u{2015}');
    key.chars().filter(|character| !is_gap(character)).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Splits `key: value` at the colon, if the line begins with something like a key.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        && key.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
    let is_separated = line[..line.len() - value.len()].ends_with(':')
        && value.chars().next().is_none_or(char::is_whitespace);
    // Without a space after the colon this could be an address, unless the key is one of ours.
    ((is_word && is_separated) || (!key.starts_with(' ') && field(key).is_some())).then_some((key, value))
}
