//! OpenCode's configuration: every `opencode.json`, merged key by key.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::host::common::json::{self, Syntax};
use crate::{Environment, Installation, Note, Reason, Rule, Scope, Setting};

pub(super) const PROJECT_SWITCH: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";

const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/opencode"
} else if cfg!(windows) {
    r"C:\ProgramData\opencode"
} else {
    "/etc/opencode"
};

pub(super) struct Settings {
    merged: Value,
    /// The rules for the `skill` tool. The last one that matches a name decides.
    rules: Vec<Permission>,
}

struct Permission {
    pattern: String,
    matcher: Regex,
    denies: bool,
}

impl Settings {
    pub(super) fn read(environment: &Environment, notes: &mut Vec<Note>) -> Self {
        let mut layers: Vec<Value> =
            files(environment).iter().filter_map(|file| json::read(file, Syntax::Lenient, notes)).collect();
        layers.extend(json_variable(environment, "OPENCODE_CONFIG_CONTENT", notes));
        let managed =
            environment.resolve(environment.managed_dir.as_deref().unwrap_or(Path::new(MANAGED_DIR)));
        layers
            .extend(FILES.iter().filter_map(|file| json::read(&managed.join(file), Syntax::Lenient, notes)));
        let permission = json_variable(environment, "OPENCODE_PERMISSION", notes);
        layers.extend(permission.map(|permission| json!({ "permission": permission })));

        let mut merged = json!({});
        for mut layer in layers.into_iter().filter(Value::is_object) {
            if let Some(action) = layer.get_mut("permission").filter(|action| action.is_string()) {
                *action = json!({ "*": action });
            }
            merge(&mut merged, layer);
        }
        let agent = &merged["agent"][merged["default_agent"].as_str().unwrap_or("build")];
        Self { rules: [&merged, agent].into_iter().flat_map(skill_rules).collect(), merged }
    }

    pub(super) fn skill_paths(&self) -> impl Iterator<Item = &str> {
        self.merged["skills"]["paths"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The most lines and bytes of a tool's output that reach the model.
    pub(super) fn output_limits(&self) -> (usize, usize) {
        let limit = |key| self.merged["tool_output"][key].as_u64().and_then(|limit| limit.try_into().ok());
        (limit("max_lines").unwrap_or(2000), limit("max_bytes").unwrap_or(50 << 10))
    }

    /// Why the model may neither see nor call the skill `name`.
    pub(super) fn denial(&self, name: &str) -> Option<Reason> {
        let rule = self.rules.iter().rfind(|rule| rule.matcher.is_match(name)).filter(|rule| rule.denies)?;
        let message = format!("the settings deny the model the skills that match `{}`", rule.pattern);
        let hint = format!("add `\"{name}\": \"allow\"` at the end of `permission.skill` in opencode.json");
        Some(Reason::new(Rule::SwitchedOff, message, hint))
    }
}

/// The working directory and its parents, up to the git root. Outside a repository, even home is no bound.
pub(super) fn project_dirs(environment: &Environment) -> Vec<&Path> {
    let mut dirs: Vec<&Path> = environment.working_dir.ancestors().collect();
    if let Some(root) = dirs.iter().position(|dir| dir.join(".git").exists()) {
        dirs.truncate(root + 1);
    }
    dirs
}

pub(super) fn global_dir(environment: &Environment) -> Option<PathBuf> {
    let moved = environment.variable("XDG_CONFIG_HOME").map(|dir| environment.resolve(dir));
    Some(moved.or_else(|| Some(environment.home()?.join(".config")))?.join("opencode"))
}

pub(super) fn installation(environment: &Environment, root: Option<&Path>) -> Installation {
    let setting = root.map(Path::to_owned).or_else(|| global_dir(environment)).map(|dir| {
        // Of two files, the later decides.
        let file = FILES
            .iter()
            .map(|name| dir.join(name))
            .rfind(|file| file.exists())
            .unwrap_or_else(|| dir.join(FILES[0]));
        Setting { file, keys: ["permission", "skill"], value: Some("deny"), name: str::to_owned }
    });
    Installation { folder: None, user_only: setting }
}

/// The folders that hold OpenCode's own settings and skills, in the order in which it reads them.
pub(super) fn own_dirs(environment: &Environment) -> Vec<(PathBuf, Scope)> {
    let home = environment.home();
    let project = project_dirs(environment).into_iter().filter(|dir| Some(*dir) != home.as_deref());
    let mut dirs = Vec::from_iter(global_dir(environment).map(|dir| (dir, Scope::Personal)));
    dirs.extend(project.map(|dir| (dir.join(".opencode"), Scope::Project)));
    dirs.extend(home.map(|home| (home.join(".opencode"), Scope::Personal)));
    dirs.extend(
        environment.variable("OPENCODE_CONFIG_DIR").map(|dir| (environment.resolve(dir), Scope::Personal)),
    );
    dirs
}

pub(super) fn ignores_project(environment: &Environment) -> bool {
    environment
        .variable(PROJECT_SWITCH)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

/// The user's and the project's files, the weakest first.
fn files(environment: &Environment) -> Vec<PathBuf> {
    let in_dir = |dir: &Path| FILES.map(|file| dir.join(file));
    let (global, reads_project) = (global_dir(environment), !ignores_project(environment));
    let mut files = Vec::new();
    if let Some(global) = &global {
        files.push(global.join("config.json"));
        files.extend(in_dir(global));
    }
    files.extend(environment.variable("OPENCODE_CONFIG").map(|file| environment.resolve(file)));
    if reads_project {
        files.extend(project_dirs(environment).into_iter().rev().flat_map(in_dir));
    }
    for (dir, scope) in own_dirs(environment).into_iter().skip(usize::from(global.is_some())) {
        if reads_project || scope != Scope::Project {
            files.extend(in_dir(&dir));
        }
    }
    files
}

fn json_variable(environment: &Environment, name: &str, notes: &mut Vec<Note>) -> Option<Value> {
    let parsed = json::parse(environment.variable(name)?, Syntax::Lenient);
    let note = |error| {
        let message = format!("{name} is ignored: {error}");
        Note { reason: Reason::new(Rule::InvalidSettings, message, "make it valid JSON"), path: None }
    };
    parsed.map_err(|error| notes.push(note(error))).ok()
}

/// A key that is set again keeps its first place, and so its rank among permissions.
fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, layer) => *base = layer,
    }
}

/// What `tools` and `permission` say about skills, in the whole configuration or in one agent's.
fn skill_rules(section: &Value) -> Vec<Permission> {
    let action = |is_on: &Value| Value::from(if *is_on == false { "deny" } else { "allow" });
    let mut by_tool: Map<String, Value> = entries(&section["tools"])
        .into_iter()
        .map(|(tool, is_on)| (tool.to_owned(), action(is_on)))
        .collect();
    by_tool.extend(
        entries(&section["permission"]).into_iter().map(|(tool, rules)| (tool.to_owned(), rules.clone())),
    );
    by_tool.retain(|tool, _| wildcard(tool).is_some_and(|matcher| matcher.is_match("skill")));
    let rules = by_tool.values().flat_map(entries).filter_map(|(pattern, action)| {
        Some(Permission {
            pattern: pattern.to_owned(),
            matcher: wildcard(pattern)?,
            denies: *action == "deny",
        })
    });
    rules.collect()
}

/// A bare action stands for the pattern `*`.
fn entries(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        Value::String(_) => vec![("*", value)],
        _ => Vec::new(),
    }
}

fn wildcard(pattern: &str) -> Option<Regex> {
    let (stem, tail) = pattern.strip_suffix(" *").map_or((pattern, ""), |stem| (stem, "( .*)?"));
    let stem = regex::escape(stem).replace(r"\*", ".*").replace(r"\?", ".");
    Regex::new(&format!("(?s)^{stem}{tail}$")).ok()
}
