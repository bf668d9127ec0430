//! Asks each chosen host about each file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jeito_core::{
    Catalog, Environment, Host, Library, Rule, Scope, Skill, agents_folder, is_beside_skills_folder,
};
use rayon::prelude::*;

use crate::repair::findings_of;
use crate::rules::Check;
use crate::subject::{Sighting, View};
use crate::words::listed;
use crate::{Finding, Policy, Report, Severity};

/// Each chosen host's view of the skills to check.
pub struct Survey {
    pub(crate) environment: Environment,
    pub(crate) hosts: Vec<Host>,
    /// A library per host and project. The working directory's come first, and have no path.
    libraries: Vec<(Option<PathBuf>, Library)>,
    /// What to check; empty for all that is installed.
    paths: Vec<PathBuf>,
    /// Where the installed files under `paths` really are. Another host may reach them by a link.
    real_files: HashSet<PathBuf>,
}

/// The files to check, for the lints that look at more than one.
pub(crate) struct Scene<'a> {
    pub(crate) survey: &'a Survey,
    pub(crate) sightings: &'a [Sighting<'a>],
}

impl Scene<'_> {
    /// A finding for each skill that a host stops because of `rule`.
    pub(crate) fn stopped(&self, rule: Rule, severity: Severity) -> Vec<Finding> {
        let views = self.sightings.iter().flat_map(|sighting| &sighting.views);
        let of_view = |view: &View| {
            let reason = view.entry.reason.as_ref().filter(|reason| reason.rule == rule)?;
            Some(Finding::from_reason(severity, &view.entry.skill.path, reason).on([view.host()]))
        };
        views.filter_map(of_view).collect()
    }

    /// A finding for each distinct note with `rule`. A check of some paths leaves out the notes on others.
    pub(crate) fn noted(&self, rule: Rule, severity: Severity) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for library in self.survey.libraries() {
            for note in library.notes().iter().filter(|note| note.reason.rule == rule) {
                let path = note.path.as_ref().unwrap_or(&self.survey.environment.working_dir);
                match findings
                    .iter_mut()
                    .find(|known| known.path == *path && known.message == note.reason.message)
                {
                    Some(known) if known.hosts.contains(&library.host()) => {}
                    Some(known) => known.hosts.push(library.host()),
                    None => {
                        findings
                            .push(Finding::from_reason(severity, path, &note.reason).on([library.host()]));
                    }
                }
            }
        }
        findings.retain(|finding| severity == Severity::Advice || self.survey.covers(&finding.path));
        findings
    }
}

impl Survey {
    /// Surveys the skills at any depth under `paths`, or with none, those that the hosts find.
    ///
    /// What lies in an agent's folder is judged in place, in whichever project. The rest is taken as if installed.
    pub fn new(environment: &Environment, hosts: &[Host], paths: &[PathBuf]) -> Self {
        let paths: Vec<PathBuf> = paths.iter().map(|path| environment.resolve(path)).collect();
        let added = environment.added_dirs.iter().map(|dir| environment.resolve(dir));
        let own: Vec<PathBuf> =
            environment.project_dirs().into_iter().chain(environment.home()).chain(added).collect();
        let (mut here, mut others, mut real_files) = (environment.clone(), BTreeSet::new(), HashSet::new());
        for file in paths.iter().flat_map(|path| environment.skill_files_under(path)) {
            match agents_folder(&file) {
                Some((project, _)) => {
                    others.insert(project.to_owned());
                    real_files.extend(file.canonicalize());
                }
                None if own.iter().any(|dir| is_beside_skills_folder(&file, dir)) => {}
                None => here.candidates.push(file),
            }
        }
        // A candidate replaces its installed namesake, which must then be judged apart.
        if here.candidates.is_empty() {
            others.retain(|project| !own.contains(project));
        }
        let elsewhere = others.into_iter().map(|project| {
            let mut there = environment.clone();
            (there.working_dir, there.added_dirs, there.plugin_dirs) =
                (project.clone(), Vec::new(), Vec::new());
            (Some(project), there)
        });
        let projects: Vec<_> = std::iter::once((None, here)).chain(elsewhere).collect();
        let libraries = projects.par_iter().flat_map_iter(|(project, environment)| {
            Library::discover_each(hosts, environment).into_iter().map(|library| (project.clone(), library))
        });
        Self {
            environment: environment.clone(),
            hosts: hosts.to_vec(),
            libraries: libraries.collect(),
            paths,
            real_files,
        }
    }

    /// Runs every lint.
    pub fn check(&self, policy: &Policy) -> Report {
        self.with_sightings(false, |sightings| {
            let own = || sightings.par_iter().flat_map_iter(findings_of).collect::<Vec<_>>();
            let (shared, mut findings) = rayon::join(|| self.shared_findings(sightings), own);
            findings.extend(shared);
            let mut report = policy.apply(findings, sightings.len());
            report.findings = report_shared_causes_once(report.findings);
            report
        })
    }

    /// The findings of the lints that look at more than one file.
    pub(crate) fn shared_findings(&self, sightings: &[Sighting]) -> Vec<Finding> {
        let scene = Scene { survey: self, sightings };
        let of_one = |lint: &'static crate::Lint| {
            let findings = if let Check::Library(check) = lint.check { check(&scene) } else { Vec::new() };
            findings.into_iter().map(|finding| Finding { rule: lint.name, ..finding })
        };
        crate::Lint::ALL.par_iter().flat_map_iter(of_one).collect()
    }

    /// Calls `look` with each file to check. `takes_all` includes other people's: installed plugins, say.
    pub(crate) fn with_sightings<T>(&self, takes_all: bool, look: impl FnOnce(&[Sighting]) -> T) -> T {
        let catalogs: Vec<Catalog> =
            self.libraries.par_iter().map(|(_, library)| library.catalog()).collect();
        let mut views = Vec::new();
        for ((project, library), catalog) in self.libraries.iter().zip(&catalogs) {
            let entries = catalog
                .entries
                .iter()
                .filter(|entry| self.includes(entry.skill, project.as_deref(), takes_all));
            views.extend(entries.map(|entry| View { library, catalog, entry }));
        }
        let (mut sightings, mut positions) = (Vec::<Sighting>::new(), HashMap::with_capacity(views.len()));
        for view in views {
            // Hosts reach one file by different links. A host's own second name for it stays apart.
            let second_name = (view.rule() == Some(Rule::SameFile)).then_some(&view.entry.skill.name);
            let position =
                *positions.entry((view.entry.skill.file_id(), second_name)).or_insert(sightings.len());
            match sightings.get_mut(position) {
                Some(sighting) => sighting.views.push(view),
                None => sightings.push(Sighting::new(view)),
            }
        }
        look(&sightings)
    }

    fn includes(&self, skill: &Skill, project: Option<&Path>, takes_all: bool) -> bool {
        if self.paths.is_empty() {
            let is_users = skill.plugin.as_ref().is_none_or(|plugin| !plugin.is_installed);
            return takes_all || (is_users && skill.scope != Scope::Enterprise);
        }
        // Each project answers for its own skills, although it also sees those of its parents.
        let owner = agents_folder(&skill.path)
            .map(|(owner, _)| owner)
            .filter(|&owner| self.libraries.iter().any(|(other, _)| other.as_deref() == Some(owner)));
        let is_linked = || skill.path.canonicalize().is_ok_and(|file| self.real_files.contains(&file));
        owner == project && (self.covers(&skill.path) || is_linked())
    }

    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|chosen| path.starts_with(chosen))
    }

    /// The libraries of each project.
    pub(crate) fn projects(&self) -> impl Iterator<Item = impl Iterator<Item = &Library>> {
        self.libraries.chunk_by(|a, b| a.0 == b.0).map(|project| project.iter().map(|(_, library)| library))
    }

    pub(crate) fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.libraries.iter().map(|(_, library)| library)
    }
}

/// Folds the findings that several skills have for one reason, such as a misspelt folder, into the first.
fn report_shared_causes_once(findings: Vec<Finding>) -> Vec<Finding> {
    const FEW: usize = 3;
    let key = |finding: &Finding| {
        let is_shared = crate::Lint::named(finding.rule).is_some_and(|lint| lint.has_shared_cause);
        is_shared.then(|| (finding.rule, finding.severity.name(), finding.message.clone()))
    };
    let mut groups: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for (key, finding) in findings.iter().filter_map(|finding| Some((key(finding)?, finding))) {
        groups.entry(key).or_default().push(finding.path.clone());
    }
    let folded = findings.into_iter().filter_map(|mut finding| {
        let Some(paths) = key(&finding).map(|key| &groups[&key]).filter(|paths| paths.len() > FEW) else {
            return Some(finding);
        };
        (paths[0] == finding.path).then(|| {
            let names = paths.iter().filter_map(|path| path.parent()?.file_name()?.to_str());
            finding.message = format!(
                "{}. The same goes for all of these {} skills: {}",
                finding.message,
                paths.len(),
                listed(names)
            );
            Finding { also: paths[1..].to_vec(), ..finding }
        })
    });
    folded.collect()
}
