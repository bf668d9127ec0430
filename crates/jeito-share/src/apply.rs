//! Turning a plan's changes into one transaction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jeito_core::{Reason, Rule};

use crate::lock::Lock;
use crate::placement::Placer;
use crate::stored::{require_size, versioned};
use crate::transaction::{self, Content, Operation, unwritable};
use crate::{Change, Site, bases, tree};

impl Site {
    /// Makes all the changes, or none. Returns the folders in which edits that they discard or merge are kept.
    pub fn apply(&mut self, changes: &[Change]) -> Result<Vec<PathBuf>, Reason> {
        let (mut lock, mut memory) = (self.lock.clone(), self.memory.clone());
        let (mut placer, mut operations) = (Placer::new(self), Vec::new());
        for change in changes {
            let found = self.inspect_for(change)?;
            if found.hashes() != change.found {
                let message = format!("`{}` was edited meanwhile, so nothing was changed", change.name);
                return Err(Reason::new(Rule::LocalEdits, message, "run the command again"));
            }
            match change.entry.as_ref().filter(|entry| !entry.is_own()) {
                Some(entry) => memory.note(&change.name, &entry.expected()),
                None => memory.forget(&change.name),
            }
            match placer.place(change, &found)? {
                Some(entry) => lock.skills.insert(change.name.clone(), entry),
                None => lock.skills.remove(&change.name),
            };
            for (number, folder) in found.folders().filter(|_| change.keeps_backup).enumerate() {
                let target = self.new_backup(&format!("{}{}", change.name, ".copy".repeat(number)));
                operations
                    .push(Operation { target, content: Content::Folder(folder.tree.clone(), Vec::new()) });
            }
        }
        let backups = operations.iter().map(|backup| backup.target.clone()).collect();
        operations.extend(self.new_bases(changes)?);
        operations.extend(placer.finish());
        for file in self.shared_bases(&self.lock).difference(&self.shared_bases(&lock)) {
            if file.exists() {
                operations.push(Operation { target: self.confined(file)?, content: Content::Nothing });
            }
        }
        if lock != self.lock {
            let (target, text) = (self.confined(&self.lock_file())?, lock.text());
            require_size(&target, text.len() as u64, "install fewer skills here")?;
            operations.push(Operation { target, content: Content::File(text.into_bytes()) });
        }
        if memory != self.memory {
            let content = Content::File(versioned(&memory).into_bytes());
            operations.push(Operation { target: self.memory_file(), content });
        }
        if !operations.is_empty() {
            transaction::run(&operations, &self.journal)?;
        }
        (self.lock, self.memory) = (lock, memory);
        Ok(backups)
    }

    fn new_bases(&self, changes: &[Change]) -> Result<Vec<Operation>, Reason> {
        let mut bases = BTreeMap::new();
        for change in changes {
            for files in &change.bases {
                let hashes = tree::hashes(files);
                // A teammate who cannot fetch upstream's files has no other way to them.
                let needs_sharing = !self.is_personal
                    && change.entry.as_ref().is_some_and(|it| it.files == hashes && !it.is_reproducible());
                let file = if needs_sharing {
                    self.confined(&self.shared_base(&hashes))?
                } else {
                    self.own_base(&hashes)
                };
                bases.insert(file, files);
            }
        }
        let missing = bases.into_iter().filter(|(file, _)| !file.exists());
        let written = missing.map(|(target, files)| {
            let bytes = bases::packed(files).map_err(|error| unwritable(&target, &error.into()))?;
            Ok(Operation { target, content: Content::File(bytes) })
        });
        written.collect()
    }

    fn shared_bases(&self, lock: &Lock) -> BTreeSet<PathBuf> {
        lock.skills.values().map(|entry| self.shared_base(&entry.files)).collect()
    }
}
