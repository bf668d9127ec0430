//! Where Gemini CLI looks: two folders in the working directory and two at home, one level down.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use super::trust::Trust;
use crate::discover::misplaced;
use crate::discover::walk::{self, Found, Kind, Layout, SKILL_FILE};
use crate::{Environment, Note, Reason, Rule, Scope, Skill, Standing};

/// The stronger first.
const FOLDERS: [&str; 2] = [".agents/skills", ".gemini/skills"];

fn roots(dir: &Path) -> [PathBuf; 2] {
    FOLDERS.map(|folder| dir.join(folder))
}

pub(super) fn find(environment: &Environment, settings: &Settings, notes: &mut Vec<Note>) -> Vec<Skill> {
    let personal: Vec<PathBuf> = settings.home.iter().flat_map(|home| roots(home)).collect();
    let mut read = Vec::from(roots(&environment.working_dir));
    read.retain(|root| !personal.contains(root));
    let mut skills: Vec<Skill> = read.iter().flat_map(|root| under(root, Scope::Project)).collect();
    match &settings.trust {
        Trust::Refused(reason) => skills.iter_mut().for_each(|skill| skill.skip(reason.clone())),
        Trust::Undecided if skills.iter().any(|skill| skill.standing.is_loaded()) => {
            let message = "the project's skills load only once the folder is trusted";
            let hint =
                "trust the folder when asked at the first start, or set GEMINI_CLI_TRUST_WORKSPACE=true";
            notes.push(Reason::new(Rule::UntrustedProject, message, hint).about(&environment.working_dir));
        }
        Trust::Undecided | Trust::Granted => {}
    }
    skills.extend(personal.iter().flat_map(|root| under(root, Scope::Personal)));
    let right = personal.first().cloned().unwrap_or_default();
    read.extend(personal);

    for parent in environment.project_dirs().iter().skip(1) {
        let message = format!("this host looks in the working directory only, not in {}", parent.display());
        let hint = format!("start it there, or link the skill into {} here", FOLDERS[0]);
        let reason = Reason::new(Rule::WrongFolder, message, hint);
        skills.extend(passed_over(parent, Scope::Project, &reason, &mut read));
    }
    if let Some(home) = environment.home() {
        let hint = format!("move or link the skill into {}", right.display());
        let reason = Reason::new(Rule::WrongFolder, "GEMINI_CLI_HOME names another home folder", hint);
        skills.extend(passed_over(&home, Scope::Personal, &reason, &mut read));
    }
    skills.extend(misplaced::skills(environment, &read, &right, FOLDERS[0]));
    skills
}

/// The skills in those of `dir`'s two folders that are not yet `accounted` for, skipped for `reason`.
fn passed_over(dir: &Path, scope: Scope, reason: &Reason, accounted: &mut Vec<PathBuf>) -> Vec<Skill> {
    let mut skills = Vec::new();
    for root in roots(dir) {
        if !accounted.contains(&root) {
            let found = misplaced::under(&root, &root, scope, reason.rule).into_iter();
            skills.extend(found.map(|skill| Skill { standing: Standing::Skipped(reason.clone()), ..skill }));
            accounted.push(root);
        }
    }
    skills
}

/// The skills of one root, the strongest first. That is the reverse of the order in which they load.
fn under(root: &Path, scope: Scope) -> Vec<Skill> {
    let (mut all, own_file) = (walk::skills(root, Layout::to_depth(1)), root.join(SKILL_FILE));
    for found in &mut all {
        if found.path == own_file && found.miss.as_ref().is_some_and(|miss| miss.rule == Rule::LooseFile) {
            (found.kind, found.miss) = (Kind::SkillFile, None);
        } else if found.miss.is_none() {
            found.miss = ignored(found);
        }
    }
    all.sort_by_cached_key(|found| (found.path == own_file, found.name()));
    all.into_iter().map(|found| found.into_skill(scope)).collect()
}

fn ignored(found: &Found) -> Option<Reason> {
    let message = match found.name().as_str() {
        "node_modules" => "a folder named node_modules is passed over",
        name if name.starts_with('.') => "a folder whose name starts with a dot is passed over",
        _ => return None,
    };
    Some(Reason::new(Rule::IgnoredFolder, message, "rename the folder"))
}

/// The skills folder in which a loaded skill was found.
pub(super) fn root_of(skill: &Skill) -> Option<&Path> {
    skill.path.ancestors().find(|dir| FOLDERS.iter().any(|folder| dir.ends_with(folder)))
}
