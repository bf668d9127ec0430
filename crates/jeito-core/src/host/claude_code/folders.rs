//! The folders that Claude Code searches, in order of precedence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::Settings;
use super::{names, plugin_contents, plugins, switches, touched};
use crate::discover::collate::sort_by_name;
use crate::discover::walk::{self, Found, Kind, Layout};
use crate::environment::{file_name, join_parts};
use crate::skill::Form;
use crate::{Environment, Note, Reason, Rule, Scope, Skill};

/// How far a host that uses Claude Code's folders looks.
#[derive(Clone, Copy)]
pub(in crate::host) struct Reach {
    /// A folder that is read after each `.claude/skills`.
    pub(in crate::host) shared_folder: Option<&'static str>,
    /// How many folders down a skill may lie.
    pub(in crate::host) depth: usize,
    /// Whether `skill.md` will do.
    pub(in crate::host) any_case: bool,
    /// Whether a skill with too many files is skipped.
    pub(in crate::host) counts_files: bool,
    /// Whether a plugin kept among a project's skills waits for trust before it is even listed.
    pub(in crate::host) project_plugins_need_trust: bool,
}

impl Reach {
    pub(super) fn layout(self) -> Layout {
        Layout {
            depth: Some(self.depth),
            any_case: self.any_case,
            counts_files: self.counts_files,
            package_marker: None,
        }
    }

    /// The skills folders in a project folder.
    pub(super) fn skills_folders(self, dir: &Path) -> impl Iterator<Item = PathBuf> {
        std::iter::once(".claude/skills").chain(self.shared_folder).map(|folder| dir.join(folder))
    }
}

/// Places that people take for Claude Code's, in a project or at home.
const LOOKALIKES: [&str; 5] =
    [".claude/skill", ".claude/Skills", ".claude/.skills", ".config/claude/skills", ".agent/skills"];

/// Where other agents keep their skills, in a project or at home.
const OTHER_AGENTS: [&str; 9] = [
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

/// A folder to search.
struct Root {
    path: PathBuf,
    scope: Scope,
    area: Option<Arc<str>>,
}

pub(in crate::host) fn find(
    environment: &Environment,
    settings: &Settings,
    reach: Reach,
    notes: &mut Vec<Note>,
) -> Vec<Skill> {
    if !environment.skill_dirs.is_empty() {
        return given(environment, reach);
    }
    let (mut skills, mut packages) = (Vec::new(), Vec::new());
    let layout = Layout { package_marker: Some(plugins::MANIFEST_DIR), ..reach.layout() };
    for root in roots(environment, settings, reach, "skills") {
        for found in walk::skills(&root.path, layout) {
            match found.kind {
                Kind::Package => packages.push((found.path, root.scope)),
                _ => skills.push(Skill { area: root.area.clone(), ..skill(found, root.scope) }),
            }
        }
    }
    let mut commands = Vec::new();
    for root in roots(environment, settings, Reach { shared_folder: None, ..reach }, "commands") {
        commands.extend(
            walk::markdown(&root.path).into_iter().map(|found| command(found, &root.path, root.scope)),
        );
    }
    sort_by_name(&mut commands, |command| command.name.as_bytes());
    skills.extend(commands);
    skills.iter_mut().for_each(names::check);
    skills.extend(plugin_contents::skills(
        &plugins::find(environment, settings, &packages, reach, notes),
        reach,
        notes,
    ));
    for (dir, area) in touched::sub_folders(environment, reach) {
        let found = reach.skills_folders(&dir).flat_map(|root| walk::skills(&root, reach.layout()));
        let start = skills.len();
        skills.extend(found.map(|found| Skill { area: Some(area.clone()), ..skill(found, Scope::Project) }));
        skills[start..].iter_mut().for_each(names::check);
    }
    switches::skip_scopes(&mut skills, settings);
    skills.extend(misplaced(environment, settings, reach));
    skills
}

/// The agent files, in order of precedence: here a project's go before the user's.
pub(in crate::host) fn agents(environment: &Environment, settings: &Settings, reach: Reach) -> Vec<Skill> {
    let mut roots = roots(environment, settings, Reach { shared_folder: None, ..reach }, "agents");
    roots.sort_by_key(|root| root.scope == Scope::Personal);
    let files = |dir: &Path, scope| {
        walk::markdown(dir).into_iter().map(move |found| Skill { form: Form::Command, ..skill(found, scope) })
    };
    let mut agents: Vec<Skill> = roots.iter().flat_map(|root| files(&root.path, root.scope)).collect();
    let plugins = plugins::find(environment, settings, &[], reach, &mut Vec::new());
    for installed in plugins.iter().filter(|installed| installed.off.is_none()) {
        let own = files(&installed.plugin.root.join("agents"), Scope::Plugin);
        agents.extend(own.map(|agent| Skill { plugin: Some(installed.plugin.clone()), ..agent }));
    }
    agents
}

/// Each `.claude/KIND`, with the shared folder beside it.
fn roots(environment: &Environment, settings: &Settings, reach: Reach, kind: &str) -> Vec<Root> {
    let places = &settings.places;
    let mut roots = Vec::new();
    let mut add = |own: PathBuf, beside: Option<&Path>, scope, area: Option<Arc<str>>| {
        for path in
            std::iter::once(own).chain(beside.zip(reach.shared_folder).map(|(dir, folder)| dir.join(folder)))
        {
            if roots.iter().all(|root: &Root| root.path != path) {
                roots.push(Root { path, scope, area: area.clone() });
            }
        }
    };
    let own = |dir: &Path| dir.join(".claude").join(kind);
    add(own(&places.managed), None, Scope::Enterprise, None);
    if let Some(config) = &places.config {
        add(config.join(kind), environment.home().as_deref(), Scope::Personal, None);
    }
    for dir in places.project_dirs_for(kind) {
        add(own(dir), Some(dir), Scope::Project, None);
    }
    let added: Vec<PathBuf> = environment.added_dirs.iter().map(|dir| environment.resolve(dir)).collect();
    for dir in &added {
        add(
            own(dir),
            Some(dir),
            Scope::Added,
            Some(area_of_added(dir, &added, &environment.working_dir).into()),
        );
    }
    roots
}

/// An added folder goes by its path within the project, else by as many last parts as tell it from the others.
fn area_of_added(dir: &Path, all: &[PathBuf], working_dir: &Path) -> String {
    if let Ok(inside) = dir.strip_prefix(working_dir) {
        return join_parts(inside, "/");
    }
    let mut tails = dir.ancestors().skip(1).filter_map(|start| dir.strip_prefix(start).ok());
    let unique = tails.find(|tail| all.iter().all(|other| other == dir || !other.ends_with(tail)));
    unique.map_or_else(|| file_name(dir), |tail| join_parts(tail, "/"))
}

fn given(environment: &Environment, reach: Reach) -> Vec<Skill> {
    let mut skills = Vec::new();
    for path in environment.skill_dirs.iter().map(|path| environment.resolve(path)) {
        let dir = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
        let found = walk::skills(dir, Layout { depth: None, ..reach.layout() });
        skills.extend(
            found
                .into_iter()
                .filter(|found| found.path.starts_with(&path))
                .map(|found| skill(found, Scope::Given)),
        );
    }
    skills.iter_mut().for_each(names::check);
    skills
}

/// The skills in folders that this host never opens.
fn misplaced(environment: &Environment, settings: &Settings, reach: Reach) -> Vec<Skill> {
    let places = &settings.places;
    let dirs = environment.home().map(|home| (home, Scope::Personal)).into_iter();
    let mut roots = vec![(
        places.managed.join("skills"),
        places.managed.join(".claude/skills"),
        Scope::Enterprise,
        Rule::WrongFolder,
    )];
    for (dir, scope) in dirs.chain(places.project_dirs.iter().map(|dir| (dir.clone(), Scope::Project))) {
        let right = places
            .config
            .as_ref()
            .filter(|_| scope == Scope::Personal)
            .map_or_else(|| dir.join(".claude/skills"), |config| config.join("skills"));
        let others = OTHER_AGENTS
            .into_iter()
            .filter(|folder| Some(*folder) != reach.shared_folder)
            .map(|folder| (folder, Rule::OtherAgentsFolder));
        let folders = LOOKALIKES
            .into_iter()
            .chain([".claude/skills"])
            .map(|folder| (folder, Rule::WrongFolder))
            .chain(others);
        roots.extend(
            folders
                .map(|(folder, rule)| (dir.join(folder), right.clone(), scope, rule))
                .filter(|(path, ..)| *path != right),
        );
    }
    let mut skills = Vec::new();
    for (root, right, scope, rule) in roots {
        // Another agent's hidden folders hold its own built-in skills.
        let is_users = |found: &Found| {
            found.kind == Kind::SkillFile
                && !found
                    .path
                    .strip_prefix(&root)
                    .is_ok_and(|inside| inside.as_os_str().as_encoded_bytes().starts_with(b"."))
        };
        for mut found in walk::skills(&root, reach.layout()).into_iter().filter(is_users) {
            found.miss = Some(Reason::new(
                rule,
                format!("this host does not read {}", root.display()),
                format!("move or link the skill into {}", right.display()),
            ));
            skills.push(skill(found, scope));
        }
    }
    skills
}

pub(super) fn skill(found: Found, scope: Scope) -> Skill {
    let (name, form) =
        (found.name(), if found.kind == Kind::SkillFile { Form::Skill } else { Form::Command });
    let mut skill = Skill { is_link: found.is_link, ..Skill::new(name, found.path, scope, form) };
    if let Some(reason) = found.miss {
        skill.skip(reason);
    }
    skill
}

/// The command for `a/b.md` or `a/b/SKILL.md` under `root`, which is named `a:b`.
pub(super) fn command(found: Found, root: &Path, scope: Scope) -> Skill {
    let is_folder = found.kind == Kind::SkillFile;
    let groups =
        found.path.ancestors().nth(if is_folder { 2 } else { 1 }).and_then(|dir| dir.strip_prefix(root).ok());
    let name = join_parts(&groups.unwrap_or(Path::new("")).join(found.name()), ":");
    Skill { name, form: if is_folder { Form::CommandFolder } else { Form::Command }, ..skill(found, scope) }
}
