//! Removing what Jeito put there, and nothing else.

use jeito_core::{Host, Reason, Rule};

use super::{Action, Change, Plan};
use crate::lock::Entry;
use crate::origin::Origin;
use crate::source::Kind;
use crate::{Site, meaning, tree};

impl Site {
    /// Plans to remove skills, or a plugin's: for `hosts`, or with none, altogether. Edits need `is_forced`, and
    /// then go to a backup.
    pub fn plan_remove(&self, names: &[String], hosts: &[Host], is_forced: bool) -> Plan {
        self.plan(
            self.expanded(names)
                .into_iter()
                .map(|name| (name.clone(), self.removal(&name, hosts, is_forced)))
                .collect(),
        )
    }

    pub(super) fn removal(&self, name: &str, hosts: &[Host], is_forced: bool) -> Result<Change, Reason> {
        if !self.is_orphan(name) {
            // Before the name is used as a path.
            self.entry(name)?;
        }
        let found = self.inspect(name)?;
        let orphan = found.hashes().pop().filter(|_| self.is_orphan(name)).map(|files| Entry {
            origin: Origin { kind: Kind::Folder, ..Origin::default() },
            files,
            ..Entry::default()
        });
        let old = orphan.as_ref().map_or_else(|| self.entry(name), Ok)?;
        let mut entry = old.clone();
        entry.hosts.retain(|id| !hosts.is_empty() && hosts.iter().all(|host| host.id() != id));
        let is_whole = entry.hosts.is_empty();
        // The store stays if it is the user's own, or if other hosts still use it.
        let stays = found.store.as_ref().filter(|_| old.is_own() || !is_whole);
        let known = [Some(old.pristine()), stays.map(|folder| tree::hashes(&folder.tree))];
        let doomed = || found.folders().skip(usize::from(stays.is_some()));
        let is_last_copy = old.is_own() && stays.is_none() && doomed().next().is_some();
        if is_last_copy && !is_forced {
            let message = format!(
                "{} is gone, and only a copy of it is left",
                self.original(name, Some(old)).display()
            );
            let hint = "make the copy the original with `jeito sync --accept`, or drop it with --force, which keeps a backup";
            return Err(Reason::new(Rule::LocalEdits, message, hint));
        }
        if let Some(path) = doomed().flat_map(tree::Folder::private_files).next() {
            return Err(Reason::new(
                Rule::LocalEdits,
                format!("it holds your own {}", path.display()),
                "move that away first",
            ));
        }
        let has_own_work = |files: &tree::Hashes| {
            known.iter().flatten().all(|known| files.iter().any(|(path, hash)| known.get(path) != Some(hash)))
        };
        let edited = doomed().map(|folder| tree::hashes(&folder.tree)).find(has_own_work);
        if let Some(files) = edited.as_ref().filter(|_| !is_forced) {
            let message = format!("it has your edits: {}", tree::described(&old.pristine(), files));
            return Err(Reason::new(
                Rule::LocalEdits,
                message,
                "remove it with --force, which keeps a backup",
            ));
        }
        let content = found.folders().next().map(|folder| folder.tree.clone()).unwrap_or_default();
        if content.is_empty() && !is_whole {
            return Err(Reason::new(
                Rule::Drift,
                "it is not installed",
                "run `jeito sync` first, or remove it for all hosts",
            ));
        }
        let mut change = self.change(name, Action::Remove, entry.clone(), content, &found);
        let readers = hosts.iter().filter(|&&host| !is_whole && self.installation(host).folder.is_none());
        change.notes.extend(readers.map(|host| {
            format!("{} still finds it in .agents/skills, where the other hosts need it", host.title())
        }));
        let keeper = self.keeper(name).filter(|(host, _)| old.is_own() && hosts.contains(host));
        change.notes.extend(keeper.map(|(host, _)| {
            format!("{} still finds it, since you keep it in that host's folder", host.title())
        }));
        if meaning::is_user_only(&change.content) {
            // A host that still finds a user-only skill keeps its switch.
            entry.add_hosts(
                &old.hosts()
                    .into_iter()
                    .filter(|&host| self.installation(host).folder.is_none())
                    .collect::<Vec<_>>(),
            );
        }
        Ok(Change {
            entry: (!is_whole).then_some(entry),
            keeps_backup: edited.is_some() || is_last_copy,
            ..change
        })
    }
}
