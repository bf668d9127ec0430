//! What git needs in the sandbox, and which of its files grant power.

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::guard::Guard;
use super::small_text;
use super::survey::Survey;
use crate::Error;
use crate::git_config::{self, Setting};

/// Git's own limit.
const DEEPEST_INCLUDE: usize = 10;
/// The hooks that pre-commit installs run whatever this file lists.
const PRE_COMMIT_CONFIG: &str = ".pre-commit-config.yaml";
const GLOBAL_FILES: [&str; 2] = [".config/git/config", ".gitconfig"];

/// The settings of some files, with their includes.
#[derive(Default)]
struct Config {
    /// Each setting, and whether the conditions on its file hold in the working directory.
    settings: Vec<(Setting, bool)>,
    files: Vec<PathBuf>,
    unreadable: Option<PathBuf>,
}

pub(super) struct Git<'a> {
    home: Option<&'a Path>,
    working_dir: &'a Path,
    global: Config,
}

impl<'a> Git<'a> {
    pub(super) fn new(home: Option<&'a Path>, working_dir: &'a Path) -> Self {
        let mut git = Self { home, working_dir, global: Config::default() };
        let own = home.into_iter().flat_map(|home| GLOBAL_FILES.map(|name| home.join(name)));
        git.global = git.read([PathBuf::from("/etc/gitconfig")].into_iter().chain(own));
        git
    }

    fn read(&self, files: impl IntoIterator<Item = PathBuf>) -> Config {
        let mut config = Config::default();
        for file in files {
            self.include(&mut config, &file, true, 0);
        }
        config
    }

    fn include(&self, config: &mut Config, file: &Path, applies: bool, depth: usize) {
        if depth > DEEPEST_INCLUDE || !applies && config.files.iter().any(|known| known == file) {
            return;
        }
        config.files.push(file.into());
        let text = small_text(file).unwrap_or_else(|error| {
            if error.kind() == ErrorKind::PermissionDenied {
                config.unreadable = Some(file.into());
            }
            String::new()
        });
        for setting in git_config::parse(&text) {
            if setting.is("include", "path") || setting.is("includeif", "path") {
                let applies = applies && (setting.section == "include" || self.holds(&setting.subsection));
                let included = self.expand(&setting.value, file.parent().unwrap_or(file));
                if !config.files.contains(&included) || depth == 0 {
                    self.include(config, &included, applies, depth + 1);
                }
            } else {
                config.settings.push((setting, applies));
            }
        }
    }

    /// Understands the usual condition, a folder of repositories.
    fn holds(&self, condition: &str) -> bool {
        let folder = condition.strip_prefix("gitdir:").or(condition.strip_prefix("gitdir/i:"));
        folder.is_some_and(|folder| {
            let folder = self.expand(folder.trim_end_matches("**"), "/".as_ref());
            self.working_dir.join(".git").starts_with(folder)
        })
    }

    fn expand(&self, path: &str, base: &Path) -> PathBuf {
        match (path.strip_prefix("~/"), self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => base.join(path),
        }
    }

    fn global_value(&self, section: &str, key: &str) -> Option<&str> {
        let mut latest_first = self.global.settings.iter().rev();
        latest_first
            .find(|(setting, applies)| *applies && setting.is(section, key))
            .map(|found| &*found.0.value)
    }

    /// Guards the hooks and configuration of each repository in the survey, or above one of its `roots`.
    pub(super) fn protect(&self, guard: &mut Guard, survey: &Survey, roots: &[PathBuf]) -> Result<(), Error> {
        for file in &self.global.files {
            guard.seal(file);
        }
        for git_dir in &survey.git_dirs {
            self.protect_repository(guard, git_dir, git_dir)?;
        }
        let above = roots.iter().flat_map(|root| root.ancestors().skip(1));
        for worktree in survey.worktrees.iter().map(PathBuf::as_path).chain(above) {
            let entry = worktree.join(".git");
            if entry.is_file() {
                guard.seal(&entry);
            }
            if entry.symlink_metadata().is_ok() {
                guard.pin(&entry);
                self.protect_repository(guard, &git_dir_of(worktree), worktree)?;
            }
        }
        Ok(())
    }

    fn protect_repository(&self, guard: &mut Guard, git_dir: &Path, hooks_base: &Path) -> Result<(), Error> {
        let common = small_text(&git_dir.join("commondir"));
        let common = common.map_or_else(|_| git_dir.into(), |text| git_dir.join(text.trim_end()));
        guard.add_git_dir(git_dir);
        guard.add_git_dir(&common);
        let mut hooks = std::fs::read_dir(common.join("hooks")).into_iter().flatten().flatten();
        if hooks.any(|hook| small_text(&hook.path()).is_ok_and(|text| text.contains(PRE_COMMIT_CONFIG))) {
            guard.seal(&hooks_base.join(PRE_COMMIT_CONFIG));
        }
        let config = self.read([common.join("config"), git_dir.join("config.worktree")]);
        if let Some(file) = &config.unreadable {
            return Err(Error::new(
                format!("cannot read {}, to learn where git's hooks are", file.display()),
                "make it readable, or give --write a folder outside that repository",
            ));
        }
        for file in &config.files {
            guard.seal(file);
        }
        for (setting, _) in self.global.settings.iter().chain(&config.settings) {
            if setting.is("core", "hookspath") && !setting.value.is_empty() {
                guard.seal(&self.expand(&setting.value, hooks_base));
            }
        }
        Ok(())
    }

    /// The job's global configuration: who the user is, and no upkeep that would be killed half-way.
    pub(super) fn private_config(&self) -> String {
        let mut text = String::from("[gc]\nauto = 0\n[maintenance]\nauto = false\n[user]\n");
        for key in ["name", "email"] {
            if let Some(value) = self.global_value("user", key) {
                _ = writeln!(text, "{key} = {}", git_config::quoted(value));
            }
        }
        text
    }

    /// The user's global ignore patterns, and the masked paths, so that `git add -A` takes neither.
    pub(super) fn private_ignores<'m>(&self, masked: impl Iterator<Item = &'m PathBuf>) -> String {
        let file = self.global_value("core", "excludesfile").unwrap_or("~/.config/git/ignore");
        let mut text = small_text(&self.expand(file, "/".as_ref())).unwrap_or_default();
        for (_, relative) in masked.filter_map(|path| split_at_worktree(path)) {
            text.push_str("\n/");
            for letter in relative.to_string_lossy().chars() {
                text.extend(r"\*?[ ".contains(letter).then_some('\\'));
                text.push(if letter == '\n' { '?' } else { letter });
            }
        }
        text + "\n"
    }
}

pub(crate) fn git_dir_of(worktree: &Path) -> PathBuf {
    let entry = worktree.join(".git");
    let text = small_text(&entry).unwrap_or_default();
    text.strip_prefix("gitdir: ").map_or(entry, |folder| worktree.join(folder.trim_end()))
}

/// The repository of a linked worktree. Anyone can write a `.git` file, so the repository must name it in turn.
pub(super) fn repository_of(worktree: &Path) -> Option<PathBuf> {
    let own = git_dir_of(worktree).canonicalize().ok()?;
    let named = own.join(small_text(&own.join("gitdir")).ok()?.trim_end()).canonicalize().ok()?;
    let repository = own.parent().filter(|dir| dir.ends_with("worktrees"))?.parent()?;
    (named == worktree.join(".git") && repository.join("HEAD").is_file()).then(|| repository.into())
}

pub(crate) fn split_at_worktree(path: &Path) -> Option<(&Path, &Path)> {
    let worktree = path.ancestors().skip(1).find(|folder| folder.join(".git").exists())?;
    Some((worktree, path.strip_prefix(worktree).ok()?))
}
