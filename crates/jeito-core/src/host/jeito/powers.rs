//! What in a project's files waits for trust.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Jeito, commands};
use crate::host::Profile;
use crate::host::claude_code::permissions::{as_started_at, grants, named_files};
use crate::host::claude_code::settings::{Origin, project_files};
use crate::trust::Accepted;
use crate::{Claim, Document, Environment, Power, Scope, Skill, discover};

impl Jeito {
    pub(super) fn all_claims(
        &self,
        skills: &[&Skill],
        environment: &Environment,
        accepted: &Accepted,
    ) -> Vec<Claim> {
        let mut paths: Vec<PathBuf> =
            environment.project_dirs().iter().rev().flat_map(|dir| project_files(dir)).collect();
        let others = self
            .settings
            .layers()
            .iter()
            .filter(|layer| layer.origin == Origin::Project && !paths.contains(&layer.path));
        paths.extend(others.map(|layer| layer.path.clone()).collect::<Vec<_>>());
        let of_settings = paths.iter().filter_map(|path| self.claim_of_settings(path, environment, accepted));
        let agents = self.agents(environment);
        let files: Vec<&Skill> = skills
            .iter()
            .copied()
            .chain(&agents)
            .filter(|file| file.needs_trust() && file.standing.is_loaded())
            .collect();
        let of_files = files.par_iter().filter_map(|file| {
            let bytes = discover::read_whole(self, file).ok()?;
            claim_of(file, &self.parse(&bytes), environment, accepted)
        });
        of_settings.chain(of_files.collect::<Vec<_>>()).collect()
    }

    /// A file that has lost all its powers has changed too: one of them may have been a guard.
    pub(super) fn claim_of_settings(
        &self,
        path: &Path,
        environment: &Environment,
        accepted: &Accepted,
    ) -> Option<Claim> {
        let layer = self.settings.layers().iter().find(|layer| layer.path == path);
        let value = |key| layer.and_then(|layer| layer.values.get(key)).unwrap_or(&Value::Null);
        let powers = powers(grants(value("permissions")), value("hooks"), Vec::new());
        let own = path.parent().and_then(|dir| dir.canonicalize().ok()).unwrap_or_default();
        let mut scripts =
            named(&powers, as_started_at(path, environment).as_ref().unwrap_or(environment), None);
        scripts.retain(|script| script.starts_with(&own));
        if !value("hooks").is_null() {
            let beside = ignore::WalkBuilder::new(own.join("hooks"))
                .standard_filters(false)
                .sort_by_file_name(Ord::cmp)
                .build();
            scripts.extend(
                beside
                    .flatten()
                    .map(ignore::DirEntry::into_path)
                    .filter(|file| is_code(file.strip_prefix(&own).unwrap_or(file))),
            );
        }
        accepted.claim(path, powers, &scripts).or_else(|| accepted.lapsed(path))
    }

    /// Whether the project as a whole is as the user accepted it. The skills of sub-folders come and go, so
    /// each of them answers for itself.
    pub(super) fn trusts_project(&self, skills: &[Skill], environment: &Environment) -> bool {
        let is_unchanged = || {
            let steady: Vec<&Skill> =
                skills.iter().filter(|skill| skill.scope != Scope::Project || skill.area.is_none()).collect();
            self.all_claims(&steady, environment, &self.accepted).iter().all(|claim| claim.is_accepted)
        };
        environment.trusted || (self.accepted.is_known() && *self.is_unchanged.get_or_init(is_unchanged))
    }
}

pub(super) fn claim_of(
    file: &Skill,
    document: &Document,
    environment: &Environment,
    accepted: &Accepted,
) -> Option<Claim> {
    let body = super::render::with_line_feeds(document.body());
    let inline = commands::find(&body).0.into_iter().map(|inline| body[inline.command].to_owned());
    let powers =
        powers(document.fields.allowed_tools.clone(), &json!(document.fields.hooks), inline.collect());
    // A script can call the files beside it, so a power that names one covers them all.
    let dir = file.dir().filter(|_| !powers.is_empty());
    let names_folder = |power: &Power| {
        ["CLAUDE_SKILL_DIR", "CLAUDE_PLUGIN_ROOT", &format!("/{}/", file.folder_name())]
            .iter()
            .any(|it| power.text.contains(it))
    };
    let own = dir.and_then(|dir| dir.canonicalize().ok()).filter(|own| {
        powers.iter().any(names_folder)
            || named(&powers, environment, dir).iter().any(|script| script.starts_with(own))
    });
    let scripts = own.iter().flat_map(|own| {
        file.bundle()
            .unwrap_or_default()
            .files
            .into_iter()
            .filter(|it| is_code(it.path.as_ref()))
            .map(|it| own.join(it.path))
    });
    accepted.claim(&file.path, powers, &scripts.collect::<Vec<_>>())
}

fn is_code(file: &Path) -> bool {
    let is_prose = file
        .extension()
        .is_some_and(|end| ["md", "txt", "log", "jsonl", "pyc"].iter().any(|known| end == *known));
    !is_prose && !file.starts_with("evals")
}

fn named(powers: &[Power], environment: &Environment, skill_dir: Option<&Path>) -> Vec<PathBuf> {
    powers.iter().flat_map(|power| named_files(&power.text, environment, skill_dir)).collect()
}

fn powers(grants: Vec<String>, hooks: &Value, inline: Vec<String>) -> Vec<Power> {
    let mut lines = Vec::new();
    for (event, groups) in hooks.as_object().into_iter().flatten() {
        describe_hooks(event, groups, &mut lines);
    }
    let kinds = [("grant", grants), ("hook", lines), ("inline-command", inline)];
    kinds
        .into_iter()
        .flat_map(|(kind, texts)| texts.into_iter().map(move |text| Power { kind, text }))
        .collect()
}

/// A line per command, such as `PreToolUse matcher=Bash: ./guard.sh`. It omits no setting, since it is what is hashed.
fn describe_hooks(label: &str, value: &Value, lines: &mut Vec<String>) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        Value::Array(items) => items.iter().for_each(|item| describe_hooks(label, item, lines)),
        Value::Object(members) => {
            let inner = if members.contains_key("hooks") { "hooks" } else { "command" };
            let settings = members
                .iter()
                .filter(|(key, value)| *key != inner && (*key != "type" || *value != "command"));
            let label = settings
                .fold(label.to_owned(), |label, (key, value)| label + " " + key + "=" + &plain(value));
            describe_hooks(&label, &value[inner], lines);
        }
        command => lines.push(format!("{label}: {}", plain(command))),
    }
}
