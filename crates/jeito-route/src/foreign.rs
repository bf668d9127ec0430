//! How much of a text is in a language that is not translated. Across such a gap, a lack of shared words says nothing.

use crate::reader::{Language, is_english, is_stop_word};
use crate::words::{fold, words};

const SAMPLE: usize = 200;
/// Fewer words do not tell another language from unusual English.
const FEWEST_WORDS: usize = 5;

/// From 0, for English or Portuguese, to 1.
pub(crate) fn share(text: &str, language: Language) -> f32 {
    let sample: Vec<_> =
        words(text).take(SAMPLE).filter(|word| word.starts_with(char::is_alphabetic)).map(fold).collect();
    let share = |counts: &dyn Fn(&str) -> bool| {
        sample.iter().filter(|word| counts(word)).count() as f32 / sample.len().max(1) as f32
    };
    let in_other_script = share(&|word| !word.is_ascii());
    if language == Language::Portuguese || sample.len() < FEWEST_WORDS || share(&is_stop_word) >= 0.15 {
        return in_other_script;
    }
    let unknown = share(&|word| !is_stop_word(word) && !is_english(word));
    if unknown > 0.6 { unknown } else { in_other_script }
}

/// From 0 to 1: how far a prompt and a description with these shares are in different languages.
pub(crate) fn gap(prompt: f32, description: f32) -> f32 {
    // A short request in another language is often followed by a long piece of code.
    if prompt > description { (3.0 * (prompt - description)).min(1.0) } else { description - prompt }
}
