//! JSON that is safe to show on a terminal, and that no odd path can break.

use std::io::{self, Write};
use std::path::Path;

use jeito_core::{Note, Reason};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use super::text::{is_active, is_plain};

/// A path as a string, even if it is not UTF-8.
pub(crate) struct JsonPath<'a>(pub(crate) &'a Path);

impl Serialize for JsonPath<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_string_lossy())
    }
}

#[derive(Serialize)]
pub(crate) struct JsonNote<'a> {
    #[serde(flatten)]
    reason: &'a Reason,
    path: Option<JsonPath<'a>>,
}

impl<'a> JsonNote<'a> {
    pub(crate) fn all(notes: &'a [Note]) -> Vec<Self> {
        notes
            .iter()
            .map(|note| Self { reason: &note.reason, path: note.path.as_deref().map(JsonPath) })
            .collect()
    }
}

/// Also escapes the controls beyond ASCII, which JSON allows raw and terminals obey.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        let mut copied = 0;
        if !is_plain(fragment) {
            for (at, character) in fragment.char_indices().filter(|&(_, character)| is_active(character)) {
                write!(writer, "{}\\u{:04x}", &fragment[copied..at], u32::from(character))?;
                copied = at + character.len_utf8();
            }
        }
        writer.write_all(&fragment.as_bytes()[copied..])
    }
}

pub(super) fn write(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *writer, Inert))?;
    writer.write_all(b"\n")
}
