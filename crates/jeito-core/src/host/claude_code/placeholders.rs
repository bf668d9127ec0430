//! Finds `$ARGUMENTS`, `$1`, `$name` and `${CLAUDE_…}` in a body, and tells them from money and awk.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::activate::Request;
use crate::{Effort, Environment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Placeholder<'a> {
    /// The backslash of `\$1`, to be removed.
    Escape,
    /// `$ARGUMENTS`.
    All,
    /// `$ARGUMENTS[n]`, which stays as written if there is no such word.
    Indexed(usize),
    /// `$n`, likewise.
    Numbered(usize),
    /// `$name` for the word at this position, which is empty if there is none.
    Named(usize),
    /// `${NAME}`, which stays as written unless the host knows it.
    Variable(&'a str),
}

/// An awk program that only prints fields, the one kind that Claude Code leaves alone.
static AWK_PRINT: LazyLock<Regex> = LazyLock::new(|| {
    let separator = r#"-F *(?:'[^'$\n]*'|"[^"$\n]*"|[^ \t\r\n'"$]+) +"#;
    Regex::new(&format!(r"(?-u:\b)[gmn]?awk +(?:{separator})?'\{{ *print *\$[0-9]+(?:[ ,]*\$[0-9]+)* *\}}'"))
        .expect("the pattern is valid")
});

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// The placeholders in `text`, in order. `names` are the skill's named arguments.
pub(in crate::host) fn find<'a>(text: &'a str, names: &[String]) -> Vec<(Range<usize>, Placeholder<'a>)> {
    let awk: Vec<Range<usize>> = if text.contains("awk ") {
        AWK_PRINT.find_iter(text).map(|found| found.range()).collect()
    } else {
        Vec::new()
    };
    let names = Names::new(names);
    let mut found: Vec<(Range<usize>, Placeholder)> = Vec::new();
    for at in memchr::memchr_iter(b'$', text.as_bytes()) {
        let Some(before) = text.get(found.last().map_or(0, |(last, _)| last.end)..at) else { continue };
        let after = &text[at + 1..];
        let word = names.find(after).or_else(|| arguments(after));
        let backslashes = before.bytes().rev().take_while(|&byte| byte == b'\\').count();
        if backslashes == 1 && (word.is_some() || !digits(after).is_empty()) {
            found.push((at - 1..at, Placeholder::Escape));
            continue;
        }
        let in_awk = || {
            awk.get(awk.partition_point(|program| program.end <= at))
                .is_some_and(|program| program.contains(&at))
        };
        let argument =
            word.or_else(|| numbered(before, after).filter(|_| !in_awk())).filter(|_| backslashes % 2 == 0);
        if let Some((length, placeholder)) = argument.or_else(|| variable(after)) {
            found.push((at..at + 1 + length, placeholder));
        }
    }
    found
}

/// Each `$0`, `$1`… of a body: its place in the document's text, and its number.
pub(in crate::host) fn numbered_in(document: &crate::Document) -> Vec<(Range<usize>, usize)> {
    let found = find(document.body(), &document.fields.arguments).into_iter();
    found
        .filter_map(|(span, placeholder)| match placeholder {
            Placeholder::Numbered(number) => Some((document.in_text(span), number)),
            _ => None,
        })
        .collect()
}

/// A skill's named arguments, ready for a lookup that does not slow down with their number.
struct Names<'a> {
    positions: HashMap<&'a str, usize>,
    lengths: BTreeSet<usize>,
}

impl<'a> Names<'a> {
    fn new(names: &'a [String]) -> Self {
        let positions = names.iter().enumerate().rev().map(|(position, name)| (name.as_str(), position));
        Self { positions: positions.collect(), lengths: names.iter().map(String::len).collect() }
    }

    /// The longest name that `after` starts with.
    fn find<'b>(&self, after: &str) -> Option<(usize, Placeholder<'b>)> {
        let word = after.bytes().take_while(|&byte| byte != b'$' && byte != b'\n').count();
        let ends_name = |&&length: &&usize| {
            !after.as_bytes().get(length).is_some_and(|&next| is_word(next) || next == b'[')
        };
        let mut lengths = self.lengths.range(..=word).rev().filter(ends_name);
        lengths.find_map(|&length| {
            Some((length, Placeholder::Named(*self.positions.get(after.get(..length)?)?)))
        })
    }
}

fn arguments<'a>(after: &str) -> Option<(usize, Placeholder<'a>)> {
    const KEYWORD: &str = "ARGUMENTS";
    let rest = after.strip_prefix(KEYWORD)?;
    let index = rest
        .strip_prefix('[')
        .map(digits)
        .filter(|index| !index.is_empty() && rest[1 + index.len()..].starts_with(']'));
    Some(match index {
        Some(index) => {
            (KEYWORD.len() + index.len() + 2, Placeholder::Indexed(index.parse().unwrap_or(usize::MAX)))
        }
        None => (KEYWORD.len(), Placeholder::All),
    })
}

/// `$1`, unless it looks like an amount (`$1.50`, `$1,000`, `$1k`, `R$1`) or a cell (`$C$1`).
fn numbered<'a>(before: &str, after: &str) -> Option<(usize, Placeholder<'a>)> {
    let number = digits(after);
    let rest = &after[number.len()..];
    let digits_after = |mark: char| rest.strip_prefix(mark).map_or(0, |rest| digits(rest).len());
    let is_amount =
        rest.bytes().next().is_some_and(is_word) || digits_after('.') > 0 || digits_after(',') == 3;
    let is_padded = number.len() > 1 && number.starts_with('0');
    let lead = before.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
    let has_prefix = (1..=2).contains(&(before.len() - lead.len()))
        && !lead.bytes().next_back().is_some_and(|byte| is_word(byte) || byte == b'-');
    if is_amount || is_padded || has_prefix {
        return None;
    }
    Some((number.len(), Placeholder::Numbered(number.parse().ok()?)))
}

fn variable(after: &str) -> Option<(usize, Placeholder<'_>)> {
    let rest = after.strip_prefix('{')?;
    let name = &rest[..rest.bytes().take_while(|&byte| is_word(byte)).count()];
    rest[name.len()..].starts_with('}').then_some((name.len() + 2, Placeholder::Variable(name)))
}

/// The values of the `${CLAUDE_…}` variables for one call.
pub(in crate::host) struct Variables(Vec<(&'static str, String)>);

impl Variables {
    pub(in crate::host) fn new(
        request: &Request,
        skill_dir: Option<&std::path::Path>,
        environment: &Environment,
        effort: Effort,
    ) -> Self {
        let skill = request.skill;
        let paths = [
            ("CLAUDE_PROJECT_DIR", Some(&*environment.working_dir)),
            ("CLAUDE_SKILL_DIR", skill_dir),
            ("CLAUDE_PLUGIN_ROOT", skill.plugin.as_ref().map(|plugin| &*plugin.root)),
            ("CLAUDE_PLUGIN_DATA", skill.plugin.as_ref().map(|plugin| &*plugin.data_dir)),
        ];
        let mut values = vec![
            ("CLAUDE_SESSION_ID", request.conversation.id().to_owned()),
            ("CLAUDE_EFFORT", effort.to_string()),
        ];
        values.extend(
            paths.into_iter().filter_map(|(name, path)| Some((name, path?.to_string_lossy().into_owned()))),
        );
        Self(values)
    }

    pub(in crate::host) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
    }

    /// `text` with its variables filled in, and nothing else.
    pub(in crate::host) fn expand(&self, text: &str) -> String {
        let (mut expanded, mut copied) = (String::new(), 0);
        for (at, _) in text.match_indices('$') {
            if let Some((length, Placeholder::Variable(name))) = variable(&text[at + 1..])
                && let Some(value) = self.get(name)
            {
                expanded.push_str(&text[copied..at]);
                expanded.push_str(value);
                copied = at + 1 + length;
            }
        }
        expanded + &text[copied..]
    }
}
