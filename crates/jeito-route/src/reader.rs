//! From text to terms: English stems, whichever of the two languages the text is in.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};

use crate::portuguese;
use crate::words::{Term, TermMap, fold, is_among, word_list, words};

#[rustfmt::skip]
const STOP_WORDS: &[u64] = &word_list([
    "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "because",
    "been", "being", "but", "by", "can", "could", "d", "did", "didn", "do", "does", "doesn", "doing", "don",
    "e", "each", "for", "from", "g", "had", "has", "have", "having", "he", "her", "here", "him", "his",
    "how", "i", "if", "in", "into", "is", "isn", "it", "its", "just", "ll", "m", "me", "my", "no", "nor",
    "not", "of", "on", "or", "our", "ours", "please", "re", "s", "she", "should", "so", "some", "such", "t",
    "than", "that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "too",
    "us", "use", "used", "uses", "using", "ve", "very", "via", "was", "we", "were", "what", "when", "where",
    "whether", "which", "while", "who", "whom", "why", "will", "with", "won", "would", "you", "your",
]);

pub(crate) fn is_stop_word(word: &str) -> bool {
    is_among(STOP_WORDS, word)
}

/// The stem of a folded English word.
pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    if word.is_ascii() { Stemmer::new(Algorithm::English).stem(word) } else { word.into() }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    /// Or any language that is taken as it is.
    English,
    Portuguese,
}

/// One way to read a word or phrase.
#[derive(Clone, Copy)]
pub(crate) struct Sense<'typed, 'english> {
    pub(crate) typed: &'typed str,
    pub(crate) english: &'english str,
    /// The others follow it.
    pub(crate) is_likeliest: bool,
}

impl Language {
    #[inline]
    pub(crate) fn senses<'a>(self, text: &'a str, mut each: impl FnMut(Sense<'a, '_>)) {
        match self {
            Self::English => {
                words(text).for_each(|typed| each(Sense { typed, english: typed, is_likeliest: true }))
            }
            Self::Portuguese => portuguese::translate(text, &mut each),
        }
    }
}

/// Remembers each word's term, since stemming costs far more than a look-up.
#[derive(Default)]
pub(crate) struct Reader<'a> {
    known: TermMap<Option<Term>>,
    sieve: Option<&'a Sieve>,
}

impl<'a> Reader<'a> {
    /// A reader that may skip whatever `sieve` does not let through.
    pub(crate) fn through(sieve: Option<&'a Sieve>) -> Self {
        Self { known: TermMap::default(), sieve }
    }

    /// `None` for a stop word.
    #[inline]
    pub(crate) fn term(&mut self, english: &str) -> Option<Term> {
        if self.sieve.is_some_and(|sieve| !sieve.lets_through(english)) {
            return None;
        }
        *self.known.entry(Term::of(english.as_bytes())).or_insert_with(|| {
            let word = fold(english);
            (!is_stop_word(&word)).then(|| Term::of(stem(&word).as_bytes()))
        })
    }

    pub(crate) fn terms(&mut self, text: &str, language: Language) -> Vec<Term> {
        let mut terms = Vec::new();
        language.senses(text, |sense| terms.extend(self.term(sense.english)));
        terms
    }
}

/// Tells from its first letters that a word cannot have one of a few stems.
pub(crate) struct Sieve {
    /// For each first letter, a bit for each second letter that may follow.
    seconds: [u32; 32],
    starts: Vec<Vec<u8>>,
}

impl Sieve {
    /// The stemmer rewrites at most this many letters at the end of what it keeps, as from "dying" to "die".
    const REWRITTEN: usize = 2;

    pub(crate) fn new<'a>(stems: impl Iterator<Item = &'a str>) -> Self {
        let mut sieve = Self { seconds: [0; 32], starts: Vec::new() };
        for stem in stems.map(str::as_bytes).filter(|stem| !stem.is_empty()) {
            let start = &stem[..stem.len().saturating_sub(Self::REWRITTEN).max(1)];
            sieve.seconds[usize::from(start[0] % 32)] |=
                start.get(1).map_or(u32::MAX, |second| 1 << (second % 32));
            sieve.starts.push(start.to_vec());
        }
        sieve
    }

    #[inline]
    fn lets_through(&self, word: &str) -> bool {
        let &[first, second, ..] = word.as_bytes() else { return true };
        let has_start = |start: &Vec<u8>| {
            word.as_bytes().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        if (first | second).is_ascii() && self.seconds[usize::from(first % 32)] >> (second % 32) & 1 == 0 {
            return false;
        }
        !word.is_ascii() || self.starts.iter().any(has_start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sieve_lets_through_every_word_with_its_stem() {
        let roots =
            ["d", "l", "t", "sk", "cr", "hop", "Poss", "vis", "rel", "gener", "id", "ug", "éa", "añ", "r2"];
        let ends = [
            "", "y", "ying", "ies", "ied", "ing", "ibility", "ational", "ization", "ly", "ency", "ously",
            "abli",
        ];
        for word in roots.iter().flat_map(|root| ends.map(|end| format!("{root}{end}"))) {
            assert!(Sieve::new([&*stem(&fold(&word))].into_iter()).lets_through(&word), "{word}");
        }
    }
}
