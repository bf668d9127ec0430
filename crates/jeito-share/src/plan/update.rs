//! Taking upstream's newer files, and keeping the user's edits.

use std::collections::HashMap;

use jeito_core::{Reason, Rule};

use super::{Action, Change, Plan, adopt};
use crate::bases::Fetched;
use crate::lock::Entry;
use crate::tree::{self, Tree};
use crate::{Offer, Site, Source, meaning, merge};

impl Site {
    /// Plans to update the named skills, or all. With `is_forced`, edits are put in a backup instead of merged.
    pub fn plan_update(&self, names: &[String], is_forced: bool) -> Plan {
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
            self.upgrade(name, old, entry, upstream, is_forced, &mut fetched)
        };
        self.plan(
            if names.is_empty() { &all } else { names }
                .iter()
                .map(|name| (name.clone(), update(name)))
                .collect(),
        )
    }

    /// From the installed `old` to `entry`, whose files are `upstream`.
    pub(super) fn upgrade(
        &self,
        name: &str,
        old: &Entry,
        mut entry: Entry,
        upstream: Tree,
        is_forced: bool,
        fetched: &mut Fetched,
    ) -> Result<Change, Reason> {
        let (found, theirs) = (self.inspect(name)?, adopt(&mut entry, name, &upstream));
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
        let is_edited = ours.as_ref().is_some_and(|ours| tree::hashes(ours) != old.pristine());
        let content = match ours.filter(|_| is_edited) {
            Some(ours) => merge::merge(&meaning::installed_form(&base, name, old), &ours, &theirs).map_err(|conflicts| {
                let message = format!("you and upstream changed the same lines of {}, so it is left as it is", conflicts.join(", "));
                let hint = format!("compare with `jeito update {name} --force --dry-run`, then edit those lines, or take upstream's with --force");
                Reason::new(Rule::MergeConflict, message, hint)
            })?,
            None => theirs,
        };
        let action = match (is_news, is_edited) {
            (true, true) => Action::Merge,
            (true, false) => Action::Update,
            (false, _) if is_forced || found.store.is_none() => Action::Restore,
            (false, _) => Action::Link,
        };
        let content = meaning::with_bundled_switches(content, &entry.hosts());
        let mut change = self.change(name, action, entry, content, &found);
        if let Some(entry) = change.entry.as_mut().filter(|_| action == Action::Link) {
            // With nothing to merge, edits stay as unaccepted as they were.
            entry.local.clone_from(&old.local);
        }
        change.keeps_backup =
            action != Action::Link && found.hashes().iter().any(|hashes| *hashes != old.pristine());
        change.bases.push((upstream.clone(), change.commit.is_none()));
        change.to_review = if is_news {
            Some((upstream, Some(base)))
        } else {
            found.store.is_none().then_some((upstream, None))
        };
        Ok(change)
    }
}
