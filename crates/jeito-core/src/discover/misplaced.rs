//! Skills in folders that a host never opens: its own misspelt, or another agent's.

use std::path::{Path, PathBuf};

use super::walk::{self, Found, Kind, Layout, SEARCH_DEPTH};
use crate::{Environment, Reason, Rule, Scope, Skill};

/// Where some agent keeps skills, in a project or at home.
pub(crate) const AGENTS_FOLDERS: [&str; 10] = [
    ".claude/skills",
    ".agents/skills",
    ".codex/skills",
    ".cursor/skills",
    ".gemini/skills",
    ".github/skills",
    ".copilot/skills",
    ".opencode/skills",
    ".opencode/skill",
    ".config/opencode/skills",
];

/// Slips for those, which no agent reads.
pub(crate) const LOOKALIKES: [&str; 9] = [
    ".claude/skill",
    ".claude/Skills",
    ".claude/.skills",
    ".config/claude/skills",
    ".agent/skills",
    ".agents/skill",
    ".codex/skill",
    ".gemini/skill",
    ".github/skill",
];

/// The skills at home and in the project that lie outside the folders `read`, each skipped with its reason.
///
/// They belong in `personal` or, relative to the working directory, in `project`.
pub(crate) fn skills(
    environment: &Environment,
    read: &[PathBuf],
    personal: &Path,
    project: &str,
) -> Vec<Skill> {
    let project = environment.working_dir.join(project);
    let homes = environment.home().into_iter().map(|home| (home, personal, Scope::Personal));
    let mut skills = Vec::new();
    for (dir, right, scope) in
        homes.chain(environment.project_dirs().into_iter().map(|dir| (dir, &*project, Scope::Project)))
    {
        let others = AGENTS_FOLDERS.map(|folder| (folder, Rule::OtherAgentsFolder));
        for (folder, rule) in LOOKALIKES.map(|folder| (folder, Rule::WrongFolder)).into_iter().chain(others) {
            let root = dir.join(folder);
            if !read.contains(&root) {
                skills.extend(under(&root, right, scope, rule));
            }
        }
    }
    skills
}

/// The skills under `root`, skipped because they belong in `right`.
pub(crate) fn under(root: &Path, right: &Path, scope: Scope, rule: Rule) -> Vec<Skill> {
    // Another agent's hidden folders hold its own built-in skills.
    let is_hidden = |found: &Found| {
        found
            .path
            .strip_prefix(root)
            .is_ok_and(|inside| inside.as_os_str().as_encoded_bytes().starts_with(b"."))
    };
    let mut found = walk::skills(root, Layout::to_depth(SEARCH_DEPTH));
    found.retain(|found| found.kind == Kind::SkillFile && !is_hidden(found));
    let reason = || {
        Reason::new(
            rule,
            format!("this host does not read {}", root.display()),
            format!("move or link the skill into {}", right.display()),
        )
    };
    found.into_iter().map(|found| Found { miss: Some(reason()), ..found }.into_skill(scope)).collect()
}
