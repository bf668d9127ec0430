//! Where Codex looks for skills, and what it passes over there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::builtins;
use super::settings::Settings;
use crate::discover::misplaced;
use crate::discover::walk::{self, Found, Kind, Layout, SKILL_FILE};
use crate::{Environment, Reason, Rule, Scope, Skill};

pub(super) const SHARED: &str = ".agents/skills";

const DEPTH: usize = 6;

/// How many folders are opened under one root, itself included.
const MAX_FOLDERS: usize = 2000;

const LAYOUT: Layout = Layout { enters_skills: true, enters_node_modules: true, ..Layout::to_depth(DEPTH) };

pub(super) struct Root {
    pub(super) path: PathBuf,
    /// `None` for the folder of the built-in skills.
    scope: Option<Scope>,
}

/// In the order in which the catalog numbers them.
pub(super) fn roots(environment: &Environment, settings: &Settings) -> Vec<Root> {
    let project = Some(Scope::Project);
    let own = settings.project_dirs.iter().rev().map(|dir| dir.join(".codex"));
    let mut roots: Vec<_> =
        own.filter(|dir| *dir != settings.home).map(|dir| (dir.join("skills"), project)).collect();
    roots.push((settings.home.join("skills"), Some(Scope::Personal)));
    roots.extend(environment.home().map(|home| (home.join(SHARED), Some(Scope::Personal))));
    roots.push((settings.home.join(builtins::FOLDER), None));
    roots.push((settings.managed.join("skills"), Some(Scope::Enterprise)));
    roots.extend(settings.project_dirs.iter().map(|dir| (dir.join(SHARED), project)));
    let mut seen = HashSet::new();
    roots.retain(|(path, scope)| (path.is_absolute() || scope.is_none()) && seen.insert(path.clone()));
    roots.into_iter().map(|(path, scope)| Root { path, scope }).collect()
}

pub(super) fn find(roots: &[Root], environment: &Environment) -> Vec<Skill> {
    let built_in = roots.iter().find(|root| root.scope.is_none());
    let mut skills = Vec::new();
    for root in roots {
        let Some(scope) = root.scope else { continue };
        let mut found = walk::skills(&root.path, LAYOUT);
        found.retain(|found| built_in.is_none_or(|built_in| !found.path.starts_with(&built_in.path)));
        pass_over(&root.path, &mut found);
        skills.extend(found.into_iter().map(|found| found.into_skill(scope)));
    }
    let read: Vec<PathBuf> = roots.iter().map(|root| root.path.clone()).collect();
    let personal = environment.home().unwrap_or_default().join(SHARED);
    skills.extend(misplaced::skills(environment, &read, &personal, SHARED));
    skills
}

fn pass_over(root: &Path, found: &mut [Found]) {
    let own_file = root.join(SKILL_FILE);
    // The search is by levels, so a few skills directly under the root are always reached.
    let is_few_and_flat = found.len() < MAX_FOLDERS
        && found.iter().all(|found| found.path.ancestors().take(3).any(|dir| dir == root));
    let opened = if is_few_and_flat { None } else { opened_if_too_many(root) };
    for found in found {
        if found.path == own_file && found.miss.as_ref().is_some_and(|miss| miss.rule == Rule::LooseFile) {
            (found.kind, found.miss) = (Kind::SkillFile, None);
        }
        let Some(dir) = found.path.parent().filter(|_| found.miss.is_none()) else { continue };
        if let Some(hidden) = dir.strip_prefix(root).into_iter().flatten().find(|name| is_hidden(name)) {
            let message = format!("the skill lies in the hidden folder {}", hidden.display());
            found.miss = Some(Reason::new(Rule::IgnoredFolder, message, "move it, or drop the leading dot"));
        } else if opened.as_ref().is_some_and(|opened| !opened.contains(dir)) {
            let message = format!("the search of {} stops after 2,000 folders", root.display());
            let hint = "move unused skills and folders out of it";
            found.miss = Some(Reason::new(Rule::LibraryLimit, message, hint));
        }
    }
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The folders that are opened, level by level, if the limit ends the search.
fn opened_if_too_many(root: &Path) -> Option<HashSet<PathBuf>> {
    let (mut opened, mut next) = (vec![(root.to_owned(), 0)], 0);
    while opened.len() <= MAX_FOLDERS {
        let (dir, depth) = opened.get(next).filter(|(_, depth)| *depth < DEPTH)?.clone();
        let entries = dir.read_dir().into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !is_hidden(&entry.file_name())).map(|entry| entry.path());
        let mut below: Vec<_> = visible.filter(|path| path.is_dir()).map(|path| (path, depth + 1)).collect();
        below.sort();
        opened.extend(below);
        next += 1;
    }
    Some(opened.into_iter().take(MAX_FOLDERS).map(|(dir, _)| dir).collect())
}
