//! The Portuguese-English word list, read only once some text needs it.

use std::borrow::Cow;

use std::cmp::Reverse;
use std::sync::{LazyLock, OnceLock};

use frostem::{Algorithm, Stemmer};

use crate::words::{fold, words};

/// A shorter stem is shared by words that have nothing in common.
const SHORTEST_STEM: usize = 3;
/// As in "pagamento". A longer line is not worth stemming.
const LONGEST_ENDING: usize = 6;

struct Line {
    first: Cow<'static, str>,
    /// The other words of a phrase.
    rest: Vec<Cow<'static, str>>,
    english: &'static str,
    stem: OnceLock<String>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!("../data/glossary.txt").lines().filter(|line| !line.starts_with('#'));
    let lines = lines.filter_map(|line| {
        let (portuguese, english) = line.split_once('\t')?;
        let (first, rest) = portuguese.split_once([' ', '-']).unwrap_or((portuguese, ""));
        Some(Line {
            first: fold(first),
            rest: words(rest).map(fold).collect(),
            english,
            stem: OnceLock::new(),
        })
    });
    let mut lines: Vec<Line> = lines.collect();
    lines.sort_by(|a, b| a.first.bytes().cmp(b.first.bytes()));
    lines
});

/// The glossary's words and phrases that start with one word.
pub(crate) struct Phrases(Vec<&'static Line>);

impl Phrases {
    /// Those of a folded `word`.
    pub(crate) fn of(word: &str) -> Self {
        Self(lines_for(word))
    }

    /// The longest one that goes on with the folded words `following`: its number of words, and its translations.
    pub(crate) fn longest(&self, following: &[Cow<str>]) -> Option<(usize, &'static str)> {
        let is_next = |(wanted, next): (&Cow<str>, &Cow<str>)| {
            wanted.bytes().next() == next.bytes().next() && singular(wanted) == singular(next)
        };
        let fits = |line: &&&Line| {
            line.rest.len() <= following.len() && line.rest.iter().zip(following).all(is_next)
        };
        self.0.iter().find(fits).map(|line| (1 + line.rest.len(), line.english))
    }
}

/// The lines that start with a form of `word`: phrases first, and then the closest forms.
fn lines_for(word: &str) -> Vec<&'static Line> {
    let (one, root) = (singular(word), stem(word));
    let has_root = root.len() >= SHORTEST_STEM;
    let starting_with = |start: &'_ str| {
        let lines = &LINES[LINES.partition_point(|line| line.first.bytes().lt(start.bytes()))..];
        &lines[..lines
            .iter()
            .take_while(|line| if has_root { line.first.starts_with(start) } else { line.first == start })
            .count()]
    };
    let start = if has_root { &root } else { &*one };
    let as_typed = if has_root && word.starts_with(start) { &[] } else { starting_with(word) };
    let is_form = |line: &&Line| {
        line.first == word
            || line.first == one
            || line.first.len() <= root.len() + LONGEST_ENDING
                && *line.stem.get_or_init(|| stem(&line.first)) == root
    };
    let mut lines: Vec<&Line> = starting_with(start).iter().chain(as_typed).filter(is_form).collect();
    lines.sort_by_key(|line| {
        let shared = line.first.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
        let is_verb = line.first.ends_with('r');
        (Reverse((line.rest.len(), line.first == word, line.first == one, shared, is_verb)), line.first.len())
    });
    lines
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
