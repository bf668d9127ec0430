//! Whether a model would pick a skill, judged from the catalog alone.

use std::sync::OnceLock;

use jeito_core::{Catalog, Library, Skill};

use serde::{Deserialize, Serialize};

use crate::entry::{Entry, by_name};
use crate::foreign;
use crate::index::{Index, Scores};
use crate::model::{Contest, Demand, Weights};
use crate::query::Query;
use crate::reader::{Language, Reader, read_all};

use crate::signals::{Profile, Signals, strengths};

/// How many of the best matches get a close look as rivals.
const RIVALS: usize = 6;
/// A verdict needs at least this probability, for or against.
const CONFIDENT: f32 = 0.85;
/// A word that a larger share of published descriptions has is not worth reporting as missing.
const EVERYDAY: f32 = 0.1;

/// Predicts whether a skill fires. It sees what the model sees, and so never a body.
///
/// A skill's probability depends on its own entry and on the strongest rival for the prompt. No other skill moves it.
pub struct Predictor {
    entries: Vec<Entry>,
    profiles: Vec<OnceLock<Box<Profile>>>,
    /// For each skill of the library, its place among the entries.
    places: Vec<Option<usize>>,
    index: Index,
}

/// What is expected of one skill on one prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// That the skill fires, if the prompt was as likely to be meant for it as not.
    pub probability: f32,
    /// The probability, in a word.
    pub verdict: Verdict,
    /// The position in [`Library::skills`] of the skill that takes the prompt from it, if one does.
    pub rival: Option<usize>,
    /// The prompt's words that its entry has, strongest first.
    pub matched: Vec<String>,
    /// The prompt's telling words that its entry lacks, as typed, the most telling first.
    pub missing: Vec<String>,
}

/// Whether a skill fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Very likely.
    Fires,
    /// Very likely not.
    Silent,
    /// The words do not tell.
    Unsure,
}

impl Verdict {
    /// The verdict for the probability that a skill fires.
    pub fn of(probability: f32) -> Self {
        if probability >= CONFIDENT {
            Self::Fires
        } else if probability <= 1.0 - CONFIDENT {
            Self::Silent
        } else {
            Self::Unsure
        }
    }

    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fires => "fires",
            Self::Silent => "silent",
            Self::Unsure => "unsure",
        }
    }
}

/// A prompt, and the entries that match it best.
struct Field<'a> {
    query: Query<'a>,
    foreign_share: f32,
    best: Vec<(usize, Signals)>,
}

impl Predictor {
    /// Over each entry as the host shows it: shortened, reduced to a name or absent.
    pub fn new(catalog: &Catalog) -> Self {
        let listed = catalog.entries.iter().enumerate().filter(|(_, entry)| !entry.span.is_empty());
        let skills = by_name(listed.map(|(position, entry)| (position, entry.skill)));
        Self::over(&skills, catalog.entries.len(), |position, _| {
            Entry::shown(position, catalog, &catalog.entries[position])
        })
    }

    /// Over every offered skill, as it would be shown if nothing were cut for lack of room.
    pub fn uncut(library: &Library) -> Self {
        Self::over(&by_name(library.skills().iter().enumerate()), library.skills().len(), Entry::uncut)
    }

    fn over(
        skills: &[(usize, &Skill)],
        library_size: usize,
        entry: impl Fn(usize, &Skill) -> Entry + Sync,
    ) -> Self {
        let read = |reader: &mut Reader, &(position, skill): &(usize, &Skill)| {
            let entry = entry(position, skill);
            (strengths(&entry, &entry.terms(reader)), entry)
        };
        let (strengths, entries): (Vec<_>, Vec<_>) = read_all(skills, read).into_iter().unzip();
        let (mut index, mut places) = (Index::default(), vec![None; library_size]);
        for (place, (entry, strengths)) in entries.iter().zip(strengths).enumerate() {
            index.add(place, &strengths);
            places[entry.skill] = Some(place);
        }
        Self { profiles: entries.iter().map(|_| OnceLock::new()).collect(), entries, places, index }
    }

    /// The prediction for the skill at this position in [`Library::skills`]. `None` if the model cannot see it.
    pub fn predict(&self, prompt: &str, skill: usize) -> Option<Prediction> {
        let place = (*self.places.get(skill)?)?;
        Some(self.prediction(&self.field(prompt, 0), place))
    }

    /// Up to `top` skills that share a word with `prompt`, the most likely to fire first.
    ///
    /// On ordinary talk these are seldom [`Verdict::Fires`], but there may well be some.
    pub fn best(&self, prompt: &str, top: usize) -> Vec<(usize, Prediction)> {
        let field = self.field(prompt, top);
        let predictions =
            field.best.iter().map(|&(place, _)| (self.entries[place].skill, self.prediction(&field, place)));
        let mut predictions: Vec<_> = predictions.collect();
        predictions.sort_by(|a, b| b.1.probability.total_cmp(&a.1.probability));
        predictions.truncate(top);
        predictions
    }

    /// What [`Self::predict`] would weigh.
    #[doc(hidden)]
    pub fn contest(&self, prompt: &str, skill: usize) -> Option<Contest> {
        let place = (*self.places.get(skill)?)?;
        Some(self.contest_in(&self.field(prompt, 0), place))
    }

    /// The same for the entry that shares the most with `prompt`, which no fitted weight helps to choose.
    #[doc(hidden)]
    pub fn hardest_contest(&self, prompt: &str) -> Option<Contest> {
        let field = self.field(prompt, 0);
        Some(self.contest_in(&field, field.best.first()?.0))
    }

    fn profile(&self, place: usize) -> &Profile {
        self.profiles[place]
            .get_or_init(|| Box::new(Profile::new(&self.entries[place], &mut Reader::default())))
    }

    /// With at least `count` entries, if so many match.
    fn field<'a>(&self, prompt: &'a str, count: usize) -> Field<'a> {
        let (query, mut scores) = (Query::new(prompt), Scores::new(self.entries.len()));
        scores.add(&self.index, &query, |term| term.rarity);
        let best = scores
            .best(count.max(RIVALS))
            .into_iter()
            .map(|(place, _)| (place, self.profile(place).signals(&query)));
        Field { best: best.collect(), foreign_share: foreign::share(prompt, Language::of(prompt)), query }
    }

    fn contest_in(&self, field: &Field, place: usize) -> Contest {
        let others = field.best.iter().take(RIVALS).filter(|&&(other, _)| other != place);
        let entry = &self.entries[place];
        Contest {
            demand: Demand::of(&field.query),
            own: self.profile(place).signals(&field.query),
            language_gap: foreign::gap(field.foreign_share, foreign::share(&entry.wanted, entry.language)),
            rivals: others.map(|&(other, signals)| (self.entries[other].skill, signals)).collect(),
        }
    }

    fn prediction(&self, field: &Field, place: usize) -> Prediction {
        let (contest, weights) = (self.contest_in(field, place), Weights::shipped());
        let (query, profile) = (&field.query, self.profile(place));
        let probability = contest.probability(weights);
        let verdict = Verdict::of(probability);
        let matched = query.words_by(|term| Some(profile.strength(term.term)? * term.weight * term.rarity));
        let missing = query.words_by(|term| {
            let is_telling = term.is_likeliest
                && term.figures.frequency() < EVERYDAY
                && term.typed.contains(char::is_alphabetic);
            let is_lacking =
                profile.strength(term.term).is_none() && !matched.iter().any(|word| word == term.typed);
            (is_telling && is_lacking).then_some(term.rarity * term.topicality)
        });
        let rival = contest.winner(weights).filter(|_| verdict != Verdict::Fires);
        Prediction { probability, verdict, rival, matched, missing }
    }
}
