//! Splits the argument string into the words that `$0`, `$1` and named arguments stand for.

use crate::parse::trim;

/// Splits at white space, honouring quotes and backslashes, without operators or expansion.
///
/// `can_open` says whether a quote may start a quoted part, given the character before it.
pub(in crate::host) fn split(arguments: &str, can_open: impl Fn(char, Option<char>) -> bool) -> Vec<String> {
    let (mut words, mut word, mut rest) = (Vec::new(), None::<String>, trim(arguments));
    let mut previous = None;
    while let Some(character) = rest.chars().next() {
        let mut after = &rest[character.len_utf8()..];
        match character {
            ' ' | '\t' | '\n' | '\r' => words.extend(word.take()),
            '\\' => match after.chars().next() {
                Some('\n') => after = &after[1..],
                // A backslash before a letter or digit is part of a Windows path.
                Some(escaped) if !escaped.is_ascii_alphanumeric() => {
                    word.get_or_insert_default().push(escaped);
                    after = &after[escaped.len_utf8()..];
                }
                _ => word.get_or_insert_default().push('\\'),
            },
            '"' | '\'' if can_open(character, previous) => match closing(after, character) {
                Some(end) => {
                    word.get_or_insert_default().push_str(&after[..end]);
                    after = &after[end + 1..];
                }
                None if word.is_none() => (word, after) = (Some(rest.to_owned()), ""),
                None => word.get_or_insert_default().push(character),
            },
            _ => word.get_or_insert_default().push(character),
        }
        (previous, rest) = (Some(character), after);
    }
    words.extend(word);
    words
}

/// Where `quote` closes. Within double quotes a backslash protects the next character, and stays.
fn closing(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|character| {
        let closes = character == quote && !is_escaped;
        is_escaped = quote == '"' && character == '\\' && !is_escaped;
        closes
    })
}
