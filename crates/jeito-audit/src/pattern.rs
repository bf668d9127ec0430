//! Regular expressions that are compiled only for a text that can need them.
//!
//! Compiling all that a page is searched with costs far more than auditing a small skill does.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind};

/// A [`Pattern`] that lives as long as the program.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<$crate::pattern::Pattern> =
            std::sync::LazyLock::new(|| $crate::pattern::Pattern::new($source.into()));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A searcher that is slow to build and fast to use, so that the first few texts are better served without it.
pub(crate) struct Searcher<T> {
    built: OnceLock<T>,
    bytes_seen: AtomicUsize,
}

impl<T> Searcher<T> {
    pub(crate) const fn new() -> Self {
        Self { built: OnceLock::new(), bytes_seen: AtomicUsize::new(0) }
    }

    /// Whether to use it for `text`. From the first yes on, that costs nothing per byte.
    pub(crate) fn pays_off(&self, text: &str) -> bool {
        const WORTHWHILE: usize = 16 << 10;
        /// What a search without it costs at the least, in bytes of text.
        const OVERHEAD: usize = 512;
        self.built.get().is_some()
            || self.bytes_seen.fetch_add(OVERHEAD + text.len(), Ordering::Relaxed) + text.len() > WORTHWHILE
    }

    pub(crate) fn get(&self, build: impl FnOnce() -> T) -> &T {
        self.built.get_or_init(build)
    }
}

/// A regular expression over ASCII classes.
pub(crate) struct Pattern {
    source: String,
    needs: OnceLock<Needs>,
    regex: Searcher<Regex>,
}

impl Pattern {
    pub(crate) fn new(source: String) -> Self {
        Self { source, needs: OnceLock::new(), regex: Searcher::new() }
    }

    pub(crate) fn occurs_in(&self, text: &str) -> bool {
        self.regex_for(text).is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    /// Each match with its offset. Of a pattern with groups, it is the first group that took part.
    pub(crate) fn all_in<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
        let mut search = self.regex_for(text).map(|regex| (regex, regex.find_iter(text.as_bytes())));
        std::iter::from_fn(move || {
            let (regex, matches) = search.as_mut()?;
            let whole = matches.next()?;
            let groups = (regex.captures_len() > 1)
                .then(|| regex.captures_at(text.as_bytes(), whole.start()))
                .flatten();
            let found = groups.and_then(|groups| groups.iter().skip(1).flatten().next()).unwrap_or(whole);
            let start = text.floor_char_boundary(found.start());
            Some((start, &text[start..text.ceil_char_boundary(found.end())]))
        })
    }

    pub(crate) fn first_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.all_in(text).next().map(|(_, found)| found)
    }

    /// `text` with `replacement` for each match. In it, `${1}` is the first group and `$$` is a dollar sign.
    pub(crate) fn replace_in<'t>(&self, text: &'t str, replacement: &str) -> Cow<'t, str> {
        match self.regex_for(text).map(|regex| regex.replace_all(text.as_bytes(), replacement.as_bytes())) {
            Some(Cow::Owned(bytes)) => String::from_utf8_lossy(&bytes).into_owned().into(),
            _ => text.into(),
        }
    }

    /// `None` if `text` cannot match.
    fn regex_for(&self, text: &str) -> Option<&Regex> {
        const VALID: &str = "the pattern is valid";
        let needs = || self.needs.get_or_init(|| Needs::of(&Parser::new().parse(&self.source).expect(VALID)));
        (self.regex.pays_off(text) || needs().are_in(&text.to_ascii_lowercase()))
            .then(|| self.regex.get(|| RegexBuilder::new(&self.source).unicode(false).build().expect(VALID)))
    }
}

/// The words, in lower case, that a match cannot do without.
enum Needs {
    Word(String),
    All(Vec<Needs>),
    Any(Vec<Needs>),
}

impl Needs {
    fn of(syntax: &Ast) -> Self {
        let letter = |part: &Ast| match part {
            // `\xff` is a byte, and no character of the text.
            Ast::Literal(literal) if literal.byte().is_none_or(|byte| byte.is_ascii()) => {
                Some(literal.c.to_ascii_lowercase())
            }
            _ => None,
        };
        let of_run = |run: &[Ast]| match run {
            [part] => Self::of(part),
            word => Self::Word(word.iter().filter_map(letter).collect()),
        };
        match syntax {
            Ast::Concat(concat) => Self::All(
                concat.asts.chunk_by(|a, b| letter(a).and(letter(b)).is_some()).map(of_run).collect(),
            ),
            Ast::Alternation(choice) => Self::Any(choice.asts.iter().map(Self::of).collect()),
            Ast::Group(group) => Self::of(&group.ast),
            Ast::Repetition(repeated) if repeated.op.kind == RepetitionKind::OneOrMore => {
                Self::of(&repeated.ast)
            }
            other => Self::Word(letter(other).into_iter().collect()),
        }
    }

    fn are_in(&self, lower_case: &str) -> bool {
        match self {
            Self::Word(word) => lower_case.contains(word),
            Self::All(parts) => parts.iter().all(|part| part.are_in(lower_case)),
            Self::Any(parts) => parts.iter().any(|part| part.are_in(lower_case)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_pattern_is_compiled_for_what_may_match_and_for_nothing_else() {
        let cases = [
            (r"(?i)\b(?:curl|wget) +https?:", "CURL  http:", "curl ftp:"),
            (r"(?x) rm \  -r | (?:ab)+ c*", "rm -r", "rm-r c"),
            (r"Token(?:_id)?=\w{3}|❌", "❌", "token_id"),
            (r"\x1b\[|\xc3\xa9!", "é!", "é["),
        ];
        for (source, matching, other) in cases {
            let pattern = Pattern::new(source.to_owned());
            assert!(pattern.regex_for(other).is_none(), "{source}");
            assert!(pattern.occurs_in(matching), "{source}");
        }
    }
}
