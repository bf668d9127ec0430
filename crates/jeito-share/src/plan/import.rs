//! Taking over the skills that npm's `skills` has installed.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use icu_collator::{CollatorBorrowed, CollatorPreferences, options::CollatorOptions};
use jeito_core::limits::STORED_BYTES;
use jeito_core::{Host, Reason, Rule, digest, portable_name, read_text};
use serde::Deserialize;

use super::{Action, Change, Plan, adopt};
use crate::lock::{Entry, is_folder_name};
use crate::tree::{self, Tree};
use crate::{Offer, Site, Source, meaning};

#[derive(Deserialize)]
struct TheirLock {
    skills: BTreeMap<String, TheirEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TheirEntry {
    source: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    skill_path: Option<String>,
    #[serde(alias = "skillFolderHash")]
    computed_hash: Option<String>,
}

/// That tool's hash: each path and its bytes, in dictionary order.
fn their_hash(tree: &Tree) -> Option<String> {
    let collator =
        CollatorBorrowed::try_new(CollatorPreferences::default(), CollatorOptions::default()).ok()?;
    let mut files: Vec<_> = tree.iter().collect();
    files.sort_by(|a, b| collator.compare(a.0, b.0));
    let bytes: Vec<u8> =
        files.into_iter().flat_map(|(path, file)| [path.as_bytes(), &file.bytes].concat()).collect();
    digest(&bytes).strip_prefix("sha256:").map(str::to_owned)
}

impl Site {
    /// The other tool's lock file for this place, if there is one.
    pub fn foreign_lock(&self) -> Option<std::path::PathBuf> {
        Some(self.root.join(if self.is_personal { ".agents/.skill-lock.json" } else { "skills-lock.json" }))
            .filter(|file| file.is_file())
    }

    /// Plans to put the skills of a `skills-lock.json` into the lock. No installed file is changed.
    pub fn plan_import(&self, file: &Path, hosts: &[Host]) -> Result<Plan, Reason> {
        let unusable = |cause: String| {
            Reason::new(
                Rule::InvalidSettings,
                format!("{}: {cause}", file.display()),
                "give the lock file that npm's `skills` wrote",
            )
        };
        let text =
            read_text(file, STORED_BYTES)?.ok_or_else(|| unusable("there is no such file".to_owned()))?;
        let theirs: TheirLock = serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;
        let mut offers = HashMap::new();
        let folder = |name: &String| {
            if is_folder_name(name) && self.folder(name).exists() {
                Some(name.clone())
            } else {
                portable_name(name)
            }
        };
        let new = theirs
            .skills
            .iter()
            .filter_map(|(name, entry)| Some((folder(name)?, entry)))
            .filter(|(name, _)| self.lock.skills.get(name).is_none_or(Entry::is_own));
        Ok(self.plan(
            new.map(|(name, entry)| (name.clone(), self.import(&name, entry, hosts, &mut offers))).collect(),
        ))
    }

    fn import(
        &self,
        name: &str,
        theirs: &TheirEntry,
        hosts: &[Host],
        offers: &mut HashMap<Source, Result<Offer, Reason>>,
    ) -> Result<Change, Reason> {
        let mut environment = self.environment.clone();
        environment.working_dir.clone_from(&self.root);
        let mut source = Source::parse(theirs.source_url.as_ref().unwrap_or(&theirs.source), &environment)?;
        source.reference = theirs.reference.clone().or(source.reference);
        let offer = offers
            .entry(source.clone())
            .or_insert_with(|| Offer::fetch(&source, &environment))
            .as_mut()
            .map_err(|reason| reason.clone())?;
        let by_path = theirs
            .skill_path
            .as_ref()
            .and_then(|path| offer.position(path.trim_end_matches("SKILL.md")).ok());
        let at = by_path.map_or_else(|| offer.position(name), Ok)?;
        let (mut entry, mut upstream) = self.offered(name, Entry::default(), offer, at)?;
        let has_copy = |dir: &std::path::PathBuf| dir.join(name).is_dir() && !dir.join(name).is_symlink();
        entry.copy = self.host_folders(Host::ALL).iter().any(has_copy);
        entry.renamed_from = None;
        entry.add_hosts(hosts);
        let found = self.inspect_as(name, Some(&entry))?;
        let installed = found.current(&tree::hashes(&upstream))?.cloned();
        let mut notes = Vec::new();
        match installed.as_ref().filter(|own| tree::hashes(own) != tree::hashes(&upstream)) {
            // It is an older version and not an edit, so it is the base of the next update.
            Some(own) if their_hash(own) == theirs.computed_hash => {
                (upstream, entry.commit) = (own.clone(), None);
                notes.push("upstream has changed since; `jeito update` shows how".to_owned());
            }
            None if installed.is_none() && their_hash(&upstream) != theirs.computed_hash => {
                notes.push("that lock pins no commit, so this is upstream's present version".to_owned());
            }
            _ => {}
        }
        let pristine = adopt(&mut entry, name, &upstream);
        let content = meaning::with_bundled_switches(installed.clone().unwrap_or(pristine), hosts);
        let mut change = Change { notes, ..self.change(name, Action::Add, entry, content, &found) };
        change.to_review = installed.is_none().then(|| (upstream.clone(), None));
        change.bases.push(upstream);
        change.note_unaccepted_edits();
        change.takes_over = true;
        Ok(change)
    }
}
