//! The settings that bear on skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::host::common::json::{self, Syntax};
use crate::{Environment, Note, Reason, Rule};

/// One value of the wrong type voids the whole file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    #[serde(alias = "disabled_skills")]
    disabled_skills: Vec<String>,
    #[serde(alias = "skill_directories")]
    skill_directories: Vec<PathBuf>,
    ignored_skills_locations: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    trusted_folders: Vec<PathBuf>,
}

pub(super) struct Settings {
    /// Copilot's own folder.
    pub(super) home: Option<PathBuf>,
    pub(super) skill_directories: Vec<PathBuf>,
    pub(super) ignored_locations: Vec<PathBuf>,
    /// Each name that is switched off, with the file that says so.
    disabled: HashMap<String, PathBuf>,
}

impl Settings {
    pub(super) fn read(environment: &Environment, notes: &mut Vec<Note>) -> Self {
        let moved = environment.variable("COPILOT_HOME").map(|home| environment.resolve(home));
        let home = moved.or_else(|| Some(environment.home()?.join(".copilot")));
        let (mut user, mut disabled) = (File::default(), HashMap::new());
        if let Some(path) = home.as_ref().map(|home| home.join("settings.json")) {
            user = json::read(&path, Syntax::Lenient, notes).unwrap_or_default();
            disabled.extend(user.disabled_skills.into_iter().map(|name| (name, path.clone())));
        }

        let in_repository = environment.working_dir.ancestors().find(|dir| dir.join(".git").exists());
        let project = in_repository.unwrap_or(&environment.working_dir);
        for name in ["settings.json", "settings.local.json"] {
            let path = project.join(".github/copilot").join(name);
            let names = json::read::<File>(&path, Syntax::Lenient, notes).unwrap_or_default().disabled_skills;
            if names.is_empty() {
                continue;
            }
            if is_trusted(environment, home.as_deref(), notes) {
                disabled.extend(names.into_iter().map(|name| (name, path.clone())));
            } else {
                let message = "`disabledSkills` is ignored until the project is trusted";
                notes.push(
                    Reason::new(Rule::UntrustedProject, message, "trust the folder when asked").about(path),
                );
            }
        }
        Self {
            home,
            skill_directories: user.skill_directories,
            ignored_locations: user.ignored_skills_locations,
            disabled,
        }
    }

    pub(super) fn switched_off(&self, name: &str) -> Option<Reason> {
        let message = format!("`disabledSkills` in {} names the skill", self.disabled.get(name)?.display());
        Some(Reason::new(Rule::SwitchedOff, message, format!("remove `{name}` from that list")))
    }
}

fn is_trusted(environment: &Environment, home: Option<&Path>, notes: &mut Vec<Note>) -> bool {
    let holds_project =
        |folder: &PathBuf| folder.is_absolute() && environment.working_dir.starts_with(folder);
    environment.trusted
        || home
            .and_then(|home| json::read::<State>(&home.join("config.json"), Syntax::Lenient, notes))
            .is_some_and(|state| state.trusted_folders.iter().any(holds_project))
}
