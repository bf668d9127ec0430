//! A close look at one skill: the few measures of a match that the model weighs.

use crate::entry::Entry;
use crate::index::{saturated, tally};
use crate::query::Query;
use crate::reader::Reader;
use crate::vocabulary::{Figures, TOPICS, Topic, unit};
use crate::words::{Term, fold};

/// Two terms of a skill are near if no more than this far apart.
const NEAR: usize = 3;
/// A word this far into the prompt counts half as an early one.
const EARLY: f32 = 8.0;

/// Few enough for a table of bytes to stay in the nearest cache.
const MARK_BITS: u32 = 14;

/// A set of hashes, which now and then claims one that it was not given.
pub(crate) struct Marks(Box<[bool; 1 << MARK_BITS]>);

impl Marks {
    pub(crate) fn new() -> Self {
        Self(vec![false; 1 << MARK_BITS].try_into().expect("the length is right"))
    }

    pub(crate) fn set(&mut self, hash: u16) {
        self.0[usize::from(hash) % (1 << MARK_BITS)] = true;
    }

    fn has(&self, hash: u16) -> bool {
        self.0[usize::from(hash) % (1 << MARK_BITS)]
    }

    /// A bit for each of up to 64 `hashes` that is a member. Testing them all first spares mispredicted branches.
    fn members(&self, hashes: &[u16]) -> u64 {
        hashes.iter().rfold(0, |members, &hash| members << 1 | u64::from(self.has(hash)))
    }

    fn count(&self, hashes: &[u16]) -> f32 {
        hashes.iter().map(|&hash| u32::from(self.has(hash))).sum::<u32>() as f32
    }
}

/// Hashes each four letters of a folded word, its edges included. They match compounds and slips of the finger.
pub(crate) fn letter_groups(word: &str, mut each: impl FnMut(u16)) {
    let mut window = u32::from(b'<');
    for (at, byte) in word.bytes().chain([b'>']).enumerate().filter(|_| word.is_ascii()) {
        window = window << 8 | u32::from(byte);
        if at >= 2 {
            each((window.wrapping_mul(0x9e37_79b1) >> 16) as u16);
        }
    }
}

/// How strongly an entry has each of its terms.
pub(crate) fn strengths(entry: &Entry, terms: &[Term]) -> Vec<(Term, f32)> {
    let mut strengths = tally(terms.iter().map(|&term| (term, 1.0)).collect());
    for (_, count) in &mut strengths {
        *count = saturated(*count, 1.2 * entry.verbosity());
    }
    strengths
}

/// An entry in the form in which it is measured.
pub(crate) struct Profile {
    /// The short hashes of its terms, and how strongly it has each.
    terms: Box<[u32]>,
    strengths: Box<[f32]>,
    /// A bit for the first byte of each, which rules most others out.
    first_bytes: [u64; 4],
    sequence: Sequence,
    /// Those that it has nowhere else.
    excluded: Box<[Term]>,
    letter_groups: Box<[u16]>,
    name_groups: Box<[u16]>,
    verbosity: f32,
    topic: Topic,
}

/// How well a name and description match a prompt.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signals {
    /// BM25.
    pub(crate) words: f32,
    /// The same, favouring the start of the prompt.
    pub(crate) early_words: f32,
    /// The same, favouring words that skills are about over words that they use.
    pub(crate) topical_words: f32,
    /// The specificity of the words that match, however often.
    pub(crate) specific_words: f32,
    pub(crate) shared_words: usize,
    pub(crate) pairs: Pairs,
    pub(crate) letters: f32,
    pub(crate) name_letters: f32,
    pub(crate) topic: f32,
    /// The rarity of the prompt's words that the description turns away.
    pub(crate) excluded: f32,
}

impl Profile {
    pub(crate) fn new(entry: &Entry, reader: &mut Reader) -> Self {
        let terms = entry.terms(reader);
        let strengths = strengths(entry, &terms);
        let mut excluded = reader.terms(&entry.excluded, entry.language);
        excluded.retain(|term| strengths.binary_search_by_key(term, |&(own, _)| own).is_err());
        let mut groups_in = |texts: &[&str]| {
            let mut groups = Vec::new();
            for text in texts {
                entry.language.senses(text, |sense| {
                    if sense.is_likeliest && reader.term(sense.english).is_some() {
                        letter_groups(&fold(sense.english), |group| groups.push(group));
                    }
                });
            }
            groups.sort_unstable();
            groups.dedup();
            groups.into()
        };
        let mut topic = [0.0; TOPICS];
        for &(term, strength) in &strengths {
            Figures::of(term).add_topic(strength, &mut topic);
        }
        let mut first_bytes = [0; 4];
        for byte in strengths.iter().map(|(term, _)| term.short() >> 24) {
            first_bytes[byte as usize / 64] |= 1 << (byte % 64);
        }
        Self {
            terms: strengths.iter().map(|(term, _)| term.short()).collect(),
            strengths: strengths.iter().map(|&(_, strength)| strength).collect(),
            first_bytes,
            sequence: Sequence::new(&terms),
            excluded: excluded.into(),
            letter_groups: groups_in(&[&entry.name, &entry.wanted]),
            name_groups: groups_in(&[&entry.name]),
            verbosity: entry.verbosity(),
            topic: unit(topic),
        }
    }

    pub(crate) fn strength(&self, term: Term) -> Option<f32> {
        let byte = term.short() >> 24;
        if self.first_bytes[byte as usize / 64] >> (byte % 64) & 1 == 0 {
            return None;
        }
        Some(self.strengths[self.terms.binary_search(&term.short()).ok()?])
    }

    pub(crate) fn signals(&self, query: &Query) -> Signals {
        let mut signals = Signals {
            pairs: self.sequence.pairs(query),
            letters: query.letter_groups.count(&self.letter_groups) * saturated(1.0, 1.2 * self.verbosity),
            name_letters: query.letter_groups.count(&self.name_groups)
                / (self.name_groups.len() as f32 + 1.0).sqrt(),
            topic: query.topic.iter().zip(&self.topic).map(|(a, b)| a * b).sum(),
            ..Signals::default()
        };
        // Several senses of one word have the same position.
        let mut last_position = None;
        for term in &query.terms {
            let worth = term.weight * term.rarity;
            if let Some(strength) = self.strength(term.term) {
                signals.shared_words +=
                    usize::from(last_position.replace(term.position) != Some(term.position));
                signals.specific_words += term.weight * term.specificity;
                signals.words += worth * strength;
                signals.early_words += worth * strength * saturated(EARLY, term.position as f32);
                signals.topical_words += worth * strength * term.topicality;
            } else if self.excluded.contains(&term.term) {
                signals.excluded += worth;
            }
        }
        signals
    }
}

/// How many pairs of terms stand together both in the prompt and in a text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pairs {
    pub(crate) beside: f32,
    pub(crate) near: f32,
}

/// A text's terms in order, at two bytes each.
pub(crate) struct Sequence(Box<[u16]>);

impl Sequence {
    pub(crate) fn new(terms: &[Term]) -> Self {
        Self(terms.iter().map(|term| term.tiny()).collect())
    }

    pub(crate) fn pairs(&self, query: &Query) -> Pairs {
        /// Bits whose neighbours may lie in another chunk.
        const EDGES: u64 = !(u64::MAX >> NEAR & u64::MAX << NEAR);
        let (mut pairs, mut counted) = (Pairs::default(), Vec::new());
        let mut recent = [None::<(usize, usize)>; NEAR];
        for (chunk, start) in self.0.chunks(64).zip((0..).step_by(64)) {
            let mut found = query.tiny_terms.members(chunk);
            found &= (1..=NEAR)
                .fold(EDGES, |accompanied, distance| accompanied | found << distance | found >> distance);
            while found != 0 {
                let at = found.trailing_zeros() as usize;
                found &= found - 1;
                let Some(index) = query.index_of(chunk[at]) else { continue };
                let (term, position) = (&query.terms[index], start + at);
                for &(earlier, other) in
                    recent.iter().flatten().take_while(|(earlier, _)| position - earlier <= NEAR)
                {
                    let mut count = |sum: &mut f32, is_beside| {
                        let pair = (index.min(other) as u8, index.max(other) as u8, is_beside);
                        if !counted.contains(&pair) {
                            counted.push(pair);
                            *sum += term.weight * query.terms[other].weight;
                        }
                    };
                    if term.near >> other & 1 == 1 {
                        count(&mut pairs.near, false);
                        if position - earlier == 1 && term.beside >> other & 1 == 1 {
                            count(&mut pairs.beside, true);
                        }
                    }
                }
                recent = [Some((position, index)), recent[0], recent[1]];
            }
        }
        pairs
    }
}
