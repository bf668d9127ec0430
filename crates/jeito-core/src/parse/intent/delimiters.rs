//! Finds the `---` lines around the frontmatter.

use std::ops::Range;

use super::{keys, lines};
use crate::parse::{is_space, trim};
use crate::{Problem, Reason, Rule};

/// The opening or closing line.
pub(super) struct Delimiter {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) problems: Vec<Problem>,
    /// The dashes might as well be part of a value.
    pub(super) is_doubtful: bool,
}

/// Whether `block` stands between two lines of `---` at the very start of `text`.
pub(super) fn is_plain(text: &str, block: &Range<usize>) -> bool {
    let (before, after) = (&text[..block.start], &text[block.end..]);
    matches!(before.strip_prefix('\u{feff}').unwrap_or(before), "---\n" | "---\r\n")
        && text[..block.end].ends_with('\n')
        && (after.starts_with("---\n") || after.starts_with("---\r\n"))
}

/// The opening line, if only blank lines, titles and comments stand above it.
pub(super) fn opening(text: &str) -> Option<Delimiter> {
    let mut rest = lines(text, 0..text.len());
    let (mut in_comment, mut follows_prose) = (false, false);
    let (start, line) = loop {
        let (start, line) = rest.next()?;
        let content = trim(line);
        if in_comment || content.starts_with("<!--") {
            in_comment = !content.ends_with("-->");
        } else if content.starts_with("---")
            && matches!(content.trim_start_matches('-').trim(), "" | "yaml" | "yml")
        {
            break (start, line);
        } else if !content.is_empty() && !content.starts_with('#') {
            return None;
        }
        follows_prose |= !content.is_empty();
    };
    // Under a title, dashes are a horizontal rule unless fields follow.
    if follows_prose && !has_fields(rest.clone().map(|(_, line)| line)) {
        return None;
    }
    let end = rest.next().map_or(text.len(), |(next, _)| next);
    let dashes = start + line.len() - line.trim_start_matches(is_space).len();
    let mut problems = Vec::new();
    if !matches!(&text[..dashes], "" | "\u{feff}") {
        let mut problem = Reason::new(
            Rule::FrontmatterNotFirst,
            "",
            "remove what stands before it, or move that below the frontmatter",
        )
        .at(text, dashes..dashes + 3);
        problem.reason.message = match problem.line {
            1 => "the opening `---` must be the first thing in the file".into(),
            line => format!("the opening `---` is on line {line} and must be on line 1").into(),
        };
        problems.push(problem);
    }
    if trim(line) != "---" {
        problems.push(odd(text, start..start + line.len(), "the opening line is not exactly `---`"));
    } else if text[..end].ends_with('\r') {
        let reason = Reason::new(
            Rule::FrontmatterDelimiter,
            "lines end in a bare carriage return",
            "save the file with LF or CRLF",
        );
        problems.push(reason.at(text, start..end));
    }
    Some(Delimiter { start, end, problems, is_doubtful: false })
}

/// Whether the lines up to the next dashes begin with a key and include a field.
fn has_fields<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let mut content = lines.take_while(|line| !line.starts_with("---")).filter(is_content).peekable();
    content.peek().is_some_and(|line| keys::split(line).is_some())
        && content.any(|line| keys::split(line).is_some_and(|(key, _)| keys::field(key).is_some()))
}

/// The candidates for the closing line, best first: a line of its own, then dashes at the end of a line.
pub(super) fn closings(text: &str, opening: &Delimiter) -> Vec<Delimiter> {
    let (mut candidates, mut inner, mut trailing, mut dots) = (Vec::new(), None, None, None);
    for (start, line) in lines(text, opening.end..text.len()) {
        let content = line.trim_end();
        if content.starts_with("---") {
            let end = start + content.len() - content.trim_start_matches('-').len();
            let mut problems = Vec::from_iter(inner.map(|at| {
                let message = "`---` stands inside the frontmatter, where some hosts stop reading";
                Reason::new(Rule::DashesInFrontmatter, message, "use a dash (—) or two hyphens instead")
                    .at(text, at..at + 3)
            }));
            if content != "---" {
                problems.push(odd(text, start..end, "the closing line is not exactly `---`"));
            }
            candidates.push(Delimiter { start, end, problems, is_doubtful: false });
            break;
        }
        inner = inner.or_else(|| content.find("---").map(|at| start + at));
        if content.ends_with("---") {
            trailing.get_or_insert(start + content.trim_end_matches('-').len()..start + content.len());
        } else if content == "..." {
            dots.get_or_insert(start..start + 3);
        }
    }
    for span in dots.into_iter().chain(trailing) {
        let problems = vec![odd(text, span.clone(), "the frontmatter does not end with a line of `---`")];
        candidates.push(Delimiter { start: span.start, end: span.end, problems, is_doubtful: true });
    }
    candidates
}

fn odd(text: &str, span: Range<usize>, message: &'static str) -> Problem {
    Reason::new(Rule::FrontmatterDelimiter, message, "write three hyphens on a line of their own")
        .at(text, span)
}
