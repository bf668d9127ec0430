//! An edited copy of part of a text, whose positions lead back to the original.

use std::borrow::Cow;
use std::ops::Range;

/// What the YAML parser is given: the frontmatter, after any repairs.
#[derive(Clone)]
pub(crate) struct Patched<'a> {
    pub(crate) text: Cow<'a, str>,
    /// Pairs of a position in `text` and the one in the original that it stands for, ascending.
    anchors: Vec<(usize, usize)>,
    end: usize,
}

impl<'a> Patched<'a> {
    /// The bytes `span` of `original`, unchanged.
    pub(crate) fn unchanged(original: &'a str, span: Range<usize>) -> Self {
        Self { anchors: vec![(0, span.start)], end: span.end, text: original[span].into() }
    }

    /// The bytes `span` of `original`, with `edits` applied. They are ascending and lie within `span`.
    pub(crate) fn new(
        original: &'a str,
        span: Range<usize>,
        edits: impl IntoIterator<Item = (Range<usize>, String)>,
    ) -> Self {
        let (mut text, mut anchors, mut copied) = (String::new(), vec![(0, span.start)], span.start);
        for (replaced, replacement) in edits {
            text.push_str(&original[copied..replaced.start]);
            text.push_str(&replacement);
            anchors.push((text.len(), replaced.end));
            copied = replaced.end;
        }
        text.push_str(&original[copied..span.end]);
        Self { text: text.into(), anchors, end: span.end }
    }

    /// The original's position for `position`. Inside a replacement it is only near.
    pub(crate) fn origin(&self, position: usize) -> usize {
        let next = self.anchors.partition_point(|&(here, _)| here <= position);
        let (here, there) = self.anchors[next - 1];
        let limit = self.anchors.get(next).map_or(self.end, |&(_, there)| there);
        (there + position - here).min(limit)
    }
}
