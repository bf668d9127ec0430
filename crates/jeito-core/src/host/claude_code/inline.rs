//! Finds the shell commands in a body: `` !`command` ``, and a fence opened with `!`.

use std::ops::Range;

use crate::parse::{is_space, trim};

const FENCE: &str = "```";

pub(in crate::host) struct Inline {
    /// With its delimiters.
    pub(in crate::host) whole: Range<usize>,
    pub(in crate::host) command: Range<usize>,
}

/// The commands in `text`, in order. Claude Code knows no Markdown here: an example in a fence counts too.
pub(in crate::host) fn find(text: &str) -> Vec<Inline> {
    let mut found = Vec::new();
    if !text.contains("!`") && !text.contains("```!") {
        return found;
    }
    let code_spans = code_spans(text);
    let mut from = 0;
    while let Some(at) = text[from..].find('!').map(|offset| from + offset) {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let in_code_span = || {
            code_spans
                .get(code_spans.partition_point(|span| span.end <= at))
                .is_some_and(|span| span.contains(&at))
        };
        let (start, inner, closer) = if text[from..at].ends_with(FENCE) {
            (at - FENCE.len(), at + 1, FENCE)
        } else if after.starts_with('`') && before.chars().next_back().is_none_or(is_space) && !in_code_span()
        {
            (at, at + 2, "`")
        } else {
            from = at + 1;
            continue;
        };
        let Some(length) = text[inner..].find(closer) else {
            from = at + 1;
            continue;
        };
        let written = &text[inner..inner + length];
        let command_start = inner + written.len() - written.trim_start_matches(is_space).len();
        from = if length == 0 { inner } else { inner + length + closer.len() };
        if !trim(written).is_empty() {
            found.push(Inline {
                whole: start..from,
                command: command_start..command_start + trim(written).len(),
            });
        }
    }
    found
}

/// Pairs of backticks on one line, but for those that follow a `!` or another backtick.
fn code_spans(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut open) = (Vec::new(), None::<usize>);
    for (at, mark) in text.match_indices(['`', '\n']) {
        open = match open {
            _ if mark == "\n" => None,
            Some(start) if start + 1 < at => {
                if !text[..start].ends_with(['!', '`']) {
                    spans.push(start..at);
                }
                None
            }
            _ => Some(at),
        };
    }
    spans
}
