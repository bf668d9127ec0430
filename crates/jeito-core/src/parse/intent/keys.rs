//! Recognises a field's key however it is spelt.

use crate::parse::fields::{self, USER_INVOCABLE_KEY, USER_ONLY_KEY};

/// The fields whose loss would let a skill do more than its author allowed.
pub(super) const PROTECTIVE: [&str; 3] = [USER_ONLY_KEY, USER_INVOCABLE_KEY, "disallowed-tools"];

/// The field that `key` means: in any case, with `_` or nothing for `-`, and with a slip in a protective one.
pub(super) fn field(key: &str) -> Option<&'static str> {
    if let Some(exact) = fields::keys().find(|&known| known == key) {
        return Some(exact);
    }
    let letters = |key: &'_ str| -> String {
        key.chars()
            .filter(|character| !matches!(character, '-' | '_' | ' '))
            .map(|letter| letter.to_ascii_lowercase())
            .collect()
    };
    let is_spelling = |known: &&str| {
        let squeezed = |key: &'_ str| key.bytes().filter(|byte| !b"-_ ".contains(byte)).count();
        squeezed(known) == squeezed(key) && letters(known) == letters(key)
    };
    let is_slip = |known: &&str| {
        known.len().abs_diff(key.len()) <= 3 && strsim::osa_distance(&letters(known), &letters(key)) <= 2
    };
    fields::keys().find(is_spelling).or_else(|| PROTECTIVE.into_iter().find(is_slip))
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
