//! Taking upstream's newer files, and keeping the user's edits.

use std::collections::HashMap;

use jeito_core::{Reason, Rule};

use super::{Action, Change, Plan, adopt};
use crate::bases::Fetched;
use crate::lock::Entry;
use crate::tree::{self, Tree};
use crate::{Offer, Site, Source, meaning, merge};

/// What to do where the user and upstream have changed the same lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conflicts {
    /// Leave the skill as it is.
    #[default]
    Refuse,
    /// Keep the user's lines there, and merge the rest.
    KeepMine,
    /// Merge nothing: take upstream's files, and put the user's in a backup.
    TakeUpstream,
}

impl Site {
    /// Plans to update the named skills or plugins, or all.
    pub fn plan_update(&self, names: &[String], conflicts: Conflicts) -> Plan {
        let all: Vec<String> = self
            .lock
            .skills
            .iter()
            .filter(|(_, entry)| !entry.is_own())
            .map(|(name, _)| name.clone())
            .collect();
        let (mut offers, mut fetched) = (HashMap::<Source, Result<Offer, Reason>>::new(), Fetched::new());
        let mut update = |name: &String| {
            let old = self.entry(name)?;
            if old.is_own() {
                return Err(Reason::new(
                    Rule::UnknownSkill,
                    "it is your own, and has no source",
                    "`jeito sync` renews its links and copies",
                ));
            }
            // A marketplace may since have moved its plugin, or pinned another commit.
            let source = match &old.marketplace {
                Some(marketplace) => Source { plugin: old.plugin.clone(), ..marketplace.source(&self.root) },
                None => Source { path: String::new(), ..old.origin.source(&self.root) },
            };
            let offer =
                offers.entry(source.clone()).or_insert_with(|| Offer::fetch(&source, &self.environment));
            let offer = offer.as_mut().map_err(|reason| {
                Reason::new(
                    reason.rule,
                    format!("it could not be checked: {}", reason.message),
                    reason.hint.clone(),
                )
            })?;
            let own_name = old.renamed_from.as_ref().unwrap_or(name);
            let moved =
                || offer.candidates.iter().position(|it| it.own_name == *own_name && !it.is_duplicate);
            let at =
                offer.candidates.iter().position(|it| it.path == old.origin.path).or_else(moved).ok_or_else(
                    || {
                        Reason::new(
                            Rule::MissingSkillFile,
                            format!("{} no longer has it", source.shown()),
                            format!("keep it as it is, or run `jeito remove {name}`"),
                        )
                    },
                )?;
            let (entry, upstream) = self.offered(name, old.clone(), offer, at)?;
            self.upgrade(name, old, entry, upstream, conflicts, &mut fetched)
        };
        let names = if names.is_empty() { all } else { self.expanded(names) };
        let mut plan = self.plan(names.iter().map(|name| (name.clone(), update(name))).collect());
        let plugins = offers.values().flatten().filter(|offer| offer.marketplace.is_some());
        let others =
            plugins.flat_map(|offer| &offer.candidates).filter(|it| !self.lock.skills.contains_key(&it.name));
        plan.notes = others
            .map(|it| format!("its plugin also has `{}`, which `jeito add` installs", it.name))
            .collect();
        plan.notes.sort();
        plan
    }

    /// From the installed `old` to `entry`, whose files are `upstream`.
    pub(super) fn upgrade(
        &self,
        name: &str,
        old: &Entry,
        mut entry: Entry,
        upstream: Tree,
        conflicts: Conflicts,
        fetched: &mut Fetched,
    ) -> Result<Change, Reason> {
        let (found, theirs) = (self.inspect(name)?, adopt(&mut entry, name, &upstream));
        let is_forced = conflicts == Conflicts::TakeUpstream;
        let is_news = entry.files != old.files;
        if !is_news
            && entry.origin == old.origin
            && old.commit.is_some()
            && (entry.commit.is_none() || self.kept(&old.files).is_some())
        {
            // Other commits in the repository are no reason to touch the lock.
            entry.commit.clone_from(&old.commit);
        }
        let base = match self.upstream(name, old, fetched) {
            _ if !is_news => upstream.clone(),
            Ok(base) => base,
            // Untouched files are their own base. Without one, all of the skill is reviewed as new.
            Err(reason) => {
                match found.folders().find(|folder| tree::hashes(&folder.tree) == old.pristine()) {
                    Some(folder) => folder.tree.clone(),
                    None if is_forced || found.folders().next().is_none() => Tree::new(),
                    None => return Err(reason),
                }
            }
        };
        let ours = if is_forced {
            None
        } else {
            found.current(&old.expected())?.cloned().or_else(|| self.kept(&old.expected()))
        };
        if ours.is_none() && !is_forced && !old.local.is_empty() {
            return Err(super::sync::accepted_edits_missing());
        }
        let is_edited = ours.as_ref().is_some_and(|ours| tree::hashes(ours) != old.pristine());
        let (content, settled) = match ours.filter(|_| is_edited) {
            Some(ours) => {
                let base = meaning::installed_form(&base, name, old);
                merge::merge(&base, &ours, &theirs, conflicts == Conflicts::KeepMine).map_err(|places| {
                    let message = format!("you and upstream have both changed {}, so it is left as it is", places.join(", "));
                    let hint = format!("see upstream's side with `jeito update {name} --force --dry-run`; then keep your lines there with --keep-mine, or take upstream's files with --force");
                    Reason::new(Rule::MergeConflict, message, hint)
                })?
            }
            None => (theirs, Vec::new()),
        };
        let action = match (is_news, is_edited) {
            (true, true) => Action::Merge,
            (true, false) => Action::Update,
            (false, _)
                if is_forced
                    || found
                        .store
                        .as_ref()
                        .is_none_or(|store| !is_edited && tree::hashes(&store.tree) != old.pristine()) =>
            {
                Action::Restore
            }
            (false, _) => Action::Link,
        };
        let content = meaning::with_bundled_switches(content, &entry.hosts());
        let mut change = self.change(name, action, entry, content, &found);
        if let Some(entry) = change.entry.as_mut().filter(|_| action == Action::Link) {
            // With nothing to merge, edits stay as unaccepted as they were.
            entry.local.clone_from(&old.local);
        }
        if !settled.is_empty() {
            change
                .notes
                .push(format!("your side is kept, and upstream's is left out, at {}", settled.join(", ")));
        }
        if action == Action::Merge {
            change.notes.push("the lock records your edits as accepted".to_owned());
        }
        change.keeps_backup = if action == Action::Link {
            found.needs_backup(&tree::hashes(&change.content))
        } else {
            found.needs_backup(&old.pristine()) || !old.local.is_empty()
        };
        change.bases.push((upstream.clone(), change.commit.is_none()));
        change.to_review = if is_news {
            Some((upstream, Some(base)))
        } else {
            found.store.is_none().then_some((upstream, None))
        };
        Ok(change)
    }
}
