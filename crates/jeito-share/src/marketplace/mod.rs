//! Marketplaces: the user's list of them, and their manifests.

mod init;
mod plugin;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use jeito_core::{Environment, Reason, Rule, did_you_mean, portable_name, replace_file};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::init::init_marketplace;
pub(crate) use self::plugin::enter_plugin;
use crate::Source;
use crate::fetch::snapshot::{Snapshot, prefix};
use crate::origin::Origin;
use crate::source::refused;
use crate::stored::{read_versioned, user_folder, versioned};
use crate::transaction::unwritable;

const MANIFEST: &str = ".claude-plugin/marketplace.json";
const LARGEST_MANIFEST: u64 = 16 << 20;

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
    let invalid = |cause: &str| {
        Reason::new(Rule::InvalidPlugin, format!("{path}: {cause}"), "ask its author to make it valid JSON")
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let value: Value = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .map_err(|error| invalid(&error.to_string()))?;
    if value.is_object() { Ok(value) } else { Err(invalid("it holds no JSON object")) }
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
            .map(|(name, known)| (name.as_str(), known.origin.to_source(), &known.plugins[..]))
    }

    pub(crate) fn source(&self, name: &str) -> Result<Source, Reason> {
        self.marketplaces.get(name).map(|known| known.origin.to_source()).ok_or_else(|| {
            let hint = did_you_mean(name, self.marketplaces.keys().map(String::as_str))
                .unwrap_or_else(|| "add it with `jeito marketplace add SOURCE`".to_owned());
            Reason::new(Rule::SourceRefused, format!("there is no marketplace `{name}`"), hint)
        })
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
                origin: Origin::verbatim(source),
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
        let _guard = jeito_core::hold_folder(dir)?;
        let mut list = Self::read(environment)?;
        change(&mut list)?;
        replace_file(&path, versioned(&list).as_bytes()).map_err(failed)
    }
}
