//! The operations that put a skill's folder, links, copies and switches right.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jeito_core::{Host, Reason, Rule, real_path};

use crate::found::Found;
use crate::links::{points_to, relative, stands_in_for_link};
use crate::lock::Entry;
use crate::site::STORE;
use crate::transaction::{Content, Operation};
use crate::tree::{self, File, Folder, Mode, Tree};
use crate::{Change, Site, meaning};

pub(crate) struct Placer<'a> {
    site: &'a Site,
    operations: Vec<Operation>,
    /// Each settings file that was read: its text on disk, and as it will be.
    settings: BTreeMap<PathBuf, (String, String)>,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(site: &'a Site) -> Self {
        Self { site, operations: Vec::new(), settings: BTreeMap::new() }
    }

    /// Adds the operations for one skill, and returns its entry as it will then be.
    pub(crate) fn place(&mut self, change: &Change, found: &Found) -> Result<Option<Entry>, Reason> {
        let old = self.site.lock.skills.get(&change.name);
        let store = self.site.skills_folder(&self.site.root.join(STORE))?.join(&change.name);
        let real = change
            .lives_at
            .clone()
            .unwrap_or_else(|| real_path(&self.site.original(&change.name, change.entry.as_ref().or(old))));
        if change.entry.as_ref().or(old).is_some_and(Entry::is_own) {
            self.place_own(change, old, found, &store, &real)?;
        } else if change.entry.is_some() {
            self.put(&store, &change.content, found.store.as_ref())?;
        } else {
            self.remove(&store);
        }
        self.place_for_hosts(change, old, found, &store, &real)?;
        self.switch(change, old)
    }

    /// The user's own folder, at `real`, is never replaced: it only gains or loses a switch.
    fn place_own(
        &mut self,
        change: &Change,
        old: Option<&Entry>,
        found: &Found,
        store: &Path,
        real: &Path,
    ) -> Result<(), Reason> {
        let (site, copy) = (self.site, found.copies.get(store));
        let is_our_link =
            || site.host_folders(Host::ALL).iter().any(|dir| points_to(store, &dir.join(&change.name)));
        if let Some(entry) = change.entry.as_ref().filter(|_| change.lives_at.is_some()) {
            self.link_or_copy(store, real, entry.copy.then_some(&change.content), copy)?;
        } else if change.entry.is_none() && (copy.is_some() || is_our_link()) {
            self.remove(store);
        }
        for (path, _) in Host::ALL.iter().filter_map(|host| host.user_only_file()) {
            let is_ours = |entry: &&Entry| entry.generated.contains_key(path);
            let file = real.join(path);
            let on_disk = std::fs::read(&file).ok();
            let wanted = match (change.entry.as_ref().filter(is_ours), old.filter(is_ours), &on_disk) {
                (Some(_), ..) => change.content.get(path).cloned(),
                (None, Some(old), Some(bytes)) => {
                    let own = Tree::from([(path.to_owned(), File::new(bytes.clone(), Mode::Plain))]);
                    meaning::without_bundled_switches(own, old).remove(path)
                }
                _ => continue,
            };
            let wanted = wanted.map(|file| file.bytes.to_vec());
            if wanted != on_disk {
                self.push(&site.confined(&file)?, wanted.map_or(Content::Nothing, Content::File));
            }
        }
        Ok(())
    }

    /// The links or copies in the folders of hosts that do not read the store.
    fn place_for_hosts(
        &mut self,
        change: &Change,
        old: Option<&Entry>,
        found: &Found,
        store: &Path,
        real: &Path,
    ) -> Result<(), Reason> {
        let (site, name) = (self.site, &change.name);
        let wanted = change.entry.as_ref().map(|entry| site.host_folders(&entry.hosts())).unwrap_or_default();
        let before = old.map(|entry| site.host_folders(&entry.hosts())).unwrap_or_default();
        for dir in site.host_folders(Host::ALL) {
            let place = dir.join(name);
            let is_link = points_to(&place, store);
            let copy = found.copies.get(&place);
            if !is_link && place.exists() && real_path(&place) == real_path(real) {
                continue;
            }
            if !wanted.contains(&dir) {
                if (is_link && (before.contains(&dir) || change.entry.is_none())) || copy.is_some() {
                    self.remove(&place);
                }
                continue;
            }
            site.skills_folder(&dir)?;
            let is_copied = change.entry.as_ref().is_some_and(|entry| entry.copy);
            self.link_or_copy(&place, store, is_copied.then_some(&change.content), copy)?;
        }
        Ok(())
    }

    /// Makes `place` a copy with `content`, or else a link to `target`. `copy` is the one that Jeito made there.
    fn link_or_copy(
        &mut self,
        place: &Path,
        target: &Path,
        content: Option<&Tree>,
        copy: Option<&Folder>,
    ) -> Result<(), Reason> {
        let is_link = points_to(place, target);
        if !is_link
            && !stands_in_for_link(place, target)
            && copy.is_none()
            && place.symlink_metadata().is_ok()
        {
            let message = format!("{} exists, and Jeito does not manage it", place.display());
            let hint = "move it away, or `add` the skill under another name with --as NAME";
            return Err(Reason::new(Rule::NameInUse, message, hint));
        }
        if let Some(content) = content {
            self.put(place, content, copy)?;
        } else if !is_link {
            self.push(place, Content::Link(relative(place.parent().unwrap_or(place), target)));
        }
        Ok(())
    }

    fn push(&mut self, target: &Path, content: Content) {
        self.operations.push(Operation { target: target.to_owned(), content });
    }

    fn remove(&mut self, target: &Path) {
        if target.symlink_metadata().is_ok() {
            self.push(target, Content::Nothing);
        }
    }

    fn put(&mut self, target: &Path, content: &Tree, found: Option<&Folder>) -> Result<(), Reason> {
        let is_in_place = |folder: &Folder| {
            tree::hashes(&folder.tree) == tree::hashes(content)
                && (cfg!(not(unix)) || tree::executables(&folder.tree) == tree::executables(content))
        };
        if found.is_some_and(is_in_place) {
            return Ok(());
        }
        let has_no_place = |path: &&PathBuf| {
            let inside = format!("{}/", path.display());
            path.ancestors().skip(1).any(|dir| content.contains_key(&*dir.to_string_lossy()))
                || content.keys().any(|file| file.starts_with(&inside))
        };
        if let Some(path) = found.into_iter().flat_map(Folder::private_files).find(has_no_place) {
            let message = format!("the new version leaves no place for your own {}", path.display());
            return Err(Reason::new(Rule::LocalEdits, message, "move that away first"));
        }
        let carried = found.map(|folder| folder.debris.clone()).unwrap_or_default();
        self.push(target, Content::Folder(content.clone(), carried));
        Ok(())
    }

    /// Only a switch that Jeito wrote is ever taken out again.
    fn switch(&mut self, change: &Change, old: Option<&Entry>) -> Result<Option<Entry>, Reason> {
        let mut entry = change.entry.clone();
        let hosts = entry
            .as_ref()
            .filter(|_| meaning::is_user_only(&change.content))
            .map(Entry::hosts)
            .unwrap_or_default();
        let (mut switches, mut replaced) = (BTreeMap::new(), BTreeMap::new());
        for &host in Host::ALL {
            let ours = old.and_then(|old| old.switches.get(host.id()));
            let Some(setting) =
                self.site.installation(host).user_only.filter(|_| hosts.contains(&host) || ours.is_some())
            else {
                continue;
            };
            let written = host.parse(meaning::skill_file(&change.content)).fields.name;
            let wanted = hosts
                .contains(&host)
                .then(|| (setting.name)(&written.unwrap_or_else(|| change.name.clone())));
            let file = self.site.confined(&setting.file)?;
            let unreadable = |error| {
                Reason::new(
                    Rule::InvalidSettings,
                    format!("{} cannot be read: {error}", file.display()),
                    "save it as UTF-8, or leave that host out",
                )
            };
            let on_disk = if file.exists() {
                std::fs::read_to_string(&file).map_err(unreadable)?
            } else {
                String::new()
            };
            let (_, text) = self.settings.entry(file.clone()).or_insert_with(|| (on_disk.clone(), on_disk));
            let mut own = old.and_then(|old| old.replaced.get(host.id())).cloned();
            if let Some(name) = ours.filter(|ours| wanted.as_ref() != Some(ours)) {
                *text = meaning::with_setting(text, &setting, name, false, &mut own.take())?;
            }
            if let Some(name) = wanted {
                let new = meaning::with_setting(text, &setting, &name, true, &mut own)?;
                replaced.extend(own.map(|value| (host.id().to_owned(), value)));
                switches.extend((new != *text || ours == Some(&name)).then(|| (host.id().to_owned(), name)));
                *text = new;
            }
        }
        if let Some(entry) = &mut entry {
            entry.switches = switches;
            entry.replaced.retain(|key, _| key.parse::<Host>().is_err());
            entry.replaced.extend(replaced);
        }
        Ok(entry)
    }

    /// The switches go first, so that no model is offered a user-only skill even for a moment.
    pub(crate) fn finish(self) -> Vec<Operation> {
        let changed = self.settings.into_iter().filter(|(_, (old, new))| old != new);
        let (on, off): (Vec<_>, Vec<_>) = changed.partition(|(_, (old, new))| new.len() > old.len());
        let write = |(target, (_, new)): (PathBuf, (String, String))| Operation {
            target,
            content: Content::File(new.into_bytes()),
        };
        on.into_iter().map(write).chain(self.operations).chain(off.into_iter().map(write)).collect()
    }
}
