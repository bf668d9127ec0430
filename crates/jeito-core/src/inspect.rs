//! Questions about a host that a linter asks and an agent does not.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::discover::misplaced::{AGENTS_FOLDERS, LOOKALIKES};
use crate::{Catalog, Document, Environment, Fields, Library, Reason, Rule, Skill, discover};

impl Library {
    /// The whole of a skill's file, if the host can open it.
    pub fn source(&self, skill: &Skill) -> Result<Vec<u8>, Reason> {
        discover::read_whole(&*self.profile, skill).map(std::borrow::Cow::into_owned)
    }

    /// The first `length` bytes of a skill's body, for a search. Much cheaper than [`Self::source`].
    pub fn body_start(&self, skill: &Skill, length: u64) -> Result<Vec<u8>, Reason> {
        discover::read_body_start(&*self.profile, skill, length)
    }

    /// How much larger the budget of `catalog` must be for the description of `skill` to fit.
    ///
    /// That is more than the description's size if other entries have first claim on the room.
    pub fn shortfall(&self, catalog: &Catalog, skill: &Skill) -> usize {
        let offered: Vec<&Skill> = catalog
            .entries
            .iter()
            .map(|entry| entry.skill)
            .filter(|skill| skill.standing.is_offered())
            .collect();
        let position = offered.iter().position(|&other| std::ptr::eq(other, skill));
        let (Some(position), Some(limit)) = (position, catalog.budget.limit) else { return 0 };
        let (mut environment, mut low, mut high) = (self.environment.clone(), limit, catalog.budget.needed);
        while low < high {
            let middle = low.midpoint(high);
            environment.budget = Some(middle);
            let cut = self.profile.listing(&offered, &environment, true).lines[position].cut;
            if cut == Some(Rule::OverBudget) { low = middle + 1 } else { high = middle }
        }
        low - limit
    }

    /// Whether one of the host's own skills or commands is called `name`.
    pub fn has_built_in(&self, name: &str) -> bool {
        self.profile.has_built_in(name)
    }

    /// What the user types to call the skill `name`. `None` if the host has no such thing.
    pub fn user_call(&self, name: &str) -> Option<String> {
        self.profile.user_call(name)
    }

    /// The `$0`, `$1`… that the host fills with arguments: their place in the text, and the argument's position from 0.
    pub fn numbered_placeholders(&self, document: &Document) -> Vec<(Range<usize>, usize)> {
        self.profile.numbered_placeholders(document)
    }

    /// The places in the text of the inline commands that the host runs.
    pub fn inline_commands(&self, document: &Document) -> Vec<Range<usize>> {
        self.profile.inline_commands(document)
    }

    /// What in `fields` has no effect on this host although it honours the field, each with that field's key.
    pub fn dead_values(&self, fields: &Fields) -> Vec<(&'static str, Reason)> {
        self.profile.dead_values(fields)
    }
}

impl Environment {
    /// Every skill's file at any depth under `path`, in any case and whether or not a host reads it.
    pub fn skill_files_under(&self, path: &Path) -> Vec<PathBuf> {
        discover::given::under(&self.resolve(path), true).into_iter().map(|found| found.path).collect()
    }
}

/// Splits a path in an agent's folder of skills, or in a slip for one, into the project and that folder.
///
/// ```
/// # use std::path::Path;
/// let place = jeito_core::agents_folder(Path::new("/repo/.claude/skills/pdf/SKILL.md"));
/// assert_eq!(place, Some((Path::new("/repo"), ".claude/skills")));
/// ```
pub fn agents_folder(path: &Path) -> Option<(&Path, &'static str)> {
    let places = path.ancestors().filter_map(|dir| {
        let name =
            dir.file_name()?.to_str().filter(|name| name.ends_with("kills") || name.ends_with("kill"))?;
        let folder = AGENTS_FOLDERS
            .into_iter()
            .chain(LOOKALIKES)
            .filter(|folder| folder.ends_with(name) && dir.ends_with(folder))
            .max_by_key(|folder| folder.len())?;
        Some((dir.ancestors().nth(folder.split('/').count())?, folder))
    });
    places.into_iter().next()
}
