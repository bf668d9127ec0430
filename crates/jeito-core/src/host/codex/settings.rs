//! The layers of `config.toml`: the machine's, the user's, then those of a trusted project.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::real;
use crate::environment::normalize;
use crate::file::read_within;
use crate::limits::SETTINGS_BYTES;
use crate::reason::line_of;
use crate::{Environment, Note, Reason, Rule};

pub(super) const FILE: &str = "config.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Layer {
    model: Option<String>,
    model_context_window: Option<usize>,
    project_root_markers: Option<Vec<String>>,
    projects: BTreeMap<PathBuf, Project>,
    features: Features,
    skills: Skills,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

#[derive(Default, Deserialize)]
struct Features {
    omit_skill_descriptions: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    bundled: Bundled,
    include_instructions: Option<bool>,
    max_context_tokens: Option<NonZeroUsize>,
    config: Vec<Switch>,
}

#[derive(Default, Deserialize)]
struct Bundled {
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct Switch {
    name: Option<String>,
    path: Option<PathBuf>,
    enabled: bool,
}

pub(super) struct Settings {
    /// `CODEX_HOME`. Empty if there is no home.
    pub(super) home: PathBuf,
    pub(super) managed: PathBuf,
    /// From the project's root down to the working directory.
    pub(super) project_dirs: Vec<PathBuf>,
    pub(super) model: Option<String>,
    pub(super) context_window: Option<usize>,
    pub(super) max_context_tokens: Option<NonZeroUsize>,
    pub(super) has_built_ins: bool,
    pub(super) lists_skills: bool,
    pub(super) omits_descriptions: bool,
    switches: Vec<Switch>,
}

impl Settings {
    pub(super) fn read(environment: &Environment, notes: &mut Vec<Note>) -> Self {
        let moved = environment.variable("CODEX_HOME").map(|home| environment.resolve(home));
        let home = moved.or_else(|| Some(environment.home()?.join(".codex"))).unwrap_or_default();
        let managed =
            environment.resolve(environment.managed_dir.as_deref().unwrap_or("/etc/codex".as_ref()));
        let mut user = if home.is_absolute() { layer(&home, notes) } else { Layer::default() };
        let mut switches = std::mem::take(&mut user.skills.config);
        for path in switches.iter_mut().filter_map(|switch| switch.path.as_mut()) {
            let from_home = path.strip_prefix("~").ok().zip(environment.home());
            *path =
                real(&normalize(&from_home.map_or_else(|| home.join(&path), |(rest, dir)| dir.join(rest))));
        }
        let mut layers = vec![layer(&managed, notes), user];

        let markers = last(&layers, |layer| layer.project_root_markers.clone());
        let project_dirs = project_dirs(environment, &markers.unwrap_or_else(|| vec![".git".to_owned()]));
        let trust = |dir: &PathBuf| last(&layers, |layer| layer.projects.get(dir)?.trust_level.clone());
        let is_trusted = |dir: &&PathBuf| {
            environment.trusted
                || trust(dir).or_else(|| trust(project_dirs.first()?)).is_some_and(|level| level == "trusted")
        };
        let folders = project_dirs.iter().filter(is_trusted).map(|dir| dir.join(".codex"));
        let own: Vec<Layer> = folders.filter(|dir| *dir != home).map(|dir| layer(&dir, notes)).collect();
        layers.extend(own);

        Self {
            model: last(&layers, |layer| layer.model.clone()),
            context_window: last(&layers, |layer| layer.model_context_window),
            max_context_tokens: last(&layers, |layer| layer.skills.max_context_tokens),
            has_built_ins: last(&layers, |layer| layer.skills.bundled.enabled).unwrap_or(true),
            lists_skills: last(&layers, |layer| layer.skills.include_instructions).unwrap_or(true),
            omits_descriptions: last(&layers, |layer| layer.features.omit_skill_descriptions).unwrap_or(true),
            home,
            managed,
            project_dirs,
            switches,
        }
    }

    /// The last entry that names the skill decides. One with both a name and a path names nothing.
    pub(super) fn switches_off(&self, name: &str, file: &Path) -> bool {
        let mut real_file = None;
        let last = self.switches.iter().rfind(|switch| match (&switch.name, &switch.path) {
            (Some(wanted), None) => wanted.trim() == name,
            (None, Some(wanted)) => wanted == real_file.get_or_insert_with(|| real(file)),
            _ => false,
        });
        last.is_some_and(|switch| !switch.enabled)
    }
}

fn last<T>(layers: &[Layer], value: impl Fn(&Layer) -> Option<T>) -> Option<T> {
    layers.iter().rev().find_map(value)
}

/// Without a marker above it, the working directory stands alone.
fn project_dirs(environment: &Environment, markers: &[String]) -> Vec<PathBuf> {
    let mut dirs: Vec<PathBuf> = environment.working_dir.ancestors().map(Path::to_owned).collect();
    let root = dirs.iter().position(|dir| markers.iter().any(|marker| dir.join(marker).exists()));
    dirs.truncate(root.unwrap_or(0) + 1);
    dirs.reverse();
    dirs
}

fn layer(dir: &Path, notes: &mut Vec<Note>) -> Layer {
    let path = dir.join(FILE);
    if !path.exists() {
        return Layer::default();
    }
    let invalid = |cause: String| Reason::new(Rule::InvalidSettings, cause, "correct the file");
    let parsed = read_within(&path, SETTINGS_BYTES).and_then(|bytes| {
        toml::from_slice(&bytes).map_err(|error| {
            let line = line_of(&String::from_utf8_lossy(&bytes), error.span().map_or(0, |span| span.start));
            invalid(format!("line {line} keeps the agent from starting: {}", error.message()))
        })
    });
    parsed.map_err(|reason| notes.push(reason.about(path))).unwrap_or_default()
}
