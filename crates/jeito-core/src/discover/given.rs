//! Skills that are named directly, and taken as if installed.

use std::collections::HashSet;

use super::walk::{self, Found, Kind, Layout, SKILL_FILE};
use crate::environment::file_name;
use crate::{Environment, Scope, Skill};

/// Those under [`Environment::skill_dirs`], then [`Environment::candidates`].
pub(super) fn skills(environment: &Environment, any_case: bool) -> Vec<Skill> {
    let layout = Layout { depth: None, any_case, enters_skills: true, ..Layout::to_depth(0) };
    let mut found = Vec::new();
    for path in environment.skill_dirs.iter().map(|path| environment.resolve(path)) {
        let dir = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
        found.extend(walk::skills(dir, layout).into_iter().filter(|found| found.path.starts_with(&path)));
    }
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

/// Removes the installed skills that a given one would replace.
pub(super) fn replace_namesakes(skills: &mut Vec<Skill>) {
    if skills.first().is_some_and(|skill| skill.scope != Scope::Given) {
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
