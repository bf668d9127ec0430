//! Which plugins Claude Code loads, and from which copy.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::folders::Reach;
use super::settings::Settings;
use crate::environment::{file_name, normalize};
use crate::host::common::json;
use crate::{Environment, Note, Plugin, Reason, Rule, Scope};

pub(super) const MANIFEST_DIR: &str = ".claude-plugin";

/// A plugin's folder, with what its manifest and its marketplace say of it.
pub(super) struct Installed {
    pub(super) plugin: Arc<Plugin>,
    pub(super) manifest_path: PathBuf,
    pub(super) manifest: Value,
    /// Its entry in a marketplace, or null.
    pub(super) entry: Value,
    /// Why its skills are not loaded.
    pub(super) off: Option<Reason>,
}

/// The plugins in order: those given as folders, those installed, then `packages` found among the skills.
pub(super) fn find(
    environment: &Environment,
    settings: &Settings,
    packages: &[(PathBuf, Scope)],
    reach: Reach,
    notes: &mut Vec<Note>,
) -> Vec<Installed> {
    let mut finder = Finder { environment, settings, notes, plugins: Vec::new() };
    for dir in &environment.plugin_dirs {
        finder.add(environment.resolve(dir), "inline", Value::Null, false);
    }
    finder.add_installed();
    for (dir, scope) in packages.iter().filter(|(dir, scope)| {
        *scope != Scope::Enterprise && dir.join(MANIFEST_DIR).join("plugin.json").exists()
    }) {
        let is_in_project = *scope != Scope::Personal;
        let installed = finder.add(dir.clone(), "skills-dir", Value::Null, is_in_project);
        let id = format!("{}@skills-dir", installed.plugin.name);
        if is_in_project
            && reach.project_plugins_need_trust
            && !environment.trusted
            && !settings.trusts(&environment.working_dir)
        {
            let message = "a plugin among a project's skills loads only once the project is trusted";
            installed.off.get_or_insert(Reason::new(
                Rule::UntrustedProject,
                message,
                "start Claude Code here and accept its question",
            ));
        } else if !is_enabled(settings, &id).unwrap_or(installed.manifest["defaultEnabled"] != false) {
            installed.off.get_or_insert(not_enabled(&id));
        }
    }
    let mut plugins = finder.plugins;
    for index in 0..plugins.len() {
        let (earlier, rest) = plugins.split_at_mut(index);
        if let Some(first) =
            earlier.iter().find(|first| first.off.is_none() && first.plugin.name == rest[0].plugin.name)
        {
            let message =
                format!("the plugin in {} has the same name and comes first", first.plugin.root.display());
            rest[0].off.get_or_insert(Reason::new(
                Rule::ShadowedName,
                message,
                "remove or rename one of the plugins",
            ));
        }
    }
    plugins
}

fn is_enabled(settings: &Settings, id: &str) -> Option<bool> {
    settings.member("enabledPlugins", id).map(|(_, value)| *value != false)
}

fn not_enabled(id: &str) -> Reason {
    Reason::new(
        Rule::SwitchedOff,
        format!("the plugin {id} is not enabled"),
        format!("run `claude plugin enable {id}`"),
    )
}

fn invalid(message: String, hint: &'static str) -> Reason {
    Reason::new(Rule::InvalidPlugin, message, hint)
}

struct Finder<'a> {
    environment: &'a Environment,
    settings: &'a Settings,
    notes: &'a mut Vec<Note>,
    plugins: Vec<Installed>,
}

impl Finder<'_> {
    fn json(&mut self, path: &Path) -> Value {
        json::read(path, self.settings.strictness.syntax(), self.notes).unwrap_or_default()
    }

    fn add_installed(&mut self) {
        let Some(store) = self.settings.places.config.as_ref().map(|config| config.join("plugins")) else {
            return;
        };
        let records = self.json(&store.join("installed_plugins.json"));
        let enabled = self.settings.all("enabledPlugins").rev().filter_map(|(_, ids)| ids.as_object());
        let mut ids: Vec<&String> =
            enabled.chain(records["plugins"].as_object()).flat_map(|ids| ids.keys()).collect();
        let mut seen = std::collections::HashSet::new();
        ids.retain(|id| seen.insert(*id));
        let known =
            if ids.is_empty() { Value::Null } else { self.json(&store.join("known_marketplaces.json")) };
        let mut catalogs = HashMap::new();
        for id in ids {
            let Some((name, market)) = id
                .split_once('@')
                .filter(|(_, market)| !matches!(*market, "inline" | "skills-dir" | "builtin"))
            else {
                continue;
            };
            let location = known[market]["installLocation"].as_str().map(PathBuf::from);
            let catalog = catalogs.entry(market).or_insert_with(|| match &location {
                Some(file) if file.is_file() => self.json(file),
                Some(dir) => self.json(&dir.join(MANIFEST_DIR).join("marketplace.json")),
                None => Value::Null,
            });
            let entry = catalog["plugins"]
                .as_array()
                .and_then(|entries| entries.iter().find(|entry| entry["name"] == name));
            // A marketplace that is a local folder runs its plugins in place, installed or not.
            let source = location
                .filter(|_| known[market]["source"]["source"] == "directory")
                .zip(entry.and_then(|entry| entry["source"].as_str()));
            let copy = self.install_path(&records["plugins"][id]);
            let is_enabled = is_enabled(self.settings, id) == Some(true);
            let root = source
                .filter(|_| is_enabled || copy.is_some())
                .map(|(dir, source)| normalize(&dir.join(source)))
                .or(copy);
            let Some(root) = root.filter(|root| root.is_dir()) else {
                if is_enabled {
                    let reason = Reason::new(
                        Rule::InvalidPlugin,
                        format!("the plugin {id} is enabled, but not installed for this project"),
                        format!("run `claude plugin install {id}`"),
                    );
                    self.notes.push(Note { reason, path: None });
                }
                continue;
            };
            let installed = self.add(
                root,
                market,
                entry.cloned().unwrap_or_else(|| serde_json::json!({ "name": name })),
                false,
            );
            if !is_enabled {
                installed.off = Some(not_enabled(id));
            } else if entry.is_none() {
                installed.off = Some(invalid(
                    format!("the marketplace `{market}` is missing or no longer lists `{name}`"),
                    "add or update the marketplace",
                ));
            }
        }
    }

    /// The copy that was installed for this project, else for the user.
    fn install_path(&self, records: &Value) -> Option<PathBuf> {
        let places = &self.settings.places;
        let is_here = |project: &str| {
            [Some(&self.environment.working_dir), places.git_root.as_ref(), places.repository()]
                .into_iter()
                .flatten()
                .any(|dir| dir == Path::new(project))
        };
        let mut records = records.as_array()?.iter();
        let record = records.find(|record| {
            matches!(record["scope"].as_str(), Some("user" | "managed"))
                || record["projectPath"].as_str().is_some_and(is_here)
        })?;
        record["installPath"].as_str().map(PathBuf::from)
    }

    fn add(&mut self, root: PathBuf, market: &str, entry: Value, is_in_project: bool) -> &mut Installed {
        let manifest_path = root.join(MANIFEST_DIR).join("plugin.json");
        let mut faults = Vec::new();
        let manifest: Value =
            json::read(&manifest_path, self.settings.strictness.syntax(), &mut faults).unwrap_or_default();
        let off = match faults.pop() {
            Some(fault) => Some(invalid(
                format!("{}: {}", manifest_path.display(), fault.reason.message),
                "make it valid JSON",
            )),
            None => manifest_fault(&manifest, &entry)
                .map(|(fault, hint)| invalid(format!("{} {fault}", manifest_path.display()), hint)),
        };
        let name = manifest["name"]
            .as_str()
            .or(entry["name"].as_str())
            .map_or_else(|| file_name(&root), str::to_owned);
        let data_name = super::plugin_contents::plain_name(&format!(
            "{}@{market}",
            entry["name"].as_str().unwrap_or(&name)
        ));
        let data_dir =
            self.settings.places.config.as_ref().unwrap_or(&root).join("plugins/data").join(data_name);
        let is_installed = !entry.is_null();
        self.plugins.push_mut(Installed {
            plugin: Arc::new(Plugin { name, root, data_dir, is_in_project, is_installed }),
            manifest_path,
            manifest,
            entry,
            off,
        })
    }
}

fn manifest_fault(manifest: &Value, entry: &Value) -> Option<(&'static str, &'static str)> {
    let components = ["skills", "commands", "agents", "hooks"];
    let is_relative = |path: &&str| path.starts_with("./") || *path == ".";
    if manifest.is_null() {
        None
    } else if !manifest["name"].as_str().is_some_and(|name| !name.is_empty() && !name.contains(' ')) {
        Some(("has no usable `name`", "give it a name without spaces"))
    } else if !components[..2].iter().all(|key| paths(&manifest[key]).all(|path| is_relative(&path))) {
        Some(("has a path that does not start with `./`", "write paths within the plugin as `./folder`"))
    } else if entry["strict"] == false && components.iter().any(|key| !entry[key].is_null()) {
        Some((
            "conflicts with a marketplace entry that lists components and has `\"strict\": false`",
            "remove one of the two",
        ))
    } else {
        None
    }
}

/// The paths in a manifest's value, which is one string or a list of them.
pub(super) fn paths(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
