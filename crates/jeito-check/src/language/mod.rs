//! Enough English and Portuguese to judge a description. Any other language is never faulted.

pub(crate) mod lexicon;

pub(crate) use jeito_core::folded;

use self::lexicon::{ENGLISH, FOREIGN, GENERIC, HELPING, OCCASIONS, PLACEHOLDERS, PORTUGUESE, SHARED};

pub(crate) use jeito_core::is_among;

/// Whether `text` is what a template has in place of a description.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let opening = Words::of(&text.split_whitespace().take(4).collect::<Vec<_>>().join(" "));
    // "Todo" is also "all" in Portuguese, and a kind of list.
    let is_todo = text.trim_start_matches('[').starts_with("TODO") || opening.0 == ["todo"];
    is_todo || PLACEHOLDERS.iter().any(|phrase| opening.has_phrase(phrase))
}

/// Whether `text` gives a model next to nothing to match a request against, beyond the skill's `name`.
pub(crate) fn is_vague(text: &str, name: &str) -> bool {
    const MOST_WORDS: usize = 16;
    text.split_whitespace().nth(MOST_WORDS).is_none() && Words::of(text).says_little_beyond(&Words::of(name))
}

/// A text as a list of folded words.
pub(crate) struct Words(pub(crate) Vec<String>);

impl Words {
    pub(crate) fn of(text: &str) -> Self {
        let folded = folded(text);
        Self(
            folded
                .split(|character: char| !character.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect(),
        )
    }

    fn count(&self, words: &str) -> usize {
        self.0.iter().filter(|word| is_among(words, word)).count()
    }

    fn has_phrase(&self, phrase: &str) -> bool {
        let words = phrase.split(' ');
        let is_at = |start: usize| {
            words
                .clone()
                .enumerate()
                .all(|(index, word)| self.0.get(start + index).is_some_and(|own| own == word))
        };
        let first = words.clone().next();
        (0..self.0.len()).any(|start| Some(self.0[start].as_str()) == first && is_at(start))
    }

    fn is_latin(&self) -> bool {
        self.0.iter().all(|word| word.is_ascii())
    }

    /// Whether this is English or Portuguese beyond reasonable doubt.
    pub(crate) fn is_understood(&self) -> bool {
        self.is_latin() && self.count(ENGLISH).max(self.count(PORTUGUESE)) > 2 * self.count(FOREIGN)
    }

    /// Whether it says when to use the skill.
    pub(crate) fn names_occasion(&self) -> bool {
        OCCASIONS.iter().any(|phrase| self.has_phrase(phrase))
    }

    fn says_little_beyond(&self, name: &Words) -> bool {
        if !self.is_latin() || self.count(FOREIGN) > 0 {
            return false;
        }
        let is_filler = |word: &&String| {
            [ENGLISH, PORTUGUESE, SHARED, HELPING, GENERIC].iter().any(|words| is_among(words, word))
        };
        let mut specific: Vec<&String> = self.0.iter().filter(|word| !is_filler(word)).collect();
        specific.sort();
        specific.dedup();
        let is_only_name =
            specific.iter().all(|word| name.0.contains(word)) && self.0.len() <= name.0.len() + 2;
        is_only_name
            || (specific.len() <= 2 && self.count(GENERIC) + self.count(HELPING) > 0)
            || (specific.len() <= 3 && self.count(HELPING) > 0 && !self.names_occasion())
    }
}
