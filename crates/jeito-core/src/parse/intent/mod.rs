//! Reads a skill as its author meant it, and says what had to be forgiven.
//!
//! This is the `jeito` host's parser. It is also the yardstick for the other hosts: where one of them
//! reads something else, the problems found here are the explanation.

mod delimiters;
mod flags;
mod keys;
mod mend;
mod recover;

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::patch::Patched;
use super::yaml::{self, Error};
use super::{Document, Mapping, Value, faults, skip_space};
use crate::limits::PROBLEMS_ALIKE;
use crate::{Problem, Reason, Rule};

/// Parses the bytes of a file.
pub(crate) fn read(bytes: &[u8]) -> Document<'_> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    // The mark stays in the text, so that spans in a UTF-8 file are offsets in the file.
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    let mut problems = Vec::new();
    if encoding != UTF_8 || damaged {
        let (message, at) = match text.find('\u{fffd}').filter(|_| encoding == UTF_8) {
            Some(at) => (Cow::from("some bytes are not UTF-8, and reach the model as \u{fffd}"), at),
            None => (format!("the file is saved as {}", encoding.name()).into(), 0),
        };
        problems.push(Reason::new(Rule::NotUtf8, message, "save it as UTF-8").at(&text, at..at));
    }
    if text.bytes().take(8).any(|byte| byte == 0) {
        let reason = Reason::new(
            Rule::NotUtf8,
            "the file begins with zero bytes, so it is not UTF-8 text",
            "save it as UTF-8",
        );
        let refusal = reason.at(&text, 0..0);
        return Document::refused(text, refusal);
    }
    match frontmatter(&text, &mut problems) {
        Ok((frontmatter, body_start)) => {
            Document { problems, ..Document::new(text, frontmatter, body_start) }
        }
        Err(refusal) => Document { problems, ..Document::refused(text, refusal) },
    }
}

/// The faults of a file that a host has decoded as `text`. If it took another encoding, that is the only one.
fn faults_for<'a>(text: &str, meant: Document<'a>) -> impl Iterator<Item = Problem> + use<'a> {
    let is_misdecoded = matches!(meant.text, Cow::Owned(_)) && meant.text != text;
    let faults = meant.problems.into_iter().chain(meant.refusal);
    faults.filter(move |fault| !is_misdecoded || fault.reason.rule == Rule::NotUtf8)
}

/// Adds to a stricter host's `document` the problems of its file, each with the fields that it costs.
///
/// `keys` are the fields that the host acts on. `block` is the frontmatter if the host parsed it without any repair, which spares a clean file a second parse.
pub(crate) fn explain(document: &mut Document, bytes: &[u8], block: Option<Range<usize>>, keys: &[&str]) {
    if matches!(document.text, Cow::Borrowed(_))
        && let Some(block) = block
        && delimiters::is_plain(&document.text, &block)
        && flags::refuse_left_behind(&document.text, document.body_start).is_ok()
        && mend::is_needless(&document.frontmatter, &document.text, block)
    {
        return;
    }
    let meant = read(bytes);
    let mut lost = match &meant.refusal {
        None => meant.fields.differences(&document.fields),
        Some(_) if document.frontmatter.entries.is_empty() => vec!["frontmatter"],
        Some(problem) => problem.field.into_iter().collect(),
    };
    lost.retain(|field| keys.contains(field) || *field == "frontmatter");
    let mut problems: Vec<Problem> = faults_for(&document.text, meant).collect();
    for field in lost {
        // Blame the fault in the field itself, else the gravest one that can take other fields with it.
        let own = problems.iter().position(|problem| problem.field == Some(field));
        let spreading = SPREADING.iter().find_map(|&rule| {
            let is_cause = |problem: &Problem| {
                problem.reason.rule == rule && (rule != Rule::NotUtf8 || problem.span.start == 0)
            };
            problems.iter().position(is_cause)
        });
        let cause =
            if document.frontmatter.entries.is_empty() { spreading.or(own) } else { own.or(spreading) };
        if let Some(cause) = cause {
            problems[cause].lost.push(field);
        }
    }
    document.problems = problems;
}

/// The document of a file that a stricter host refuses.
///
/// `verdict` is the host's own complaint. Where that is only a symptom, such as a missing `description`
/// in a file that has `Description`, the fault behind it is given instead.
pub(crate) fn refuse<'a>(text: Cow<'a, str>, bytes: &[u8], verdict: Problem) -> Document<'a> {
    let mut problems = faults_for(&text, read(bytes));
    let cause = match verdict.reason.rule {
        Rule::MissingFrontmatter | Rule::FrontmatterUnclosed | Rule::NotUtf8 => problems.find(|problem| {
            SPREADING.contains(&problem.reason.rule)
                && (problem.reason.rule == Rule::NotUtf8)
                    == (verdict.reason.rule == Rule::NotUtf8
                        || Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8))
        }),
        Rule::InvalidYaml => {
            let is_cause = |problem: &Problem| {
                use Rule::{
                    DashesInFrontmatter, DuplicateKey, FrontmatterDelimiter, FrontmatterUnclosed, InvalidYaml,
                };
                matches!(
                    problem.reason.rule,
                    FrontmatterUnclosed
                        | DashesInFrontmatter
                        | InvalidYaml
                        | FrontmatterDelimiter
                        | DuplicateKey
                )
            };
            problems.find(is_cause)
        }
        Rule::MissingDescription | Rule::MissingName | Rule::InvalidValue => problems.find(|problem| {
            (verdict.field.is_some() && problem.field == verdict.field)
                || problem.reason.rule == Rule::DashesInFrontmatter
        }),
        _ => None,
    };
    Document::refused(text, cause.unwrap_or(verdict))
}

/// The faults that can take other fields with them, the gravest first.
const SPREADING: [Rule; 7] = [
    Rule::NotUtf8,
    Rule::FrontmatterNotFirst,
    Rule::FrontmatterUnclosed,
    Rule::DashesInFrontmatter,
    Rule::InvalidYaml,
    Rule::FrontmatterDelimiter,
    Rule::MisplacedFlag,
];

/// The mended frontmatter, and where the body starts.
fn frontmatter(text: &str, problems: &mut Vec<Problem>) -> Result<(Mapping, usize), Problem> {
    let Some(opening) = delimiters::opening(text) else {
        flags::refuse_stranded(text, 0)?;
        return Ok((Mapping::default(), text.len() - text.trim_start_matches('\u{feff}').len()));
    };
    problems.extend(opening.problems.iter().cloned());
    let mut first_failure = None;
    for closing in delimiters::closings(text, &opening) {
        let block = opening.end..closing.start;
        let mut found = closing.problems;
        match entries(text, block.clone(), &mut found) {
            Ok(mut frontmatter) => {
                let body_start = skip_space(text, closing.end);
                let guard =
                    if closing.is_doubtful { flags::refuse_stranded } else { flags::refuse_left_behind };
                guard(text, body_start)?;
                mend::mend(&mut frontmatter, text, block, &mut found)?;
                problems.extend(found);
                return Ok((frontmatter, body_start));
            }
            Err(problem) => _ = first_failure.get_or_insert(problem),
        }
    }
    Err(first_failure.unwrap_or_else(|| faults::unclosed(text, opening.start..opening.end)))
}

fn entries(text: &str, block: Range<usize>, problems: &mut Vec<Problem>) -> Result<Mapping, Problem> {
    match yaml::parse(text, &Patched::unchanged(text, block.clone())).map(|node| node.value) {
        Ok(Value::Map(mapping)) => Ok(mapping),
        Ok(Value::Null) => Ok(Mapping::default()),
        Ok(_) | Err(Error::Syntax { .. }) => recover::entries(text, block, problems),
        Err(limit) => Err(limit.problem(text, block)),
    }
}

/// Adds a problem, unless there are enough like it. Each costs a pass over the file, here and wherever it is shown.
fn record(
    problems: &mut Vec<Problem>,
    reason: Reason,
    text: &str,
    span: Range<usize>,
    field: Option<&'static str>,
) {
    let alike = problems.iter().filter(|known| known.reason.rule == reason.rule && known.field == field);
    if alike.count() < PROBLEMS_ALIKE {
        problems.push(reason.at(text, span).in_field(field));
    }
}

/// The lines of `text` within `span`, each with its offset and without its ending: LF, CRLF or CR.
fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut start = span.start;
    std::iter::from_fn(move || {
        let rest = text.get(start..span.end).filter(|rest| !rest.is_empty())?;
        let length = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(rest.len());
        let line = (start, &rest[..length]);
        start += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some(line)
    })
}
