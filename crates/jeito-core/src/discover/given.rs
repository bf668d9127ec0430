//! Skills that are named directly, and taken as if installed.

use std::collections::HashSet;
use std::path::Path;

use super::walk::{self, Found, Kind, Layout, SKILL_FILE};
use crate::environment::file_name;
use crate::{Environment, Scope, Skill};

/// Those under [`Environment::skill_dirs`], then [`Environment::candidates`].
pub(super) fn skills(environment: &Environment, any_case: bool) -> Vec<Skill> {
    let mut found: Vec<Found> =
        environment.skill_dirs.iter().flat_map(|path| under(&environment.resolve(path), any_case)).collect();
    found.extend(environment.candidates.iter().map(|path| {
        let (path, name) = (environment.resolve(path), file_name(path));
        let is_accepted = name == SKILL_FILE || (any_case && name.eq_ignore_ascii_case(SKILL_FILE));
        Found {
            is_link: !path.symlink_metadata().is_ok_and(|file| file.is_file()),
            path,
            kind: Kind::SkillFile,
            miss: (!is_accepted).then(|| walk::wrong_file_name(&name)),
        }
    }));
    found.into_iter().map(|found| found.into_skill(Scope::Given)).collect()
}

/// The skills at any depth under a folder, or the one whose file is `path`.
pub(crate) fn under(path: &Path, any_case: bool) -> Vec<Found> {
    let is_file = path.is_file();
    let layout = Layout { depth: None, any_case, enters_skills: !is_file, ..Layout::to_depth(0) };
    let mut found = walk::skills(if is_file { path.parent().unwrap_or(path) } else { path }, layout);
    found.retain(|found| found.path.starts_with(path));
    found
}

/// Removes the installed skills that a given one would replace.
pub(super) fn replace_namesakes(skills: &mut Vec<Skill>) {
    if skills.iter().any(|skill| skill.scope != Scope::Given)
        && skills.iter().any(|skill| skill.scope == Scope::Given)
    {
        let given: HashSet<String> = skills
            .iter()
            .filter(|skill| skill.scope == Scope::Given)
            .map(|skill| skill.name.clone())
            .collect();
        skills.retain(|skill| {
            skill.scope == Scope::Given || !skill.standing.is_loaded() || !given.contains(&skill.name)
        });
    }
}
