//! How signals become a score and a probability. `examples/evaluate` fits the weights through these functions.

use std::sync::LazyLock;

use crate::query::Query;
use crate::signals::{Pairs, Signals};

/// The names of the ranking's weights.
pub const RANKING_WEIGHTS: [&str; 9] = [
    "shortlist",
    "words",
    "early-words",
    "topical-words",
    "pairs",
    "letters",
    "name-letters",
    "topic",
    "body-pairs",
];

/// The names of the prediction's weights.
#[rustfmt::skip]
pub const TRIGGER_WEIGHTS: [&str; 12] = [
    "topical-words", "pairs", "letters", "topic",
    "background", "background-spread", "background-rarity", "background-topicality",
    "margin", "beaten",  "excluded", "bias",
];

/// Added to scores before they are compared, so that a ratio of two small ones says little.
const SMOOTHING: f32 = 3.0;
/// How fast a rival's lead becomes decisive.
const STEEPNESS: f32 = 5.0;
/// What a term in another script adds to the demand. Many are halves of two words, and none is stemmed.
const OTHER_SCRIPT: f32 = 0.3;

/// All that is learned from labelled prompts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    /// In the order of [`RANKING_WEIGHTS`].
    pub ranking: [f32; RANKING_WEIGHTS.len()],
    /// In the order of [`TRIGGER_WEIGHTS`].
    pub trigger: [f32; TRIGGER_WEIGHTS.len()],
}

impl Weights {
    /// Those of `data/weights.txt`.
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Weights> = LazyLock::new(|| {
            let lines = include_str!("../data/weights.txt").lines().filter(|line| !line.starts_with('#'));
            let mut values = lines.filter_map(|line| line.rsplit(' ').next()?.parse().ok());
            let mut next = |_| values.next().unwrap_or_default();
            Weights { ranking: RANKING_WEIGHTS.map(&mut next), trigger: TRIGGER_WEIGHTS.map(&mut next) }
        });
        &SHIPPED
    }
}

/// A skill that the index found, with its signals.
#[derive(Clone, Debug)]
pub struct Shortlisted {
    /// Its position in the library.
    pub skill: usize,
    pub(crate) entry: usize,
    values: [f32; RANKING_WEIGHTS.len()],
}

impl Shortlisted {
    pub(crate) fn new(
        skill: usize,
        entry: usize,
        query: &Query,
        found: f32,
        head: &Signals,
        body: Pairs,
    ) -> Self {
        // A long prompt has more of everything that is counted, and no more of a cosine.
        let scale = (query.terms.len() as f32 + 1.0).sqrt().recip();
        let [found, words, early, topical, pairs, letters, name, body] = [
            found,
            head.words,
            head.early_words,
            head.topical_words,
            head.pairs.beside,
            head.letters,
            head.name_letters,
            body.near.sqrt(),
        ]
        .map(|value| value * scale);
        Self { skill, entry, values: [found, words, early, topical, pairs, letters, name, head.topic, body] }
    }

    /// Higher is better.
    pub fn score(&self, weights: &Weights) -> f32 {
        self.values.iter().zip(weights.ranking).map(|(value, weight)| value * weight).sum()
    }
}

/// What a prompt is like, whatever the skill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// The standard deviation of its score over published descriptions.
    spread: f32,
    rarity: f32,
    topicality: f32,
    specificity: f32,
}

impl Demand {
    pub(crate) fn of(query: &Query) -> Self {
        let (mut variance, mut rarity, mut topicality, mut specificity) = (0.0, 0.0, 0.0, 0.0);
        for term in query.terms.iter().filter(|term| term.is_likeliest) {
            let worth = term.rarity * if term.english.is_ascii() { 1.0 } else { OTHER_SCRIPT };
            variance += term.figures.frequency() * worth * worth;
            rarity += worth;
            specificity += term.specificity;
            topicality += worth * term.topicality;
        }
        Self { spread: variance.sqrt(), rarity, topicality, specificity }
    }
}

/// One skill against its rivals, and against using no skill at all.
#[derive(Clone, Debug)]
pub struct Contest {
    pub(crate) demand: Demand,
    pub(crate) own: Signals,
    /// From 0 to 1: how far the prompt and the entry are in different languages.
    pub(crate) language_gap: f32,
    /// Each with its position in the library.
    pub(crate) rivals: Vec<(usize, Signals)>,
}

impl Contest {
    fn score(&self, signals: &Signals, weights: &Weights) -> f32 {
        let [topical, pairs, letters, topic, ..] = weights.trigger;
        let extra = topical * signals.topical_words
            + pairs * signals.pairs.near
            + letters * signals.letters
            + topic * signals.topic * self.demand.topicality.sqrt();
        (signals.words + extra).max(0.0)
    }

    /// The score that some skill or other would reach by chance. A rival below it changes nothing.
    fn background(&self, weights: &Weights) -> f32 {
        let [_, _, _, _, base, spread, rarity, topicality, ..] = weights.trigger;
        let demand = self.demand;
        let usual = base
            + spread * demand.spread
            + rarity * demand.rarity.sqrt()
            + topicality * demand.topicality.sqrt();
        // Chance explains one shared word, but hardly all that is specific in a prompt, however short.
        let covered = if self.own.shared_words < 2 {
            0.0
        } else {
            self.own.specific_words / (demand.specificity + SMOOTHING)
        };
        (usual * (1.0 - covered.powi(3))).max(0.0)
    }

    fn strongest(&self, weights: &Weights) -> Option<(usize, f32)> {
        let scores = self.rivals.iter().map(|(skill, signals)| (*skill, self.score(signals, weights)));
        scores.rev().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, score)| score > self.background(weights))
    }

    /// The rival that does better than both the skill and chance.
    pub(crate) fn winner(&self, weights: &Weights) -> Option<usize> {
        self.strongest(weights)
            .filter(|&(_, score)| score >= self.score(&self.own, weights))
            .map(|(skill, _)| skill)
    }

    /// That the skill fires.
    pub fn probability(&self, weights: &Weights) -> f32 {
        (1.0 + (-self.log_odds(weights)).exp()).recip()
    }

    /// The log-odds that the skill fires.
    pub fn log_odds(&self, weights: &Weights) -> f32 {
        let [.., margin, beaten, excluded, bias] = weights.trigger;
        let level = |score: f32| (score + SMOOTHING).ln();
        let (own, chance) = (level(self.score(&self.own, weights)), level(self.background(weights)));
        let to_beat = self.strongest(weights).map_or(chance, |(_, score)| level(score));
        let defeat = (STEEPNESS * (to_beat - own.max(chance)).max(0.0)).tanh();
        let turned_away = self.own.excluded / (self.demand.rarity + SMOOTHING);
        let by_words = bias + margin * (own - to_beat);
        by_words.max(by_words * (1.0 - self.language_gap).powi(2)) - beaten * defeat - excluded * turned_away
    }
}
