//! Search: the skills that suit a prompt, best first.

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
/// How many skills are read at a time while indexing.
const BATCH: usize = 4096;

/// Ranks the skills that the model is offered, by name, description and body.
pub struct Router {
    indexes: Indexes,
    details: Vec<Details>,
}

/// Entries with their scores, best first.
type Scored = Vec<(usize, f32)>;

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
    /// Indexes the skills, for many prompts. For a few, [`scan`] is quicker.
    pub fn new(library: &Library) -> Self {
        let read = |reader: &mut Reader, &(position, skill): &(usize, &Skill)| {
            let text = Text::read(library, position, skill);
            let body = text.body.terms(reader);
            (text.strengths(&text.entry.terms(reader), &body), Details::new(&text, &body, reader))
        };
        let mut router = Self { indexes: Indexes::default(), details: Vec::new() };
        for batch in by_name(library.skills().iter().enumerate()).chunks(BATCH) {
            for (strengths, details) in read_all(batch, read) {
                router.indexes.add(&strengths);
                router.details.push(details);
            }
        }
        router
    }

    /// Up to `top` skills that share a word with `prompt`, best first. A smaller `top` gives the start of the same list.
    pub fn find(&self, prompt: &str, top: usize) -> Vec<Match> {
        let query = Query::new(prompt);
        let (best, rest) = self.indexes.best(&query, top);
        self.indexes.ranked(&query, self.measure(&query, &best), &rest, top)
    }

    /// What [`Self::find`] would put in order.
    #[doc(hidden)]
    pub fn shortlist(&self, prompt: &str) -> Vec<Shortlisted> {
        let query = Query::new(prompt);
        self.measure(&query, &self.indexes.best(&query, 0).0)
    }

    fn measure(&self, query: &Query, best: &Scored) -> Vec<Shortlisted> {
        for &(entry, _) in best {
            self.details[entry].profile.touch();
            self.details[entry].body.touch();
        }
        let measured = |&(entry, score): &(usize, f32)| {
            self.details[entry].measure(query, entry, self.indexes.skills[entry], score)
        };
        best.iter().map(measured).collect()
    }
}

/// What [`Router::find`] gives, without an index: each skill is searched for the prompt's words, and then let go.
///
/// It costs about a quarter of [`Router::new`]. Nothing is kept, so nothing can be stale.
pub fn scan(library: &Library, prompt: &str, top: usize) -> Vec<Match> {
    let (query, offered) = (Query::new(prompt), by_name(library.skills().iter().enumerate()));
    let (sieve, mut indexes) = (Sieve::new(&query), Indexes::default());
    let text = |entry: usize| Text::read(library, offered[entry].0, offered[entry].1);
    let sifted = |reader: &mut Reader, entry| {
        let (text, mut sift) = (text(entry), |part: &str, language| sieve.terms(reader, part, language));
        text.strengths(&text.entry.terms_by(&mut sift), &text.body.terms_by(sift))
    };
    let found: Vec<Strengths> =
        (0..offered.len()).into_par_iter().with_min_len(16).map_init(Reader::default, sifted).collect();
    for strengths in found {
        indexes.add(&strengths);
    }
    let (best, rest) = indexes.best(&query, top);
    let measured = |reader: &mut Reader, &(entry, score): &(usize, f32)| {
        let text = text(entry);
        Details::new(&text, &text.body.terms(reader), reader).measure(
            &query,
            entry,
            indexes.skills[entry],
            score,
        )
    };
    let shortlist = best.par_iter().with_min_len(SHORTLIST / 2).map_init(Reader::default, measured).collect();
    indexes.ranked(&query, shortlist, &rest, top)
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

    fn ranked(
        &self,
        query: &Query,
        mut shortlist: Vec<Shortlisted>,
        rest: &Scored,
        top: usize,
    ) -> Vec<Match> {
        let weights = Weights::shipped();
        shortlist.sort_by(|a, b| b.score(weights).total_cmp(&a.score(weights)));
        let close = shortlist.iter().map(|found| (found.entry, positive(found.score(weights))));
        // The rest keep the index's order, below the last that had a close look.
        let last = close.clone().next_back().map_or(0.0, |(_, score)| score);
        let distant = rest.iter().map(|&(entry, score)| (entry, last * (score / rest[0].1)));
        let found = close.chain(distant).take(top);
        found
            .map(|(entry, score)| Match {
                skill: self.skills[entry],
                score,
                words: self.matched(query, entry),
            })
            .collect()
    }

    fn matched(&self, query: &Query, entry: usize) -> Vec<String> {
        query.words_by(|term| {
            let whole = self.whole.strength(term.term, entry)? * self.rarity_anywhere(term);
            Some(term.weight * (whole + self.head.strength(term.term, entry).unwrap_or(0.0) * term.rarity))
        })
    }
}
