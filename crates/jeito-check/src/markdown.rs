//! The parts of a body that rules look at. Spans are in the document's text.

use std::cell::OnceCell;
use std::ops::Range;

use jeito_core::Document;
use memchr::{memchr, memrchr};
use pulldown_cmark::{Event, Parser, Tag};

#[derive(Default)]
pub(crate) struct Outline {
    /// Each link or image, with its target.
    pub(crate) links: Vec<(Range<usize>, String)>,
    /// Code spans and blocks, in order.
    code: Vec<Code>,
}

pub(crate) struct Code {
    pub(crate) span: Range<usize>,
    pub(crate) is_block: bool,
    is_script: OnceCell<bool>,
    is_about_a_project: OnceCell<bool>,
}

impl Code {
    fn new(span: Range<usize>, is_block: bool) -> Self {
        Self { span, is_block, is_script: OnceCell::new(), is_about_a_project: OnceCell::new() }
    }

    /// Whether it is a program in which `$1` has a meaning of its own.
    pub(crate) fn is_script(&self, text: &str) -> bool {
        *self
            .is_script
            .get_or_init(|| ["awk", "() {", "#!/"].iter().any(|sign| text[self.span.clone()].contains(sign)))
    }

    /// Whether its commands work on the user's project, whose `scripts/` they then mean as well.
    pub(crate) fn is_about_a_project(&self, text: &str) -> bool {
        let names_sources =
            |line: &str| !line.contains("scripts/") && (line.contains(" src/") || line.contains(" tests/"));
        *self.is_about_a_project.get_or_init(|| text[self.span.clone()].lines().any(names_sources))
    }

    /// Its first line, which for a block names the language.
    pub(crate) fn opening<'a>(&self, text: &'a str) -> &'a str {
        &text[context(text, self.span.start)]
    }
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
                Event::Start(Tag::CodeBlock(_)) => outline.code.push(Code::new(span, true)),

                Event::Code(_) => outline.code.push(Code::new(span, false)),
                _ => {}
            }
        }
        outline
    }

    /// The code block or span that holds `offset`.
    pub(crate) fn code_at(&self, offset: usize) -> Option<&Code> {
        self.code
            .get(self.code.partition_point(|code| code.span.end <= offset))
            .filter(|code| code.span.contains(&offset))
    }
}

/// The line of `text` that holds `offset`, without its newline.
pub(crate) fn line_around(text: &str, offset: usize) -> Range<usize> {
    line_within(text, offset, 0..text.len())
}

/// As much of that line as bears on what stands at `offset`. Unlike the whole, it costs little however long that is.
pub(crate) fn context(text: &str, offset: usize) -> Range<usize> {
    const REACH: usize = 400;
    line_within(
        text,
        offset,
        text.ceil_char_boundary(offset.saturating_sub(REACH))..text.floor_char_boundary(offset + REACH),
    )
}

fn line_within(text: &str, offset: usize, bounds: Range<usize>) -> Range<usize> {
    let (before, after) = text.as_bytes()[bounds.clone()].split_at(offset - bounds.start);
    let start = memrchr(b'\n', before).map_or(bounds.start, |end| bounds.start + end + 1);
    start..memchr(b'\n', after).map_or(bounds.end, |length| offset + length)
}
