//! Gemini CLI's settings files, as far as they concern skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::trust::{self, Trust};
use crate::host::common::json::{self, Syntax};
use crate::{Environment, Note, Reason, Rule, Skill};

const SYSTEM_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli"
} else {
    "/etc/gemini-cli"
};

pub(super) struct Settings {
    /// The folder that holds the user's `.gemini` and `.agents`.
    pub(super) home: Option<PathBuf>,
    pub(super) trust: Trust,
    /// The file that turns all skills off.
    all_off: Option<PathBuf>,
    /// Names in lower case, each with a file that turns it off.
    disabled: HashMap<String, PathBuf>,
}

struct Layer {
    path: PathBuf,
    values: Value,
}

impl Settings {
    pub(super) fn read(environment: &Environment, notes: &mut Vec<Note>) -> Self {
        let place = |variable| environment.variable(variable).map(|path| environment.resolve(path));
        let home = home(environment);
        let system = place("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| {
            environment
                .resolve(environment.managed_dir.as_deref().unwrap_or(Path::new(SYSTEM_DIR)))
                .join("settings.json")
        });
        let defaults = place("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
            .unwrap_or_else(|| system.with_file_name("system-defaults.json"));
        let own = |dir: &PathBuf, notes: &mut Vec<Note>| layer(dir.join(".gemini/settings.json"), notes);

        // From the strongest to the weakest. The project has no say in its own trust.
        let mut layers = [
            system_layer(system, notes),
            None,
            home.as_ref().and_then(|home| own(home, notes)),
            system_layer(defaults, notes),
        ];
        let is_checked = turning_off(&layers, "/security/folderTrust/enabled").is_none();
        let trust = trust::decide(environment, home.as_deref(), is_checked, notes);
        if !matches!(trust, Trust::Refused(_)) && home.as_ref() != Some(&environment.working_dir) {
            layers[1] = own(&environment.working_dir, notes);
        }

        let mut disabled = HashMap::new();
        for layer in layers.iter().flatten() {
            let Some(value) = layer.values.pointer("/skills/disabled") else { continue };
            let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            disabled.extend(
                names.iter().filter_map(Value::as_str).map(|name| (name.to_lowercase(), layer.path.clone())),
            );
        }
        Self { home, trust, all_off: turning_off(&layers, "/skills/enabled"), disabled }
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.all_off.is_none() && !self.disabled.contains_key(&name.to_lowercase())
    }

    pub(super) fn switch_off(&self, skills: &mut [Skill], notes: &mut Vec<Note>) {
        if let Some(file) = &self.all_off {
            let message = "`skills.enabled` is false, which turns all skills off";
            let reason =
                Reason::new(Rule::SwitchedOff, message, format!("remove it from {}", file.display()));
            for skill in &mut *skills {
                skill.skip(reason.clone());
            }
            notes.push(reason.about(file));
        }
        for skill in skills {
            if let Some(file) = self.disabled.get(&skill.name.to_lowercase()) {
                let message = format!("`skills.disabled` in {} names it", file.display());
                skill.skip(Reason::new(Rule::SwitchedOff, message, "remove it from that list"));
            }
        }
    }
}

/// The strongest file that sets the flag at `pointer`, if it sets it to false.
fn turning_off(layers: &[Option<Layer>], pointer: &str) -> Option<PathBuf> {
    let (layer, value) =
        layers.iter().flatten().find_map(|layer| Some((layer, layer.values.pointer(pointer)?)))?;
    let is_off = *value == false || value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("false"));
    is_off.then(|| layer.path.clone())
}

fn layer(path: PathBuf, notes: &mut Vec<Note>) -> Option<Layer> {
    let values: Map<String, Value> = read_file(&path, notes)?;
    Some(Layer { path, values: values.into() })
}

fn system_layer(path: PathBuf, notes: &mut Vec<Note>) -> Option<Layer> {
    let real = path.canonicalize().ok()?;
    if let Some(open) = path.ancestors().chain(real.ancestors()).find(|part| is_open_to_users(part)) {
        let message = format!("the file is ignored, because others than root can change {}", open.display());
        let hint = "give that path to root, and let nobody else write to it";
        notes.push(Reason::new(Rule::InvalidSettings, message, hint).about(&path));
        return None;
    }
    layer(path, notes)
}

#[cfg(unix)]
fn is_open_to_users(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|file| file.uid() != 0 || file.mode() & 0o022 != 0)
}

#[cfg(not(unix))]
fn is_open_to_users(_: &Path) -> bool {
    false
}

/// Reads JSON with comments. A fault stops the program; the prediction goes on without the file.
pub(super) fn read_file<T: DeserializeOwned>(path: &Path, notes: &mut Vec<Note>) -> Option<T> {
    json::read_or(path, Syntax::Lenient, "this host does not start until the file is fixed", notes)
}

fn home(environment: &Environment) -> Option<PathBuf> {
    environment
        .variable("GEMINI_CLI_HOME")
        .map(|path| environment.resolve(path))
        .or_else(|| environment.home())
}

pub(super) fn installation(environment: &Environment, root: Option<&std::path::Path>) -> crate::Installation {
    let file = root
        .map(Into::into)
        .or_else(|| home(environment))
        .map(|dir: PathBuf| dir.join(".gemini/settings.json"));
    let user_only = file.map(|file| crate::Setting {
        file,
        keys: ["skills", "disabled"],
        value: None,
        name: super::names::accepted,
    });
    crate::Installation { folder: None, user_only }
}
