//! Where OpenCode looks for skills: at any depth under its own folders and those of other agents.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::settings::{self, Settings};
use crate::discover::misplaced;
use crate::discover::walk::{self, Kind, Layout, SKILL_FILE};
use crate::{Environment, Note, Reason, Rule, Scope, Skill};

const LAYOUT: Layout =
    Layout { enters_skills: true, enters_node_modules: true, ..Layout::to_depth(usize::MAX) };

/// Other agents' folders, each with the variables that turn it off.
const EXTERNAL: [(&str, &[&str]); 2] = [
    (
        ".claude/skills",
        &[
            "OPENCODE_DISABLE_EXTERNAL_SKILLS",
            "OPENCODE_DISABLE_CLAUDE_CODE",
            "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
        ],
    ),
    (".agents/skills", &["OPENCODE_DISABLE_EXTERNAL_SKILLS"]),
];

struct Root {
    path: PathBuf,
    scope: Scope,
    enters_hidden: bool,
    /// The variable that turns it off.
    switch: Option<&'static str>,
}

/// The folder that OpenCode scans last comes first, as its skills are the likeliest to keep their names.
pub(super) fn find(environment: &Environment, settings: &Settings, notes: &mut Vec<Note>) -> Vec<Skill> {
    let roots = roots(environment, settings, notes);
    let mut skills: Vec<Skill> = roots.iter().rev().flat_map(Root::skills).collect();
    let read: Vec<PathBuf> = roots.into_iter().map(|root| root.path).collect();
    let personal = settings::global_dir(environment).unwrap_or_default().join("skills");
    skills.extend(misplaced::skills(environment, &read, &personal, ".opencode/skills"));
    skills
}

/// In the order of OpenCode's scan.
fn roots(environment: &Environment, settings: &Settings, notes: &mut Vec<Note>) -> Vec<Root> {
    let mut roots = Vec::new();
    let home = environment.home().map(|home| (home, Scope::Personal));
    let project = settings::project_dirs(environment).into_iter().map(|dir| (dir.to_owned(), Scope::Project));
    for (dir, scope) in home.into_iter().chain(project) {
        for (folder, variables) in EXTERNAL {
            let is_on =
                |name: &&str| matches!(environment.variable(name), Some("true" | "yes" | "on" | "1" | "y"));
            let switch = variables.iter().copied().find(is_on);
            roots.push(Root { path: dir.join(folder), scope, enters_hidden: true, switch });
        }
    }
    for (dir, scope) in settings::own_dirs(environment) {
        let switch = (scope == Scope::Project && settings::ignores_project(environment))
            .then_some(settings::PROJECT_SWITCH);
        let root = |folder| Root { path: dir.join(folder), scope, enters_hidden: false, switch };
        roots.extend(["skill", "skills"].map(root));
    }
    for written in settings.skill_paths() {
        let at_home = written.strip_prefix("~/").zip(environment.home()).map(|(rest, home)| home.join(rest));
        let path = environment.resolve(at_home.as_deref().unwrap_or(Path::new(written)));
        if path.is_dir() {
            roots.push(Root { path, scope: Scope::Added, enters_hidden: false, switch: None });
        } else {
            let message = format!("`skills.paths` names `{written}`, which is not a folder");
            let hint = "correct it; a relative path starts at the working directory";
            notes.push(Reason::new(Rule::InvalidSettings, message, hint).about(path));
        }
    }
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert((root.path.clone(), root.switch)));
    roots
}

impl Root {
    fn skills(&self) -> impl Iterator<Item = Skill> {
        walk::skills(&self.path, LAYOUT).into_iter().map(|mut found| {
            // The root itself can be a skill.
            if found.path.ends_with(SKILL_FILE)
                && found.miss.take_if(|miss| miss.rule == Rule::LooseFile).is_some()
            {
                found.kind = Kind::SkillFile;
            }
            found.miss = found.miss.or_else(|| self.passes_over(&found.path));
            found.into_skill(self.scope)
        })
    }

    fn passes_over(&self, file: &Path) -> Option<Reason> {
        if let Some(variable) = self.switch {
            let message = format!("{variable} turns off {}", self.path.display());
            return Some(Reason::new(Rule::SwitchedOff, message, "unset the variable"));
        }
        let mut parts = file.strip_prefix(&self.path).ok().filter(|_| !self.enters_hidden)?.iter();
        let hidden = parts.find(|part| part.as_encoded_bytes().starts_with(b"."))?;
        let message = format!("the folder {} is hidden, and is not searched", hidden.display());
        Some(Reason::new(Rule::IgnoredFolder, message, "remove the dot from its name"))
    }
}
