//! From the text of a `SKILL.md` to its fields, with spans and problems. Nothing here does I/O.

pub(crate) mod faults;
pub(crate) mod fields;
pub(crate) mod intent;
pub(crate) mod patch;
pub(crate) mod tool_rules;
mod value;
pub(crate) mod yaml;

use std::borrow::Cow;
use std::ops::Range;

pub use fields::{Effort, Fields, is_only_information};
pub use value::{Entry, Mapping, Node, Value};

use crate::Problem;

/// A `SKILL.md`, command or agent file as one host reads it. See [`Host::parse`](crate::Host::parse).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Document<'a> {
    /// The file's text. Spans are byte ranges in it, and so in the file if that is valid UTF-8.
    pub text: Cow<'a, str>,
    /// The frontmatter's entries, in order. Empty if the host finds none.
    pub frontmatter: Mapping,
    /// The values of the fields.
    pub fields: Fields,
    /// Where the body starts in `text`.
    pub body_start: usize,
    /// What is wrong with the file, whether or not the host copes.
    pub problems: Vec<Problem>,
    /// Why the host does not load the file at all.
    pub refusal: Option<Problem>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(text: Cow<'a, str>, frontmatter: Mapping, body_start: usize) -> Self {
        Self::with_fields(text, frontmatter, body_start, &fields::KEYS)
    }

    /// A document for a host that acts only on the fields `keys`.
    pub(crate) fn with_fields(
        text: Cow<'a, str>,
        frontmatter: Mapping,
        body_start: usize,
        keys: &[&str],
    ) -> Self {
        let fields = Fields::read(&frontmatter, keys);
        Self { text, frontmatter, fields, body_start, problems: Vec::new(), refusal: None }
    }

    pub(crate) fn refused(text: Cow<'a, str>, problem: Problem) -> Self {
        Self { refusal: Some(problem), ..Self::new(text, Mapping::default(), 0) }
    }

    /// A place in the body as a place in the text.
    pub fn in_text(&self, span: Range<usize>) -> Range<usize> {
        self.body_start + span.start..self.body_start + span.end
    }

    /// The instructions after the frontmatter.
    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }
}

/// White space as JavaScript knows it, which is how the format's reference hosts trim.
pub(crate) fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// The lines within `span`, each with its offset and its ending.
pub(crate) fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> + Clone {
    text[span.clone()].split_inclusive('\n').scan(span.start, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

/// The same, without their LF or CRLF.
pub(crate) fn bare_lines(text: &str, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    lines(text, span).map(|(start, line)| {
        let line = line.strip_suffix('\n').unwrap_or(line);
        (start, line.strip_suffix('\r').unwrap_or(line))
    })
}

/// Where the body starts, given the end of the closing delimiter.
pub(crate) fn skip_space(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start_matches(is_space).len()
}

/// The entries of a text that is valid YAML 1.2 and a mapping, with no repair. Spans are in `text`.
///
/// The error is at its place in `text`.
pub fn strict_frontmatter(text: &str, block: Range<usize>) -> Result<Mapping, Problem> {
    match yaml::parse(text, &patch::Patched::unchanged(text, block.clone())).map(|node| node.value) {
        Ok(Value::Map(mapping)) => Ok(mapping),
        Ok(_) => Err(yaml::Error::Syntax {
            message: "it is not a mapping of keys to values".into(),
            offset: block.start,
        }
        .problem(text, block)),
        Err(error) => Err(error.problem(text, block)),
    }
}
