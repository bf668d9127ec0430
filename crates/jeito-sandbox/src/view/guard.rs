//! Decides which names inside a writable folder may change.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::route::Route;
use super::survey::Survey;

/// What makes git run a program, or look for its configuration elsewhere.
pub(crate) const GIT_SETTINGS: [&str; 7] =
    ["config", "config.worktree", "commondir", "gitdir", "hooks", "remotes", "branches"];
/// Husky points `core.hooksPath` at a folder whose hooks run the files beside it.
const HOOK_FOLDER: &str = ".husky";

/// What happens to a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// It becomes a new file or an empty folder.
    Make,
    /// It becomes a link, or the new name of something that may be a link or a full folder.
    MoveTo,
    MoveFrom,
    Remove,
}

/// Paths are compared without ASCII case, since some file systems ignore it.
pub(crate) struct Guard {
    pub(crate) names: Vec<PathBuf>,
    folded_names: Vec<PathBuf>,
    /// Nothing at or under these may change. They are kept as written.
    pub(crate) sealed: BTreeSet<PathBuf>,
    folded_sealed: BTreeSet<PathBuf>,
    /// These names must stay as they are, though what is under them may change.
    pinned: BTreeSet<PathBuf>,
    git_dirs: BTreeSet<PathBuf>,
    working_dir: PathBuf,
}

impl Guard {
    pub(super) fn new(working_dir: &Path, names: &[PathBuf]) -> Self {
        let names = names
            .iter()
            .map(|name| name.strip_prefix(".").unwrap_or(name))
            .filter(|name| name.file_name().is_some());
        let names: Vec<PathBuf> = names.chain([Path::new(HOOK_FOLDER)]).map(PathBuf::from).collect();
        Self {
            folded_names: names.iter().map(|name| fold(name)).collect(),
            names,
            sealed: BTreeSet::new(),
            folded_sealed: BTreeSet::new(),
            pinned: BTreeSet::new(),
            git_dirs: BTreeSet::new(),
            working_dir: fold(working_dir),
        }
    }

    /// The names that a survey must report.
    pub(super) fn first_components(&self) -> Vec<&OsStr> {
        self.names.iter().filter_map(|name| name.iter().next()).collect()
    }

    pub(super) fn seal(&mut self, path: &Path) {
        let target = self.pin_route(path);
        self.folded_sealed.insert(fold(&target));
        self.sealed.insert(target);
    }

    pub(super) fn pin(&mut self, path: &Path) {
        let target = self.pin_route(path);
        self.pinned.insert(fold(&target));
    }

    fn pin_route(&mut self, path: &Path) -> PathBuf {
        let route = Route::to(path);
        self.pinned.extend(route.links.iter().map(|(link, _)| fold(link)));
        route.target
    }

    pub(super) fn add_git_dir(&mut self, folder: &Path) {
        if self.git_dirs.insert(fold(&Route::to(folder).target)) {
            for name in GIT_SETTINGS {
                self.seal(&folder.join(name));
            }
            // Without these, the next survey would not know it for a repository.
            for name in ["objects", "refs"] {
                self.pin(&folder.join(name));
            }
        }
    }

    /// Seals the protected names that exist, and wherever a link inside anything sealed leads.
    pub(super) fn add_survey(&mut self, survey: &Survey) {
        for found in &survey.named {
            let folded = fold(found);
            let is_its_start = |name: &&PathBuf| fold(name).iter().next() == folded.file_name();
            for name in self.names.iter().filter(is_its_start).cloned().collect::<Vec<_>>() {
                self.seal(&found.iter().chain(name.iter().skip(1)).collect::<PathBuf>());
            }
        }
        let mut links: Vec<&PathBuf> = survey.links.iter().collect();
        loop {
            let reached: Vec<_> = links.extract_if(.., |link| self.is_sealed(link)).collect();
            if reached.is_empty() {
                return;
            }
            for link in reached {
                self.seal(link);
            }
        }
    }

    pub(crate) fn is_sealed(&self, path: &Path) -> bool {
        fold(path).ancestors().any(|folder| {
            // A project may itself lie under such a name, as in `.claude/worktrees`.
            let is_above_project = || self.working_dir.starts_with(folder) && self.working_dir != folder;
            self.folded_sealed.contains(folder)
                || self.folded_names.iter().any(|name| folder.ends_with(name)) && !is_above_project()
        })
    }

    pub(crate) fn permits(&self, change: Change, path: &Path) -> bool {
        let folded = fold(path);
        if self.is_sealed(path) || self.pinned.contains(&folded) || folded.ends_with(".git") {
            return false;
        }
        if matches!(change, Change::MoveTo | Change::MoveFrom) && self.leads_to_protected(&folded) {
            return false;
        }
        let is_arriving = matches!(change, Change::Make | Change::MoveTo);
        match self.git_dir_of(path) {
            // Git takes any folder with a `HEAD` for a repository, and obeys the `config` beside it.
            None => !(is_arriving && path.ends_with("HEAD")),
            Some(git_dir) => {
                !["modules", "worktrees"].iter().any(|nest| folded.starts_with(git_dir.join(nest)))
                    && (is_arriving || folded != git_dir.join("head"))
            }
        }
    }

    /// The nearest git folder above `path`, in lower case.
    pub(crate) fn git_dir_of(&self, path: &Path) -> Option<&PathBuf> {
        fold(path).ancestors().skip(1).find_map(|folder| self.git_dirs.get(folder))
    }

    fn leads_to_protected(&self, folded: &Path) -> bool {
        let holds_one = |paths: &BTreeSet<PathBuf>| {
            let mut following = paths.range::<Path, _>((Bound::Included(folded), Bound::Unbounded));
            following.next().is_some_and(|path| path.starts_with(folded))
        };
        let mut starts = self.folded_names.iter().flat_map(|name| name.ancestors().skip(1));
        holds_one(&self.folded_sealed)
            || holds_one(&self.pinned)
            || starts.any(|start| start.file_name().is_some() && folded.ends_with(start))
    }
}

fn fold(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}
