//! The baseline: plain BM25 over names and descriptions.

use std::collections::{BTreeSet, HashMap};

use jeito_route::training::terms;

use crate::data::Skill;

pub(crate) struct Bm25 {
    postings: HashMap<u32, Vec<(usize, f32)>>,
    skills: usize,
}

impl Bm25 {
    pub(crate) fn new(skills: &[Skill]) -> Self {
        let mut texts: Vec<_> =
            skills.iter().map(|skill| terms(&format!("{} {}", skill.name, skill.description))).collect();
        let usual = texts.iter().map(Vec::len).sum::<usize>() as f32 / texts.len() as f32;
        let mut postings = HashMap::<u32, Vec<_>>::new();
        for (skill, terms) in texts.iter_mut().enumerate() {
            terms.sort_unstable();
            for same in terms.chunk_by(|a, b| a == b) {
                let (count, length) = (same.len() as f32, terms.len() as f32 / usual);
                postings
                    .entry(same[0])
                    .or_default()
                    .push((skill, count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length))));
            }
        }
        Self { postings, skills: skills.len() }
    }

    pub(crate) fn scores(&self, prompt: &str) -> Vec<f32> {
        let mut scores = vec![0.0; self.skills];
        for postings in BTreeSet::from_iter(terms(prompt)).iter().filter_map(|term| self.postings.get(term)) {
            let rarity = ((self.skills as f32 + 1.0) / (postings.len() as f32 + 0.5)).ln();
            for &(skill, strength) in postings {
                scores[skill] += rarity * strength;
            }
        }
        scores
    }
}
