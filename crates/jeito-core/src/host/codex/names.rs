//! What Codex calls a skill. It keeps every namesake.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::reading::{check_name, one_line};
use super::real;
use crate::environment::file_name;
use crate::host::common::json::{self, Syntax};
use crate::{Note, Reason, Rule, Scope, Skill};

const MANIFESTS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

/// The `name` field or else the real folder's name, after that of the nearest plugin above it.
pub(super) fn assign(skills: &mut [Skill], notes: &mut Vec<Note>) {
    let mut plugins: HashMap<PathBuf, Option<String>> = HashMap::new();
    for skill in skills {
        skill.description = one_line(&skill.description);
        let written = skill.fields.name.as_deref().map(one_line).filter(|name| !name.is_empty());
        if !skill.standing.is_loaded() {
            skill.name = written.unwrap_or_else(|| skill.name.clone());
            continue;
        }
        let dir = real(skill.path.parent().unwrap_or(&skill.path));
        skill.name = written.unwrap_or_else(|| one_line(&file_name(&dir)));
        if let Err(reason) = check_name(&skill.name) {
            skill.skip(reason);
        }
        // Installing a given skill takes it away from whatever lies above it.
        let reach = if skill.scope == Scope::Given { 1 } else { usize::MAX };
        let plugin = dir
            .ancestors()
            .take(reach)
            .find_map(|dir| plugins.entry(dir.to_owned()).or_insert_with(|| plugin_name(dir, notes)).clone());
        if let Some(plugin) = plugin {
            skill.name = format!("{plugin}:{}", skill.name);
        }
    }
}

fn plugin_name(dir: &Path, notes: &mut Vec<Note>) -> Option<String> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(default)]
        name: String,
    }
    let path = MANIFESTS.iter().map(|manifest| dir.join(manifest)).find(|path| path.is_file())?;
    let Manifest { name } = json::read(&path, Syntax::Strict, notes)?;
    Some(if name.trim().is_empty() { file_name(dir) } else { name })
}

pub(super) fn mark_namesakes(skills: &mut [Skill], is_built_in: impl Fn(&str) -> bool) {
    let competes = |skill: &Skill| skill.standing.is_loaded() && skill.scope != Scope::Given;
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| competes(skill)) {
        holders.entry(&skill.name).or_default().push(index);
    }
    let mut clashes = Vec::new();
    for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_loaded()) {
        let holders = holders.get(skill.name.as_str()).filter(|_| competes(skill));
        let rival = match holders.into_iter().flatten().find(|&&other| other != index) {
            Some(&other) => format!("the {} skill {}", skills[other].scope, skills[other].path.display()),
            None if is_built_in(&skill.name) => "a built-in skill".to_owned(),
            None => continue,
        };
        let message = format!("{rival} has the same name: both load, and `${}` calls neither", skill.name);
        clashes
            .push((index, Reason::new(Rule::DuplicateName, message, "rename or switch off one of the two")));
    }
    for (index, reason) in clashes {
        skills[index].remark(reason, "name");
    }
}
