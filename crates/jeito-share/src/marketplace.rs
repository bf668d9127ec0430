//! Marketplaces: the user's list of them, the plugins in one, and the manifest that publishes one's own.

use std::collections::BTreeMap;
use std::fs;

use std::path::{Path, PathBuf};

use jeito_core::{Environment, Host, Reason, Rule, portable_name, replace_file};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetch::snapshot::{Snapshot, prefix, within};
use crate::lock::Origin;
use crate::settings::{read_versioned, user_folder, versioned};
use crate::source::refused;
use crate::transaction::unwritable;
use crate::{Offer, Source};

const MANIFEST: &str = ".claude-plugin/marketplace.json";
const LARGEST_MANIFEST: u64 = 16 << 20;

/// What a plugin can have besides skills: its key in a manifest, and its usual place.
const OTHER_PARTS: [(&str, &str); 8] = [
    ("commands", "commands"),
    ("agents", "agents"),
    ("hooks", "hooks"),
    ("mcpServers", ".mcp.json"),
    ("lspServers", ".lsp.json"),
    ("outputStyles", "output-styles"),
    ("workflows", "workflows"),
    ("executables", "bin"),
];

/// The marketplaces that the user has added, by name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Marketplaces {
    #[serde(default)]
    marketplaces: BTreeMap<String, Known>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Known {
    #[serde(flatten)]
    origin: Origin,
    /// As they were when it was last added.
    #[serde(default)]
    plugins: Vec<String>,
}

fn file(environment: &Environment) -> Result<PathBuf, Reason> {
    Ok(user_folder(environment, "XDG_CONFIG_HOME", ".config")?.join("marketplaces.toml"))
}

fn json_file(snapshot: &mut Snapshot, path: &str) -> Result<Value, Reason> {
    let bytes = snapshot.read(path, LARGEST_MANIFEST)?;
    jsonc_parser::parse_to_serde_value(
        &encoding_rs::UTF_8.decode(&bytes).0,
        &jsonc_parser::ParseOptions::default(),
    )
    .map_err(|error| {
        Reason::new(Rule::InvalidPlugin, format!("{path}: {error}"), "ask its author to make it valid JSON")
    })
}

fn manifest(snapshot: &mut Snapshot, source: &Source) -> Result<Value, Reason> {
    let path = prefix(&source.path) + MANIFEST;
    let missing = || {
        refused(
            format!("{} has no {MANIFEST}", source.shown()),
            "install its skills directly, with `jeito add`",
        )
    };
    if snapshot.has(&path) { json_file(snapshot, &path) } else { Err(missing()) }
}

fn plugins(manifest: &Value) -> impl Iterator<Item = (&str, &Value)> {
    manifest["plugins"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|entry| Some((entry["name"].as_str()?, entry)))
}

impl Marketplaces {
    /// Reads the user's list.
    pub fn read(environment: &Environment) -> Result<Self, Reason> {
        read_versioned(&file(environment)?)
    }

    /// Each name with its source and its plugins.
    pub fn list(&self) -> impl Iterator<Item = (&str, Source, &[String])> {
        self.marketplaces
            .iter()
            .map(|(name, known)| (name.as_str(), known.origin.source(Path::new("")), &known.plugins[..]))
    }

    pub(crate) fn source(&self, name: &str) -> Result<Source, Reason> {
        let unknown = || {
            refused(format!("there is no marketplace `{name}`"), "add it with `jeito marketplace add SOURCE`")
        };
        self.list().find(|(known, ..)| *known == name).map(|(_, source, _)| source).ok_or_else(unknown)
    }

    /// Adds the marketplace at `source` under the name in its manifest, and returns that name.
    pub fn add(source: &Source, environment: &Environment) -> Result<String, Reason> {
        let manifest = manifest(&mut Snapshot::open(source, environment)?, source)?;
        let name = manifest["name"]
            .as_str()
            .filter(|name| portable_name(name).is_some() && !name.contains(['/', ':', '@', '#']));
        let name = name.ok_or_else(|| {
            Reason::new(
                Rule::InvalidPlugin,
                format!("{MANIFEST} has no usable `name`"),
                "ask its author to give it one",
            )
        })?;
        Self::change(environment, |list| {
            if let Some(other) = list.source(name).ok().filter(|other| other.identity() != source.identity())
            {
                return Err(Reason::new(
                    Rule::NameInUse,
                    format!("`{name}` is already the name of {}", other.shown()),
                    format!("remove that one first: `jeito marketplace remove {name}`"),
                ));
            }
            let known = Known {
                origin: Origin::of(source, Path::new("")),
                plugins: plugins(&manifest).map(|(name, _)| name.to_owned()).collect(),
            };
            list.marketplaces.insert(name.to_owned(), known);
            Ok(())
        })?;
        Ok(name.to_owned())
    }

    /// Forgets a marketplace. Skills that came from it stay, and can still be updated.
    pub fn remove(name: &str, environment: &Environment) -> Result<(), Reason> {
        Self::change(environment, |list| list.source(name).map(|_| _ = list.marketplaces.remove(name)))
    }

    fn change(
        environment: &Environment,
        change: impl FnOnce(&mut Self) -> Result<(), Reason>,
    ) -> Result<(), Reason> {
        let path = file(environment)?;
        let dir = path.parent().unwrap_or(&path);
        let failed = |error| unwritable(&path, &error);
        fs::create_dir_all(dir).map_err(failed)?;
        let _guard = crate::transaction::hold(dir)?;
        let mut list = Self::read(environment)?;
        change(&mut list)?;
        replace_file(&path, versioned(&list).as_bytes()).map_err(failed)
    }
}

/// Turns the offer of a marketplace into that of one plugin. Returns the folders that hold its skills.
pub(crate) fn enter_plugin(
    offer: &mut Offer,
    name: &str,
    environment: &Environment,
) -> Result<Vec<String>, Reason> {
    let marketplace = offer.source.clone();
    let manifest = manifest(&mut offer.snapshot, &marketplace)?;
    let Some((_, entry)) = plugins(&manifest).find(|(own, _)| *own == name) else {
        let names: Vec<&str> = plugins(&manifest).take(20).map(|(name, _)| name).collect();
        return Err(Reason::new(
            Rule::InvalidPlugin,
            format!("{} has no plugin `{name}`", marketplace.shown()),
            format!("it has {}", names.join(", ")),
        ));
    };
    let inside = |dir: &str, path: &str| {
        within(dir, path).ok_or_else(|| {
            refused(format!("the plugin's path {path} leaves its source"), "ask its author to mend that")
        })
    };
    let (place, text) = (&entry["source"], |key: &str| entry["source"][key].as_str());
    let root = match (place.as_str(), text("source")) {
        (Some(path), _) if path.starts_with('.') => inside(&marketplace.path, path)?,
        (Some(path), _) => inside(
            &inside(&marketplace.path, manifest["metadata"]["pluginRoot"].as_str().unwrap_or("."))?,
            path,
        )?,
        (None, Some("github" | "url" | "git-subdir")) => {
            let source = Source::remote(text("repo").or(text("url")).unwrap_or_default())?;
            if source.local_path().is_some() && marketplace.local_path().is_none() {
                return Err(refused(
                    format!("the plugin `{name}` points into this machine"),
                    "a remote marketplace may not do that",
                ));
            }
            offer.source = Source { reference: text("sha").or(text("ref")).map(str::to_owned), ..source };
            offer.snapshot = Snapshot::open(&offer.source, environment)?;
            inside("", text("path").unwrap_or("."))?
        }
        (None, kind) => {
            let message = format!(
                "the plugin `{name}` has a source of the kind `{}`, and only paths and git are fetched",
                kind.unwrap_or("?")
            );
            return Err(refused(message, "get it yourself, and add its folder or zip file"));
        }
    };
    let own_manifest = prefix(&root) + ".claude-plugin/plugin.json";
    let own = if offer.snapshot.has(&own_manifest) {
        json_file(&mut offer.snapshot, &own_manifest)?
    } else {
        Value::Null
    };
    let has_part = |(key, place): &&(&str, &str)| {
        !entry[key].is_null() || !own[key].is_null() || offer.snapshot.has(&(prefix(&root) + place))
    };
    offer.other_parts = OTHER_PARTS.iter().filter(has_part).map(|(key, _)| (*key).to_owned()).collect();

    let listed = [&entry["skills"], &own["skills"]]
        .into_iter()
        .flat_map(|paths| paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice));
    let mut dirs =
        listed.filter_map(Value::as_str).map(|path| inside(&root, path)).collect::<Result<Vec<_>, _>>()?;
    // At the marketplace's own root, other plugins' skills lie in the same folder.
    if dirs.is_empty() || root != marketplace.path || !place.is_string() {
        let usual = prefix(&root) + "skills";
        dirs.extend(if offer.snapshot.has(&usual) {
            Some(usual)
        } else {
            offer.snapshot.has(&(prefix(&root) + "SKILL.md")).then_some(root)
        });
    }
    if dirs.is_empty() {
        return Err(refused(
            format!("the plugin `{name}` has no skills, only: {}", offer.other_parts.join(", ")),
            "install it with the agent that it is for",
        ));
    }
    offer.marketplace = Some(marketplace);
    Ok(dirs)
}

/// Writes the manifest that publishes the skills under `dir` as one plugin. Returns its path and the skills' folders.
///
/// In a manifest that exists, only that plugin's list of skills is replaced.
pub fn init_marketplace(
    dir: &Path,
    name: Option<&str>,
    owner: Option<&str>,
    environment: &Environment,
) -> Result<(PathBuf, Value), Reason> {
    let mut given = environment.clone();
    given.skill_dirs = vec![dir.to_owned()];
    let library = jeito_core::Library::discover(Host::ClaudeCode, &given);
    let mut folders: Vec<&Path> = library
        .skills()
        .iter()
        .filter(|skill| skill.standing.is_loaded())
        .filter_map(|skill| skill.dir()?.strip_prefix(dir).ok())
        .collect();
    // What was installed here is other people's work.
    let installed = crate::lock::Lock::read(&dir.join("jeito.lock"))?.skills;
    folders.retain(|folder| {
        installed.iter().all(|(name, entry)| {
            entry.is_own() || !(folder.ends_with(name) && folder.to_string_lossy().starts_with('.'))
        })
    });
    let is_hidden = |folder: &&Path| folder.to_string_lossy().starts_with('.');
    if !folders.iter().all(is_hidden) {
        // The skills that this repository's own agents use are not what it publishes.
        folders.retain(|folder| !is_hidden(folder));
    }
    let is_outermost = |folder: &&&Path| {
        !folders
            .iter()
            .any(|outer| folder.starts_with(outer) && outer != *folder && !outer.as_os_str().is_empty())
    };
    let mut skills: Vec<String> = folders
        .iter()
        .filter(is_outermost)
        .map(|folder| format!("./{}", folder.to_string_lossy().replace('\\', "/")))
        .collect();
    skills.sort();
    if skills.is_empty() {
        return Err(refused(
            format!("{} holds no skill that loads", dir.display()),
            "run `jeito check` on it",
        ));
    }
    let path = dir.join(MANIFEST);
    let damaged = |cause: String| {
        Reason::new(Rule::InvalidPlugin, format!("{}: {cause}", path.display()), "mend it, or delete it")
    };
    let existing = fs::read(&path)
        .ok()
        .map(|bytes| serde_json::from_str::<Value>(&encoding_rs::UTF_8.decode(&bytes).0))
        .transpose()
        .map_err(|error| damaged(error.to_string()))?;
    let folder_name = dir.file_name().unwrap_or_default().to_string_lossy();
    let wanted = name.or_else(|| existing.as_ref()?["name"].as_str()).unwrap_or(&folder_name);
    let name = portable_name(wanted).filter(|name| !is_reserved(name));
    let name = name.ok_or_else(|| {
        Reason::new(
            Rule::InvalidName,
            format!("`{wanted}` cannot be a marketplace's name, or is reserved"),
            "choose another with --name",
        )
    })?;
    let mut manifest = existing.unwrap_or_else(
        || json!({ "name": name, "owner": { "name": owner.unwrap_or(&name) }, "plugins": [] }),
    );
    let list = manifest
        .get_mut("plugins")
        .and_then(Value::as_array_mut)
        .ok_or_else(|| damaged("it has no list of `plugins`".to_owned()))?;
    match list.iter_mut().find(|plugin| plugin["name"] == name) {
        Some(plugin) => plugin["skills"] = json!(skills),
        None => list.push(json!({ "name": name, "source": "./", "strict": false, "skills": skills })),
    }
    fs::create_dir_all(path.parent().unwrap_or(dir))
        .and_then(|()| replace_file(&path, format!("{manifest:#}\n").as_bytes()))
        .map_err(|error| unwritable(&path, &error))?;
    Ok((path, manifest))
}

/// Claude Code keeps names that could pass for Anthropic's own.
fn is_reserved(name: &str) -> bool {
    name == "agent-skills"
        || name.contains("anthropic")
        || (name.contains("claude") && (name.contains("official") || name.ends_with("plugins")))
}
