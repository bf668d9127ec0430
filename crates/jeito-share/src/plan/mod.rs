//! What a command would change, skill by skill, before anything is.

mod add;
mod import;
mod remove;
mod sync;
mod update;

use std::collections::BTreeSet;
use std::path::PathBuf;

use jeito_audit::{Audit, Severity};
use jeito_core::{Host, Reason, Rule, did_you_mean};
use rayon::prelude::*;
use serde::Serialize;

pub use self::add::Addition;
pub use self::sync::Repair;
pub use self::update::Conflicts;
use crate::fetch::name_in_plugin;
use crate::found::Found;
use crate::lock::Entry;
use crate::placement::Placer;
use crate::transaction::unwritable;
use crate::tree::{self, Hashes, Tree};
use crate::{Site, meaning};

/// What happens to a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// It is new.
    Add,
    /// It gets upstream's newer files.
    Update,
    /// It gets them merged with the user's edits.
    Merge,
    /// It gets the files that the lock lists.
    Restore,
    /// The lock takes the user's edits.
    Accept,
    /// Only its links, copies, switches or entry in the lock change.
    Link,
    /// It is removed, for some hosts or altogether.
    Remove,
}

/// What a person should see before a skill's files are installed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The audit of the files. For an update, only the powers and findings that are new.
    pub audit: Audit,
    /// Upstream's changes, as a unified diff. `None` unless it is an update.
    pub diff: Option<String>,
    /// Whether an update lets the model call a skill that was user-only.
    pub opens_to_model: bool,
}

impl Review {
    /// Whether it has a finding that needs its own consent.
    pub fn has_high_finding(&self) -> bool {
        self.audit.findings.iter().any(|finding| finding.severity >= Severity::High)
    }

    /// Whether an update brings powers that the installed version did not have.
    pub fn has_new_powers(&self) -> bool {
        self.opens_to_model || (self.diff.is_some() && !self.audit.powers.is_empty())
    }
}

/// The change to one skill.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The skill's name here.
    pub name: String,
    /// What happens to it.
    pub action: Action,
    /// Where it comes from. Empty for the user's own.
    pub source: String,
    /// The commit that it comes from.
    pub commit: Option<String>,
    /// The hosts that it is then installed for.
    pub hosts: Vec<Host>,
    /// The bytes of its entry in the catalog, which every request carries. Zero for a user-only skill.
    pub catalog_bytes: usize,
    /// `None` if no file comes from upstream.
    pub review: Option<Review>,
    /// The paths that would be written or removed.
    pub paths: Vec<PathBuf>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// `None` to remove it.
    #[serde(skip)]
    pub(crate) entry: Option<Entry>,
    #[serde(skip)]
    pub(crate) content: Tree,
    /// What was on disk when this was planned.
    #[serde(skip)]
    pub(crate) found: Vec<Hashes>,
    #[serde(skip)]
    pub(crate) keeps_backup: bool,
    /// Versions to keep, so that they can be restored or merged from.
    #[serde(skip)]
    pub(crate) bases: Vec<Tree>,
    /// For the user's own skill in one host's folder: that folder.
    #[serde(skip)]
    pub(crate) lives_at: Option<PathBuf>,
    /// Whether `entry`, and not the lock's, says which folders on disk are its copies.
    #[serde(skip)]
    pub(crate) takes_over: bool,
    /// The files to review, and those that they replace.
    #[serde(skip)]
    pub(crate) to_review: Option<(Tree, Option<Tree>)>,
}

/// The changes, and the skills that are left alone.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// What can be done.
    pub changes: Vec<Change>,
    /// The skills that need nothing.
    pub unchanged: Vec<String>,
    /// Each skill that cannot be dealt with, and why.
    pub refused: Vec<(String, Reason)>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

impl Change {
    /// Makes `files` the version that the lock expects: upstream's, with the edits that the user has accepted.
    fn expect(&mut self, files: Tree) {
        let Some(entry) = &mut self.entry else { return };
        entry.local = tree::difference(&entry.pristine(), &tree::hashes(&files));
        self.bases.extend((!entry.local.is_empty()).then_some(files));
    }

    /// Says so if the skill will have edits that the lock does not list.
    fn note_unaccepted_edits(&mut self) {
        let (expected, content) = (self.entry.as_ref().map(Entry::expected), tree::hashes(&self.content));
        if let Some(expected) = expected.filter(|expected| *expected != content) {
            let edits = tree::described(&expected, &content);
            self.notes.push(format!("{edits}: yours, and not in the lock until `jeito sync --accept`"));
        }
    }
}

impl Site {
    /// A change that leaves `entry` in the lock and `content` on disk.
    fn change(&self, name: &str, action: Action, entry: Entry, content: Tree, found: &Found) -> Change {
        let document = Host::Jeito.parse(meaning::skill_file(&content));
        let fields = &document.fields;
        let texts =
            [&fields.description, &fields.when_to_use].map(|text| text.as_ref().map_or(0, String::len));
        Change {
            name: name.to_owned(),
            action,
            source: if entry.is_own() { String::new() } else { self.source_of(&entry.origin).shown() },
            commit: entry.commit.clone(),
            hosts: entry.hosts(),
            catalog_bytes: if fields.user_only {
                0
            } else {
                "- : \n".len() + name.len() + texts.iter().sum::<usize>()
            },
            review: None,
            paths: Vec::new(),
            notes: Vec::new(),
            found: found.hashes(),
            keeps_backup: false,
            bases: Vec::new(),
            lives_at: None,
            takes_over: false,
            to_review: None,
            entry: Some(entry),
            content,
        }
    }

    /// Sorts the outcomes, and audits what comes from upstream.
    fn plan(&self, outcomes: Vec<(String, Result<Change, Reason>)>) -> Plan {
        let finish = |mut change: Change| {
            let mut placer = Placer::new(self);
            let entry = placer.place(&change, &self.inspect_for(&change)?)?;
            change.paths = placer.finish().into_iter().map(|operation| operation.target).collect();
            let old = self.lock.skills.get(&change.name);
            let is_idle = change.paths.is_empty()
                && (entry.as_ref() == old || (old.is_none() && entry.is_some_and(|it| it.is_own())));
            if let Some((new, old)) = change.to_review.take().filter(|_| !is_idle) {
                change.review = Some(review(&change.name, &new, old.as_ref())?);
            }
            Ok((change, is_idle))
        };
        let finished: Vec<_> =
            outcomes.into_par_iter().map(|(name, change)| (name, change.and_then(finish))).collect();
        let mut plan = Plan::default();
        for (name, outcome) in finished {
            match outcome {
                Ok((change, false)) => plan.changes.push(change),
                Ok((change, true)) => {
                    // A removal that does nothing needs its reason.
                    let notes = change.notes.iter().filter(|_| change.action == Action::Remove);
                    plan.notes.extend(notes.map(|note| format!("`{name}`: {note}")));
                    plan.unchanged.push(name);
                }
                Err(reason) => plan.refused.push((name, reason)),
            }
        }
        plan
    }

    /// The skills that `names` mean: each is a skill's name, a plugin's, or `plugin:skill`.
    fn expanded(&self, names: &[String]) -> BTreeSet<String> {
        let meant = |name: &String| {
            if self.lock.skills.contains_key(name) {
                return vec![name.clone()];
            }
            if let Some((plugin, skill)) = name.split_once(':') {
                return vec![name_in_plugin(plugin, skill)];
            }
            let skills = self.lock.skills.iter();
            let of_plugin = skills.filter(|(_, entry)| entry.plugin.as_deref() == name.split('@').next());
            let of_plugin: Vec<String> = of_plugin.map(|(name, _)| name.clone()).collect();
            if of_plugin.is_empty() { vec![name.clone()] } else { of_plugin }
        };
        names.iter().flat_map(meant).collect()
    }

    /// Whether Jeito installed what is in the store under this name, although the lock no longer lists it.
    fn is_orphan(&self, name: &str) -> bool {
        !self.lock.skills.contains_key(name)
            && self.memory.has(name)
            && self
                .inspect(name)
                .is_ok_and(|found| found.hashes().iter().any(|files| self.memory.knows(name, files)))
    }

    fn entry(&self, name: &str) -> Result<&Entry, Reason> {
        self.lock.skills.get(name).ok_or_else(|| {
            let plugins = self.lock.skills.values().filter_map(|entry| entry.plugin.as_ref());
            let known = self.lock.skills.keys().chain(plugins).map(String::as_str);
            let mut places = self.host_folders(Host::ALL).into_iter().chain([self.store()]);
            let other_scope = if places.any(|dir| dir.join(name).join(tree::SKILL_FILE).is_file()) {
                "it is your own folder: edit or delete it yourself"
            } else if self.is_personal {
                "leave out -g for the project's skills"
            } else {
                "pass -g for your personal skills"
            };
            Reason::new(
                Rule::UnknownSkill,
                format!("{} does not list it, so Jeito does not manage it", self.lock_file().display()),
                did_you_mean(name, known).unwrap_or_else(|| other_scope.to_owned()),
            )
        })
    }
}

/// Sets what the lock says of upstream's files, and returns them as they are installed.
fn adopt(entry: &mut Entry, name: &str, upstream: &Tree) -> Tree {
    let pristine = meaning::installed_form(upstream, name, entry);
    (entry.files, entry.executables) = (tree::hashes(upstream), tree::executables(upstream));
    entry.generated = tree::difference(&entry.files, &tree::hashes(&pristine));
    pristine
}

fn review(name: &str, new: &Tree, old: Option<&Tree>) -> Result<Review, Reason> {
    let audit_of = |files: &Tree| {
        let dir = tempfile::tempdir()?;
        tree::write(files, dir.path()).map(|()| jeito_audit::audit(dir.path()))
    };
    let failed = |error| unwritable(&std::env::temp_dir(), &error);
    let mut audit = audit_of(new).map_err(failed)?;
    if let Some(before) = old.map(audit_of).transpose().map_err(failed)? {
        let (powers, findings) = (
            audit.new_powers(&before).into_iter().cloned().collect(),
            audit.new_findings(&before).into_iter().cloned().collect(),
        );
        (audit.powers, audit.findings) = (powers, findings);
    }
    let opens_to_model = old.is_some_and(meaning::is_user_only) && !meaning::is_user_only(new);
    Ok(Review { audit, opens_to_model, diff: old.map(|old| crate::merge::diff(name, old, new)) })
}
