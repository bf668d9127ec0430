use std::ops::Range;

use jeito_core::line_of;
use memchr::memchr_iter;

use super::{Check, Lint};
use crate::markdown::line_around;
use crate::subject::Subject;
use crate::words::listed;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The whole body enters the context on every call, and stays there. The specification advises \
        under 500 lines and 5,000 tokens, with the rest in files that the model reads when it needs \
        them.",
    ..Lint::new("long-body", "The body is over 500 lines or about 5,000 tokens.", Check::Skill(check))
};

const MOST_LINES: usize = 500;
/// Five thousand tokens at four bytes each.
const MOST_BYTES: usize = 20_000;

/// The headings of levels 2 and 3 from `start` on, with their level. Parsing the longest bodies whole would be
/// a twentieth of a check.
fn headings(text: &str, start: usize) -> Vec<(Range<usize>, usize)> {
    let (mut headings, mut open_fence) = (Vec::new(), None);
    for newline in memchr_iter(b'\n', &text.as_bytes()[start.saturating_sub(1)..]) {
        let at = start.saturating_sub(1) + newline + 1;
        let rest = text[at..].trim_start_matches(' ');
        let run = |mark| &rest[..rest.len() - rest.trim_start_matches(mark).len()];
        match (rest.chars().next(), open_fence) {
            (Some(mark @ ('`' | '~')), None) if run(mark).len() >= 3 => open_fence = Some(run(mark)),
            (_, Some(fence)) if rest.starts_with(fence) => open_fence = None,
            (Some('#'), None) if rest.starts_with("## ") || rest.starts_with("### ") => {
                headings.push((line_around(text, at), run('#').len()));
            }
            _ => {}
        }
    }
    headings
}

fn check(subject: &Subject) -> Vec<Finding> {
    let (text, body) = (subject.text(), subject.meant.body());
    let lines = line_of(body, body.len().saturating_sub(1));
    if (lines <= MOST_LINES && body.len() <= MOST_BYTES) || !subject.is_readable {
        return Vec::new();
    }
    let headings = headings(text, subject.meant.body_start);
    let level = headings.iter().map(|(_, level)| *level).min();
    let starts: Vec<&Range<usize>> =
        headings.iter().filter(|(_, own)| Some(*own) == level).map(|(span, _)| span).collect();
    let ends = starts.iter().skip(1).map(|span| span.start).chain([text.len()]);
    let mut sections: Vec<(&Range<usize>, &str)> =
        starts.iter().zip(ends).map(|(&heading, end)| (heading, &text[heading.start..end])).collect();
    sections.sort_by_key(|(_, section)| std::cmp::Reverse(section.len()));
    // The largest sections, until what stays is within both limits.
    let (mut lines_left, mut bytes_left) = (lines, body.len());
    let moved = sections.iter().take(5).take_while(|(_, section)| {
        let is_needed = lines_left > MOST_LINES || bytes_left > MOST_BYTES;
        (lines_left, bytes_left) =
            (lines_left.saturating_sub(section.lines().count()), bytes_left - section.len());
        is_needed
    });
    let described = moved.map(|(heading, section)| {
        let title = section.lines().next().unwrap_or_default().trim_matches(['#', ' ']);
        format!("\"{title}\" (line {}, {} lines)", line_of(text, heading.start), section.lines().count())
    });
    let hint = match listed(described) {
        parts if parts.is_empty() => {
            "move reference material into files under references/, and link to them".to_owned()
        }
        parts => format!("move {parts} into files under references/, and link to them"),
    };
    let at = sections
        .first()
        .map_or(subject.meant.body_start..subject.meant.body_start, |(heading, _)| (*heading).clone());
    let message = format!(
        "the body has {lines} lines and an estimated {} tokens, all sent on every call",
        body.len() / 4
    );
    vec![subject.finding(Severity::Advice, at, message, hint)]
}
