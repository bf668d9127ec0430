//! Cutting text into words, and the form in which two words are compared.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// Nothing that people type as a word is longer. What is, is data.
const LONGEST_WORD: usize = 48;

/// A stem, known by its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(pub(crate) u64);

impl Term {
    /// The hash is fixed, because the shipped figures are keyed by it.
    pub(crate) const fn of(text: &[u8]) -> Self {
        let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while at < text.len() {
            hash = (hash ^ text[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Self::mixed(hash)
    }

    /// Half of the hash, which is enough to tell the terms of one text apart.
    pub(crate) fn short(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// A quarter of the hash, for where a rare false match does no harm.
    pub(crate) fn tiny(self) -> u16 {
        (self.0 >> 48) as u16
    }

    const fn mixed(hash: u64) -> Self {
        let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(hash ^ hash >> 29)
    }
}

pub(crate) type TermMap<T> = HashMap<Term, T, BuildHasherDefault<AlreadyHashed>>;

#[derive(Default)]
pub(crate) struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = Term::of(bytes).0;
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Where `word`, which is a slice of `text`, starts.
pub(crate) fn offset(text: &str, word: &str) -> usize {
    word.as_ptr().addr() - text.as_ptr().addr()
}

/// The words of `text` as typed. A script without spaces gives each two neighbouring characters.
pub(crate) fn words(text: &str) -> Words<'_> {
    Words { text, at: 0, is_in_unspaced_run: false }
}

pub(crate) struct Words<'a> {
    text: &'a str,
    at: usize,
    is_in_unspaced_run: bool,
}

impl<'a> Words<'a> {
    fn character(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    fn skip_ascii(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| is_skipped(byte)).count();
    }

    fn unspaced(&mut self, first: char) -> Option<&'a str> {
        let start = self.at;
        self.at += first.len_utf8();
        let second = self.character().filter(|&second| is_unspaced(second));
        let is_covered =
            std::mem::replace(&mut self.is_in_unspaced_run, second.is_some()) && second.is_none();
        (!is_covered).then(|| &self.text[start..self.at + second.map_or(0, char::len_utf8)])
    }

    fn spaced(&mut self) -> Option<&'a str> {
        let start = self.at;
        loop {
            self.skip_ascii(|byte| byte.is_ascii_alphanumeric());
            match self.character() {
                Some(next) if !next.is_ascii() && is_in_word(next) => self.at += next.len_utf8(),
                _ => break,
            }
        }
        // C++, C# and F# are not the letters C and F.
        if self.at == start + 1 && self.text.as_bytes()[start].is_ascii_alphabetic() {
            self.at += ["++", "#"]
                .iter()
                .find(|&mark| self.text[self.at..].starts_with(mark))
                .map_or(0, |mark| mark.len());
        }
        Some(&self.text[start..self.at]).filter(|word| word.len() <= LONGEST_WORD)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.skip_ascii(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
            let word = match self.character()? {
                first if first.is_ascii() => self.spaced(),
                first if is_unspaced(first) => self.unspaced(first),
                first if is_letter(first) => self.spaced(),
                other => {
                    self.at += other.len_utf8();
                    None
                }
            };
            if word.is_some() {
                return word;
            }
        }
    }
}

fn is_in_word(character: char) -> bool {
    is_accent(character) || !is_unspaced(character) && is_letter(character)
}

/// Dashes, arrows and the lines of boxes are common, and slow to look up.
fn is_letter(character: char) -> bool {
    !matches!(character, '\u{2000}'..='\u{2bff}') && character.is_alphanumeric()
}

fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

/// Thai, Lao, Myanmar, Khmer, kana and Han. Hangul has spaces, but joins its particles to the word.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17d3}' | '\u{3041}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

/// `word` in lower case, without accents and at normal width.
pub(crate) fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let has_capital = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capital { word.to_ascii_lowercase().into() } else { word.into() };
    }
    let letters = word.chars().flat_map(char::to_lowercase).filter(|&letter| !is_accent(letter));
    letters
        .map(|letter| match letter {
            'à'..='å' => 'a',
            'ç' => 'c',
            'è'..='ë' => 'e',
            'ì'..='ï' => 'i',
            'ñ' => 'n',
            'ò'..='ö' => 'o',
            'ù'..='ü' => 'u',
            'ё' => 'е',
            'ς' => 'σ',
            '０'..='９' | 'ａ'..='ｚ' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
            _ => letter,
        })
        .collect()
}

/// Whether `word` is in a sorted list of short lower-case words.
pub(crate) fn is_among(list: &[u64], word: &str) -> bool {
    word.len() <= 8 && list.binary_search(&packed(word)).is_ok()
}

/// Makes a list for [`is_among`] while compiling.
pub(crate) const fn word_list<const N: usize>(words: [&str; N]) -> [u64; N] {
    let (mut list, mut count) = ([0; N], 0);
    while count < N {
        assert!(words[count].len() <= 8);
        let (word, mut at) = (packed(words[count]), count);
        while at > 0 && list[at - 1] > word {
            list[at] = list[at - 1];
            at -= 1;
        }
        list[at] = word;
        count += 1;
    }
    list
}

const fn packed(word: &str) -> u64 {
    let (mut packed, mut at) = (0, 0);
    while at < word.len() {
        packed = packed << 8 | word.as_bytes()[at].to_ascii_lowercase() as u64;
        at += 1;
    }
    packed
}
