//! Several paths changed as one. Everything is staged first; once the journal says so, the change is finished,
//! by this run or by the next.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jeito_core::stored::require_version;
use jeito_core::{Reason, Rule};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::stored::VERSION;
use crate::tree::{self, Tree};

const STAGING: &str = ".jeito-staging";

pub(crate) enum Content {
    /// With the paths in the old folder that move over to the new.
    Folder(Tree, Vec<PathBuf>),
    File(Vec<u8>),
    Link(PathBuf),
    Nothing,
}

pub(crate) struct Operation {
    pub(crate) target: PathBuf,
    pub(crate) content: Content,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    is_committed: bool,
    /// The folders that were made for the targets, outermost first.
    made: Vec<PathBuf>,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    target: PathBuf,
    /// Holds the new content before the step, and the old after it.
    staged: PathBuf,
    /// The inode of the new content, by which a step that is done can be told. `None` for a removal.
    new: Option<u64>,
    carried: Vec<PathBuf>,
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Reason {
    Reason::new(
        Rule::UnreadableFile,
        format!("{} cannot be written: {error}", path.display()),
        "check the free space and your rights, and run the command again",
    )
}

/// Whether the file system at `root` has symbolic links.
pub(crate) fn can_link(root: &Path) -> bool {
    let made = tree::link(".".as_ref(), &root.join(STAGING));
    clear_probe(root);
    !made.is_err_and(|error| {
        error.kind() != io::ErrorKind::StorageFull && error.kind() != io::ErrorKind::AlreadyExists
    })
}

pub(crate) fn clear_probe(root: &Path) {
    if root.join(STAGING).is_symlink() {
        _ = fs::remove_file(root.join(STAGING));
    }
}

fn inode(path: &Path) -> Option<u64> {
    let metadata = path.symlink_metadata().ok()?;
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::ino(&metadata));
    #[cfg(not(unix))]
    return metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos().try_into().ok();
}

/// On the target's file system, and outside any folder in which a host looks for skills.
fn staging_for(target: &Path) -> PathBuf {
    let parent = target.parent().unwrap_or(target);
    let outside = parent.ancestors().take(3).find(|dir| dir.ends_with("skills")).and_then(Path::parent);
    outside.unwrap_or(parent).join(STAGING)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}

impl Journal {
    fn save(&self, path: &Path) -> io::Result<()> {
        let staged = path.with_extension("new");
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        write_durably(&staged, &serde_json::to_vec(self)?).inspect_err(|_| _ = fs::remove_file(&staged))?;
        fs::rename(staged, path)
    }

    /// With `rescue`, what is displaced goes there: it may have been edited since the run that was killed.
    fn finish(&self, path: &Path, rescue: Option<&Path>) -> Result<(), Reason> {
        for (number, step) in self.steps.iter().enumerate().filter(|_| self.is_committed) {
            let rescue = rescue.map(|dir| {
                dir.join(format!("{number}-{}", step.target.file_name().unwrap_or_default().display()))
            });
            step.take(rescue.as_deref()).map_err(|error| unwritable(&step.target, &error))?;
        }
        for dir in self.steps.iter().filter_map(|step| step.staged.parent()).collect::<BTreeSet<_>>() {
            _ = fs::remove_dir_all(dir);
        }
        // Only those that are empty go.
        self.made.iter().rev().for_each(|dir| _ = fs::remove_dir(dir));
        fs::remove_file(path).map_err(|error| unwritable(path, &error))
    }
}

impl Step {
    /// It may be taken again, from wherever it was interrupted.
    fn take(&self, rescue: Option<&Path>) -> io::Result<()> {
        let (exists, staged) = (inode(&self.target).is_some(), inode(&self.staged));
        let is_pending = if self.new.is_some() {
            staged == self.new
        } else {
            exists && staged.is_none() && self.staged.parent().is_some_and(Path::exists)
        };
        if let Some(rescue) = rescue.filter(|_| is_pending && exists && !self.target.is_symlink()) {
            fs::create_dir_all(rescue.parent().unwrap_or(rescue))?;
            _ = fs::remove_dir_all(rescue);
            if self.target.is_dir() {
                tree::write(&tree::read(&self.target, &tree::Hashes::new())?.tree, rescue)
            } else {
                fs::copy(&self.target, rescue).map(drop)
            }?;
        }
        match (is_pending, self.new, exists) {
            (false, ..) => {}
            (true, None, _) => fs::rename(&self.target, &self.staged)?,
            (true, Some(_), false) => fs::rename(&self.staged, &self.target)?,
            (true, Some(_), true) => exchange(&self.staged, &self.target)?,
        }
        for path in self.carried.iter().filter(|path| inode(&self.staged.join(path)).is_some()) {
            let target = self.target.join(path);
            // The new version may lack its folder. Only a tool's leftovers can find their place taken: the
            // plan refuses that for the user's own files.
            _ = fs::create_dir_all(target.parent().unwrap_or(&target))
                .and_then(|()| fs::rename(self.staged.join(path), &target));
        }
        Ok(())
    }
}

fn exchange(staged: &Path, target: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    if rustix::fs::renameat_with(
        rustix::fs::CWD,
        staged,
        rustix::fs::CWD,
        target,
        rustix::fs::RenameFlags::EXCHANGE,
    )
    .is_ok()
    {
        return Ok(());
    }
    let aside = staged.with_extension("old");
    fs::rename(target, &aside)?;
    fs::rename(staged, target)?;
    fs::rename(aside, staged)
}

/// Finishes or undoes what a run that was killed had begun. Returns whether it had got as far as changing things.
pub(crate) fn recover(journal: &Path, rescue: &Path) -> Result<bool, Reason> {
    let Ok(bytes) = fs::read(journal) else { return Ok(false) };
    let damaged = |error: serde_json::Error| {
        let message = format!("{}, the record of an interrupted run, is damaged: {error}", journal.display());
        Reason::new(Rule::InvalidSettings, message, "delete it, and run `jeito sync`")
    };
    let found: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    require_version(journal, u32::deserialize(&found["version"]).map_err(damaged)?, VERSION)?;
    let found = Journal::deserialize(found).map_err(damaged)?;
    found.finish(journal, Some(rescue)).map(|()| found.is_committed)
}

/// Makes the changes in order. If anything cannot be staged, as on a full disk, nothing changes.
pub(crate) fn run(operations: &[Operation], path: &Path) -> Result<(), Reason> {
    let step = |(number, operation): (usize, &Operation)| Step {
        staged: staging_for(&operation.target).join(number.to_string()),
        target: operation.target.clone(),
        new: None,
        carried: if let Content::Folder(_, carried) = &operation.content {
            carried.clone()
        } else {
            Vec::new()
        },
    };
    let steps: Vec<Step> = operations.iter().enumerate().map(step).collect();
    let made: BTreeSet<&Path> = operations
        .iter()
        .flat_map(|it| it.target.ancestors().skip(1).take_while(|dir| !dir.exists()))
        .collect();
    let mut journal = Journal {
        version: VERSION,
        is_committed: false,
        made: made.into_iter().map(Path::to_owned).collect(),
        steps,
    };
    journal.save(path).map_err(|error| unwritable(path, &error))?;
    let committed = stage(operations, &mut journal).and_then(|()| {
        journal.is_committed = true;
        journal.save(path).map_err(|error| unwritable(path, &error))
    });
    journal.is_committed = committed.is_ok();
    let finished = journal.finish(path, None);
    committed.and(finished)
}

fn stage(operations: &[Operation], journal: &mut Journal) -> Result<(), Reason> {
    for dir in journal.steps.iter().filter_map(|step| step.staged.parent()).collect::<BTreeSet<_>>() {
        // A cloned project could bring a folder or a link of this name.
        _ = fs::remove_dir_all(dir);
        fs::create_dir_all(dir.parent().unwrap_or(dir))
            .and_then(|()| fs::create_dir(dir))
            .map_err(|error| unwritable(dir, &error))?;
    }
    journal.steps.par_iter_mut().zip(operations).try_for_each(|(step, operation)| {
        let parent = step.target.parent().unwrap_or(&step.target);
        let written = || {
            fs::create_dir_all(parent)?;
            // A step that would fail must fail now, while nothing has changed.
            #[cfg(unix)]
            for dir in [parent]
                .into_iter()
                .chain((step.target.is_dir() && !step.target.is_symlink()).then_some(&*step.target))
            {
                rustix::fs::access(dir, rustix::fs::Access::WRITE_OK)?;
            }
            match &operation.content {
                Content::Folder(files, _) => tree::write(files, &step.staged),
                Content::Link(target) => tree::link(target, &step.staged),
                Content::File(bytes) if !step.target.exists() => fs::write(&step.staged, bytes),
                Content::File(bytes) => write_durably(&step.staged, bytes)
                    .and_then(|()| fs::set_permissions(&step.staged, step.target.metadata()?.permissions())),
                Content::Nothing => Ok(()),
            }
        };
        written().map_err(|error| unwritable(&step.target, &error))?;
        step.new = inode(&step.staged);
        Ok(())
    })
}
