//! Names that every host accepts.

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
