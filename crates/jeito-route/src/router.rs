//! Search: the skills that suit a prompt, best first.

use std::borrow::Borrow;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use jeito_core::{Library, Skill};
use rayon::prelude::*;

use crate::entry::{Body, Entry, by_name};
use crate::index::{Index, Scores, saturated, tally};
use crate::model::{Shortlisted, Weights};
use crate::query::{Query, QueryTerm};
use crate::reader::{Reader, read_all};
use crate::sieve::Sieve;
use crate::signals::{Profile, Sequence, strengths};
use crate::words::Term;

/// How many skills get a close look.
const SHORTLIST: usize = 16;
/// Indexing costs about as much as this many scans.
const SCANS_BEFORE_INDEXING: usize = 4;
/// The texts of more skills than this take too much memory to keep for scanning.
const MOST_SCANNED: usize = 40_000;
/// How many skills are read at a time while indexing.
const BATCH: usize = 4096;

/// Ranks the skills that the model is offered, by name, description and body.
pub struct Router(Source);

/// Entries with their scores, best first.
type Scored = Vec<(usize, f32)>;

enum Source {
    Indexed(Indexed),
    Scanned { texts: Vec<Text>, scans: AtomicUsize, indexed: OnceLock<Indexed> },
}

/// A skill that suits a prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// Its position in [`Library::skills`].
    pub skill: usize,
    /// Above zero, and higher is better. A lead of 1 makes a skill about three times as likely to be the one meant.
    pub score: f32,
    /// The prompt's own words that matched, strongest first.
    pub words: Vec<String>,
}

impl Router {
    /// Indexes the skills, for many prompts.
    pub fn new(library: &Library) -> Self {
        let offered = by_name(library.skills().iter().enumerate());
        Self(Source::Indexed(Indexed::new(&offered, |&(position, skill)| {
            Text::read(library, position, skill)
        })))
    }

    /// Gives the same results as [`Self::new`], and the first of them sooner.
    ///
    /// It scans the skills for the words of each prompt, and indexes them only if the prompts keep coming. Nothing
    /// is stored, in `_cache_dir` or elsewhere, so nothing can be stale.
    pub fn cached(library: &Library, _cache_dir: &Path) -> Self {
        let offered = by_name(library.skills().iter().enumerate());
        if offered.len() > MOST_SCANNED {
            return Self::new(library);
        }
        let texts = offered
            .par_iter()
            .with_min_len(32)
            .map(|&(position, skill)| Text::read(library, position, skill));
        Self(Source::Scanned { texts: texts.collect(), scans: AtomicUsize::new(0), indexed: OnceLock::new() })
    }

    /// Up to `top` skills that share a word with `prompt`, best first. A smaller `top` gives the start of the same list.
    pub fn find(&self, prompt: &str, top: usize) -> Vec<Match> {
        let query = Query::new(prompt);
        self.search(&query, top, |indexes, mut shortlist, rest| {
            let weights = Weights::shipped();
            shortlist.sort_by(|a, b| b.score(weights).total_cmp(&a.score(weights)));
            let close = shortlist.iter().map(|found| (found.entry, positive(found.score(weights))));
            // The rest keep the index's order, below the last that had a close look.
            let last = close.clone().next_back().map_or(0.0, |(_, score)| score);
            let distant = rest.iter().map(|&(entry, score)| (entry, last * (score / rest[0].1)));
            let found = close.chain(distant).take(top);
            found
                .map(|(entry, score)| Match {
                    skill: indexes.skills[entry],
                    score,
                    words: indexes.matched(&query, entry),
                })
                .collect()
        })
    }

    /// What [`Self::find`] would put in order.
    #[doc(hidden)]
    pub fn shortlist(&self, prompt: &str) -> Vec<Shortlisted> {
        self.search(&Query::new(prompt), 0, |_, shortlist, _| shortlist)
    }

    fn search<T>(
        &self,
        query: &Query,
        top: usize,
        finish: impl FnOnce(&Indexes, Vec<Shortlisted>, &[(usize, f32)]) -> T,
    ) -> T {
        let indexed = match &self.0 {
            Source::Indexed(indexed) => indexed,
            Source::Scanned { texts, scans, .. }
                if scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_INDEXING =>
            {
                let indexes = Indexes::scan(texts, query);
                let (best, rest) = indexes.best(query, top);
                let read = |reader: &mut Reader, &(entry, score): &(usize, f32)| {
                    let details = Details::new(&texts[entry], &texts[entry].body.terms(reader), reader);
                    details.measure(query, entry, indexes.skills[entry], score)
                };
                let shortlist =
                    best.par_iter().with_min_len(SHORTLIST / 2).map_init(Reader::default, read).collect();
                return finish(&indexes, shortlist, &rest);
            }
            Source::Scanned { texts, indexed, .. } => indexed.get().unwrap_or_else(|| {
                // Built outside the lock: a thread of the pool that waited there could be needed for the building.
                let built = Indexed::new(texts, |text| text);
                indexed.get_or_init(|| built)
            }),
        };
        let Indexed { indexes, details } = indexed;
        let (best, rest) = indexes.best(query, top);
        let shortlist = best
            .into_iter()
            .map(|(entry, score)| details[entry].measure(query, entry, indexes.skills[entry], score));
        finish(indexes, shortlist.collect(), &rest)
    }
}

/// Keeps the order, and all but the weakest scores as they are.
fn positive(score: f32) -> f32 {
    score.max(0.0) + (-score.abs()).exp().ln_1p()
}

struct Text {
    entry: Entry,
    body: Body,
}

/// How strongly one skill has each of its terms.
struct Strengths {
    skill: usize,
    head: Vec<(Term, f32)>,
    whole: Vec<(Term, f32)>,
}

impl Text {
    fn read(library: &Library, position: usize, skill: &Skill) -> Self {
        Self { entry: Entry::whole(position, skill), body: Body::read(library, skill) }
    }

    /// Over the whole skill this is BM25F, in which the description counts twice.
    fn strengths(&self, head: &[Term], body: &[Term]) -> Strengths {
        let (in_head, in_body) = (2.0 / self.entry.verbosity(), 1.0 / self.body.verbosity());
        let counted =
            head.iter().map(|&term| (term, in_head)).chain(body.iter().map(|&term| (term, in_body)));
        let whole =
            tally(counted.collect()).iter().map(|&(term, count)| (term, saturated(count, 0.8))).collect();
        Strengths { skill: self.entry.skill, head: strengths(&self.entry, head), whole }
    }
}

struct Details {
    profile: Profile,
    body: Sequence,
}

impl Details {
    fn new(text: &Text, body: &[Term], reader: &mut Reader) -> Self {
        Self { profile: Profile::new(&text.entry, reader), body: Sequence::new(body) }
    }

    fn measure(&self, query: &Query, entry: usize, skill: usize, score: f32) -> Shortlisted {
        Shortlisted::new(skill, entry, query, score, &self.profile.signals(query), self.body.pairs(query))
    }
}

#[derive(Default)]
struct Indexes {
    /// Each entry's position in the library.
    skills: Vec<usize>,
    head: Index,
    whole: Index,
}

impl Indexes {
    /// The indexes of the query's terms alone.
    fn scan(texts: &[Text], query: &Query) -> Self {
        let sieve = Sieve::new(query);
        let read = |reader: &mut Reader, text: &Text| {
            let mut sift = |part: &str, language| sieve.terms(reader, part, language);
            text.strengths(&text.entry.terms_by(&mut sift), &text.body.terms_by(sift))
        };
        let found: Vec<Strengths> = read_all(texts, read);
        let mut indexes = Self::default();
        for strengths in &found {
            indexes.add(strengths);
        }
        indexes
    }

    fn add(&mut self, strengths: &Strengths) {
        self.head.add(self.skills.len(), &strengths.head);
        self.whole.add(self.skills.len(), &strengths.whole);
        self.skills.push(strengths.skill);
    }

    fn rarity_anywhere(&self, term: &QueryTerm) -> f32 {
        term.figures.rarity_anywhere(self.whole.holders(term.term), self.skills.len())
    }

    /// The shortlist, and as many entries after it as make `top`.
    fn best(&self, query: &Query, top: usize) -> (Scored, Scored) {
        let mut scores = Scores::new(self.skills.len());
        scores.add(&self.head, query, |term| term.rarity);
        scores.add(&self.whole, query, |term| 1.5 * self.rarity_anywhere(term));
        let mut best = scores.best(top.max(SHORTLIST));
        let rest = best.split_off(best.len().min(SHORTLIST));
        (best, rest)
    }

    fn matched(&self, query: &Query, entry: usize) -> Vec<String> {
        query.words_by(|term| {
            let whole = self.whole.strength(term.term, entry)? * self.rarity_anywhere(term);
            Some(term.weight * (whole + self.head.strength(term.term, entry).unwrap_or(0.0) * term.rarity))
        })
    }
}

#[derive(Default)]
struct Indexed {
    indexes: Indexes,
    details: Vec<Details>,
}

impl Indexed {
    fn new<'a, S: Sync, T: Borrow<Text>>(sources: &'a [S], text: impl Fn(&'a S) -> T + Sync) -> Self {
        let read = |reader: &mut Reader, source| {
            let text = text(source);
            let text: &Text = text.borrow();
            let body = text.body.terms(reader);
            (text.strengths(&text.entry.terms(reader), &body), Details::new(text, &body, reader))
        };
        let mut indexed = Self::default();
        for batch in sources.chunks(BATCH) {
            for (strengths, details) in read_all(batch, read) {
                indexed.indexes.add(&strengths);
                indexed.details.push(details);
            }
        }
        indexed
    }
}
