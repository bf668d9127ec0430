//! The commands and skills inside a plugin.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders::{self, Reach};
use super::plugins::{Installed, paths};
use crate::discover::walk::{self, Found, Kind, SKILL_FILE};
use crate::environment::normalize;
use crate::skill::Form;
use crate::{Note, Reason, Rule, Scope, Skill};

/// Every plugin's commands, then every plugin's skills.
///
/// A skill that is a whole listed folder gets no name here, as it takes the one in its frontmatter.
pub(super) fn skills(plugins: &[Installed], reach: Reach, notes: &mut Vec<Note>) -> Vec<Skill> {
    let (mut commands, mut skills) = (Vec::new(), Vec::new());
    for installed in plugins {
        let adopt = |mut skill: Skill| {
            if !skill.name.is_empty() {
                skill.name = format!("{}:{}", installed.plugin.name, skill.name);
            }
            if let Some(reason) = &installed.off {
                skill.standing = crate::Standing::Skipped(reason.clone());
            }
            Skill { plugin: Some(installed.plugin.clone()), ..skill }
        };
        let mut contents = Contents { installed, reach, notes };
        let known = commands.len() + skills.len();
        commands.extend(contents.commands().into_iter().map(adopt));
        skills.extend(contents.skills().into_iter().map(adopt));
        if commands.len() + skills.len() == known && installed.manifest.is_null() && installed.entry.is_null()
        {
            let reason = Reason::new(
                Rule::InvalidPlugin,
                "the folder has no plugin manifest, `skills` or `commands`",
                "give the folder that holds those",
            );
            notes.push(reason.about(&installed.plugin.root));
        }
    }
    commands.extend(skills);
    commands
}

/// `name` with a hyphen for each UTF-16 unit that is not a letter, a digit, `_` or `-`.
pub(super) fn plain_name(name: &str) -> String {
    let plain =
        |unit: u16| u8::try_from(unit).ok().filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    name.encode_utf16().map(|unit| char::from(plain(unit).unwrap_or(b'-'))).collect()
}

struct Contents<'a> {
    installed: &'a Installed,
    reach: Reach,
    notes: &'a mut Vec<Note>,
}

impl Contents<'_> {
    /// A path from the manifest, if it exists and stays within the plugin.
    fn locate(&mut self, written: &str) -> Option<PathBuf> {
        let plugin = &self.installed.plugin;
        let path = normalize(&plugin.root.join(written));
        let fault = match path.starts_with(&plugin.root) {
            true if path.exists() => return Some(path),
            true => "does not exist",
            false => "leaves the plugin",
        };
        if self.installed.off.is_none() {
            let message =
                format!("the path {written} of the plugin `{}` {fault}, and is ignored", plugin.name);
            self.notes.push(
                Reason::new(Rule::InvalidPlugin, message, "correct the path")
                    .about(&self.installed.manifest_path),
            );
        }
        None
    }

    fn commands(&mut self) -> Vec<Skill> {
        let Installed { plugin, manifest, entry, .. } = self.installed;
        // A manifest's own list replaces the usual folder, while a marketplace's adds to it.
        let mut commands = if manifest["commands"].is_null() {
            commands_in(&plugin.root.join("commands"))
        } else {
            Vec::new()
        };
        for listed in [&manifest["commands"], &entry["commands"]] {
            for path in paths(listed).filter_map(|path| self.locate(path)).collect::<Vec<_>>() {
                commands.extend(if path.is_dir() {
                    commands_in(&path)
                } else {
                    vec![single(path, Kind::Single)]
                });
            }
            for (name, command) in listed.as_object().into_iter().flatten() {
                commands.extend(self.named_command(name, command));
            }
        }
        commands
    }

    /// A command from a manifest's map, which gives its file or its very text.
    fn named_command(&mut self, name: &str, command: &Value) -> Option<Skill> {
        let skill = match command["content"].as_str() {
            Some(text) => Skill::new(
                String::new(),
                self.installed.manifest_path.clone(),
                Scope::Plugin,
                Form::Embedded(text.into()),
            ),
            None => single(self.locate(command["source"].as_str()?)?, Kind::Single),
        };
        Some(Skill {
            name: name.to_owned(),
            description: command["description"].as_str().unwrap_or_default().to_owned(),
            ..skill
        })
    }

    fn skills(&mut self) -> Vec<Skill> {
        let Installed { plugin, manifest, entry, .. } = self.installed;
        let usual = plugin.root.join("skills");
        let listed: Vec<&str> = paths(&manifest["skills"]).chain(paths(&entry["skills"])).collect();
        // Plugins that share a marketplace's root each have only the skills that their entry picks.
        let is_selection = matches!(entry["source"].as_str(), Some("./" | ".")) && !entry["skills"].is_null();
        let mut dirs = Vec::from_iter((!is_selection && usual.exists()).then_some(usual));
        if dirs.is_empty() && listed.is_empty() && plugin.root.join(SKILL_FILE).exists() {
            dirs.push(plugin.root.clone());
        }
        dirs.extend(listed.into_iter().filter_map(|path| self.locate(path)));
        dirs.iter().flat_map(|dir| self.skills_in(dir)).collect()
    }

    fn skills_in(&self, dir: &Path) -> Vec<Skill> {
        if dir.join(SKILL_FILE).exists() {
            return vec![Skill { name: String::new(), ..single(dir.join(SKILL_FILE), Kind::SkillFile) }];
        }
        // The plugin's root holds much that was never meant to be a skill.
        let is_meant = |found: &Found| found.kind == Kind::SkillFile || dir != self.installed.plugin.root;
        let skills = walk::skills(dir, self.reach.layout())
            .into_iter()
            .filter(is_meant)
            .map(|found| found.into_skill(Scope::Plugin));
        let mut skills: Vec<Skill> =
            skills.map(|skill| Skill { name: plain_name(&skill.name), ..skill }).collect();
        crate::discover::collate::sort_by_name(&mut skills, |skill| skill.name.as_bytes());
        skills
    }
}

/// A file that no directory listing has vouched for.
fn single(path: PathBuf, kind: Kind) -> Skill {
    Found { path, kind, is_link: true, miss: None }.into_skill(Scope::Plugin)
}

/// The commands under `root`, each folder's files together, the folders in order of first appearance.
fn commands_in(root: &Path) -> Vec<Skill> {
    let found = walk::markdown(root);
    let mut ranks: HashMap<Option<PathBuf>, usize> = HashMap::new();
    let mut ranked: Vec<(usize, Found)> = found
        .into_iter()
        .map(|found| {
            let next = ranks.len();
            (*ranks.entry(found.path.parent().map(Path::to_owned)).or_insert(next), found)
        })
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked
        .into_iter()
        .map(|(_, found)| Skill { form: Form::Command, ..folders::command(found, root, Scope::Plugin) })
        .collect()
}
