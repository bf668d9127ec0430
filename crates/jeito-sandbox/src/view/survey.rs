//! Walks the folders that a job is given, once, for whatever must be masked or protected in them.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::thread;

use crate::Error;

const MOST_FOLDERS: usize = 500_000;
/// Fewer folders than this are read sooner than a thread starts.
const FOLDERS_PER_THREAD: usize = 64;

#[derive(Default)]
pub(super) struct Survey {
    pub(super) env_files: Vec<PathBuf>,
    /// Entries that have one of the names asked for.
    pub(super) named: Vec<PathBuf>,
    pub(super) links: Vec<PathBuf>,
    pub(super) pipes: Vec<PathBuf>,
    pub(super) git_dirs: Vec<PathBuf>,
    /// Folders with a `.git` entry.
    pub(super) worktrees: Vec<PathBuf>,
    pub(super) virtualenvs: Vec<PathBuf>,
    /// Folders that cannot be listed, and so may hold anything.
    pub(super) unlisted: Vec<PathBuf>,
    next_level: Vec<PathBuf>,
}

impl Survey {
    pub(super) fn of(roots: Vec<PathBuf>, names: &[&OsStr]) -> Result<Self, Error> {
        let mut survey = Self { next_level: roots, ..Self::default() };
        let mut count = 0;
        while !survey.next_level.is_empty() {
            let level = std::mem::take(&mut survey.next_level);
            count += level.len();
            if count > MOST_FOLDERS {
                return Err(Error::new(
                    format!("there are over {MOST_FOLDERS} folders to search for .env files and settings"),
                    "run in a smaller folder, or give --write a smaller one",
                ));
            }
            for part in Self::of_level(&level, names) {
                survey.absorb(part?);
            }
        }
        Ok(survey)
    }

    fn of_level(level: &[PathBuf], names: &[&OsStr]) -> Vec<Result<Self, Error>> {
        let visit = |folders: &[PathBuf]| {
            let mut part = Self::default();
            folders.iter().try_for_each(|folder| part.visit(folder, names)).map(|()| part)
        };
        if level.len() < 2 * FOLDERS_PER_THREAD {
            return vec![visit(level)];
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            let shares = level.chunks(level.len().div_ceil(cores).max(FOLDERS_PER_THREAD));
            let workers: Vec<_> = shares.map(|share| scope.spawn(move || visit(share))).collect();
            let finished = workers.into_iter().map(thread::ScopedJoinHandle::join);
            finished.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }

    fn absorb(&mut self, part: Self) {
        self.env_files.extend(part.env_files);
        self.named.extend(part.named);
        self.links.extend(part.links);
        self.pipes.extend(part.pipes);
        self.git_dirs.extend(part.git_dirs);
        self.worktrees.extend(part.worktrees);
        self.virtualenvs.extend(part.virtualenvs);
        self.unlisted.extend(part.unlisted);
        self.next_level.extend(part.next_level);
    }

    fn visit(&mut self, folder: &Path, names: &[&OsStr]) -> Result<(), Error> {
        let Err(error) = self.list(folder, names) else { return Ok(()) };
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {}
            ErrorKind::PermissionDenied => self.unlisted.push(folder.into()),
            _ => {
                return Err(Error::new(
                    format!("cannot search {} for .env files and settings: {error}", folder.display()),
                    "repair or remove that folder",
                ));
            }
        }
        Ok(())
    }

    fn list(&mut self, folder: &Path, names: &[&OsStr]) -> std::io::Result<()> {
        let mut has_head = false;
        let first_child = self.next_level.len();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();
            let kind = match entry.file_type() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                kind => kind?,
            };
            if kind.is_dir() {
                self.next_level.push(entry.path());
            } else if is_env_file(&name) {
                self.env_files.push(entry.path());
            }
            if kind.is_symlink() {
                self.links.push(entry.path());
            } else if kind.is_fifo() {
                self.pipes.push(entry.path());
            }
            if names.iter().any(|wanted| wanted.eq_ignore_ascii_case(&name)) {
                self.named.push(entry.path());
            }
            match name.as_encoded_bytes() {
                b"HEAD" => has_head = true,
                b".git" => self.worktrees.push(folder.into()),
                b"pyvenv.cfg" => self.virtualenvs.push(folder.into()),
                _ => {}
            }
        }
        let has = |name| folder.join(name).exists();
        if folder.ends_with(".git") || has_head && (has("commondir") || has("objects") && has("refs")) {
            self.git_dirs.push(folder.into());
            let children = self.next_level.split_off(first_child);
            self.next_level.extend(children.into_iter().filter(|child| !child.ends_with("objects")));
        }
        Ok(())
    }
}

fn is_env_file(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    let is =
        |part: Option<&[u8]>, text: &str| part.is_some_and(|part| part.eq_ignore_ascii_case(text.as_bytes()));
    let ending = bytes.get(bytes.len().saturating_sub(4)..);
    (is(ending, ".env") || is(bytes.get(..5), ".env.") || is(Some(bytes), ".envrc"))
        && !is_sample(name.as_ref())
}

pub(super) fn is_sample(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["example", "sample", "template"].iter().any(|word| ending == *word))
}
