//! Finding one plugin's skills by its marketplace's manifest and its own.

use jeito_core::{Environment, Reason, Rule};
use serde_json::Value;

use super::{json_file, manifest, plugins};
use crate::fetch::snapshot::{Snapshot, prefix, within};
use crate::fetch::suggestion;
use crate::source::refused;
use crate::{Offer, Source};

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

/// Turns the offer of a marketplace into that of one plugin. Returns the folders that hold its skills.
pub(crate) fn enter_plugin(
    offer: &mut Offer,
    name: &str,
    environment: &Environment,
) -> Result<Vec<String>, Reason> {
    let marketplace = offer.source.clone();
    let manifest = manifest(&mut offer.snapshot, &marketplace)?;
    let Some((_, entry)) = plugins(&manifest).find(|(own, _)| *own == name) else {
        let names: Vec<&str> = plugins(&manifest).map(|(name, _)| name).collect();
        return Err(Reason::new(
            Rule::InvalidPlugin,
            format!("{} has no plugin `{name}`", marketplace.shown()),
            suggestion(name, &names),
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
