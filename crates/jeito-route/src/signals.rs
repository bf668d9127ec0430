//! A close look at one skill: the few measures of a match that the model weighs.

use crate::entry::Entry;
use crate::index::{saturated, tally};
use crate::query::{Query, TermSet};
use crate::reader::Reader;
use crate::vocabulary::{Figures, TOPICS, Topic, unit};
use crate::words::{Term, fold};

/// Two terms of a skill are near if no more than this far apart.
const NEAR: usize = 3;
/// A word this far into the prompt counts half as an early one.
const EARLY: f32 = 8.0;

/// A set of 16-bit hashes.
pub(crate) struct Marks(Box<[u64; 1 << 10]>);

impl Marks {
    pub(crate) fn new() -> Self {
        Self(Box::new([0; _]))
    }

    pub(crate) fn set(&mut self, hash: u16) {
        self.0[usize::from(hash / 64)] |= 1 << (hash % 64);
    }

    fn has(&self, hash: u16) -> bool {
        self.0[usize::from(hash / 64)] >> (hash % 64) & 1 == 1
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
    pub(crate) strengths: Box<[(Term, f32)]>,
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
        Self {
            strengths: strengths.into(),
            sequence: Sequence::new(&terms),
            excluded: excluded.into(),
            letter_groups: groups_in(&[&entry.name, &entry.wanted]),
            name_groups: groups_in(&[&entry.name]),
            verbosity: entry.verbosity(),
            topic: unit(topic),
        }
    }

    pub(crate) fn strength(&self, term: Term) -> Option<f32> {
        Some(self.strengths[self.strengths.binary_search_by_key(&term, |&(own, _)| own).ok()?].1)
    }

    pub(crate) fn signals(&self, query: &Query) -> Signals {
        let (present, pairs) = self.sequence.scan(query);
        let mut signals = Signals {
            pairs,
            letters: query.letter_groups.count(&self.letter_groups) * saturated(1.0, 1.2 * self.verbosity),
            name_letters: query.letter_groups.count(&self.name_groups)
                / (self.name_groups.len() as f32 + 1.0).sqrt(),
            topic: query.topic.iter().zip(&self.topic).map(|(a, b)| a * b).sum(),
            ..Signals::default()
        };
        for (index, term) in query.terms.iter().enumerate() {
            let worth = term.weight * term.rarity;
            if present >> index & 1 == 1
                && let Some(strength) = self.strength(term.term)
            {
                signals.words += worth * strength;
                signals.early_words += worth * strength * saturated(EARLY, term.position as f32);
                signals.topical_words += worth * strength * term.figures.topicality();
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

    /// The query's terms that the text may have, and the pairs.
    pub(crate) fn scan(&self, query: &Query) -> (TermSet, Pairs) {
        let mut present = 0;
        let (mut beside, mut near) = (Vec::new(), Vec::new());
        let mut recent = [None::<(usize, usize)>; NEAR];
        for (position, &tiny) in self.0.iter().enumerate().filter(|&(_, &tiny)| query.tiny_terms.has(tiny)) {
            let Some(index) = query.terms.iter().position(|term| term.term.tiny() == tiny) else { continue };
            let term = &query.terms[index];
            present |= 1 << index;
            for &(earlier, other) in
                recent.iter().flatten().take_while(|(earlier, _)| position - earlier <= NEAR)
            {
                let pair = (index.min(other), index.max(other));
                if term.near >> other & 1 == 1 && !near.contains(&pair) {
                    near.push(pair);
                }
                if position - earlier == 1 && term.beside >> other & 1 == 1 && !beside.contains(&pair) {
                    beside.push(pair);
                }
            }
            recent = [Some((position, index)), recent[0], recent[1]];
        }
        let weight = |pairs: Vec<(usize, usize)>| {
            pairs.iter().map(|&(a, b)| query.terms[a].weight * query.terms[b].weight).sum()
        };
        (present, Pairs { beside: weight(beside), near: weight(near) })
    }
}
