//! Names that every host accepts, and names that were mistyped.

use icu_normalizer::DecomposingNormalizerBorrowed;

/// `text` in lower case, without accents.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(text.chars());
    letters.filter(|letter| !('\u{300}'..='\u{36f}').contains(letter)).flat_map(char::to_lowercase).collect()
}

/// The nearest name that every host and the specification accept, if `name` has an ASCII letter or digit.
pub fn portable_name(name: &str) -> Option<String> {
    let folded = folded(name);
    let words: Vec<&str> = folded
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name: String = words.join("-").chars().take(crate::limits::NAME_CHARACTERS).collect();
    Some(name.trim_end_matches('-').to_owned()).filter(|name| !name.is_empty())
}

/// The one of `known` that `typed` is most likely a slip for, or a part of.
pub fn most_similar<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| folded(name).replace(['_', ' '], "-");
    let wanted = plain(typed.trim());
    let most_slips = (wanted.len() / 3).clamp(1, 3);
    let distances = known.into_iter().filter_map(|name| {
        let candidate = plain(name);
        let is_near = candidate.len().abs_diff(wanted.len()) <= most_slips;
        let slips =
            is_near.then(|| strsim::osa_distance(&candidate, &wanted)).filter(|&slips| slips <= most_slips);
        let as_part = match candidate.rsplit_once(':') {
            Some((_, bare)) if bare == wanted => Some(0),
            _ => (wanted.len() >= 4 && candidate.contains(&wanted)).then_some(3),
        };
        Some((slips.into_iter().chain(as_part).min()?, as_part.is_none(), name))
    });
    distances.min().map(|(.., name)| name)
}

/// The hint for a mistyped name, if one of the `known` names is close to it.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    most_similar(typed, known).map(|similar| format!("did you mean `{similar}`?"))
}

/// Whether `word` is one of `words`, which single spaces part.
pub fn is_among(words: &str, word: &str) -> bool {
    words.contains(word) && words.split(' ').any(|known| known == word)
}
