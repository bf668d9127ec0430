//! Parting what a description asks for from what it turns away.

use crate::words::{fold, is_among, offset, word_list, words};

/// The rest of the sentence is turned away.
#[rustfmt::skip]
const CUES: &[&[&str]] = &[
    &["do", "not"], &["don", "t", "use"], &["don", "t", "trigger"], &["does", "not"], &["should", "not"], &["not", "for"],
    &["not", "when"], &["not", "intended"], &["not", "to", "be"], &["never", "use"], &["never", "for"], &["skip", "when"],
    &["skip", "for"], &["skip", "if"], &["skip", "it"], &["skip", "this"], &["avoid", "for"], &["avoid", "when"],
    &["distinct", "from"], &["out", "of", "scope"], &["nao", "use"], &["nao", "usar"], &["nao", "utilize"],
    &["nao", "serve"], &["nao", "e", "para"], &["nunca", "use"],
];
const CUE_STARTS: &[u64] = &word_list([
    "avoid", "distinct", "do", "does", "don", "nao", "never", "not", "nunca", "out", "should", "skip",
]);
const CHINESE_CUES: [&str; 4] = ["不适用", "不用于", "不要用", "不適用"];

/// Before the name of another skill, these send the model there.
const POINTERS: &[u64] = &word_list(["prefer", "prefira", "see", "use", "veja"]);
const CONDITIONS: &[u64] = &word_list(["for", "if", "para", "se", "to"]);

/// What `description` is for, and what it says that it is not for.
pub(crate) fn split(description: &str) -> (String, String) {
    let (mut wanted, mut excluded) = (String::with_capacity(description.len()), String::new());
    for (position, sentence) in sentences(description).enumerate() {
        let (kept, rest) =
            sentence.split_at(exclusion_start(sentence, position == 0).unwrap_or(sentence.len()));
        wanted.push_str(kept);
        excluded.push_str(rest);
    }
    (wanted, excluded)
}

fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_end = |&(at, mark): &(usize, &str)| {
            let is_abbreviation = ["e.g", "i.e", " vs"].iter().any(|short| text[..at].ends_with(short));
            mark == "。" || text[at + 1..].starts_with(char::is_whitespace) && !is_abbreviation
        };
        let end =
            text.match_indices(['.', '。']).find(is_end).map_or(text.len(), |(at, mark)| at + mark.len());
        let sentence;
        (sentence, text) = text.split_at(end);
        (end > 0).then_some(sentence)
    })
}

fn exclusion_start(sentence: &str, is_first: bool) -> Option<usize> {
    let mut opening = None;
    for word in words(sentence) {
        let (at, opening) = (offset(sentence, word), *opening.get_or_insert(word));
        let (before, rest) = sentence.split_at(at);
        let is_opening = std::ptr::eq(word, opening);
        // Most words are ruled out by their first letter.
        if word.len() > 8 || !b"adnopsuv".contains(&word.as_bytes()[0].to_ascii_lowercase()) {
            continue;
        }
        if is_among(CUE_STARTS, word) || !word.is_ascii() && fold(word) == "nao" {
            let is_here = |cue: &&[&str]| words(rest).map(fold).take(cue.len()).eq(cue.iter().copied());
            // "Use when tests do not pass" and a quoted "it does not build" ask for something.
            let starts_clause = is_opening
                || before.trim_end().ends_with([',', ';', ':', '(', '-', '—', '–', '*'])
                || before.ends_with("but ");
            let is_plain = word == "NOT"
                || rest.get(..10).is_some_and(|start| start.eq_ignore_ascii_case("do not use"))
                || rest.starts_with("not for ");
            if (starts_clause || is_plain) && CUES.iter().any(is_here)
                || is_opening && !is_first && word.eq_ignore_ascii_case("not")
            {
                return Some(at);
            }
        } else if !is_first && is_among(POINTERS, word) {
            let is_conditional = is_among(CONDITIONS, opening) && before.ends_with(", ");
            let after = &rest[word.len()..];
            if is_conditional && !after.starts_with(" this") && !after.starts_with(" esta")
                || is_opening && starts_with_name(after)
            {
                return Some(0);
            }
            if starts_with_name(after) {
                return Some(before.rfind([';', '(', '—']).unwrap_or(if is_among(CONDITIONS, opening) {
                    0
                } else {
                    at
                }));
            }
        }
    }
    if sentence.is_ascii() { None } else { CHINESE_CUES.iter().filter_map(|cue| sentence.find(cue)).min() }
}

/// Whether `text` goes on with what looks like a skill's name, such as `user-flow`.
fn starts_with_name(text: &str) -> bool {
    let next = text.strip_prefix(" the").unwrap_or(text).split_whitespace().next().unwrap_or_default();
    let name = next.trim_matches(|mark: char| !mark.is_alphanumeric());
    text.starts_with(' ')
        && name.contains('-')
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b':'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_is_turned_away_is_cut() {
        for (description, excluded) in [
            (
                "Sorts seeds. Do NOT use for bulbs, e.g. tulips. Prints labels.",
                "Do NOT use for bulbs, e.g. tulips.",
            ),
            ("Sorts seeds, not for bulbs.", "not for bulbs."),
            ("Sorts seeds. For bulbs, use planter.", " For bulbs, use planter."),
            ("Sorts seeds. Use `bulb-planter` for bulbs.", " Use `bulb-planter` for bulbs."),
            ("Separa sementes. Não use para bulbos.", "Não use para bulbos."),
            ("Sorts seeds. Use when seeds do not sprout.", ""),
            ("Sorts seeds. For any packet, use this skill.", ""),
        ] {
            assert_eq!(super::split(description).1, excluded);
        }
    }
}
