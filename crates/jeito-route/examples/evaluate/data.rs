//! The labelled data, written out as skills' files so that it is read as a user's would be.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jeito_core::{Environment, Host, Library};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tempfile::TempDir;

use crate::Outcome;

#[derive(Deserialize)]
pub(crate) struct Skill {
    id: String,
    pub(crate) repo: String,
    pub(crate) name: String,
    pub(crate) description: String,
    body: String,
}

#[derive(Deserialize)]
pub(crate) struct Prompt {
    skill_id: String,
    /// Its skill's place in [`Data::skills`].
    #[serde(skip)]
    pub(crate) skill: usize,
    #[serde(rename = "prompt")]
    pub(crate) text: String,
    pub(crate) should_trigger: bool,
    pub(crate) lang: String,
    source: String,
}

impl Prompt {
    pub(crate) fn is_by_author(&self) -> bool {
        self.source != "model-written"
    }
}

pub(crate) struct Data {
    pub(crate) skills: Vec<Skill>,
    folder: TempDir,
}

/// A library, and where each of the data's skills is in it.
pub(crate) struct Shelf {
    pub(crate) library: Library,
    pub(crate) positions: HashMap<usize, usize>,
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Outcome<Vec<T>> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

impl Data {
    pub(crate) fn read(files: &[PathBuf]) -> Outcome<Self> {
        let mut data = Self { skills: Vec::new(), folder: tempfile::tempdir()? };
        for file in files {
            data.skills.extend(read_lines(file)?);
        }
        for (number, skill) in data.skills.iter().enumerate() {
            let folder = data.folder_of(number).join(skill.name.replace('/', "-"));
            fs::create_dir_all(&folder)?;
            let (name, description) = (json!(skill.name), json!(skill.description));
            fs::write(
                folder.join("SKILL.md"),
                format!("---\nname: {name}\ndescription: {description}\n---\n{}", skill.body),
            )?;
        }
        Ok(data)
    }

    pub(crate) fn prompts(&self, file: &Path) -> Outcome<Vec<Prompt>> {
        let numbers: HashMap<&str, usize> =
            self.skills.iter().map(|skill| skill.id.as_str()).zip(0..).collect();
        let mut prompts: Vec<Prompt> = read_lines(file)?;
        for prompt in &mut prompts {
            prompt.skill =
                *numbers.get(prompt.skill_id.as_str()).ok_or("a prompt is for an unknown skill")?;
        }
        Ok(prompts)
    }

    fn folder_of(&self, skill: usize) -> PathBuf {
        self.folder.path().join(skill.to_string())
    }

    pub(crate) fn shelf(&self, is_included: impl Fn(usize) -> bool) -> Shelf {
        let mut environment = Environment::new(self.folder.path());
        environment.skill_dirs = (0..self.skills.len())
            .filter(|&skill| is_included(skill))
            .map(|skill| self.folder_of(skill))
            .collect();
        let library = Library::discover(Host::Jeito, &environment);
        let number = |path: &Path| path.ancestors().nth(2)?.file_name()?.to_str()?.parse().ok();
        let positions = library
            .skills()
            .iter()
            .zip(0..)
            .filter_map(|(skill, position)| Some((number(&skill.path)?, position)))
            .collect();
        Shelf { library, positions }
    }
}
