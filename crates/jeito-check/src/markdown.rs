//! The parts of a body that rules look at. Spans are in the document's text.

use std::ops::Range;

use jeito_core::Document;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

#[derive(Default)]
pub(crate) struct Outline {
    /// Each link or image, with its target.
    pub(crate) links: Vec<(Range<usize>, String)>,
    pub(crate) code_spans: Vec<Range<usize>>,
    pub(crate) code_blocks: Vec<Range<usize>>,
    /// The headings of levels 2 and 3, with their level.
    pub(crate) headings: Vec<(Range<usize>, usize)>,
}

impl Outline {
    pub(crate) fn of(document: &Document) -> Self {
        let mut outline = Self::default();
        for (event, span) in Parser::new(document.body()).into_offset_iter() {
            let span = document.in_text(span);
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    outline.links.push((span, dest_url.into_string()));
                }
                Event::Start(Tag::CodeBlock(_)) => outline.code_blocks.push(span),
                Event::Start(Tag::Heading {
                    level: level @ (HeadingLevel::H2 | HeadingLevel::H3), ..
                }) => outline.headings.push((span, level as usize)),
                Event::Code(_) => outline.code_spans.push(span),
                _ => {}
            }
        }
        outline
    }

    /// The code block or span that holds `offset`.
    pub(crate) fn code_at(&self, offset: usize) -> Option<&Range<usize>> {
        holder(&self.code_blocks, offset).or_else(|| holder(&self.code_spans, offset))
    }

    pub(crate) fn is_in_block(&self, offset: usize) -> bool {
        holder(&self.code_blocks, offset).is_some()
    }
}

fn holder(spans: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    spans.get(spans.partition_point(|span| span.end <= offset)).filter(|span| span.contains(&offset))
}

/// The line of `text` that holds `offset`, without its newline.
pub(crate) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..text[offset..].find('\n').map_or(text.len(), |length| offset + length)
}
