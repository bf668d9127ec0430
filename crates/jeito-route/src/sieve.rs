//! Finding a few terms in much text, without reading each word.

use crate::portuguese;
use crate::query::Query;
use crate::reader::{Language, Reader, stem};
use crate::words::{Term, is_unspaced, words};

/// The stemmer rewrites at most this many letters at the end of what it keeps, as from "possibility" to "possibl",
/// and what it writes ends in one of four letters.
const REWRITTEN: usize = 2;

const AT_START: u8 = 1;
const ANYWHERE: u8 = 2;

/// For each byte, which pairs need a look after it.
const LOOK_AFTER: [u8; 256] = {
    let (mut table, mut byte) = ([ANYWHERE; 256], 0);
    while byte < 256 {
        table[byte] |= if is_in_run(byte as u8) { 0 } else { AT_START };
        byte += 1;
    }
    table
};

/// Tells from its first letters that a word cannot be one of a query's terms.
pub(crate) struct Sieve {
    terms: Vec<Term>,
    starts: Vec<Vec<u8>>,
    /// For each two bytes, where they need a look.
    pairs: Box<[u8; 1 << 16]>,
}

/// What every word with this stem starts with.
fn start_of(stem: &str) -> &[u8] {
    if !stem.ends_with(['e', 'i', 'l', 'y']) {
        return stem.as_bytes();
    }
    // "Dying" becomes "die".
    let shortest = if stem.ends_with("ie") { 1 } else { 2 };
    &stem.as_bytes()[..stem.len().saturating_sub(REWRITTEN).max(shortest).min(stem.len())]
}

const fn is_in_run(byte: u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_alphanumeric()
}

fn pair(first: u8, second: u8) -> usize {
    usize::from(u16::from_be_bytes([first, second]) | 0x2020)
}

impl Sieve {
    pub(crate) fn new(query: &Query) -> Self {
        let stems = query.terms.iter().map(|term| stem(&term.english)).filter(|stem| !stem.is_empty());
        let starts: Vec<Vec<u8>> = stems.map(|stem| start_of(&stem).to_vec()).collect();
        let mut pairs: Box<[u8; _]> = vec![0; 1 << 16].try_into().expect("the length is right");
        pairs[pair(0x80, 0)..].fill(ANYWHERE);
        for start in starts.iter().filter(|start| start[0].is_ascii()) {
            for second in start.get(1).map_or(0..=u8::MAX, |&second| second..=second) {
                pairs[pair(start[0], second)] = AT_START;
            }
        }
        Self { terms: query.terms.iter().map(|term| term.term).collect(), starts, pairs }
    }

    /// Those of [`Reader::terms`] that the query has.
    pub(crate) fn terms(&self, reader: &mut Reader, text: &str, language: Language) -> Vec<Term> {
        let mut terms = match language {
            Language::Portuguese => {
                let mut terms = Vec::new();
                portuguese::translate(text, &|word| self.may_start(word), &mut |sense| {
                    terms.extend(self.may_match(sense.english).then(|| reader.term(sense.english)).flatten());
                });
                terms
            }
            Language::English => {
                let suspects = self
                    .runs(text)
                    .into_iter()
                    .filter(|run| !run.is_ascii() || self.may_match(run))
                    .flat_map(words)
                    .filter(|word| self.may_match(word));
                suspects.filter_map(|word| reader.term(word)).collect()
            }
        };
        terms.retain(|term| self.terms.contains(term));
        terms
    }

    /// Whether some term starts with the same two letters as a folded `word`.
    fn may_start(&self, word: &str) -> bool {
        word.as_bytes().first_chunk().is_none_or(|&[first, second]| self.pairs[pair(first, second)] != 0)
    }

    fn may_match(&self, word: &str) -> bool {
        let has_start = |start: &Vec<u8>| {
            word.as_bytes().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        // Folding can change the start of a word with accents.
        !word.is_ascii() && !word.starts_with(is_unspaced) || self.starts.iter().any(has_start)
    }

    /// The stretches between ASCII separators that start like a term or are not all ASCII.
    fn runs<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let (bytes, mut runs, mut done) = (text.as_bytes(), Vec::new(), 0);
        let mut look_at = |at: usize| {
            if at >= done && is_in_run(bytes[at]) {
                let start = at - bytes[..at].iter().rev().take_while(|&&byte| is_in_run(byte)).count();
                done = at + bytes[at..].iter().take_while(|&&byte| is_in_run(byte)).count();
                done += bytes[done..].iter().take_while(|byte| b"+#".contains(byte)).count();
                runs.push(&text[start..done]);
            }
        };
        // Each byte is judged with its two neighbours, 64 at a time and without a branch. Those at the ends have none.
        let mut at = 0;
        while at < bytes.len() {
            let Some(block) = at.checked_sub(1).and_then(|before| bytes[before..].first_chunk::<66>()) else {
                if at == 0 || at + 1 == bytes.len() || self.needs_look(&bytes[at - 1..]) {
                    look_at(at);
                }
                at += 1;
                continue;
            };
            let mut suspects =
                (0..64).rfold(0_u64, |suspects, at| suspects << 1 | u64::from(self.needs_look(&block[at..])));
            while suspects != 0 {
                look_at(at + suspects.trailing_zeros() as usize);
                suspects &= suspects - 1;
            }
            at += 64;
        }
        runs
    }

    /// Judges the second of the bytes.
    #[inline]
    fn needs_look(&self, bytes: &[u8]) -> bool {
        self.pairs[pair(bytes[1], bytes[2])] & LOOK_AFTER[usize::from(bytes[0])] != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_found_by_its_own_term() {
        let roots = [
            "d", "l", "t", "sk", "cr", "hop", "Poss", "vis", "rel", "gener", "id", "ug", "éa", "añ", "r2",
            "C#",
        ];
        let ends = [
            "", "y", "ying", "ies", "ied", "ing", "ibility", "ational", "ization", "ly", "ency", "ously",
            "abli",
        ];
        for word in roots.iter().flat_map(|root| ends.map(|end| format!("{root}{end}"))) {
            let (prompt, reader) = (format!("the {word} of it"), &mut Reader::default());
            let found = Sieve::new(&Query::new(&prompt)).terms(reader, &word, Language::English);
            assert_eq!(found, reader.terms(&word, Language::English), "{word}");
        }
    }
}
