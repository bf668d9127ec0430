//! Where Copilot looks, in order of precedence.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::discover::misplaced;
use crate::discover::walk::{self, Found, Kind, Layout, SKILL_FILE};
use crate::skill::Form;
use crate::{Environment, Reason, Rule, Scope, Skill};

/// The kinds of folder that Copilot tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    WorkingDir,
    Parent,
    /// Copilot's own folder at home.
    Own,
    /// `~/.agents`.
    Shared,
    Custom,
}

/// A folder of skills or of commands.
pub(super) struct Root {
    path: PathBuf,
    source: Source,
    scope: Scope,
    holds_commands: bool,
}

pub(super) fn roots(environment: &Environment, settings: &Settings) -> Vec<Root> {
    let home = environment.home();
    let is_home = |dir: &Path| Some(dir) == home.as_deref();
    let mut dirs = Vec::new();
    for dir in environment.working_dir.ancestors() {
        dirs.push(dir);
        if is_home(dir) || dir.join(".git").exists() {
            break;
        }
    }
    let in_project = |folder: &str| {
        // Claude Code's personal folder is never read, even where home is part of the project.
        let read = dirs.iter().filter(|dir| !(is_home(dir) && folder.starts_with(".claude")));
        let roots = read.map(|&dir| Root {
            path: dir.join(folder),
            source: if dir == environment.working_dir { Source::WorkingDir } else { Source::Parent },
            scope: if is_home(dir) { Scope::Personal } else { Scope::Project },
            holds_commands: folder.ends_with("commands"),
        });
        roots.collect::<Vec<_>>()
    };
    let mut roots: Vec<Root> =
        [".github/skills", ".agents/skills", ".claude/skills"].into_iter().flat_map(in_project).collect();

    let root = |path, source, scope| Root { path, source, scope, holds_commands: false };
    // Moving Copilot's own folder also turns off the shared one.
    let shared = home.as_ref().filter(|home| settings.home == Some(home.join(".copilot")));
    roots.extend(settings.home.iter().map(|dir| root(dir.join("skills"), Source::Own, Scope::Personal)));
    roots.extend(shared.map(|home| root(home.join(".agents/skills"), Source::Shared, Scope::Personal)));

    let listed = environment.variable("COPILOT_SKILLS_DIRS").unwrap_or_default().split(',').map(str::trim);
    let custom = listed.map(Path::new).chain(settings.skill_directories.iter().map(PathBuf::as_path));
    let custom = custom.filter(|dir| !dir.as_os_str().is_empty());
    roots.extend(custom.map(|dir| root(environment.resolve(dir), Source::Custom, Scope::Added)));

    roots.extend(in_project(".claude/commands"));
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert(root.path.clone()));
    roots
}

pub(super) fn find(roots: &[Root], environment: &Environment, settings: &Settings) -> Vec<Skill> {
    let mut skills = Vec::new();
    for root in roots {
        let mut found = if root.holds_commands { commands(&root.path) } else { skills_under(&root.path) };
        found.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        let ignored =
            settings.ignored_locations.iter().find(|dir| dir.is_absolute() && root.path.starts_with(dir));
        skills.extend(found.into_iter().map(|found| {
            let mut skill = found.into_skill(root.scope);
            if let Some(dir) = ignored {
                let message = format!("`ignoredSkillsLocations` names {}", dir.display());
                skill.skip(Reason::new(Rule::SwitchedOff, message, "remove it from that list"));
            }
            skill
        }));
    }
    let read: Vec<PathBuf> = roots.iter().map(|root| root.path.clone()).collect();
    let personal = roots.iter().rfind(|root| matches!(root.source, Source::Own | Source::Shared));
    let personal = personal.map_or(Path::new("~/.copilot/skills"), |root| &root.path);
    skills.extend(misplaced::skills(environment, &read, personal, ".agents/skills"));
    skills
}

/// The kind of folder that `skill` was found in. A given skill has none.
pub(super) fn source(skill: &Skill, roots: &[Root]) -> Option<Source> {
    let holds = |root: &&Root| root.scope == skill.scope && skill.path.starts_with(&root.path);
    roots.iter().find(holds).map(|root| root.source)
}

/// Sorts by name each run of loaded skills that come from one kind of folder.
pub(super) fn sort_runs(skills: &mut Vec<Skill>, roots: &[Root]) {
    let (mut run, mut previous) = (0, None);
    let numbered = skills.drain(..).map(|skill| {
        let kind = Some((source(&skill, roots), skill.form == Form::Command));
        if skill.standing.is_loaded() && kind != previous {
            (run, previous) = (run + 1, kind);
        }
        (if skill.scope == Scope::Given { usize::MAX } else { run }, skill)
    });
    let mut numbered: Vec<(usize, Skill)> = numbered.collect();
    numbered.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
    skills.extend(numbered.into_iter().map(|(_, skill)| skill));
}

fn skills_under(root: &Path) -> Vec<Found> {
    // A SKILL.md in the root makes all of it one skill.
    let depth = (!root.join(SKILL_FILE).is_file()).then_some(usize::MAX);
    let mut all = walk::skills(root, Layout { depth, enters_node_modules: true, ..Layout::to_depth(0) });
    for found in all.iter_mut().filter(|found| found.kind == Kind::SkillFile) {
        // Only the exact file name ends the search below a folder.
        let is_nested = found.miss.as_ref().is_some_and(|miss| miss.rule == Rule::FolderTooDeep);
        if is_nested && !found.path.ancestors().nth(2).is_some_and(|outer| outer.join(SKILL_FILE).is_file()) {
            found.miss = None;
        }
        let mut parts = found.path.strip_prefix(root).into_iter().flatten();
        if let Some(hidden) = parts.find(|part| part.as_encoded_bytes().starts_with(b".")) {
            let message = format!("the skill lies in the hidden folder `{}`", hidden.display());
            found.miss = Some(Reason::new(Rule::IgnoredFolder, message, "rename the folder without its dot"));
        }
    }
    all
}

/// The Markdown files directly in `root`. Those further down are near misses.
fn commands(root: &Path) -> Vec<Found> {
    let mut all = walk::markdown(root);
    all.retain(|found| found.path.parent() != Some(root));
    for found in &mut all {
        let (message, hint) =
            ("commands in a sub-folder are not read", format!("move it to {}", root.display()));
        found.miss.get_or_insert(Reason::new(Rule::FolderTooDeep, message, hint));
    }
    let paths = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let files = paths.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")));
    all.extend(files.filter(|path| !path.is_dir()).map(|path| Found {
        is_link: !path.symlink_metadata().is_ok_and(|file| file.is_file()),
        path,
        kind: Kind::Single,
        miss: None,
    }));
    all
}
