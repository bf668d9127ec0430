//! What an agent needs besides the skills: its standing instructions, and which model a name means.

use std::path::PathBuf;

use crate::{Effort, Library, Reason};

/// The text of `CLAUDE.md`, `AGENTS.md` and what they import.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instructions {
    /// Each file with its text, from the most general to the nearest.
    pub files: Vec<(PathBuf, String)>,
    /// The files that could not be taken.
    pub left_out: Vec<Reason>,
}

/// A model, as its API knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelChoice {
    /// The id to ask for.
    pub id: String,
    /// Whether the id came from an alias such as `haiku` that nothing redirects, and so only Claude's API has it.
    pub is_claude_alias: bool,
    /// The effort to ask for: the wanted one or the settings', lowered to what the model can do.
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// The effort that it runs at when none is asked for, if that is known.
    pub usual_effort: Option<Effort>,
}

impl Library {
    /// The standing instructions. Only [`Host::Jeito`](crate::Host::Jeito) reads them.
    pub fn instructions(&self) -> Instructions {
        self.profile.instructions(&self.environment)
    }

    /// The model that `name` means: an alias or an id, or with `None`, the session's.
    ///
    /// `None` for a host other than [`Host::Jeito`](crate::Host::Jeito), since only that one runs.
    pub fn model(&self, name: Option<&str>, effort: Option<Effort>) -> Option<ModelChoice> {
        self.profile.model(name, effort, &self.environment)
    }
}
