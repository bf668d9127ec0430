//! Finding skills that are described alike, without comparing all pairs.

use jeito_core::Skill;
use rayon::prelude::*;

use crate::entry::{Entry, by_name};

use crate::reader::{Reader, read_all};
use crate::signals::strengths;
use crate::vocabulary::Figures;
use crate::words::{Term, TermMap};

/// Two entries are compared only if one term is among this many of the weightiest of both.
const KEY_TERMS: usize = 6;
/// Among those with the same key term, an entry is compared with this many, which sorting makes the most alike.
const WINDOW: usize = 6;
/// The cosine from which two entries compete.
const ALIKE: f32 = 0.65;
/// The cosine from which they compete even if each has a name that the other does not mention.
const SAME: f32 = 0.9;
const MOST_PAIRS_EACH: usize = 3;
const MOST_WORDS: usize = 6;

/// Two skills that compete for the same prompts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rivalry {
    /// The position of the one that comes first.
    pub first: usize,
    /// That of the other.
    pub second: usize,
    /// The most telling words that they share, as the first has them.
    pub words: Vec<String>,
}

/// A description's terms in order, with weights whose squares add up to 1, and the terms of the name.
struct Vector {
    weights: Vec<(Term, f32)>,
    name: Vec<Term>,
}

impl Vector {
    fn new(entry: &Entry, reader: &mut Reader) -> Self {
        let mut weights = strengths(entry, &reader.terms(&entry.wanted, entry.language));
        for (term, weight) in &mut weights {
            *weight *= Figures::of(*term).rarity();
        }
        let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        for (_, weight) in &mut weights {
            *weight /= length;
        }
        Self { weights, name: reader.terms(&entry.name, entry.language) }
    }

    fn weight(&self, term: Term) -> Option<f32> {
        Some(self.weights[self.weights.binary_search_by_key(&term, |&(own, _)| own).ok()?].1)
    }

    fn cosine(&self, other: &Self) -> f32 {
        let (mut own, mut others, mut sum) = (0, 0, 0.0);
        while let (Some(a), Some(b)) = (self.weights.get(own), other.weights.get(others)) {
            sum += if a.0 == b.0 { a.1 * b.1 } else { 0.0 };
            own += usize::from(a.0 <= b.0);
            others += usize::from(b.0 <= a.0);
        }
        sum
    }

    fn has_name_of(&self, other: &Self) -> bool {
        other.name.iter().all(|&term| self.weight(term).is_some() || self.name.contains(&term))
    }

    fn key_terms(&self, holders: &TermMap<u32>) -> Vec<Term> {
        let mut shared: Vec<_> = self.weights.iter().filter(|(term, _)| holders[term] > 1).collect();
        shared.sort_by(|a, b| b.1.total_cmp(&a.1));
        shared.into_iter().take(KEY_TERMS).map(|&(term, _)| term).collect()
    }
}

/// The pairs of `skills` that are described so alike that they compete for the same prompts, in their order.
pub fn rivals(skills: &[&Skill]) -> Vec<Rivalry> {
    let read = |reader: &mut Reader, &(position, skill): &(usize, &Skill)| {
        let entry = Entry::uncut(position, skill);
        (Vector::new(&entry, reader), entry)
    };
    let (vectors, entries): (Vec<_>, Vec<_>) =
        read_all(&by_name(skills.iter().copied().enumerate()), read).into_iter().unzip();
    let alike = candidates(&vectors).into_par_iter().with_min_len(1024).filter_map(|(a, b)| {
        let cosine = vectors[a].cosine(&vectors[b]);
        // Skills from one template differ only in their subject, which is enough for a model.
        let share_subject = || vectors[a].has_name_of(&vectors[b]) || vectors[b].has_name_of(&vectors[a]);
        let are_alike = cosine >= SAME || cosine >= ALIKE && share_subject();
        (are_alike && can_compete(&entries[a], &entries[b]) && can_compete(&entries[b], &entries[a]))
            .then_some((cosine, a, b))
    });
    let mut alike: Vec<(f32, usize, usize)> = alike.collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut pairs_of, mut reader, mut rivalries) = (vec![0; entries.len()], Reader::default(), Vec::new());
    for (_, a, b) in alike {
        if pairs_of[a].max(pairs_of[b]) < MOST_PAIRS_EACH {
            pairs_of[a] += 1;
            pairs_of[b] += 1;
            let (first, second) = if entries[a].skill < entries[b].skill { (a, b) } else { (b, a) };
            let words = shared_words(&entries[first], &vectors[second], &mut reader);
            rivalries.push(Rivalry { first: entries[first].skill, second: entries[second].skill, words });
        }
    }
    rivalries.sort_by_key(|rivalry| (rivalry.first, rivalry.second));
    rivalries
}

fn candidates(vectors: &[Vector]) -> Vec<(usize, usize)> {
    let (mut filed, mut holders) = (Vec::new(), TermMap::default());
    for &(term, _) in vectors.iter().flat_map(|vector| &vector.weights) {
        *holders.entry(term).or_default() += 1;
    }
    for (entry, vector) in vectors.iter().enumerate() {
        let keys = vector.key_terms(&holders);
        // Entries with the same key terms, and then with the same terms, end up side by side.
        let digest =
            |terms: &mut dyn Iterator<Item = Term>| terms.fold(0, |digest, term| digest ^ term.short());
        let likeness =
            (digest(&mut keys.iter().copied()), digest(&mut vector.weights.iter().map(|&(term, _)| term)));
        filed.extend(
            keys.iter().enumerate().map(|(at, &key)| (key, keys[(at + 1) % keys.len()], likeness, entry)),
        );
    }
    filed.sort_unstable();
    let mut pairs = Vec::new();
    for (at, &(key, .., entry)) in filed.iter().enumerate() {
        let following = filed[at + 1..].iter().take(WINDOW).take_while(|other| other.0 == key);
        pairs.extend(following.map(|&(.., other)| (entry.min(other), entry.max(other))));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// A name alone says too little to judge, namesakes have a worse problem, and a description that names the other
/// skill has drawn the line.
fn can_compete(entry: &Entry, other: &Entry) -> bool {
    let name = other.name.rsplit(':').next().unwrap_or_default();
    let names_other =
        |text: &str| text.split(|mark: char| !mark.is_alphanumeric() && mark != '-').any(|word| word == name);
    let draws_line = names_other(&entry.excluded)
        || name.contains('-') && names_other(&entry.wanted) && !other.wanted.contains(name);
    !entry.wanted.is_empty() && entry.name != other.name && !draws_line
}

fn shared_words(entry: &Entry, other: &Vector, reader: &mut Reader) -> Vec<String> {
    let mut shared: Vec<(f32, Term, &str)> = Vec::new();

    entry.language.senses(&entry.wanted, |sense| {
        if let Some(term) = reader.term(sense.english)
            && let Some(weight) = other.weight(term)
            && !shared.iter().any(|&(_, known, typed)| known == term || typed == sense.typed)
        {
            shared.push((weight, term, sense.typed));
        }
    });

    shared.sort_by(|a, b| b.0.total_cmp(&a.0));
    shared.into_iter().take(MOST_WORDS).map(|(.., typed)| typed.to_owned()).collect()
}
