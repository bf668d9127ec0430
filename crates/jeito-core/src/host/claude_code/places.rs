//! Where Claude Code keeps things.

use std::path::PathBuf;

use crate::{Environment, main_checkout};

const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

pub(in crate::host) struct Places {
    pub(in crate::host) managed: PathBuf,
    /// `~/.claude`, or what replaces it.
    pub(in crate::host) config: Option<PathBuf>,
    /// The file with usage and trust records.
    pub(super) state_file: Option<PathBuf>,
    /// The working directory and its parents, nearest first.
    pub(super) project_dirs: Vec<PathBuf>,
    pub(super) git_root: Option<PathBuf>,
    /// The main checkout, if the git root is a linked worktree.
    pub(super) main_checkout: Option<PathBuf>,
}

impl Places {
    pub(super) fn new(environment: &Environment) -> Self {
        let replaced = environment.variable("CLAUDE_CONFIG_DIR").map(|dir| environment.resolve(dir));
        let project_dirs = environment.project_dirs();
        let git_root = project_dirs.last().filter(|dir| dir.join(".git").exists()).cloned();
        Self {
            managed: environment.resolve(environment.managed_dir.as_deref().unwrap_or(MANAGED_DIR.as_ref())),
            state_file: replaced.clone().or_else(|| environment.home()).map(|dir| dir.join(".claude.json")),
            config: replaced.or_else(|| environment.home().map(|home| home.join(".claude"))),
            main_checkout: git_root.as_deref().and_then(main_checkout),
            project_dirs,
            git_root,
        }
    }

    /// The project folders to search for `.claude/KIND`. A worktree without one borrows the main checkout's.
    pub(super) fn project_dirs_for(&self, kind: &str) -> impl Iterator<Item = &PathBuf> {
        let has_own = self.git_root.as_ref().is_some_and(|root| root.join(".claude").join(kind).exists());
        self.project_dirs.iter().chain(self.main_checkout.iter().filter(move |_| !has_own))
    }

    /// The folder that stands for the whole repository.
    pub(super) fn repository(&self) -> Option<&PathBuf> {
        self.main_checkout.as_ref().or(self.git_root.as_ref())
    }
}
