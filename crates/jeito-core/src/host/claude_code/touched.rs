//! Skills that appear once the conversation touches a file: those with `paths`, and those in sub-folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folders::Reach;
use crate::environment::join_parts;
use crate::skill::Form;
use crate::{Environment, Reason, Rule, Scope, Skill, Standing};

/// How a host reads one pattern of `paths`.
pub(in crate::host) type Spelling = fn(&str) -> &str;

/// Hides each skill whose `paths` match no touched file. Returns the positions of those that do match.
pub(in crate::host) fn hold_back(
    skills: &mut [Skill],
    environment: &Environment,
    spelling: Spelling,
) -> Vec<usize> {
    let mut woken = Vec::new();
    for (index, skill) in skills.iter_mut().enumerate().filter(|(_, skill)| !skill.fields.paths.is_empty()) {
        if !skill.standing.is_offered() {
            continue;
        }
        if skill.plugin.is_some() || skill.form != Form::Skill || is_in_sub_folder(skill) {
            let message = "`paths` is ignored in commands, plugins and sub-folders";
            skill.remark(
                Reason::new(Rule::NotApplied, message, "remove it, or make this an ordinary skill"),
                "paths",
            );
        } else if matches(skill, &environment.touched, environment, spelling) {
            woken.push(index);
        } else {
            let message = format!("it waits for a file that matches {}", skill.fields.paths.join(", "));
            skill.standing = Standing::Hidden(Reason::new(
                Rule::WaitingForPaths,
                message,
                "work on such a file, or remove `paths`",
            ));
        }
    }
    woken
}

pub(super) fn is_in_sub_folder(skill: &Skill) -> bool {
    skill.scope == Scope::Project && skill.area.is_some()
}

/// Whether touching `file` would bring any skill to light.
pub(in crate::host) fn wakes(
    skills: &[Skill],
    environment: &Environment,
    file: &Path,
    reach: Reach,
    spelling: Spelling,
) -> bool {
    let file = [file.to_owned()];
    let is_waiting =
        |skill: &&Skill| skill.standing.reason().is_some_and(|reason| reason.rule == Rule::WaitingForPaths);
    let is_new =
        |dir: &PathBuf| !environment.touched.iter().any(|known| environment.resolve(known).starts_with(dir));
    skills.iter().filter(is_waiting).any(|skill| matches(skill, &file, environment, spelling))
        || holders(&file, environment, reach).iter().any(is_new)
}

fn matches(skill: &Skill, files: &[PathBuf], environment: &Environment, spelling: Spelling) -> bool {
    if files.is_empty() {
        return false;
    }
    let mut builder = GitignoreBuilder::new(&environment.working_dir);
    // A pattern that is no glob matches nothing, which the skill's reason for waiting then shows.
    _ = builder.case_insensitive(true);
    for pattern in &skill.fields.paths {
        _ = builder.add_line(None, spelling(pattern));
    }
    let Ok(patterns) = builder.build() else { return false };
    let mut inside = files
        .iter()
        .map(|file| environment.resolve(file))
        .filter(|file| file.starts_with(&environment.working_dir));
    inside.any(|file| patterns.matched_path_or_any_parents(file, false).is_ignore())
}

/// The folders with skills between the working directory and the touched files, each with its name.
pub(super) fn sub_folders(environment: &Environment, reach: Reach) -> Vec<(PathBuf, Arc<str>)> {
    let named = holders(&environment.touched, environment, reach).into_iter().filter_map(|dir| {
        let area = join_parts(dir.strip_prefix(&environment.working_dir).ok()?, "/");
        Some((dir, area.into()))
    });
    named.collect()
}

fn holders(files: &[PathBuf], environment: &Environment, reach: Reach) -> BTreeSet<PathBuf> {
    let is_below = |dir: &&Path| dir.starts_with(&environment.working_dir) && *dir != environment.working_dir;
    let mut dirs = BTreeSet::new();
    for file in files.iter().map(|file| environment.resolve(file)) {
        dirs.extend(file.ancestors().skip(1).take_while(is_below).map(Path::to_owned));
    }
    dirs.retain(|dir| reach.skills_folders(dir).any(|folder| folder.is_dir()) && !is_git_ignored(dir));
    dirs
}

fn is_git_ignored(dir: &Path) -> bool {
    let Some(root) = dir.ancestors().find(|parent| parent.join(".git").exists()) else { return false };
    let parents = dir.ancestors().skip(1).take_while(|parent| parent.starts_with(root));
    let files = parents.map(|parent| parent.join(".gitignore")).filter(|file| file.is_file());
    let mut verdicts =
        files.map(|file| Gitignore::new(file).0.matched_path_or_any_parents(dir, true).map(|_| ()));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
