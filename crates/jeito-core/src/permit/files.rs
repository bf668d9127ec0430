//! The decision on reading or changing a file, and the places that are open, hidden or protected.

use std::path::{Path, PathBuf};

use super::rule::ToolRule;
use super::{Decision, Mode, Permissions, Verdict, paths};
use crate::Host;
use crate::environment::normalize;

impl Permissions {
    /// Lets a file or folder be read without approval.
    pub fn let_read(&mut self, path: &Path) {
        let real = paths::real(path);
        if !self.readable.contains(&real) {
            self.readable.push(real);
        }
    }

    /// Lets a skill's folder be read, unless that would open the whole of the home folder.
    pub fn let_read_skill(&mut self, dir: &Path) {
        if !self.holds_home(&paths::real(dir)) {
            self.let_read(dir);
        }
    }

    pub(crate) fn protect(&mut self, path: &Path) {
        self.protected.push(paths::real(path));
    }

    /// What may be read besides the working directory: added folders and those of active skills.
    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    pub(super) fn restricts_reading(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.verdict != Verdict::Allow && !rule.is_whole_tool() && rule.concerns("Read"))
    }

    /// Whether a deny or ask rule names `file`, a real path.
    pub fn restricts(&self, file: &Path) -> bool {
        self.restriction("Read", "", |rule| !rule.is_whole_tool() && rule.matches_path(file)).is_some()
    }

    /// The existing paths at or under `roots` on which a rule restricts `tool`, `Read` or `Edit`. The search is
    /// skipped if there is no such rule.
    pub fn restricted_under(&self, tool: &str, mut roots: Vec<PathBuf>) -> Vec<PathBuf> {
        let is_binding =
            |rule: &&ToolRule| rule.verdict != Verdict::Allow && !rule.is_whole_tool() && rule.concerns(tool);
        // An edit that asks has been approved by the time that a command runs.
        let rules: Vec<&ToolRule> = self
            .rules
            .iter()
            .filter(is_binding)
            .filter(|rule| tool == "Read" || (rule.verdict == Verdict::Deny && !rule.concerns("Read")))
            .collect();
        let mut found = Vec::new();
        while let Some(path) = roots.pop().filter(|_| !rules.is_empty()) {
            if rules.iter().any(|rule| rule.matches_path(&path)) {
                found.push(path);
            } else if !path.is_symlink()
                && !["/proc", "/sys", "/dev"].iter().any(|system| path.as_os_str() == *system)
            {
                roots.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            }
        }
        found
    }

    /// Whether a search that was approved must still pass over `file`, a real path that it came upon.
    pub fn hides(&self, file: &Path) -> bool {
        self.restricts(file) || paths::is_env_file(file)
    }

    fn holds_home(&self, dir: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| paths::real(home).starts_with(dir))
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let is_home = || self.home.as_ref().is_some_and(|home| path.starts_with(paths::real(home)));
        path.starts_with(&self.working_dir)
            && !(self.holds_home(&self.working_dir) && (is_home() || self.working_dir.parent().is_none()))
    }

    pub(super) fn decide_file(&self, tool: &str, path: &Path) -> Decision {
        let mut decision = self.judge_file(tool, path);
        if tool == "Read" && (decision.verdict == Verdict::Ask || decision.source.is_some()) {
            let real = paths::real(path);
            decision.reads.extend((real.exists() && real != self.working_dir).then_some(real));
        }
        decision
    }

    fn judge_file(&self, tool: &str, path: &Path) -> Decision {
        let (spelt, real) = (normalize(path), paths::real(path));
        let shown = real
            .strip_prefix(&self.working_dir)
            .ok()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(&real)
            .display()
            .to_string();
        if let Some(decision) =
            self.restriction(tool, &shown, |rule| rule.matches_path(&spelt) || rule.matches_path(&real))
        {
            return decision;
        }
        let ask = |rule, cause: &str| Decision::new(Verdict::Ask, rule, format!("`{shown}` {cause}"));
        let allow = |rule, cause: &str| Decision::new(Verdict::Allow, rule, format!("`{shown}` {cause}"));
        let is_edit = matches!(tool, "Edit" | "Write");
        let grants_power = |path: &Path| {
            Host::protected_names().chain([".git"]).any(|name| {
                paths::holds(
                    path.strip_prefix(&self.working_dir)
                        .map_or(path.to_owned(), |inside| Path::new("/").join(inside))
                        .as_path(),
                    name,
                )
            }) || self.protected.iter().any(|dir| path.starts_with(dir))
        };
        if is_edit && (grants_power(&spelt) || grants_power(&real)) {
            return ask(
                "protected-path",
                "is among the skills, agents' settings or git's own files, which no rule opens",
            );
        }
        let is_given = self.readable.contains(&real);
        let is_secret =
            self.manner.is_wary && !is_given && (paths::is_env_file(&spelt) || paths::is_env_file(&real));
        let names_it = |rule: &ToolRule| !is_secret || rule.text.contains(".env");
        self.grant(tool, &shown, |rule| rule.matches_path(&real) && names_it(rule)).unwrap_or_else(|| {
            match self.is_in_project(&real) {
                _ if is_secret => ask("env-file", "may hold secrets, and no rule names it"),
                true if is_edit && self.mode == Mode::AcceptEdits => {
                    allow("acceptEdits", "is in the project")
                }
                _ if is_edit => ask("no-rule", "would be changed, and no rule pre-approves that"),
                true => allow("read-in-project", "is in the project"),
                false if self.readable.iter().any(|dir| real.starts_with(dir)) => {
                    allow("read-in-skill", "is in an active skill or an added folder")
                }
                false => ask("read-outside", "is outside the project and the active skills"),
            }
        })
    }

    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/").or((path == "~").then_some("")), &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.working_dir.join(path),
        }
    }

    /// The real path that a file tool's input names. Act on this one, since it is the one that was judged.
    pub fn locate(&self, path: &str) -> PathBuf {
        paths::real(&self.resolve(path))
    }
}
