//! A prompt, read once for all the skills that it is held against.

use crate::reader::{Language, is_stop_word, stem};
use crate::signals::{Marks, letter_groups};
use crate::vocabulary::{Figures, TOPICS, Topic, unit};
use crate::words::{Term, TermMap, fold, words};

/// A bit for each of a query's terms.
pub(crate) type TermSet = u128;

const MOST_TERMS: usize = TermSet::BITS as usize;
/// A request stands before or after what was pasted, so a long prompt keeps this many terms from its end.
const LAST_TERMS: usize = 32;
/// Of a prompt too long to read, this much is read at either end.
const END_BYTES: usize = 32_000;
/// The weight of a translation other than the likeliest.
const OTHER_SENSE: f32 = 0.5;

pub(crate) struct QueryTerm<'a> {
    pub(crate) term: Term,
    pub(crate) typed: &'a str,
    pub(crate) weight: f32,
    pub(crate) is_likeliest: bool,
    pub(crate) figures: Figures,
    /// Among descriptions, and among whole skills. An everyday word can be rare in the first but not in the second.
    pub(crate) rarity: f32,
    pub(crate) specificity: f32,
    pub(crate) topicality: f32,
    /// How many telling words come before it.
    pub(crate) position: usize,
    /// The terms right beside it, and those at most one word further.
    pub(crate) beside: TermSet,
    pub(crate) near: TermSet,
    pub(crate) english: String,
}

pub(crate) struct Query<'a> {
    pub(crate) terms: Vec<QueryTerm<'a>>,
    /// For the first byte of a tiny hash, the terms that have it.
    by_first_byte: Box<[TermSet; 256]>,
    pub(crate) tiny_terms: Marks,
    pub(crate) letter_groups: Marks,
    pub(crate) topic: Topic,
}

impl<'a> Query<'a> {
    pub(crate) fn new(prompt: &'a str) -> Self {
        let (mut terms, sequence) = distinct_terms(prompt);
        let dropped =
            MOST_TERMS - LAST_TERMS..terms.len().saturating_sub(LAST_TERMS).max(MOST_TERMS - LAST_TERMS);
        if !dropped.is_empty() {
            terms.drain(dropped.clone());
        }
        let kept = sequence.into_iter().filter(|(_, index)| !dropped.contains(index));
        let renumbered = |index| if index < dropped.start { index } else { index - dropped.len() };
        link_neighbours(
            &mut terms,
            &kept.map(|(position, index)| (position, renumbered(index))).collect::<Vec<_>>(),
        );

        let mut query = Self {
            terms,
            by_first_byte: Box::new([0; _]),
            tiny_terms: Marks::new(),
            letter_groups: Marks::new(),
            topic: [0.0; TOPICS],
        };
        for (index, term) in query.terms.iter().enumerate() {
            query.by_first_byte[usize::from(term.term.tiny() >> 8)] |= 1 << index;
            query.tiny_terms.set(term.term.tiny());
            term.figures.add_topic(term.weight, &mut query.topic);
            if term.is_likeliest {
                letter_groups(&term.english, |group| query.letter_groups.set(group));
            }
        }
        query.topic = unit(query.topic);
        query
    }

    pub(crate) fn index_of(&self, tiny: u16) -> Option<usize> {
        let mut suspects = self.by_first_byte[usize::from(tiny >> 8)];
        loop {
            let index = suspects.trailing_zeros() as usize;
            if self.terms.get(index)?.term.tiny() == tiny {
                return Some(index);
            }
            suspects &= suspects - 1;
        }
    }

    /// The words as typed whose terms have a strength, strongest first and each once.
    pub(crate) fn words_by(&self, strength: impl Fn(&QueryTerm) -> Option<f32>) -> Vec<String> {
        let found = self.terms.iter().filter_map(|term| Some((strength(term)?, term.typed)));
        let mut found: Vec<(f32, &str)> = found.collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut words: Vec<String> = Vec::with_capacity(found.len());
        for (_, typed) in found {
            if !words.iter().any(|word| word == typed) {
                words.push(typed.to_owned());
            }
        }
        words
    }
}

/// Each term once, and the prompt as pairs of a word's position and its term's index.
fn distinct_terms(prompt: &str) -> (Vec<QueryTerm<'_>>, Vec<(usize, usize)>) {
    let (start, rest) = prompt.split_at(if prompt.len() > 2 * END_BYTES {
        prompt.floor_char_boundary(END_BYTES)
    } else {
        prompt.len()
    });
    let end = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(END_BYTES))..];
    let expected = words(start).take(MOST_TERMS).count();
    let (mut terms, mut sequence) = (Vec::<QueryTerm>::with_capacity(expected), Vec::with_capacity(expected));
    let mut indices = TermMap::with_capacity_and_hasher(expected, <_>::default());
    let mut position = 0;
    for part in [start, end] {
        Language::of(part).senses(part, |sense| {
            let english = fold(sense.english);
            if is_stop_word(&english) {
                return;
            }
            position += usize::from(sense.is_likeliest);
            let term = Term::of(stem(&english).as_bytes());
            let index = *indices.entry(term).or_insert_with(|| {
                let figures = Figures::of(term);
                terms.push(QueryTerm {
                    term,
                    typed: sense.typed,
                    weight: OTHER_SENSE,
                    is_likeliest: false,
                    figures,
                    rarity: figures.rarity(),
                    specificity: figures.rarity_anywhere(0, 0),
                    topicality: figures.topicality(),
                    position: position.saturating_sub(1),
                    beside: 0,
                    near: 0,
                    english: english.into_owned(),
                });
                terms.len() - 1
            });
            if sense.is_likeliest {
                (terms[index].weight, terms[index].is_likeliest) = (1.0, true);
            }
            sequence.push((position, index));
        });
    }
    (terms, sequence)
}

fn link_neighbours(terms: &mut [QueryTerm], sequence: &[(usize, usize)]) {
    for (at, &(position, first)) in sequence.iter().enumerate() {
        let following = sequence[at + 1..].iter().map(|&(later, second)| (later - position, second));
        for (distance, second) in following.take(16).take_while(|&(distance, _)| distance <= 2) {
            for (one, other) in
                [(first, second), (second, first)].into_iter().filter(|_| distance > 0 && first != second)
            {
                terms[one].near |= 1 << other;
                terms[one].beside |= TermSet::from(distance == 1) << other;
            }
        }
    }
}
