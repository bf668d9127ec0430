//! What a check reports.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jeito_core::{Host, Reason, line_of};
use serde::{Deserialize, Serialize};

use crate::Lint;
use crate::fix::{Fix, Safety};
use crate::markdown::line_around;

/// How much a finding matters, judged by its consequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Advice,
    /// The skill very likely does not do what its author meant.
    Warning,
    /// A chosen host drops or misreads the skill.
    Error,
}

impl Severity {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Advice => "advice",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One cause, at one place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The name of its [`Lint`].
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The file or folder concerned.
    pub path: PathBuf,
    /// The line, from 1. It is 1 for what concerns a whole file.
    pub line: usize,
    /// What is the matter, and what happens because of it.
    pub message: String,
    /// What to do.
    pub hint: String,
    /// The chosen hosts on which it matters.
    pub hosts: Vec<Host>,
    /// The text concerned, if it is at one place in a file.
    pub excerpt: Option<Excerpt>,
    /// The other skills that have the same cause.
    pub also: Vec<PathBuf>,
    pub(crate) fix: Option<Fix>,
}

/// A line of a file, and the part of it that a finding is about.
#[derive(Clone, Debug)]
pub struct Excerpt {
    /// The line, without its ending.
    pub text: String,
    /// Bytes of `text`.
    pub span: Range<usize>,
}

impl Finding {
    /// A finding about a whole file. Its rule is filled in by the lint's runner.
    pub(crate) fn new(
        severity: Severity,
        path: &Path,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        let (path, message, hint) = (path.to_owned(), message.into(), hint.into());
        Self {
            rule: "",
            severity,
            path,
            line: 1,
            message,
            hint,
            hosts: Vec::new(),
            excerpt: None,
            also: Vec::new(),
            fix: None,
        }
    }

    /// A finding of `lint` about a whole file, for a lint that another crate runs.
    pub fn of(
        lint: &Lint,
        severity: Severity,
        path: &Path,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self { rule: lint.name, ..Self::new(severity, path, message, hint) }
    }

    pub(crate) fn from_reason(severity: Severity, path: &Path, reason: &Reason) -> Self {
        Self::new(severity, path, reason.message.clone(), reason.hint.clone())
    }

    /// Moves the finding to the bytes `span` of `text`.
    #[must_use]
    pub fn at(self, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let Range { start: line_start, end } = line_around(text, start);
        let line = text[line_start..end].trim_end_matches('\r');
        let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(line_start));
        let excerpt = Excerpt { text: line.to_owned(), span: within(start)..within(span.end.max(start)) };
        Self { line: line_of(text, start), excerpt: Some(excerpt), ..self }
    }

    pub(crate) fn on(self, hosts: impl IntoIterator<Item = Host>) -> Self {
        Self { hosts: hosts.into_iter().collect(), ..self }
    }

    pub(crate) fn graded(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn at_least(self, severity: Severity) -> Self {
        Self { severity: self.severity.max(severity), ..self }
    }

    pub(crate) fn with_fix(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    /// How safe its automatic fix is, if it has one.
    pub fn fix(&self) -> Option<Safety> {
        self.fix.as_ref().map(|fix| fix.safety)
    }
}
