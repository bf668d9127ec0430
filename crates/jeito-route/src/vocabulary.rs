//! How common each term is among published skills, and what it is about. `examples/vocabulary.rs` makes the file.
//!
//! The file is a hash table that is used where it lies, so it costs nothing at start-up: the number of skills
//! counted, then the slots, then the topics. It holds hashes and counts, and no text.

use crate::entry::body_start;
use crate::reader::{Language, Reader};
use crate::words::Term;

static FILE: &[u8] = include_bytes!("../data/vocabulary.bin");

const HEADER_BYTES: usize = 2;
const SLOTS: usize = 1 << 15;
/// A term's short hash, its three counts, and the number of its topic from 1.
const SLOT_BYTES: usize = 12;
/// A scale, and a byte for each dimension.
const TOPIC_BYTES: usize = 4 + TOPICS;

/// The dimensions of a [`Topic`].
pub const TOPICS: usize = 32;

/// A direction in which terms lie together if the same skills use them.
pub type Topic = [f32; TOPICS];

/// How many skills have a term.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// In the name or description.
    pub head: u16,
    /// Anywhere.
    pub anywhere: u16,
    /// Both there and in the body.
    pub both: u16,
}

/// What is known of one term. All is zero for one that no published skill uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Figures {
    counts: Counts,
    topic: u16,
}

fn number(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn skills_counted() -> f32 {
    number(FILE, 0).into()
}

fn probes(hash: u32) -> impl Iterator<Item = usize> {
    (0..SLOTS).map(move |step| HEADER_BYTES + (hash as usize % SLOTS + step) % SLOTS * SLOT_BYTES)
}

fn rarity(holders: f32, skills: f32) -> f32 {
    ((skills + 1.0) / (holders + 0.5)).ln()
}

impl Figures {
    pub(crate) fn of(term: Term) -> Self {
        let slots = probes(term.short()).map(|at| &FILE[at..at + SLOT_BYTES]);
        let slot =
            slots.take_while(|slot| number(slot, 6) > 0).find(|slot| slot[..4] == term.short().to_le_bytes());
        slot.map_or_else(Self::default, |slot| Self {
            counts: Counts { head: number(slot, 4), anywhere: number(slot, 6), both: number(slot, 8) },
            topic: number(slot, 10),
        })
    }

    pub(crate) fn is_common(self) -> bool {
        self.counts.anywhere >= 5
    }

    /// The share of descriptions that have it.
    pub(crate) fn frequency(self) -> f32 {
        f32::from(self.counts.head) / skills_counted()
    }

    /// Its inverse document frequency among descriptions.
    pub(crate) fn rarity(self) -> f32 {
        rarity(self.counts.head.into(), skills_counted())
    }

    /// The same over whole skills, counting also a library of `skills` in which `holders` have it.
    pub(crate) fn rarity_anywhere(self, holders: usize, skills: usize) -> f32 {
        rarity(f32::from(self.counts.anywhere) + holders as f32, skills_counted() + skills as f32)
    }

    /// From 0 to 1: how often a skill that uses the term is about it.
    pub(crate) fn topicality(self) -> f32 {
        ((f32::from(self.counts.both) + 0.5) / (f32::from(self.counts.anywhere) + 5.0)).sqrt()
    }

    pub(crate) fn add_topic(self, weight: f32, sum: &mut Topic) {
        let Some(row) = usize::from(self.topic).checked_sub(1) else { return };
        let row = &FILE[HEADER_BYTES + SLOTS * SLOT_BYTES + row * TOPIC_BYTES..][..TOPIC_BYTES];
        let scale = weight * f32::from_le_bytes([row[0], row[1], row[2], row[3]]);
        for (sum, byte) in sum.iter_mut().zip(&row[4..]) {
            *sum += scale * f32::from(byte.cast_signed());
        }
    }
}

pub(crate) fn unit(topic: Topic) -> Topic {
    let length = topic.iter().map(|part| part * part).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    topic.map(|part| part / length)
}

/// The hashes of the terms in as much of `text` as is indexed, untranslated.
pub fn terms(text: &str) -> Vec<u32> {
    Reader::default().terms(body_start(text), Language::English).into_iter().map(Term::short).collect()
}

/// Such a text must not be counted: the file is what tells an English word from a Portuguese one.
pub fn is_portuguese(text: &str) -> bool {
    Language::by_grammar(text) == Some(Language::Portuguese)
}

/// The file for `terms`, of which the commonest come first. Those that would crowd the table are left out.
pub fn encode(skills: u16, terms: impl Iterator<Item = (u32, Counts, Option<Topic>)>) -> Vec<u8> {
    let mut file = skills.to_le_bytes().to_vec();
    file.resize(HEADER_BYTES + SLOTS * SLOT_BYTES, 0);
    let mut topics = 0;
    for (hash, counts, topic) in terms.take(SLOTS * 3 / 4) {
        let Some(at) = probes(hash).find(|&at| number(&file, at + 6) == 0) else { break };
        if let Some(topic) = topic {
            let scale = topic.iter().fold(f32::MIN_POSITIVE, |largest, part| part.abs().max(largest)) / 127.0;
            file.extend(scale.to_le_bytes());
            file.extend(topic.map(|part| ((part / scale).round() as i8).cast_unsigned()));
            topics += 1;
        }
        let numbers = [counts.head, counts.anywhere, counts.both, topic.map_or(0, |_| topics)];
        file[at..at + 4].copy_from_slice(&hash.to_le_bytes());
        file[at + 4..at + SLOT_BYTES].copy_from_slice(numbers.map(u16::to_le_bytes).as_flattened());
    }
    file
}
