//! Everything outside the files that steers discovery.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Where an agent runs, and with what options. This crate never reads the process's own environment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The working directory, as an absolute path. Other paths here may be relative to it.
    pub working_dir: PathBuf,
    /// Environment variables. `HOME` locates personal skills; without it there are none.
    pub variables: BTreeMap<String, String>,
    /// The folder of enterprise settings and skills, in place of the host's own.
    pub managed_dir: Option<PathBuf>,
    /// More project folders, as with `--add-dir`.
    pub added_dirs: Vec<PathBuf>,
    /// Plugins to load straight from a folder, as with `--plugin-dir`.
    pub plugin_dirs: Vec<PathBuf>,
    /// Folders to take skills from, at any depth, in place of discovery.
    pub skill_dirs: Vec<PathBuf>,
    /// `SKILL.md` files to take as if installed, beside the discovered skills and in place of their namesakes.
    pub candidates: Vec<PathBuf>,
    /// Files that the conversation has read or written. They wake skills that wait for a path.
    pub touched: Vec<PathBuf>,
    /// The model, in place of the host's setting or default.
    pub model: Option<String>,
    /// The size of the catalog, in place of the one that follows from the model.
    pub budget: Option<usize>,
    /// Whether the project's grants, hooks and inline commands apply, whatever the record of trust says.
    pub trusted: bool,
    /// The moment from which the age of usage records is measured.
    pub now: SystemTime,
}

impl Environment {
    /// An agent in `working_dir`, an absolute path, with no variables and so no personal skills.
    pub fn new(working_dir: impl AsRef<Path>) -> Self {
        Self {
            working_dir: normalize(working_dir.as_ref()),
            variables: BTreeMap::new(),
            managed_dir: None,
            added_dirs: Vec::new(),
            plugin_dirs: Vec::new(),
            skill_dirs: Vec::new(),
            candidates: Vec::new(),
            touched: Vec::new(),
            model: None,
            budget: None,
            trusted: false,
            now: SystemTime::now(),
        }
    }

    /// Adds environment variables, typically [`std::env::vars`].
    #[must_use]
    pub fn with_variables<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<PathBuf> {
        self.variable("HOME").or_else(|| self.variable("USERPROFILE")).map(|home| self.resolve(home))
    }

    /// `path` as an absolute path without `.` or `..`. Links are not followed.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        normalize(&self.working_dir.join(path))
    }

    /// The working directory and its parents, up to the nearest git root and never as far as home.
    pub fn project_dirs(&self) -> Vec<PathBuf> {
        let home = self.home().map(|home| home.canonicalize().unwrap_or(home));
        let mut dirs = Vec::new();
        for dir in self.working_dir.ancestors().take_while(|dir| Some(*dir) != home.as_deref()) {
            dirs.push(dir.to_owned());
            if dir.join(".git").exists() {
                break;
            }
        }
        dirs
    }

    /// The folder that stands for the project: the git root, or else the working directory.
    pub fn project_root(&self) -> PathBuf {
        let root = self.project_dirs().pop().filter(|dir| dir.join(".git").exists());
        root.unwrap_or_else(|| self.working_dir.clone())
    }

    /// Jeito's own folder under the one that an XDG `variable` names, or else under `default` at home.
    pub fn own_folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        // A relative path would lie in the project, which could then write the user's records.
        let set = self.variable(variable).map(PathBuf::from).filter(|dir| dir.is_absolute());
        Some(set.or_else(|| Some(self.home()?.join(default)))?.join("jeito"))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

/// Removes `.` and `..` from an absolute path without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = clean.pop(),
            part => clean.push(part),
        }
    }
    clean
}

/// The last part of a path, as text.
pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The parts of a relative path, joined by `separator` on every platform.
pub(crate) fn join_parts(path: &Path, separator: &str) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(separator)
}
