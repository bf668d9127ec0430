//! Claude Code's settings files, environment variables and usage records, merged.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::places::Places;
use super::schema;
use crate::host::common::json::{self, Syntax};
use crate::{Environment, Note, Reason, Rule, Usage};

/// What a fault in a settings file costs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Strictness {
    /// The file, unless an administrator wrote it.
    WholeFile,
    /// The value. Comments and trailing commas are no faults.
    OneValue,
}

impl Strictness {
    pub(super) fn syntax(self) -> Syntax {
        if self == Self::WholeFile { Syntax::Strict } else { Syntax::Lenient }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Origin {
    User,
    Project,
    Managed,
}

/// One settings file.
pub(in crate::host) struct Layer {
    pub(in crate::host) origin: Origin,
    pub(in crate::host) path: PathBuf,
    pub(in crate::host) values: Map<String, Value>,
}

/// The parts of `~/.claude.json` that concern skills.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    skill_usage: HashMap<String, Value>,
    projects: HashMap<String, Project>,
    env: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    has_trust_dialog_accepted: Value,
}

pub(in crate::host) struct Settings {
    pub(in crate::host) places: Places,
    pub(super) strictness: Strictness,
    /// From the weakest to the strongest.
    layers: Vec<Layer>,
    variables: BTreeMap<String, String>,
    state: State,
    /// Why a file, or its rules or hooks, could not be read.
    pub(super) lost_restriction: Option<Reason>,
}

impl Settings {
    pub(in crate::host) fn read(
        environment: &Environment,
        strictness: Strictness,
        notes: &mut Vec<Note>,
    ) -> Self {
        let places = Places::new(environment);
        // Claude Code writes this file itself, and it can be large: the fast, strict parser suits it.
        let state: State = places
            .state_file
            .as_ref()
            .and_then(|path| json::read(path, Syntax::Strict, notes))
            .unwrap_or_default();
        let (mut layers, mut lost_restriction) = (Vec::new(), None);
        for (origin, path) in files(&places, environment, strictness) {
            let mut faults = Vec::new();
            let values = json::read(&path, strictness.syntax(), &mut faults);
            let mut loss = faults.first().map(|note| note.reason.clone());
            notes.extend(faults);
            if let Some(values) = values {
                layers.extend(validate(
                    Layer { origin, path: path.clone(), values },
                    strictness,
                    &mut loss,
                    notes,
                ));
            }
            let in_file = |loss: Reason| Reason {
                message: format!("{}: {}", path.display(), loss.message).into(),
                ..loss
            };
            lost_restriction = lost_restriction.or(loss.map(in_file));
        }
        let mut variables = environment.variables.clone();
        let blocks = layers.iter().filter_map(|layer| layer.values.get("env")?.as_object());
        for (name, value) in std::iter::once(&state.env).chain(blocks).flatten() {
            variables.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        Self { places, strictness, layers, variables, state, lost_restriction }
    }

    pub(in crate::host) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Each file that sets `key`, with the value, strongest first.
    pub(in crate::host) fn all<'a>(
        &'a self,
        key: &'a str,
    ) -> impl DoubleEndedIterator<Item = (&'a Layer, &'a Value)> {
        self.layers.iter().rev().filter_map(move |layer| Some((layer, layer.values.get(key)?)))
    }

    pub(in crate::host) fn get<'a>(&'a self, key: &'a str) -> Option<&'a Value> {
        self.all(key).next().map(|(_, value)| value)
    }

    /// The strongest value for `member` in the object `key`, and the file that sets it.
    pub(super) fn member<'a>(&'a self, key: &'a str, member: &str) -> Option<(&'a Path, &'a Value)> {
        self.all(key).find_map(|(layer, object)| Some((layer.path.as_path(), object.get(member)?)))
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Bool(true))
    }

    /// The value that an administrator gave `key`, for the settings that only they can set.
    pub(in crate::host) fn managed<'a>(&'a self, key: &'a str) -> Option<&'a Value> {
        self.all(key).find(|(layer, _)| layer.origin == Origin::Managed).map(|(_, value)| value)
    }

    /// An environment variable, which the `env` of a settings file overrides.
    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub(super) fn is_variable_on(&self, name: &str) -> bool {
        self.variable(name)
            .is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_ascii_lowercase().as_str()))
    }

    /// A variable's value if it is a number other than zero, rounded down. Negative numbers give zero.
    pub(super) fn number_variable(&self, name: &str) -> Option<usize> {
        let text = self.variable(name)?.replace([',', '_'], "");
        if let Some(digits) = text.strip_prefix("0x") {
            return usize::from_str_radix(digits, 16).ok().filter(|&number| number != 0);
        }
        text.parse::<f64>().ok().filter(|number| number.is_finite() && *number != 0.0).map(whole)
    }

    /// The limit on one description.
    pub(in crate::host) fn max_description(&self) -> usize {
        self.get("skillListingMaxDescChars").and_then(Value::as_f64).map_or(1536, whole)
    }

    /// Gives each skill its record, which goes by the final name.
    pub(in crate::host) fn fill_usage(&self, skills: &mut [crate::Skill]) {
        if !self.state.skill_usage.is_empty() {
            for skill in skills {
                skill.usage = self.usage(&skill.name);
            }
        }
    }

    pub(super) fn usage(&self, name: &str) -> Usage {
        let number = |key| {
            self.state.skill_usage.get(name).and_then(|record| record[key].as_f64()).map_or(0, whole) as u64
        };
        Usage { count: number("usageCount"), last_used: number("lastUsedAt") }
    }

    /// Whether the user has accepted Claude Code's question about this folder or one above it.
    pub(super) fn trusts(&self, dir: &Path) -> bool {
        let is_accepted = |dir: &Path| {
            self.state
                .projects
                .get(&*dir.to_string_lossy())
                .is_some_and(|project| project.has_trust_dialog_accepted == true)
        };
        dir.ancestors().any(is_accepted)
    }
}

/// `number` rounded down, and clamped to what a size can be.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub(super) fn whole(number: f64) -> usize {
    number as usize
}

pub(in crate::host) fn project_files(dir: &Path) -> [PathBuf; 2] {
    [dir.join(".claude/settings.json"), dir.join(".claude/settings.local.json")]
}

/// The settings files, from the weakest to the strongest.
pub(super) fn files(
    places: &Places,
    environment: &Environment,
    strictness: Strictness,
) -> Vec<(Origin, PathBuf)> {
    let mut files =
        Vec::from_iter(places.config.as_ref().map(|dir| (Origin::User, dir.join("settings.json"))));
    // A skill's grants apply in a sub-folder, so the lenient reading takes the restrictions from as far up.
    let parents = places.project_dirs.iter().skip(1).rev().filter(|_| strictness == Strictness::OneValue);
    let in_project = parents.chain([&environment.working_dir]).flat_map(|dir| project_files(dir));
    for path in in_project.chain(places.repository().map(|root| root.join(".claude/settings.local.json"))) {
        if files.iter().all(|(_, known)| *known != path) {
            files.push((Origin::Project, path));
        }
    }
    let listing = places.managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let is_visible = |entry: &std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut drop_ins: Vec<PathBuf> = listing.filter(is_visible).map(|entry| entry.path()).collect();
    drop_ins.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    drop_ins.sort();
    files.extend(
        std::iter::once(places.managed.join("managed-settings.json"))
            .chain(drop_ins)
            .map(|path| (Origin::Managed, path)),
    );
    files
}

/// Takes out the invalid values. `loss` is given the first fault that may have cost a restriction.
fn validate(
    mut layer: Layer,
    strictness: Strictness,
    loss: &mut Option<Reason>,
    notes: &mut Vec<Note>,
) -> Option<Layer> {
    let mut faults = Vec::new();
    layer.values.retain(|key, value| {
        let known = faults.len();
        if let Some(expectation) = schema::expected(key, value) {
            faults.push((key.clone(), expectation));
            return false;
        }
        if let Value::Object(members) = value {
            members.retain(|member, value| {
                let expectation = schema::expected_member(key, member, value);
                faults.extend(expectation.map(|expectation| (format!("{key}.{member}"), expectation)));
                expectation.is_none()
            });
        }
        faults.len() == known || strictness == Strictness::OneValue
    });
    let is_void =
        !faults.is_empty() && strictness == Strictness::WholeFile && layer.origin != Origin::Managed;
    for (key, expectation) in faults {
        let message = format!(
            "`{key}` has an invalid value, so {} is ignored",
            if is_void { "the whole file" } else { "it" }
        );
        let reason = Reason::new(Rule::InvalidSettings, message, format!("make it {expectation}"));
        if is_void
            || matches!(
                key.as_str(),
                "permissions" | "permissions.deny" | "permissions.ask" | "hooks.PreToolUse"
            )
        {
            loss.get_or_insert_with(|| reason.clone());
        }
        notes.push(reason.about(&layer.path));
    }
    (!is_void).then_some(layer)
}
