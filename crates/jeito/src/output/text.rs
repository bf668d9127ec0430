//! Words and numbers as people read them.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would act on the character instead of showing it.
pub(super) fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Whether `text` is printable ASCII. It has no early exit, so that many bytes are checked at a time.
pub(super) fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte))
}

fn escape(text: &str, is_kept: impl Fn(char) -> bool) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) && !is_kept(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// `text` with its controls spelt out, but for newlines and tabs.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    escape(text, |character| matches!(character, '\n' | '\t'))
}

/// `text` with all its controls spelt out.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, |_| false)
}

/// `text` with a stand-in of the same length for each control, so that offsets in it still hold.
pub(crate) fn inert(text: &str) -> String {
    let stand_in = |character: char| match character.len_utf8() {
        _ if !is_active(character) || character == '\t' => character,
        1 => '?',
        2 => '¿',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(stand_in).collect()
}

/// `text` broken at spaces into lines of at most `columns`, where its words allow.
pub(crate) fn wrapped(text: &str, columns: usize) -> Vec<&str> {
    let (mut lines, mut start, mut end, mut used) = (Vec::new(), 0, 0, 0);
    // A style takes no room.
    let width = |word| anstream::adapter::strip_str(word).map(width).sum::<usize>();
    for word in text.split_inclusive(' ') {
        if used > 0 && used + width(word.trim_end()) > columns {
            lines.push(text[start..end].trim_end());
            (start, used) = (end, 0);
        }
        (end, used) = (end + word.len(), used + width(word));
    }
    lines.push(&text[start..]);
    lines
}

pub(crate) fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// `text` in at most `columns`, ending in an ellipsis if it had to be cut.
pub(crate) fn clip(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return text.into();
    }
    let mut used = 1;
    let kept = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used <= columns
    });
    kept.chain(['…']).collect()
}

/// `12345` as `12,345`.
pub(crate) fn grouped(number: impl ToString + Copy) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// `1 skill`, `2 skills`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// The first `most` names, and how many more there are.
pub(crate) fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {} more", grouped(more)),
    }
}

/// What follows a problem's message when the host loses fields because of it.
pub(crate) fn consequence(lost: &[&str]) -> String {
    match lost {
        [] => String::new(),
        ["frontmatter"] => ", so every field is lost".to_owned(),
        [field] => format!(", so `{field}` is not read as written"),
        [others @ .., end] => format!(", so `{}` and `{end}` are not read as written", others.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::wrapped;
    use crate::output::BOLD;

    #[test]
    fn a_style_takes_no_room_on_a_line() {
        let styled = format!("3 skills: {BOLD}1 error{BOLD:#}");
        assert_eq!(wrapped(&format!("{styled} more"), 17), [&styled, "more"]);
    }
}
