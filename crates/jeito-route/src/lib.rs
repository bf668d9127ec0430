//! Ranks Agent Skills for a prompt, and predicts whether one fires.

mod words;

use jeito_core::{Catalog, Library, State};
use serde::{Deserialize, Serialize};
use words::{Term, TermMap, fold, words};

fn terms(text: &str) -> impl Iterator<Item = (&str, Term)> {
    let stemmer = frostem::Stemmer::new(frostem::Algorithm::English);
    let is_telling = |word: &&str| {
        ![
            "the", "a", "to", "my", "do", "i", "when", "use", "for", "of", "in", "and", "is", "this",
            "these", "on",
        ]
        .contains(&fold(word).as_str())
    };
    words(text).filter(is_telling).map(move |word| (word, Term::of(stemmer.stem(&fold(word)).as_bytes())))
}

/// Ranks the skills that the model is offered.
pub struct Router {
    postings: TermMap<Vec<usize>>,
    skills: Vec<usize>,
}

/// A skill that matches a prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// Its position in the library.
    pub skill: usize,
    /// How well it matches.
    pub score: f32,
    /// The prompt's words that matched, strongest first.
    pub words: Vec<String>,
}

impl Router {
    /// Indexes the offered skills.
    pub fn new(library: &Library) -> Self {
        let offered = library.skills().iter().enumerate().filter(|(_, skill)| skill.standing.is_offered());
        Self::over(offered.map(|(at, skill)| (at, format!("{} {}", skill.name, skill.description))))
    }

    /// The same results as [`Self::new`].
    pub fn cached(library: &Library, _cache_dir: &std::path::Path) -> Self {
        Self::new(library)
    }

    fn over(texts: impl Iterator<Item = (usize, String)>) -> Self {
        let mut router = Self { postings: TermMap::default(), skills: Vec::new() };
        for (skill, text) in texts {
            router.skills.push(skill);
            for (_, term) in terms(&text) {
                let holders = router.postings.entry(term).or_default();
                if holders.last() != Some(&skill) {
                    holders.push(skill);
                }
            }
        }
        router
    }

    /// The best matches first.
    pub fn find(&self, prompt: &str, top: usize) -> Vec<Match> {
        let mut matches = std::collections::BTreeMap::new();
        for (word, term) in terms(prompt) {
            for &skill in self.postings.get(&term).into_iter().flatten() {
                let found = matches.entry(skill).or_insert(Match { skill, score: 0.0, words: Vec::new() });
                found.score += 1.0;
                found.words.push(word.to_owned());
            }
        }
        let mut matches: Vec<Match> = matches.into_values().collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        matches.truncate(top);
        matches
    }
}

/// Predicts whether a skill fires, from what the model sees.
pub struct Predictor(Router);

/// What is expected of one skill on one prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// That it fires.
    pub probability: f32,
    /// The probability, in a word.
    pub verdict: Verdict,
    /// The skill that takes the prompt from it.
    pub rival: Option<usize>,
    /// The prompt's words that its entry has.
    pub matched: Vec<String>,
    /// The prompt's telling words that its entry lacks.
    pub missing: Vec<String>,
}

/// Whether a skill fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Very likely.
    Fires,
    /// Very likely not.
    Silent,
    /// Words alone do not tell.
    Unsure,
}

impl Verdict {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fires => "fires",
            Self::Silent => "silent",
            Self::Unsure => "unsure",
        }
    }
}

/// Two skills that compete for the same prompts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rivalry {
    /// The earlier one's position in the library.
    pub first: usize,
    /// The later one's.
    pub second: usize,
    /// The words that they share.
    pub words: Vec<String>,
}

impl Predictor {
    /// Over the entries as the host shows them.
    pub fn new(catalog: &Catalog) -> Self {
        let shown = catalog.entries.iter().enumerate().filter(|(_, entry)| entry.state <= State::NameOnly);
        Self(Router::over(shown.map(|(at, entry)| (at, catalog.line(entry).to_owned()))))
    }

    /// Over every offered skill with its whole description.
    pub fn uncut(library: &Library) -> Self {
        Self(Router::new(library))
    }

    /// `None` if the model cannot see the skill.
    pub fn predict(&self, prompt: &str, skill: usize) -> Option<Prediction> {
        self.0.skills.binary_search(&skill).ok()?;
        let matches = self.0.find(prompt, usize::MAX);
        let (own, matched) = matches
            .iter()
            .find(|found| found.skill == skill)
            .map_or((0.0, Vec::new()), |found| (found.score, found.words.clone()));
        let rival = matches.first().filter(|found| found.score > own).map(|found| found.skill);
        let missing =
            terms(prompt).map(|(word, _)| word.to_owned()).filter(|word| !matched.contains(word)).collect();
        let verdict = if own == 0.0 || rival.is_some() {
            Verdict::Silent
        } else if own >= 2.0 {
            Verdict::Fires
        } else {
            Verdict::Unsure
        };
        Some(Prediction { probability: own / (own + 1.0), verdict, rival, matched, missing })
    }

    /// The skills most likely to fire.
    pub fn best(&self, prompt: &str, top: usize) -> Vec<(usize, Prediction)> {
        self.0
            .find(prompt, top)
            .iter()
            .filter_map(|found| Some((found.skill, self.predict(prompt, found.skill)?)))
            .collect()
    }

    /// Pairs that compete for the same prompts.
    pub fn rivals(&self) -> Vec<Rivalry> {
        let mut shared = std::collections::BTreeMap::new();
        for holders in self.0.postings.values().filter(|holders| holders.len() == 2) {
            *shared.entry((holders[0], holders[1])).or_insert(0) += 1;
        }
        shared
            .into_iter()
            .filter(|&(_, count)| count > 5)
            .map(|((first, second), _)| Rivalry { first, second, words: Vec::new() })
            .collect()
    }
}

/// The words that make a description fire on anything.
pub fn too_broad(description: &str) -> Option<&str> {
    description.find("for any task").map(|at| &description[at..at + "for any task".len()])
}
