//! Skills in folders that a host never opens: its own misspelt, or another agent's.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::walk::{self, Found, Kind, Layout, SEARCH_DEPTH, SKILL_FILE};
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

/// The folders in which people forget the level `skills`.
const OWN_FOLDERS: [&str; 2] = [".claude", ".agents"];

/// Whether `file` is a skill of `project` whose path lacks the level `skills`, as in `.claude/pdf/SKILL.md`.
pub fn is_beside_skills_folder(file: &Path, project: &Path) -> bool {
    OWN_FOLDERS.iter().any(|own| file.ancestors().nth(2) == Some(&project.join(own)))
}

fn beside_skills_folder(own: &Path, scope: Scope) -> impl Iterator<Item = Skill> {
    let is_other_folder = |name: &OsStr| {
        !name.to_string_lossy().to_lowercase().trim_end_matches('s').ends_with("skill") && name != "commands"
    };
    let entries = own.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_other_folder(&entry.file_name()))
        .map(|entry| entry.path().join(SKILL_FILE))
        .filter(|file| file.is_file())
        .collect();
    files.sort();
    let hint = format!("move its folder into {}", own.join("skills").display());
    let reason = Reason::new(Rule::WrongFolder, "the path lacks the folder `skills`", hint);
    files.into_iter().map(move |path| {
        Found { is_link: path.is_symlink(), path, kind: Kind::SkillFile, miss: Some(reason.clone()) }
            .into_skill(scope)
    })
}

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
        for own in
            OWN_FOLDERS.map(|own| dir.join(own)).iter().filter(|own| read.contains(&own.join("skills")))
        {
            skills.extend(beside_skills_folder(own, scope));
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
