//! The characters that the hosts' YAML libraries refuse, and those that their markup escapes.

use std::borrow::Cow;

/// Whether `text` could hold a refused character. It has no early exit, so that many bytes are checked at a time.
fn is_suspect(text: &str) -> bool {
    // 0xC2 leads U+0080 to U+00BF, and 0xEF leads U+FFFE and U+FFFF.
    text.bytes().fold(false, |found, byte| found | matches!(byte, 0..=9 | 11..=0x1f | 0x7f | 0xc2 | 0xef))
}

fn is_unprintable(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// The offset of the first character in a document that libyaml refuses.
pub(in crate::host) fn refused_by_libyaml(yaml: &str) -> Option<usize> {
    is_suspect(yaml).then(|| yaml.find(is_unprintable))?
}

/// The first character in a scalar, as it was written, that js-yaml refuses, and its offset.
pub(in crate::host) fn refused_by_js_yaml(scalar: &str) -> Option<(usize, char)> {
    let is_quoted = scalar.starts_with(['"', '\'']);
    let is_refused =
        |&(_, character): &(usize, char)| is_unprintable(character) && (character < ' ' || !is_quoted);
    is_suspect(scalar).then(|| scalar.char_indices().find(is_refused))?
}

/// `text` for an XML element. Hosts differ in what they write for an `apostrophe`.
pub(in crate::host) fn xml_escaped<'a>(text: &'a str, apostrophe: &str) -> Cow<'a, str> {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', apostrophe)];
    let needed = entities.into_iter().filter(|&(mark, _)| text.contains(mark));
    needed.fold(text.into(), |text, (mark, entity)| text.replace(mark, entity).into())
}
