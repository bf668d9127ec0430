//! The Portuguese-English word list, read only once some text needs it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::{LazyLock, OnceLock};

use frostem::{Algorithm, Stemmer};

use crate::words::{fold, words};

pub(crate) const LONGEST_PHRASE: usize = 3;

/// A shorter stem is shared by words that have nothing in common.
const SHORTEST_STEM: usize = 3;

struct Line {
    first: Cow<'static, str>,
    /// The other words of a phrase.
    rest: &'static str,
    english: &'static str,
    stem: OnceLock<String>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!("../data/glossary.txt").lines().filter(|line| !line.starts_with('#'));
    let lines = lines.filter_map(|line| {
        let (portuguese, english) = line.split_once('\t')?;
        let (first, rest) = portuguese.split_once([' ', '-']).unwrap_or((portuguese, ""));
        Some(Line { first: fold(first), rest, english, stem: OnceLock::new() })
    });
    let mut lines: Vec<Line> = lines.collect();
    lines.sort_by(|a, b| a.first.cmp(&b.first));
    lines
});

/// The longest phrase that the folded words `ahead` start with: its number of words, and its translations.
pub(crate) fn look_up(ahead: &[Cow<str>]) -> Option<(usize, &'static str)> {
    let word = ahead.first()?;
    let (one, root) = (singular(word), stem(word));
    let start = if root.len() < SHORTEST_STEM { &*one } else { &root };
    let starting_with = |start: &'_ str| {
        let from = LINES.partition_point(|line| *line.first < *start);
        &LINES[from..from + LINES[from..].partition_point(|line| line.first.starts_with(start))]
    };
    let as_typed = if word.starts_with(start) { &[] } else { starting_with(word) };
    let fits = starting_with(start).iter().chain(as_typed).filter_map(|line| {
        let is_inflection =
            || root.len() >= SHORTEST_STEM && *line.stem.get_or_init(|| stem(&line.first)) == root;
        if line.first != *word && line.first != one && !is_inflection() {
            return None;
        }
        let mut length = 1;
        for wanted in words(line.rest).map(fold) {
            ahead.get(length).filter(|next| singular(next) == singular(&wanted))?;
            length += 1;
        }
        let shared = line.first.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
        let is_verb = line.first.ends_with('r');
        Some((
            (length, line.first == *word, line.first == one, shared, is_verb, Reverse(line.first.len())),
            line.english,
        ))
    });
    fits.max().map(|((length, ..), english)| (length, english))
}

/// The stemmer needs accents to undo these plurals, and people often type none.
pub(crate) fn singular(word: &str) -> Cow<'_, str> {
    const PLURALS: [(&str, &str); 8] = [
        ("oes", "ao"),
        ("aes", "ao"),
        ("ais", "al"),
        ("eis", "el"),
        ("ns", "m"),
        ("res", "r"),
        ("zes", "z"),
        ("s", ""),
    ];
    let changed = PLURALS.iter().find_map(|(plural, one)| {
        Some([word.strip_suffix(plural).filter(|root| root.len() > 1)?, one].concat())
    });
    changed.map_or(word.into(), Cow::from)
}

/// The stem of a folded Portuguese word.
pub(crate) fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::Portuguese).stem(&singular(word)).into_owned()
}
