//! Bytes to text, and small helpers on text.

use std::borrow::Cow;

/// The text of a file, with line feeds only.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
}

/// Turns offsets into lines.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The line of `offset`, from 1.
    pub(crate) fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&end| end < offset)
    }

    /// The lines `first` to `last` of `text`.
    pub(crate) fn slice<'t>(&self, text: &'t str, first: usize, last: usize) -> &'t str {
        let end_of = |line: usize| self.0.get(line - 1).copied().unwrap_or(text.len());
        let start = if first > 1 { (end_of(first - 1) + 1).min(text.len()) } else { 0 };
        &text[start..end_of(last.max(first).max(1))]
    }
}

pub(crate) use jeito_core::is_among;

/// At most the first `bytes` of `text`.
pub(crate) fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes` of `text`.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// `text` with single spaces between its words.
pub(crate) fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A skill's words, fit to be shown: on one line, without secrets, and short. Masking comes before the cut.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 140;
    let line = squeezed(&crate::secrets::mask(head(text.trim_start(), 4096)));
    if line.len() > LONGEST { format!("{}…", head(&line, LONGEST)) } else { line }
}

/// The last part of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
