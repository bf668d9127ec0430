//! Taking upstream's newer files, and keeping the user's edits.

use std::collections::{BTreeSet, HashMap};

use jeito_core::{Reason, Rule};

use super::sync::accepted_edits_missing;
use super::{Action, Change, Plan, adopt};
use crate::bases::Fetched;
use crate::found::Found;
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

type Offers = HashMap<Source, Result<Offer, Reason>>;

impl Site {
    /// Plans to update the named skills or plugins, or all.
    pub fn plan_update(&self, names: &[String], conflicts: Conflicts) -> Plan {
        let installed = self.lock.skills.iter().filter(|(_, entry)| !entry.is_own());
        let names = if names.is_empty() {
            installed.map(|(name, _)| name.clone()).collect()
        } else {
            self.expanded(names)
        };
        let (mut offers, mut fetched) = (Offers::new(), Fetched::new());
        let mut update = |name: &str| {
            let old = self.entry(name)?;
            let (entry, upstream) = self.latest(name, old, &mut offers)?;
            self.upgrade(name, old, entry, upstream, conflicts, &mut fetched)
        };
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

    /// The skill as its source has it now.
    fn latest(&self, name: &str, old: &Entry, offers: &mut Offers) -> Result<(Entry, Tree), Reason> {
        if old.is_own() {
            let hint = "`jeito sync` renews its links and copies";
            return Err(Reason::new(Rule::UnknownSkill, "it is your own, and has no source", hint));
        }
        // A marketplace may since have moved its plugin, or pinned another commit.
        let source = match &old.marketplace {
            Some(marketplace) => Source { plugin: old.plugin.clone(), ..self.source_of(marketplace) },
            None => Source { path: String::new(), ..self.source_of(&old.origin) },
        };
        let offer = offers.entry(source.clone()).or_insert_with(|| Offer::fetch(&source, &self.environment));
        let offer = offer.as_mut().map_err(|reason| Reason {
            message: format!("it could not be checked: {}", reason.message).into(),
            ..reason.clone()
        })?;
        let own_name = old.renamed_from.as_deref().unwrap_or(name);
        let moved = || offer.candidates.iter().position(|it| it.own_name == own_name && !it.is_duplicate);
        let Some(at) = offer.by_path.get(&old.origin.path).copied().or_else(moved) else {
            let hint = format!("keep it as it is, or run `jeito remove {name}`");
            return Err(Reason::new(
                Rule::MissingSkillFile,
                format!("{} no longer has it", source.shown()),
                hint,
            ));
        };
        self.offered(name, old.clone(), offer, at)
    }

    /// From the installed `old` to `entry`, whose files are `upstream`.
    ///
    /// It accepts no edit: one that the lock listed is still listed, and any other is still drift.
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
        let is_news = entry.files != old.files || entry.executables != old.executables;
        if !is_news
            && entry.origin == old.origin
            && old.commit.is_some()
            && (entry.commit.is_none() || self.kept(&old.files)?.is_some())
        {
            // Other commits in the repository are no reason to touch the lock.
            entry.commit.clone_from(&old.commit);
        }
        let base = if is_news { self.base(name, old, &found, is_forced, fetched)? } else { upstream.clone() };
        let ours = if is_forced { None } else { self.users_version(old, &found)? };
        let own_executables = &ours.as_ref().map_or_else(BTreeSet::new, tree::executables) - &old.executables;
        let edited = ours.filter(|ours| tree::hashes(ours) != old.pristine() || !old.local.is_empty());

        let (mut content, mut accepted, mut overruled) = (theirs.clone(), theirs.clone(), Vec::new());
        if let Some(ours) = &edited {
            let base = meaning::installed_form(&base, name, old);
            let conflict = |places: Vec<String>| conflict(name, &places);
            (content, overruled) =
                merge::merge(&base, ours, &theirs, conflicts == Conflicts::KeepMine).map_err(conflict)?;
            let before = self.accepted_version(old, ours, &base)?;
            accepted = merge::merge(&base, &before, &theirs, true).map_err(conflict)?.0;
        }
        let executables = &own_executables | &entry.executables;
        let [content, accepted] = [content, accepted].map(|files| {
            tree::with_executables(meaning::with_bundled_switches(files, &entry.hosts()), &executables)
        });

        let is_in_store =
            |store: &tree::Folder| edited.is_some() || tree::hashes(&store.tree) == old.pristine();
        let action = match (is_news, &edited) {
            (true, Some(_)) => Action::Merge,
            (true, None) => Action::Update,
            (false, _) if !is_forced && found.store.as_ref().is_some_and(is_in_store) => Action::Link,
            (false, _) => Action::Restore,
        };
        let moved = (entry.origin.path != old.origin.path)
            .then(|| format!("upstream has moved it from `{}` to `{}`", old.origin.path, entry.origin.path));
        let mut change = self.change(name, action, entry, content, &found);
        change.notes.extend(moved);
        if action == Action::Link {
            change.keeps_backup = found.needs_backup(&tree::hashes(&change.content));
        } else {
            change.keeps_backup = found.needs_backup(&old.pristine()) || !old.local.is_empty();
            change.expect(accepted);
            change.note_unaccepted_edits();
        }
        if !overruled.is_empty() {
            let places = overruled.join(", ");
            change.notes.push(format!("your side is kept, and upstream's is left out, at {places}"));
        }
        change.bases.push(upstream.clone());
        change.to_review = (is_news || found.store.is_none()).then(|| (upstream, is_news.then_some(base)));
        Ok(change)
    }

    /// Upstream's files as they were when `old` was installed.
    fn base(
        &self,
        name: &str,
        old: &Entry,
        found: &Found,
        is_forced: bool,
        fetched: &mut Fetched,
    ) -> Result<Tree, Reason> {
        self.upstream(name, old, fetched).or_else(|reason| {
            // Untouched files are their own base. Without one, all of the skill is reviewed as new.
            match found.folders().find(|folder| tree::hashes(&folder.tree) == old.pristine()) {
                Some(folder) => Ok(folder.tree.clone()),
                None if is_forced || found.folders().next().is_none() => Ok(Tree::new()),
                None => Err(reason),
            }
        })
    }

    /// What the user has, or would have after a sync. `None` if that is just upstream's files.
    fn users_version(&self, old: &Entry, found: &Found) -> Result<Option<Tree>, Reason> {
        match found.current(&old.expected())? {
            Some(current) => Ok(Some(current.clone())),
            None if old.local.is_empty() => Ok(None),
            None => self.kept(&old.expected())?.ok_or_else(accepted_edits_missing).map(Some),
        }
    }

    /// The version that the lock expects. Where this machine never had it, a file that has been edited again
    /// counts as not accepted at all.
    fn accepted_version(&self, old: &Entry, ours: &Tree, pristine: &Tree) -> Result<Tree, Reason> {
        let expected = old.expected();
        let pieced = || {
            let file = |(path, hash): (&String, &String)| {
                let file = ours.get(path).filter(|file| file.hash == *hash).or(pristine.get(path))?;
                Some((path.clone(), file.clone()))
            };
            expected.iter().filter_map(file).collect()
        };
        Ok(self.kept(&expected)?.unwrap_or_else(pieced))
    }
}

fn conflict(name: &str, places: &[String]) -> Reason {
    let message = format!("you and upstream have both changed {}, so it is left as it is", places.join(", "));
    let hint = format!(
        "see upstream's side with `jeito update {name} --force --dry-run`; then keep your lines there with \
         --keep-mine, or take upstream's files with --force"
    );
    Reason::new(Rule::MergeConflict, message, hint)
}
