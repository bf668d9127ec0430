//! How a description is made safe for the listing.

use std::borrow::Cow;

use icu_properties::props::{
    CanonicalCombiningClass, DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, JoiningType,
    Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_segmentation::UnicodeSegmentation;

use crate::Skill;

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';

/// A skill's description and `when_to_use` as one line that cannot act as markup or on a terminal.
pub(in crate::host) fn entry_text(skill: &Skill) -> Cow<'_, str> {
    let mut text = Cow::from(&skill.description);
    if let Some(area) = &skill.area {
        if let Some(name) = &skill.overrides {
            text += Cow::from(format!(
                " (scoped to {area}/ — use this instead of the unscoped \"{name}\" skill when the files being changed are under {area}/)"
            ));
        } else if super::touched::is_in_sub_folder(skill) {
            text += Cow::from(format!(
                " (from {area}/.claude/skills — applies when working on files under {area}/)"
            ));
        }
    }
    if let Some(when) = &skill.fields.when_to_use {
        text = format!("{text} - {when}").into();
    }
    clean(text)
}

/// Removes terminal escapes, blanks what is invisible, and escapes angle brackets.
pub(in crate::host) fn clean(mut text: Cow<str>) -> Cow<str> {
    if !is_visible(&text) {
        text = blank_invisibles(&strip_escapes(&text)).into();
    }
    if text.contains('<') || text.contains('>') {
        text = text.replace('<', "&lt;").replace('>', "&gt;").into();
    }
    text
}

/// Whether cleaning would leave `text` as it is, angle brackets aside.
pub(super) fn is_visible(text: &str) -> bool {
    is_printable_ascii(text) || !text.contains(is_invisible) || blank_invisibles(text) == text
}

pub(super) fn is_printable_ascii(text: &str) -> bool {
    // No early exit, so that the compiler can check many bytes at a time.
    text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte))
}

pub(super) fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

pub(super) fn is_word_character(character: char) -> bool {
    GeneralCategoryGroup::Letter
        .union(GeneralCategoryGroup::Mark)
        .union(GeneralCategoryGroup::Number)
        .contains(category(character))
}

fn is_invisible(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    GeneralCategoryGroup::Other.contains(category(character))
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{2800}')
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
}

/// Turns each run of invisible characters into one space, but for those that an emoji or a script needs.
fn blank_invisibles(text: &str) -> String {
    let (mut clean, mut at, mut in_run) = (String::with_capacity(text.len()), 0, false);
    while let Some(character) = text[at..].chars().next() {
        let kept = emoji_at(&text[at..]).map_or(character.len_utf8(), str::len);
        let is_blank = is_invisible(character) && !joins(&text[..at], character, &text[at + kept..]);
        if !is_blank {
            clean.push_str(&text[at..at + kept]);
        } else if !in_run {
            clean.push(' ');
        }
        (at, in_run) = (at + kept, is_blank);
    }
    clean
}

/// The longest recommended emoji sequence at the start of `text`.
fn emoji_at(text: &str) -> Option<&str> {
    // The second character of every sequence lies beyond ASCII, and none has more than 35 bytes.
    text.chars().nth(1).filter(|second| *second >= JOINER)?;
    let cluster = text[..text.floor_char_boundary(40)].graphemes(true).next()?;
    let prefixes = cluster.char_indices().rev().map(|(at, last)| &cluster[..at + last.len_utf8()]);
    prefixes.into_iter().find(|prefix| emojis::get(prefix).is_some_and(|emoji| emoji.as_str() == *prefix))
}

/// Whether `joiner` shapes the letters around it: after an Indic virama, or within an Arabic word.
fn joins(before: &str, joiner: char, after: &str) -> bool {
    let script = |character| CodePointMapData::<Script>::new().get(character);
    let (Some(previous), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    if !matches!(joiner, JOINER | NON_JOINER) || !GeneralCategoryGroup::Letter.contains(category(next)) {
        return false;
    }
    if CodePointMapData::<CanonicalCombiningClass>::new().get(previous) == CanonicalCombiningClass::Virama {
        return ('\u{900}'..='\u{dff}').contains(&previous) && script(previous) == script(next);
    }
    let letter = before
        .chars()
        .rev()
        .take(8)
        .find(|&character| category(character) != GeneralCategory::NonspacingMark);
    let is_joining = |letter| {
        script(letter) == Script::Arabic
            && CodePointMapData::<JoiningType>::new().get(letter) == JoiningType::DualJoining
    };
    joiner == NON_JOINER && letter.is_some_and(is_joining) && script(next) == Script::Arabic
}

/// Removes terminal escape sequences, whole or unfinished.
fn strip_escapes(text: &str) -> String {
    const ESCAPE: char = '\u{1b}';
    let (mut kept, mut characters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(character) = characters.next() {
        // Each one-character introducer equals the escape character and a letter 64 places below it.
        let introducer = match character {
            ESCAPE => {
                while characters.next_if_eq(&ESCAPE).is_some() {}
                characters.next_if(|next| (' '..='~').contains(next))
            }
            '\u{90}' | '\u{98}' | '\u{9b}' | '\u{9d}'..='\u{9f}' => char::from_u32(u32::from(character) - 64),
            _ => {
                kept.push(character);
                continue;
            }
        };
        match introducer {
            Some('[') => _ = characters.find(|last| ('@'..='~').contains(last)),
            Some(kind @ (']' | 'P' | 'X' | '^' | '_')) => {
                while let Some(next) = characters.next() {
                    if next == '\u{9c}'
                        || (next == '\u{7}' && kind == ']')
                        || (next == ESCAPE && characters.next_if_eq(&'\\').is_some())
                    {
                        break;
                    }
                }
            }
            Some(' '..='/') => _ = characters.next(),
            _ => {}
        }
    }
    kept
}

/// `text` if it has at most `limit` UTF-16 units, else its start and `mark`. `half` stands for a split pair.
pub(super) fn cut_utf16<'a>(text: &'a str, limit: usize, mark: &str, half: char) -> Cow<'a, str> {
    if text.len() <= limit || text.encode_utf16().nth(limit).is_none() {
        return text.into();
    }
    let units = text.encode_utf16().take(limit.saturating_sub(mark.encode_utf16().count()));
    char::decode_utf16(units).map(|unit| unit.unwrap_or(half)).chain(mark.chars()).collect()
}
