//! Making the disk agree with the lock, and linking the user's own skills.

use std::collections::BTreeSet;

use jeito_core::{Host, Reason, Rule, ignored_among};

use super::{Action, Change, Plan, adopt};
use crate::bases::Fetched;
use crate::lock::{Entry, is_folder_name};
use crate::site::STORE;
use crate::tree::{self, SKILL_FILE};
use crate::{Site, meaning};

/// What to do about files that differ from the lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repair {
    /// Report them, missing ones too, and fetch nothing.
    Check,
    /// Bring what is missing, and report edits.
    #[default]
    Missing,
    /// Put edits in a backup, and restore the lock's files.
    Force,
    /// Record edits in the lock.
    Accept,
}

impl Site {
    /// Plans to bring every skill in line. `chosen` hosts are added to each; the user's own skills that are not
    /// yet in the lock are linked for the `usual` ones, and are no concern of a check.
    pub fn plan_sync(&self, repair: Repair, chosen: &[Host], usual: &[Host], copies: bool) -> Plan {
        let (mut outcomes, mut fetched) = (Vec::new(), Fetched::new());
        // These find a user-only skill in the store whether or not it is meant for them, so they need its switch.
        let mut unguarded = [usual, &self.hosts()].concat();
        unguarded.retain(|host| !host.honours("disable-model-invocation"));
        let only_copies = self.lock.has_only_copies();
        let widened = |old: Option<&Entry>| {
            let mut entry = old.cloned().unwrap_or_default();
            entry.add_hosts(if old.is_some() { chosen } else { usual });
            entry.copy |= copies || (old.is_none() && only_copies);
            entry
        };
        for (name, old) in self.lock.skills.iter().filter(|(_, entry)| !entry.is_own()) {
            let outcome = self.restoration(name, old, widened(Some(old)), &unguarded, repair, &mut fetched);
            outcomes.push((name.clone(), outcome));
        }
        let mut own = self.own_skills(usual);
        let private = self.private_among(&own);
        own.retain(|name| !private.contains(name));
        for name in own {
            let old = self.lock.skills.get(&name);
            let outcome = if self.is_orphan(&name) {
                let hint = format!("run `jeito remove {name}`, or add it again");
                Err(Reason::new(Rule::Drift, "it is installed, and the lock no longer lists it", hint))
            } else if old.is_some() || repair != Repair::Check {
                self.linking(&name, widened(old), &unguarded, repair)
            } else {
                continue;
            };
            outcomes.push((name, outcome));
        }
        let mut plan = self.plan(outcomes);
        let note = |name| {
            format!(
                "git ignores `{name}`, so it stays out of the lock; `jeito sync -g` links personal skills"
            )
        };
        plan.notes.extend(private.iter().filter(|_| repair != Repair::Check).map(note));
        plan
    }

    /// The user's skills that git ignores, and that a committed lock or copy would give away.
    fn private_among(&self, own: &BTreeSet<String>) -> BTreeSet<String> {
        let is_new = |name: &&String| {
            !self.is_personal && !self.lock.skills.contains_key(*name) && !self.is_orphan(name)
        };
        let place = |name: &String| self.keeper(name).map_or_else(|| self.folder(name), |(_, place)| place);
        let places: Vec<_> = own.iter().filter(is_new).map(|name| (name, place(name))).collect();
        let ignored = ignored_among(&self.root, places.iter().map(|(_, place)| place.clone()).collect());
        places
            .into_iter()
            .filter(|(_, place)| ignored.contains(place))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn restoration(
        &self,
        name: &str,
        old: &Entry,
        mut entry: Entry,
        unguarded: &[Host],
        repair: Repair,
        fetched: &mut Fetched,
    ) -> Result<Change, Reason> {
        let (found, expected) = (self.inspect(name)?, old.expected());
        let current = if repair == Repair::Force {
            found.folders().map(|it| &it.tree).find(|it| tree::hashes(it) == expected)
        } else {
            found.current(&expected)?
        };
        let on_disk = current.map(tree::hashes).unwrap_or_default();
        let is_only_missing = on_disk.iter().all(|(path, hash)| expected.get(path) == Some(hash));
        let (action, content) = match (current, repair) {
            (Some(current), _) if on_disk == expected => (Action::Link, current.clone()),
            (Some(current), Repair::Accept) => (Action::Accept, current.clone()),
            (None, Repair::Check) => {
                return Err(Reason::new(
                    Rule::Drift,
                    "the lock's version of it is not installed",
                    "run `jeito sync`",
                ));
            }
            (Some(_), _) if repair == Repair::Check || !is_only_missing => {
                let message = format!("it differs from the lock: {}", tree::described(&expected, &on_disk));
                let hint = if is_only_missing {
                    "restore them with `jeito sync`; if git ignores them, commit them with `git add -f`"
                } else {
                    "keep the edits with `jeito sync --accept`, or restore the lock's files with `jeito sync --force`"
                };
                return Err(Reason::new(Rule::Drift, message, hint));
            }
            _ => (Action::Restore, self.locked_files(name, old, repair, fetched)?),
        };
        if meaning::is_user_only(&content) {
            entry.add_hosts(unguarded);
        }
        // A checkout or a copy can lose that bit. One that the user has added stays.
        let executables = &tree::executables(&content) | &entry.executables;
        let has_lost_bits = cfg!(unix)
            && content.iter().any(|(path, file)| executables.contains(path) && !file.is_executable());
        let content =
            tree::with_executables(meaning::with_bundled_switches(content, &entry.hosts()), &executables);
        let upstream = (action == Action::Restore || entry.hosts != old.hosts)
            .then(|| self.upstream(name, old, fetched))
            .transpose()?;
        if let Some(upstream) = &upstream {
            adopt(&mut entry, name, upstream);
        }
        let shown = if action == Action::Link && has_lost_bits { Action::Restore } else { action };
        let mut change = self.change(name, shown, entry, content.clone(), &found);
        change.expect(content);
        change.keeps_backup = action != Action::Accept && found.needs_backup(&expected);
        change.bases.extend(upstream);
        change.to_review = (action == Action::Restore).then(|| (change.content.clone(), None));
        Ok(change)
    }

    fn locked_files(
        &self,
        name: &str,
        entry: &Entry,
        repair: Repair,
        fetched: &mut Fetched,
    ) -> Result<tree::Tree, Reason> {
        let pristine = meaning::installed_form(&self.upstream(name, entry, fetched)?, name, entry);
        if entry.local.is_empty() {
            return Ok(pristine);
        }
        let accepted = self.kept(&entry.expected())?.or((repair == Repair::Force).then_some(pristine));
        accepted.ok_or_else(accepted_edits_missing)
    }

    /// The skills that nobody installed. Those in one host's folder count only if another host needs them.
    fn own_skills(&self, hosts: &[Host]) -> BTreeSet<String> {
        let needs_store = hosts.iter().any(|host| host.skills_folder() == STORE);
        let dirs = self.host_folders(Host::ALL).into_iter().filter(|_| needs_store).chain([self.store()]);
        let folders = dirs.flat_map(|dir| dir.read_dir().into_iter().flatten().flatten());
        folders
            .filter(|folder| folder.path().join(SKILL_FILE).is_file())
            .filter_map(|folder| folder.file_name().into_string().ok().filter(|name| is_folder_name(name)))
            .chain(self.names())
            .filter(|name| self.lock.skills.get(name).is_none_or(Entry::is_own))
            .collect()
    }

    fn linking(
        &self,
        name: &str,
        mut entry: Entry,
        unguarded: &[Host],
        repair: Repair,
    ) -> Result<Change, Reason> {
        let (mut found, mut keeper) = (self.inspect(name)?, self.keeper(name));
        let last_copy =
            found.copies.keys().next().filter(|_| found.store.is_none() && repair == Repair::Accept);
        let takes_over = last_copy.is_some();
        if let Some(copy) = last_copy {
            let host = Host::ALL.iter().find(|&&host| self.place_in(host, name).as_ref() == Some(copy));
            keeper = host.map(|&host| (host, copy.clone()));
        }
        let (keeper, lives_at) = keeper.unzip();
        entry.copied_from = keeper.filter(|_| entry.copy).map(|host| host.id().to_owned());
        if takes_over {
            found = self.inspect_as(name, Some(&entry))?;
        }
        let elsewhere = || tree::read(lives_at.as_ref()?, &tree::Hashes::new()).ok();
        let Some(mut own) = found.store.clone().or_else(elsewhere) else {
            // The user has deleted it, so what Jeito made for it goes too.
            return self.removal(name, &[], repair == Repair::Force);
        };
        if entry.copy {
            own.set_aside_ignored(&self.original(name, Some(&entry)), &tree::Hashes::new());
        }
        let is_user_only = meaning::is_user_only(&own.tree);
        let content = if is_user_only {
            entry.add_hosts(unguarded);
            meaning::with_bundled_switches(own.tree.clone(), &entry.hosts())
        } else {
            meaning::without_bundled_switches(own.tree.clone(), &entry)
        };
        let is_edited =
            found.hashes().iter().skip(1).any(|copy| *copy != entry.files && *copy != tree::hashes(&content));
        if is_edited && repair != Repair::Force {
            let original = self.original(name, Some(&entry));
            let hint = format!("make the edit in {}, or discard it with --force", original.display());
            return Err(Reason::new(Rule::LocalEdits, "a copy of it has been edited", hint));
        }
        entry.generated.extend(tree::difference(&tree::hashes(&own.tree), &tree::hashes(&content)));
        entry.generated.retain(|_, _| is_user_only);
        meaning::note_replaced(&mut entry, &own.tree, &content);
        entry.files = if entry.copy { tree::hashes(&content) } else { tree::Hashes::new() };
        Ok(Change {
            keeps_backup: is_edited,
            lives_at,
            takes_over,
            ..self.change(name, Action::Link, entry, content, &found)
        })
    }
}

pub(super) fn accepted_edits_missing() -> Reason {
    let message = "the lock lists accepted edits, and this machine has no copy of them";
    Reason::new(
        Rule::Drift,
        message,
        "restore the skill's folder from version control, or take upstream's files with --force",
    )
}
