//! Text in the one spelling that phrases are matched against.

use icu_normalizer::DecomposingNormalizerBorrowed;

use crate::unicode::{is_invisible, latin_twin};

/// Lower case, single spaces and straight quotes, without accents, emphasis, invisible characters or look-alikes.
pub(super) struct Folded {
    pub(super) text: String,
    /// Where the lines ended.
    breaks: Vec<usize>,
}

impl Folded {
    pub(super) fn new(source: &str) -> Self {
        let mut folded = Self { text: String::with_capacity(source.len()), breaks: Vec::new() };
        let mut next = 0;
        while next < source.len() {
            let at = next
                + plain_length(
                    &source.as_bytes()[next..],
                    folded.text.is_empty() || folded.text.ends_with(' '),
                );
            folded.text.push_str(&source[next..at]);
            let Some(character) = source[at..].chars().next() else { break };
            let previous = source[..at].chars().next_back().unwrap_or(' ');
            next = at + character.len_utf8();
            match character {
                '\n' => {
                    folded.space();
                    folded.breaks.push(folded.text.len());
                }
                '*' if previous != '/' => {}
                '>' if previous == '\n' => {}
                '_' if !previous.is_alphanumeric()
                    || !source[at + 1..].starts_with(char::is_alphanumeric) => {}
                _ if character.is_whitespace() => folded.space(),
                _ if character.is_ascii() => folded.text.push(character),
                '‘' | '’' => folded.text.push('\''),
                '“' | '”' | '«' | '»' | '「' | '」' => folded.text.push('"'),
                _ if is_invisible(character) => {}
                '–' | '—' | '\u{2190}'..='\u{2bff}' | '\u{3000}'..='\u{d7ff}' => {
                    folded.text.push(character);
                }
                _ => {
                    let parts =
                        DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([character].into_iter());
                    let letters = parts.filter(|part| !matches!(part, '\u{300}'..='\u{36f}'));
                    folded.text.extend(letters.map(|letter| latin_twin(letter).unwrap_or(letter)));
                }
            }
        }
        folded.text.make_ascii_lowercase();
        folded
    }

    fn space(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with(' ') {
            self.text.push(' ');
        }
    }

    /// How many lines of the source come before `offset`.
    pub(super) fn row(&self, offset: usize) -> usize {
        self.breaks.partition_point(|&end| end <= offset)
    }
}

/// How many of `bytes` need no change but of case.
fn plain_length(bytes: &[u8], follows_space: bool) -> usize {
    let mut previous = if follows_space { b' ' } else { 0 };
    let is_special = |&byte: &u8| {
        let is_second_space = (std::mem::replace(&mut previous, byte) == b' ') && (byte == b' ');
        is_second_space || !matches!(byte, b' '..=b'~') || matches!(byte, b'*' | b'>' | b'_')
    };
    bytes.iter().position(is_special).unwrap_or(bytes.len())
}
