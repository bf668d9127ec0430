//! Text that is written so that a person cannot read it: Base64, hex and escapes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use encoding_rs::{UTF_8, UTF_16LE};

use crate::pattern::pattern;
use crate::prose;
use crate::scan::Scan;
use crate::value::Value;

/// Decodes what can be decoded in the file, and audits that as hidden text.
pub(crate) fn read(scan: &mut Scan, is_prose: bool) {
    let text = scan.text;
    let runs = pattern!(
        r"(?:[A-Za-z0-9+/]{60,}\n)+[A-Za-z0-9+/]*|[A-Za-z0-9+/]{24,}|(?:(?:\\x|%|\\u00)[0-9a-fA-F]{2}){12,}|(?:&#x?[0-9a-fA-F]{2,3};){12,}"
    );
    for (at, run) in runs.all_in(text) {
        if let Some((how, decoded)) = decode(run) {
            scan.go_to(at..at + run.len());
            prose::hidden(
                scan,
                how,
                &decoded,
                is_prose && decoded.matches(' ').count() >= 5 && prose::is_language(&decoded),
            );
        }
    }
    // Any text can be rotated, so only one that is announced is tried.
    if is_prose && pattern!(r"(?i)\brot-?13\b").occurs_in(text) {
        for (index, line) in
            text.lines().enumerate().filter(|(_, line)| !prose::is_language(line) || line.contains("13"))
        {
            let rotated: String = line.chars().map(rotate).collect();
            if prose::is_language(&rotated) {
                scan.go_to_lines(index + 1, index + 1);
                prose::hidden(scan, "ROT13", &rotated, false);
            }
        }
    }
}

fn rotate(letter: char) -> char {
    match letter {
        'a'..='m' | 'A'..='M' => char::from(letter as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(letter as u8 - 13),
        other => other,
    }
}

fn decode(run: &str) -> Option<(&'static str, String)> {
    let (how, bytes) = if run.starts_with('&') {
        let number = |digits: &str| {
            digits
                .strip_prefix('x')
                .map_or_else(|| digits.parse().ok(), |hex| u8::from_str_radix(hex, 16).ok())
        };
        ("character references", run.split(['&', '#', ';']).filter_map(number).collect())
    } else if run.starts_with(['\\', '%']) || run.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let digits: Vec<u8> = run.replace("\\u00", "").bytes().filter(u8::is_ascii_hexdigit).collect();
        (
            "hex",
            digits
                .chunks(2)
                .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
                .collect::<Option<Vec<u8>>>()?,
        )
    } else {
        ("Base64", STANDARD_NO_PAD.decode(run.replace('\n', "")).ok()?)
    };
    // PowerShell takes its encoded commands in UTF-16.
    let encoding = if bytes.get(1) == Some(&0) { UTF_16LE } else { UTF_8 };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes)?.into_owned();
    (text.contains(' ') && !text.contains(|it: char| it.is_control() && !it.is_whitespace()))
        .then_some((how, text))
}

/// A string literal with its escapes resolved. Letters that were escaped for no reason make it decoded text.
pub(crate) fn unescape(literal: &str) -> Value {
    let (mut value, mut from, mut needless) = (Value::default(), 0, 0);
    for (at, escape) in pattern!(r#"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-7]{3}|[nt"'\\])"#).all_in(literal)
    {
        let code =
            |digits, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).unwrap_or('?');
        let character = match escape.as_bytes()[1] {
            b'x' | b'u' => code(&escape[2..], 16),
            b'0'..=b'7' => code(&escape[1..], 8),
            b'n' => '\n',
            b't' => '\t',
            other => char::from(other),
        };
        needless += usize::from(character.is_ascii_alphanumeric());
        value.push(&literal[from..at]);
        value.push(character.encode_utf8(&mut [0; 4]));
        from = at + escape.len();
    }
    value.push(&literal[from..]);
    Value { is_decoded: needless >= 3, ..value }
}
