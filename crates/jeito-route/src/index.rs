//! An inverted index, which shortlists the entries worth a closer look.

use std::cmp::Reverse;

use crate::query::{Query, QueryTerm};
use crate::words::{Term, TermMap};

/// A term's strength in an entry, from 0 to 1, is kept in this many steps.
const STEPS: f32 = 255.0;
/// Scores add up as integers, so that their order cannot change the sum.
const WEIGHT_STEPS: f32 = 64.0;
/// Entries are passed over in groups of this many when none of them can make the shortlist.
const GROUP: usize = 32;

/// For each term, its entries in order: the entry's number, above a byte for the strength.
#[derive(Default)]
pub(crate) struct Index(TermMap<Vec<u32>>);

/// BM25's diminishing return on a count, from 0 to 1.
pub(crate) fn saturated(count: f32, half_at: f32) -> f32 {
    count / (count + half_at)
}

/// Each distinct term, with the sum of its weights.
pub(crate) fn tally(mut terms: Vec<(Term, f32)>) -> Vec<(Term, f32)> {
    terms.sort_unstable_by_key(|&(term, weight)| (term, weight.to_bits()));
    terms.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        kept.1 += if is_same { next.1 } else { 0.0 };
        is_same
    });
    terms
}

impl Index {
    /// Entries must be added in order.
    pub(crate) fn add(&mut self, entry: usize, strengths: &[(Term, f32)]) {
        for &(term, strength) in strengths {
            self.0
                .entry(term)
                .or_default()
                .push((entry as u32) << 8 | ((strength * STEPS) as u32).clamp(1, 255));
        }
    }

    fn postings(&self, term: Term) -> &[u32] {
        self.0.get(&term).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn holders(&self, term: Term) -> usize {
        self.postings(term).len()
    }

    pub(crate) fn strength(&self, term: Term, entry: usize) -> Option<f32> {
        let postings = self.postings(term);
        let at = postings.binary_search_by_key(&entry, |posting| (posting >> 8) as usize).ok()?;
        Some(f32::from(postings[at] as u8) / STEPS)
    }
}

/// The score of every entry for one query.
pub(crate) struct Scores(Vec<u32>);

impl Scores {
    pub(crate) fn new(entries: usize) -> Self {
        Self(vec![0; entries])
    }

    pub(crate) fn add(&mut self, index: &Index, query: &Query, worth: impl Fn(&QueryTerm) -> f32) {
        let scores = self.0.as_mut_slice();
        for term in &query.terms {
            let weight = ((term.weight * worth(term) * WEIGHT_STEPS) as u32).max(1);
            for posting in index.postings(term.term) {
                scores[(posting >> 8) as usize] += (posting & 0xff) * weight;
            }
        }
    }

    /// The entries with the highest scores above zero, best first.
    pub(crate) fn best(&self, count: usize) -> Vec<(usize, f32)> {
        let maxima: Vec<u32> =
            self.0.chunks(GROUP).map(|group| group.iter().fold(0, |most, &score| most.max(score))).collect();
        // As many entries as groups reach the maximum of the last of the best groups.
        let floor = if count < maxima.len() {
            *maxima.clone().select_nth_unstable_by_key(count, |&most| Reverse(most)).1
        } else {
            0
        }
        .max(1);
        let groups =
            self.0.chunks(GROUP).zip((0..).step_by(GROUP)).zip(maxima).filter(|&(_, most)| most >= floor);
        let entries = groups.flat_map(|((group, start), _)| group.iter().zip(start..));
        let mut best: Vec<(Reverse<u32>, usize)> = entries
            .filter(|&(&score, _)| score >= floor)
            .map(|(&score, entry)| (Reverse(score), entry))
            .collect();
        if count < best.len() {
            best.select_nth_unstable(count);
            best.truncate(count);
        }
        best.sort_unstable();
        best.into_iter()
            .map(|(Reverse(score), entry)| (entry, score as f32 / (STEPS * WEIGHT_STEPS)))
            .collect()
    }
}
