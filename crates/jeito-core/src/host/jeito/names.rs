//! The names by which a skill is reached, besides those that Claude Code gives it.

use std::collections::HashMap;

use crate::environment::join_parts;
use crate::{Environment, Scope, Skill};

/// Whether `body` has `/name` as a word of its own, and not as part of a path or an address.
pub(super) fn mentions(body: &str, name: &str) -> bool {
    let continues = |character: char| character.is_alphanumeric() || "-_/".contains(character);
    body.match_indices(&format!("/{name}")).any(|(at, found)| {
        let after = &body[at + found.len()..];
        !body[..at].ends_with(|before| continues(before) || ".~}:<".contains(before))
            && !after.trim_start_matches(['.', ':']).starts_with(continues)
    })
}

/// Gives each of several skills with one name its folder's path as an alias, for the model to call it by.
pub(super) fn name_twins_by_path(skills: &mut [Skill], environment: &Environment) {
    let is_given = |skill: &Skill| skill.scope == Scope::Given && skill.standing.is_loaded();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for skill in skills.iter().filter(|skill| is_given(skill)) {
        *counts.entry(&skill.name).or_default() += 1;
    }
    let twins: Vec<usize> = (0..skills.len())
        .filter(|&index| is_given(&skills[index]) && counts[skills[index].name.as_str()] > 1)
        .collect();
    let roots: Vec<_> = environment.skill_dirs.iter().map(|dir| environment.resolve(dir)).collect();
    for index in twins {
        let dir = skills[index].dir().unwrap_or(&skills[index].path);
        let shared = dir.ancestors().skip(1).find(|parent| roots.iter().all(|root| root.starts_with(parent)));
        let alias = join_parts(shared.and_then(|parent| dir.strip_prefix(parent).ok()).unwrap_or(dir), "/");
        skills[index].aliases.insert(0, format!("./{alias}"));
    }
}
