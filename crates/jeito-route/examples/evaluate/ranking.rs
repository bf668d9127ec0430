//! How often the router puts the right skill first.

use std::collections::BTreeSet;

use jeito_route::Router;
use jeito_route::training::{RANKING_WEIGHTS, Shortlisted, Weights};

use crate::bm25::Bm25;
use crate::data::{Data, Prompt, Shelf};
use crate::fit::{Choice, fit};
use crate::{Fitted, shares};

type Ranking = [f32; RANKING_WEIGHTS.len()];

pub(crate) struct Case<'a> {
    repo: &'a str,
    share: f64,
    shortlist: Vec<Shortlisted>,
    right: Option<usize>,
    /// The right skill's rank by BM25, from 0.
    baseline: usize,
}

impl Choice<{ RANKING_WEIGHTS.len() }> for Case<'_> {
    fn scores(&self, ranking: Ranking, scores: &mut Vec<f32>) {
        let weights = Weights { ranking, ..Weights::default() };
        scores.clear();
        scores.extend(self.shortlist.iter().map(|found| found.score(&weights)));
    }

    fn right(&self) -> usize {
        self.right.unwrap_or_default()
    }
}

impl Case<'_> {
    /// A tie counts against the right skill.
    fn rank(&self, weights: Ranking) -> usize {
        let mut scores = Vec::new();
        self.scores(weights, &mut scores);
        self.right
            .map_or(usize::MAX, |right| scores.iter().filter(|&&score| score >= scores[right]).count() - 1)
    }
}

/// Each skill weighs the same.
pub(crate) fn cases<'a>(
    data: &'a Data,
    shelf: &Shelf,
    router: &Router,
    bm25: &Bm25,
    prompts: &[&Prompt],
) -> Vec<Case<'a>> {
    let cases = prompts.iter().zip(shares(prompts)).map(|(prompt, share)| {
        let (shortlist, scores) = (router.shortlist(&prompt.text), bm25.scores(&prompt.text));
        let right =
            shortlist.iter().position(|found| Some(&found.skill) == shelf.positions.get(&prompt.skill));
        let ahead = (0..scores.len())
            .filter(|skill| scores[*skill] >= scores[prompt.skill] && shelf.positions.contains_key(skill));
        Case { repo: &data.skills[prompt.skill].repo, share, shortlist, right, baseline: ahead.count() - 1 }
    });
    cases.collect()
}

pub(crate) fn train<'a>(cases: &[&Case<'a>]) -> Fitted<'a, Ranking> {
    let without = |repo: Option<&str>| {
        let usable = cases.iter().filter(|case| case.right.is_some() && Some(case.repo) != repo);
        fit(usable.map(|&case| (case, case.share)).collect(), Ranking::default())
    };
    let repos: BTreeSet<&str> = cases.iter().map(|case| case.repo).collect();
    Fitted {
        all: without(None),
        without: repos.into_iter().map(|repo| (repo, without(Some(repo)))).collect(),
    }
}

pub(crate) fn report(label: &str, cases: &[Case], fitted: &Fitted<Ranking>) {
    let figures = |rank: &dyn Fn(&Case) -> usize| {
        let total: f64 = cases.iter().map(|case| case.share).sum();
        let within = |top| {
            100.0 * cases.iter().filter(|case| rank(case) < top).map(|case| case.share).sum::<f64>() / total
        };
        format!("{:.1} / {:.1}", within(1), within(5))
    };
    println!(
        "| {label} | {} | {} | {} | {} |",
        cases.len(),
        figures(&|case| case.baseline),
        figures(&|case| case.rank(fitted.held_out(case.repo))),
        figures(&|case| case.rank(Weights::shipped().ranking)),
    );
}
