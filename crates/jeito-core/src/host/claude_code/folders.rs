//! The folders that Claude Code searches, in order of precedence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settings::Settings;
use super::{plugin_contents, plugins, switches, touched};
use crate::discover::collate::sort_by_name;
use crate::discover::misplaced;
use crate::discover::walk::{self, Found, Kind, Layout};
use crate::environment::{file_name, join_parts};
use crate::skill::Form;
use crate::{Environment, Inputs, Note, Rule, Scope, Skill};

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
        Layout { any_case: self.any_case, counts_files: self.counts_files, ..Layout::to_depth(self.depth) }
    }

    /// The skills folders in a project folder.
    pub(super) fn skills_folders(self, dir: &Path) -> impl Iterator<Item = PathBuf> {
        std::iter::once(".claude/skills").chain(self.shared_folder).map(|folder| dir.join(folder))
    }
}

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
    let (mut skills, mut packages) = (Vec::new(), Vec::new());
    let layout = Layout { package_marker: Some(plugins::MANIFEST_DIR), ..reach.layout() };
    for root in roots(environment, settings, reach, "skills") {
        for found in walk::skills(&root.path, layout) {
            match found.kind {
                Kind::Package => packages.push((found.path, root.scope)),
                _ => skills.push(Skill { area: root.area.clone(), ..found.into_skill(root.scope) }),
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

    skills.extend(plugin_contents::skills(
        &plugins::find(environment, settings, &packages, reach, notes),
        reach,
        notes,
    ));
    for (dir, area) in touched::sub_folders(environment, reach) {
        let found = reach.skills_folders(&dir).flat_map(|root| walk::skills(&root, reach.layout()));

        skills.extend(
            found.map(|found| Skill { area: Some(area.clone()), ..found.into_skill(Scope::Project) }),
        );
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
        walk::markdown(dir)
            .into_iter()
            .map(move |found| Skill { form: Form::Command, ..found.into_skill(scope) })
    };
    let mut agents: Vec<Skill> = roots.iter().flat_map(|root| files(&root.path, root.scope)).collect();
    let plugins = plugins::find(environment, settings, &[], reach, &mut Vec::new());
    for installed in plugins.iter().filter(|installed| installed.off.is_none()) {
        let own = files(&installed.plugin.root.join("agents"), Scope::Plugin);
        agents.extend(own.map(|agent| Skill { plugin: Some(installed.plugin.clone()), ..agent }));
    }
    agents
}

/// The folders that [`find`] searches, and the files that steer it.
pub(in crate::host) fn inputs(environment: &Environment, settings: &Settings, reach: Reach) -> Inputs {
    let places = &settings.places;
    let folders = if environment.skill_dirs.is_empty() {
        let commands = roots(environment, settings, Reach { shared_folder: None, ..reach }, "commands");
        roots(environment, settings, reach, "skills")
            .into_iter()
            .chain(commands)
            .map(|root| root.path)
            .chain(environment.plugin_dirs.iter().map(|dir| environment.resolve(dir)))
            .collect()
    } else {
        environment.skill_dirs.iter().map(|dir| environment.resolve(dir)).collect()
    };
    let files =
        super::settings::files(places, environment, settings.strictness).into_iter().map(|(_, path)| path);
    let plugins = places.config.as_ref().map(|config| config.join("plugins/installed_plugins.json"));
    Inputs { folders, settings: files.chain(plugins).collect() }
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

/// The skills in folders that this host never opens.
fn misplaced(environment: &Environment, settings: &Settings, reach: Reach) -> Vec<Skill> {
    let places = &settings.places;
    let read: Vec<PathBuf> =
        roots(environment, settings, reach, "skills").into_iter().map(|root| root.path).collect();
    let personal = places.config.as_ref().map(|config| config.join("skills")).unwrap_or_default();
    let managed = places.managed.join(".claude/skills");
    let mut skills =
        misplaced::under(&places.managed.join("skills"), &managed, Scope::Enterprise, Rule::WrongFolder);
    skills.extend(misplaced::skills(environment, &read, &personal, ".claude/skills"));
    skills
}

/// The command for `a/b.md` or `a/b/SKILL.md` under `root`, which is named `a:b`.
pub(super) fn command(found: Found, root: &Path, scope: Scope) -> Skill {
    let is_folder = found.kind == Kind::SkillFile;
    let groups =
        found.path.ancestors().nth(if is_folder { 2 } else { 1 }).and_then(|dir| dir.strip_prefix(root).ok());
    let name = join_parts(&groups.unwrap_or(Path::new("")).join(found.name()), ":");
    Skill {
        name,
        form: if is_folder { Form::CommandFolder } else { Form::Command },
        ..found.into_skill(scope)
    }
}
