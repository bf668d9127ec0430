//! The change that removes a finding.

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

/// Whether a fix can be applied unread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// It only makes hosts read what the author wrote.
    Safe,
    /// It guesses at the author's meaning, or lets the skill do more than before.
    Unsafe,
}

/// `text` as a YAML value that every host reads as that text: in double quotes, and with no `---` to be cut at.
pub fn yaml_string(text: &str) -> String {
    // Twice, because one pass over `-----` leaves three dashes in a row.
    serde_json::Value::from(text).to_string().replace("---", r"-\x2d-").replace("---", r"-\x2d-")
}

#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub(crate) safety: Safety,
    pub(crate) change: Change,
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// Replacements in the decoded text, ascending. The result is saved as UTF-8.
    Edits(Vec<(Range<usize>, String)>),
    Move(PathBuf),
    Create(PathBuf, &'static str),
}

impl Fix {
    pub(crate) fn safe(change: Change) -> Self {
        Self { safety: Safety::Safe, change }
    }

    pub(crate) fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self::safe(Change::Edits(vec![(span, text.into())]))
    }

    pub(crate) fn quote(span: Range<usize>, value: &str) -> Self {
        Self::replace(span, yaml_string(value))
    }

    pub(crate) fn unsafe_if(self, is_unsafe: bool) -> Self {
        Self { safety: if is_unsafe { Safety::Unsafe } else { self.safety }, ..self }
    }
}
