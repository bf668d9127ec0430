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

/// The hint for a mistyped `name`, if one of the `known` names is close to it.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let wanted = name.to_lowercase();
    let distances = known.into_iter().filter_map(|known| {
        let candidate = known.to_lowercase();
        let distance = if candidate.rsplit(':').next() == Some(&wanted) {
            0
        } else if candidate.len().abs_diff(wanted.len()) <= 3 {
            strsim::osa_distance(&candidate, &wanted)
        } else {
            return None;
        };
        (distance <= (wanted.len() / 4).clamp(1, 3)).then_some((distance, known))
    });
    distances.min().map(|(_, similar)| format!("did you mean `{similar}`?"))
}
