//! How well the predictor tells the prompts that should fire a skill from those that should not.

use std::collections::BTreeSet;

use jeito_route::training::{Contest, TRIGGER_WEIGHTS, Weights};
use jeito_route::{Predictor, Verdict};

use crate::bm25::Bm25;
use crate::data::{Data, Prompt, Shelf};
use crate::fit::{Choice, fit};
use crate::{Fitted, shares};

type Trigger = [f32; TRIGGER_WEIGHTS.len()];

/// Plain BM25 against a fixed background. Fitting starts here, so that no fold learns from the shipped weights.
const START: Trigger = [0.0, 0.0, 0.0, 0.0, 2.0, 1.0, 0.5, 0.5, 3.0, 0.0, 0.0, 0.0];

pub(crate) struct Case<'a> {
    repo: &'a str,
    share: f64,
    contest: Contest,
    should_fire: bool,
    baseline: f32,
}

fn weights(trigger: Trigger) -> Weights {
    Weights { trigger, ..Weights::default() }
}

impl Choice<{ TRIGGER_WEIGHTS.len() }> for Case<'_> {
    fn scores(&self, trigger: Trigger, scores: &mut Vec<f32>) {
        scores.clear();
        scores.extend([0.0, self.contest.log_odds(&weights(trigger))]);
    }

    fn right(&self) -> usize {
        self.should_fire.into()
    }
}

/// Each skill weighs the same, and so do its two labels.
pub(crate) fn cases<'a>(data: &'a Data, shelf: &Shelf, bm25: &Bm25, prompts: &[&Prompt]) -> Vec<Case<'a>> {
    let predictor = Predictor::uncut(&shelf.library);
    let cases = prompts.iter().zip(shares(prompts)).map(|(prompt, share)| Case {
        repo: &data.skills[prompt.skill].repo,
        share,
        contest: predictor
            .contest(&prompt.text, shelf.positions[&prompt.skill])
            .expect("every skill is offered"),
        should_fire: prompt.should_trigger,
        baseline: bm25.scores(&prompt.text)[prompt.skill],
    });
    cases.collect()
}

/// Each line against the skill that matches it best. They form two folds, so that they too can be held out.
pub(crate) fn small_talk(shelf: &Shelf) -> Vec<Case<'static>> {
    let predictor = Predictor::uncut(&shelf.library);
    let lines = include_str!("small-talk.txt").lines().filter(|line| !line.starts_with('#'));
    let cases =
        lines.zip(["small talk, odd", "small talk, even"].into_iter().cycle()).filter_map(|(line, repo)| {
            let contest = predictor.hardest_contest(line)?;
            Some(Case { repo, share: 1.0, contest, should_fire: false, baseline: 0.0 })
        });
    cases.collect()
}

pub(crate) fn report_small_talk(cases: &[Case], fitted: &Fitted<Trigger>) {
    let fires = |case: &&Case| {
        Verdict::of(case.contest.probability(&weights(fitted.held_out(case.repo)))) == Verdict::Fires
    };
    let (alarms, tries) = (cases.iter().filter(fires).count(), cases.len());
    println!("\nHeld out, the pool's best match fires on {alarms} of {tries} lines of small talk.");
}

/// Each setting comes with its importance.
pub(crate) fn train<'a>(settings: &[(&[Case<'a>], f64)]) -> Fitted<'a, Trigger> {
    let cases = || {
        settings
            .iter()
            .flat_map(|&(cases, importance)| cases.iter().map(move |case| (case, case.share * importance)))
    };
    let without =
        |repo: Option<&str>| fit(cases().filter(|(case, _)| Some(case.repo) != repo).collect(), START);
    let repos: BTreeSet<&str> = cases().map(|(case, _)| case.repo).collect();
    Fitted {
        all: without(None),
        without: repos.into_iter().map(|repo| (repo, without(Some(repo)))).collect(),
    }
}

/// The area under the ROC curve, and the balanced accuracy at the best threshold.
fn separation(cases: &[Case], score: impl Fn(&Case) -> f32) -> (f64, f64) {
    let mut scored: Vec<(f32, &Case)> = cases.iter().map(|case| (score(case), case)).collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let share = |part: &[(f32, &Case)], label| {
        part.iter().filter(|(_, case)| case.should_fire == label).map(|(_, case)| case.share).sum::<f64>()
    };
    let totals = [false, true].map(|label| share(&scored, label));
    let (mut area, mut best, mut negatives, mut positives) = (0.0, 0.5_f64, 0.0, 0.0);
    for tied in scored.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        let (negative, positive) = (share(tied, false) / totals[0], share(tied, true) / totals[1]);
        area += positive * (negatives + negative / 2.0);
        (negatives, positives) = (negatives + negative, positives + positive);
        best = best.max(f64::midpoint(negatives, 1.0 - positives));
    }
    (area, best)
}

pub(crate) fn report(label: &str, cases: &[Case], fitted: &Fitted<Trigger>) {
    let percent = |counts: &dyn Fn(&Case) -> bool, among: &dyn Fn(&Case) -> bool| {
        let share = |counts: &dyn Fn(&Case) -> bool| {
            cases.iter().filter(|case| counts(case)).map(|case| case.share).sum::<f64>()
        };
        100.0 * share(&|case| among(case) && counts(case)) / share(among)
    };
    let figures = |probability: &dyn Fn(&Case) -> f32| {
        let is_right = |case: &Case| (probability(case) > 0.5) == case.should_fire;
        let is_decided = |case: &Case| Verdict::of(probability(case)) != Verdict::Unsure;
        let balanced = f64::midpoint(
            percent(&is_right, &|case| case.should_fire),
            percent(&is_right, &|case| !case.should_fire),
        );
        let (decided, right) = (percent(&is_decided, &|_| true), percent(&is_right, &is_decided));
        format!("{:.3} / {balanced:.1} | {right:.1} of {decided:.0}%", separation(cases, probability).0)
    };
    let (area, best) = separation(cases, |case| case.baseline);
    println!(
        "| {label} | {} | {area:.3} / {:.1} | {} | {} |",
        cases.len(),
        best * 100.0,
        figures(&|case| case.contest.probability(&weights(fitted.held_out(case.repo)))),
        figures(&|case| case.contest.probability(Weights::shipped())),
    );
}
