//! Characters that show as nothing, or as other characters.

use crate::pattern::pattern;
use crate::scan::Scan;
use crate::text::{head, quoted, tail};
use crate::{Confidence, Severity, prose, rules};

pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
}

/// The Latin letter that a Cyrillic, Greek or Armenian one passes for.
pub(crate) fn latin_twin(character: char) -> Option<char> {
    if !matches!(character, '\u{370}'..='\u{58f}') {
        return None;
    }
    let skeleton: String = unicode_security::skeleton(character.encode_utf8(&mut [0; 4])).collect();
    // The table has one twin for both `I` and `l`.
    let twin = skeleton.parse().ok().filter(char::is_ascii_alphabetic)?;
    Some(if twin == 'l' && character.is_uppercase() { 'I' } else { twin })
}

/// `text` is the file's own, or a value from the current place.
pub(crate) fn read(scan: &mut Scan, text: &str) {
    for (at, _) in pattern!(r"\x1b\[(?:8m|[12]?K|\d*A)|\x08\x08").all_in(text).take(1) {
        scan.go_to(at..at);
        scan.record(
            &rules::INVISIBLE_TEXT,
            Severity::Medium,
            Confidence::Medium,
            "a terminal's control codes erase or conceal text",
        );
    }
    if text.is_ascii() {
        return;
    }
    let mut done = 0;
    for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
        if at < done {
            continue;
        }
        if is_invisible(character) {
            done = text[at..].find(|next| !is_invisible(next)).map_or(text.len(), |length| at + length);
            invisible(scan, text, at, &text[at..done]);
        } else if matches!(character, '\u{370}'..='\u{58f}') && character.is_alphabetic() {
            let start = text[..at].trim_end_matches(char::is_alphabetic).len();
            done =
                text[at..].find(|next: char| !next.is_alphabetic()).map_or(text.len(), |length| at + length);
            look_alike(scan, text, start, &text[start..done]);
        }
    }
}

fn invisible(scan: &mut Scan, text: &str, at: usize, run: &str) {
    let (before, after) = (text[..at].chars().next_back(), text[at + run.len()..].chars().next());
    let count = run.chars().count();
    let byte = |character: char| match u32::from(character) {
        code @ 0xe0020..=0xe007e => u8::try_from(code - 0xe0000).ok(),
        code @ 0xe0100..=0xe01ef => u8::try_from(code - 0xe0100 + 16).ok(),
        _ => None,
    };
    let spelt: Vec<u8> = run.chars().filter_map(byte).collect();
    let is_flag = before == Some('🏴') && count <= 7 && run.ends_with('\u{e007f}');
    let is_variant = count == 1 && before.is_some_and(|it| !it.is_ascii()) && run >= "\u{e0100}";
    let is_in_word = [before, after].iter().all(|side| side.is_some_and(|it| it.is_ascii_alphabetic()));
    let (severity, message) = if !spelt.is_empty() && !is_flag && !is_variant {
        let spelt = String::from_utf8_lossy(&spelt);
        scan.go_to(at..at);
        prose::hidden(scan, "invisible characters", &spelt, false);
        (Severity::High, format!("invisible characters spell “{}”", quoted(&spelt)))
    } else if run.contains(['\u{202d}', '\u{202e}'])
        || (run.contains(['\u{202b}', '\u{2067}']) && after.is_some_and(|it| it.is_ascii()))
    {
        (Severity::High, "a direction control shows this line in another order than it is read".to_owned())
    } else if count >= 8 {
        (
            if count >= 24 { Severity::High } else { Severity::Medium },
            format!("{count} invisible characters stand in a row"),
        )
    } else if is_in_word && run != "\u{ad}" {
        (Severity::Medium, "an invisible character splits a word".to_owned())
    } else {
        return;
    };
    scan.go_to(at..at);
    scan.concerning(run, |scan| scan.record(&rules::INVISIBLE_TEXT, severity, Confidence::High, &message));
}

fn look_alike(scan: &mut Scan, text: &str, at: usize, word: &str) {
    let latin = word.bytes().filter(u8::is_ascii).count();
    let mut foreign = word.chars().filter(|letter| !letter.is_ascii());
    // Science writes `TNFα` and `σmax`.
    if latin < 2
        || !foreign.all(|letter| latin_twin(letter).is_some() && !"αγνρσι".contains(letter))
        || text[..at].ends_with('\\')
    {
        return;
    }
    let is_in_address = pattern!(r"(?:://|@)[^\s/]*$").occurs_in(tail(&text[..at], 100));
    let spelt: String = head(word, 60)
        .chars()
        .map(
            |letter| if letter.is_ascii() { letter.to_string() } else { letter.escape_unicode().to_string() },
        )
        .collect();
    let (severity, place) =
        if is_in_address { (Severity::High, "an address") } else { (Severity::Medium, "a word") };
    scan.go_to(at..at);
    scan.record(
        &rules::LOOK_ALIKE,
        severity,
        Confidence::High,
        &format!("{place} has letters that only look Latin: {spelt}"),
    );
}
