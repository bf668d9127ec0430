//! The manifest that publishes one's own skills.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use jeito_core::limits::STORED_BYTES;
use jeito_core::{Environment, Host, Library, Reason, Rule, portable_name, read_text, replace_file};
use serde_json::{Value, json};

use super::MANIFEST;
use crate::lock::Lock;
use crate::site::LOCK_FILE;
use crate::source::refused;
use crate::transaction::unwritable;

/// Writes the manifest that publishes the skills under `dir` as one plugin. Returns its path and its content.
///
/// In a manifest that exists, only that plugin's list of skills is replaced.
pub fn init_marketplace(
    dir: &Path,
    name: Option<&str>,
    owner: Option<&str>,
    environment: &Environment,
) -> Result<(PathBuf, Value), Reason> {
    let skills = published_folders(dir, environment)?;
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
    // Strictly, since writing it again would lose any comments.
    let existing =
        read_text(&path, STORED_BYTES)?.map(|text| serde_json::from_str::<Value>(&text)).transpose();
    let existing = existing.map_err(|error| damaged(error.to_string()))?;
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

/// The folders of the skills under `dir` that are its own, as a manifest spells them.
fn published_folders(dir: &Path, environment: &Environment) -> Result<Vec<String>, Reason> {
    let mut given = environment.clone();
    given.skill_dirs = vec![dir.to_owned()];
    let library = Library::discover(Host::ClaudeCode, &given);
    let loaded = library.skills().iter().filter(|skill| skill.standing.is_loaded());
    let mut folders: BTreeSet<&Path> =
        loaded.filter_map(|skill| skill.dir()?.strip_prefix(dir).ok()).collect();
    let is_hidden = |folder: &&Path| folder.to_string_lossy().starts_with('.');
    if folders.iter().all(is_hidden) {
        // What was installed here is other people's work.
        let locked = Lock::read(&dir.join(LOCK_FILE))?.skills;
        let entry = |folder: &Path| locked.get(folder.file_name()?.to_str()?);
        folders.retain(|folder| entry(folder).is_none_or(crate::lock::Entry::is_own));
    } else {
        // The skills that this repository's own agents use are not what it publishes.
        folders.retain(|folder| !is_hidden(folder));
    }
    let is_outermost = |folder: &&&Path| {
        !folder.ancestors().skip(1).any(|outer| !outer.as_os_str().is_empty() && folders.contains(outer))
    };
    let outermost = folders.iter().filter(is_outermost);
    Ok(outermost.map(|folder| format!("./{}", folder.to_string_lossy().replace('\\', "/"))).collect())
}

/// Claude Code keeps names that could pass for Anthropic's own.
fn is_reserved(name: &str) -> bool {
    name == "agent-skills"
        || name.contains("anthropic")
        || (name.contains("claude") && (name.contains("official") || name.ends_with("plugins")))
}
