//! From text to terms: English stems, whichever of the two languages the text is in.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};
use rayon::prelude::*;

use crate::portuguese;
use crate::vocabulary::Figures;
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

/// Whether published skills use a folded word as it is.
pub(crate) fn is_english(word: &str) -> bool {
    word.is_ascii() && Figures::of(Term::of(stem(word).as_bytes())).is_common()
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
                words(text).for_each(|typed| each(Sense { typed, english: typed, is_likeliest: true }));
            }
            Self::Portuguese => portuguese::translate(text, &|_| true, &mut each),
        }
    }
}

/// Remembers each word's term, since stemming costs far more than a look-up.
#[derive(Default)]
pub(crate) struct Reader {
    known: TermMap<Option<Term>>,
}

impl Reader {
    /// `None` for a stop word.
    #[inline]
    pub(crate) fn term(&mut self, english: &str) -> Option<Term> {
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

/// Maps `items` on all threads, in shares large enough for a reader's memory to pay.
pub(crate) fn read_all<'a, T: Sync, R: Send>(
    items: &'a [T],
    read: impl Fn(&mut Reader, &'a T) -> R + Send + Sync,
) -> Vec<R> {
    let share = (items.len() / (2 * rayon::current_num_threads())).max(64);
    items.par_iter().with_min_len(share).map_init(Reader::default, read).collect()
}
