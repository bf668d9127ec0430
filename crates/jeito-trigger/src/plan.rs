//! Which skills are tested, with which prompts, and against which catalog.

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeito_core::{
    Caller, Catalog, Environment, Host, Library, Reason, Rule, Scope, Skill, Standing, State, agents_folder,
    real_path,
};
use jeito_route::Predictor;
use rayon::prelude::*;

use crate::case::Predicted;
use crate::suite::{self, Query};
use crate::{Case, Source, Status};

/// What to test.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Names, or paths with skills at any depth. With none, every skill of the project that has prompts.
    pub skills: Vec<String>,
    /// A file of prompts, in place of those beside the skill.
    pub queries: Option<PathBuf>,
}

/// One host's catalog, and the skills that are tried against it.
pub(crate) struct Stage {
    pub(crate) library: Library,
    /// Each skill's position in the library, and its prompts.
    subjects: Vec<(usize, Vec<Query>)>,
}

/// The skills to test, ready to run.
pub struct Plan {
    pub(crate) stages: Vec<Stage>,
    /// Files of prompts that could not be used, and chosen skills without any. Each fails the run.
    pub faults: Vec<Reason>,
    /// Where a skill is tested otherwise than as it is installed.
    pub remarks: Vec<Reason>,
}

#[derive(Default)]
struct Chosen {
    names: Vec<String>,
    paths: Vec<PathBuf>,
    /// Where the skills under `paths` really are. Another host may reach them by a link.
    real_files: HashSet<PathBuf>,
    queries: Option<Vec<Query>>,
}

impl Chosen {
    fn names(&self, skill: &Skill) -> bool {
        let folder = skill.dir().and_then(Path::file_name).unwrap_or_default();
        self.names
            .iter()
            .any(|name| *name == skill.name || skill.aliases.contains(name) || folder == name.as_str())
    }

    fn points_at(&self, skill: &Skill) -> bool {
        let is_same = |path: &Path, own: &Path| real_path(path) == real_path(own);
        self.paths
            .iter()
            .any(|path| is_same(path, &skill.path) || skill.dir().is_some_and(|dir| is_same(path, dir)))
    }

    fn includes(&self, skill: &Skill, project: &Path) -> bool {
        if self.names.is_empty() && self.paths.is_empty() {
            // The baseline is the project's, so other people's skills are only rivals.
            return skill.needs_trust()
                || skill.plugin.as_ref().is_some_and(|plugin| {
                    (plugin.root.starts_with(project) && project.join(".git").exists())
                        || (!plugin.is_installed && agents_folder(&plugin.root).is_none())
                });
        }
        self.names(skill)
            || self.paths.iter().any(|path| skill.path.starts_with(path))
            || (!self.paths.is_empty() && self.real_files.contains(&real_path(&skill.path)))
    }
}

impl Plan {
    /// It fails if a name is no skill's, or if `selection.queries` cannot be used.
    pub fn new(environment: &Environment, hosts: &[Host], selection: &Selection) -> Result<Self, Reason> {
        let is_path = |word: &&String| {
            environment.resolve(word).exists() && !environment.skill_files_under(Path::new(word)).is_empty()
        };
        let (paths, names): (Vec<&String>, Vec<&String>) = selection.skills.iter().partition(is_path);
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| environment.resolve(path)).collect();
        let files: Vec<PathBuf> = paths.iter().flat_map(|path| environment.skill_files_under(path)).collect();
        let chosen = Chosen {
            names: names.into_iter().map(|name| name.trim_start_matches('/').to_owned()).collect(),
            paths,
            real_files: files.iter().map(|file| real_path(file)).collect(),
            queries: selection
                .queries
                .as_ref()
                .map(|file| own_queries(&environment.resolve(file)))
                .transpose()?,
        };
        let mut environment = environment.clone();
        let own: Vec<PathBuf> = environment.project_dirs().into_iter().chain(environment.home()).collect();
        let is_installed = |file: &PathBuf| {
            agents_folder(file).is_some_and(|(project, _)| own.iter().any(|dir| dir == project))
        };
        environment.candidates.extend(files.into_iter().filter(|file| !is_installed(file)));

        let libraries = Library::discover_each(hosts, &environment);
        let all = || libraries.iter().flat_map(Library::skills);
        for name in &chosen.names {
            let alone = Chosen { names: vec![name.clone()], ..Chosen::default() };
            if !all().any(|skill| alone.names(skill)) {
                libraries.first().map(|library| library.find(name, Caller::User)).transpose()?;
            }
        }
        let is_elsewhere = |skill: &Skill| {
            skill
                .standing
                .reason()
                .is_some_and(|reason| matches!(reason.rule, Rule::OtherAgentsFolder | Rule::SameFile))
        };
        let read_by_some: HashSet<_> =
            all().filter(|skill| !is_elsewhere(skill)).map(Skill::file_id).collect();
        let project = environment.project_root();
        let is_subject = |skill: &Skill| {
            chosen.includes(skill, &project)
                && !(is_elsewhere(skill) && read_by_some.contains(&skill.file_id()))
        };
        let mut plan = Self { stages: Vec::new(), faults: Vec::new(), remarks: Vec::new() };
        let subjects: Vec<_> =
            libraries.iter().map(|library| plan.subjects(library, &chosen, is_subject)).collect();
        for (library, subjects) in libraries.into_iter().zip(subjects) {
            plan.add_stages(library, subjects, &chosen);
        }
        let mut seen = HashSet::new();
        plan.faults.retain(|fault| seen.insert(fault.message.clone()));
        Ok(plan)
    }

    fn subjects(
        &mut self,
        library: &Library,
        chosen: &Chosen,
        is_subject: impl Fn(&Skill) -> bool + Sync,
    ) -> Vec<(usize, Vec<Query>)> {
        let skills = library.skills();
        let mut counts: HashMap<&Path, usize> = HashMap::new();
        for dir in
            skills.iter().filter(|skill| skill.standing.is_loaded()).flat_map(|skill| skill.path.ancestors())
        {
            *counts.entry(dir).or_default() += 1;
        }
        let prompts = |skill: &Skill| match &chosen.queries {
            Some(queries) => (queries.clone(), Vec::new()),
            None => suite::of(skill, |dir| counts.get(dir).is_none_or(|&count| count == 1)),
        };
        let found: Vec<_> = skills
            .par_iter()
            .enumerate()
            .filter(|(_, skill)| is_subject(skill))
            .map(|(at, skill)| (at, prompts(skill)))
            .collect();
        let tested: HashSet<&str> = found
            .iter()
            .filter(|(_, (queries, faults))| !queries.is_empty() || !faults.is_empty())
            .map(|(at, _)| skills[*at].name.as_str())
            .collect();
        // A file of prompts is for one copy: the one that is being written, if there is such a one.
        let has_own_copy =
            |name: &str| library.named(name).any(|copy| copy.needs_trust() && is_subject(copy));
        let mut subjects = Vec::new();
        for (at, (queries, faults)) in found {
            let skill = &skills[at];
            self.faults.extend(faults);
            if !tested.contains(skill.name.as_str()) && (chosen.names(skill) || chosen.points_at(skill)) {
                let message = format!("`{}` has no prompts to test", skill.name);
                self.faults.push(Reason::new(
                    Rule::MissingFile,
                    message,
                    "write them in evals/eval_queries.json beside it, or pass --queries FILE",
                ));
            }
            if !queries.is_empty()
                && (chosen.queries.is_none() || skill.needs_trust() || !has_own_copy(&skill.name))
            {
                subjects.push((at, queries));
            }
        }
        subjects
    }

    /// A skill that must first be woken, or put in its namesake's place, gets a catalog of its own.
    fn add_stages(&mut self, library: Library, subjects: Vec<(usize, Vec<Query>)>, chosen: &Chosen) {
        let (mut plain, mut special) = (Vec::new(), Vec::new());
        for (at, queries) in subjects {
            let (skill, mut environment) = (&library.skills()[at], library.environment().clone());
            let remark = match &skill.standing {
                Standing::Shadowed(reason) if chosen.points_at(skill) || chosen.queries.is_some() => {
                    environment.candidates.push(skill.path.clone());
                    let message = format!(
                        "`{}` is tested in its namesake's place; as installed, {}",
                        skill.name, reason.message
                    );
                    Reason::new(reason.rule, message, reason.hint.clone())
                }
                Standing::Hidden(reason) if reason.rule == Rule::WaitingForPaths => {
                    environment.touched.extend(skill.fields.paths.iter().map(|pattern| example_of(pattern)));
                    Reason::new(
                        reason.rule,
                        format!("`{}` is tested as if a file under its `paths` were open", skill.name),
                        "until then the model does not see it",
                    )
                }
                _ => {
                    plain.push((at, queries));
                    continue;
                }
            };
            let other = Library::discover(library.host(), &environment);
            if let Some(at) =
                other.skills().iter().position(|copy| copy.path == skill.path && copy.standing.is_offered())
            {
                self.remarks.extend((!self.remarks.contains(&remark)).then_some(remark));
                special.push(Stage { library: other, subjects: vec![(at, queries)] });
            } else {
                plain.push((at, queries));
            }
        }
        self.stages.extend(
            (!plain.is_empty()).then_some(Stage { library, subjects: plain }).into_iter().chain(special),
        );
    }

    /// Every case with the offline predictor's verdict, in the order of hosts, skills and prompts.
    pub fn predict(&self) -> Vec<Case> {
        self.stages.iter().enumerate().flat_map(|(number, stage)| stage.predict(number)).collect()
    }
}

impl Stage {
    fn is_uncut(&self) -> bool {
        !self.library.environment().skill_dirs.is_empty()
    }

    /// What the model is shown.
    pub(crate) fn catalog_text(&self) -> String {
        if !self.is_uncut() {
            return self.library.catalog().text;
        }
        let offered = self.library.skills().iter().filter(|skill| skill.standing.is_offered());
        offered.fold(String::new(), |mut text, skill| {
            _ = writeln!(text, "{}", skill.entry());
            text
        })
    }

    /// What a recording depends on. It must be the same in CI, which has other paths and no personal skills.
    fn catalog_hash(&self, catalog: Option<&Catalog>) -> String {
        let text = catalog.map_or_else(
            || self.catalog_text(),
            |catalog| {
                let is_tested = |at| self.subjects.binary_search_by_key(&at, |(subject, _)| *subject).is_ok();
                let own = catalog
                    .entries
                    .iter()
                    .enumerate()
                    .filter(|(at, entry)| entry.skill.needs_trust() || is_tested(*at));
                own.map(|(_, entry)| catalog.line(entry))
                    .filter(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n")
            },
        );
        let environment = self.library.environment();
        let places = [Some(environment.project_root()), environment.home()]
            .into_iter()
            .flatten()
            .filter(|dir| dir.parent().is_some());
        jeito_core::digest(
            places.fold(text, |text, dir| text.replace(&*dir.to_string_lossy(), "")).as_bytes(),
        )
    }

    /// The library as CI finds it: with no variable that could lead to this user's skills or settings.
    fn shared_library(&self) -> Option<Library> {
        let mut environment = self.library.environment().clone();
        environment.home().filter(|_| !self.is_uncut())?;
        environment.variables.retain(|_, value| !Path::new(value).is_absolute());
        Some(Library::discover(self.library.host(), &environment))
    }

    fn predict(&self, number: usize) -> Vec<Case> {
        let (library, environment) = (&self.library, self.library.environment());
        let catalog = (!self.is_uncut()).then(|| library.catalog());
        let predictor = catalog.as_ref().map_or_else(|| Predictor::uncut(library), Predictor::new);
        let catalog_hash = self.catalog_hash(catalog.as_ref());
        let shared = self.shared_library();
        let shared = shared.as_ref().map(|library| (library, Predictor::new(&library.catalog())));
        let offered = shared.iter().flat_map(|(library, _)| library.skills().iter().enumerate());
        let shared_places: HashMap<&Path, usize> =
            offered.filter(|(_, it)| it.standing.is_offered()).map(|(at, it)| (&*it.path, at)).collect();
        let private = library.skills().iter().filter(|skill| {
            skill.scope == Scope::Personal || skill.plugin.as_ref().is_some_and(|plugin| plugin.is_installed)
        });
        let private: Arc<HashSet<String>> = Arc::new(private.map(|skill| skill.name.clone()).collect());
        let case = |at: usize, query: &Query| {
            let (skill, prediction) = (&library.skills()[at], predictor.predict(&query.text, at));
            let unseen = skill
                .standing
                .reason()
                .or_else(|| catalog.as_ref()?.entries[at].reason.as_deref())
                .filter(|_| prediction.is_none());
            let here = Predicted::of(prediction.as_ref(), library);
            let predicted = shared.as_ref().zip(shared_places.get(&*skill.path)).map_or_else(
                || here.clone(),
                |((library, predictor), &at)| {
                    Predicted::of(predictor.predict(&query.text, at).as_ref(), library)
                },
            );
            let is_twin = skill.scope == Scope::Given
                && library.named(&skill.name).filter(|it| it.standing.is_loaded()).nth(1).is_some();
            let folder = skill.path.strip_prefix(environment.project_root()).unwrap_or(&skill.path);
            let (matched, missing) = prediction.map(|it| (it.matched, it.missing)).unwrap_or_default();
            Case {
                host: library.host(),
                skill: skill.name.clone(),
                path: skill.path.clone(),
                query: query.text.clone(),
                should_trigger: query.should_trigger,
                verdict: here.verdict,
                probability: Some(here.probability),
                rival: here.rival,
                source: Source::Proxy,
                status: if unseen.is_some() && query.should_trigger { Status::Unseen } else { Status::Pass },
                matched,
                missing,
                baseline: None,
                tally: None,
                is_stale: false,
                is_name_only: catalog
                    .as_ref()
                    .is_some_and(|catalog| catalog.entries[at].state == State::NameOnly),
                reason: unseen.cloned(),
                predicted,
                key: if is_twin { folder.to_string_lossy().replace('\\', "/") } else { skill.name.clone() },
                place: (number, at),
                catalog_hash: catalog_hash.clone(),
                private_names: Arc::clone(&private),
            }
        };
        self.subjects
            .par_iter()
            .flat_map(|(at, queries)| queries.par_iter().map(|query| case(*at, query)))
            .collect()
    }
}

fn own_queries(file: &Path) -> Result<Vec<Query>, Reason> {
    let mut queries = Vec::new();
    suite::add(&mut queries, suite::read(file, false)?, file).map(|()| queries)
}

/// A path that `pattern` matches, if it is an ordinary glob.
fn example_of(pattern: &str) -> PathBuf {
    let mut path =
        pattern.trim_start_matches("./").trim_start_matches('/').replace("**/", "").replace(['*', '?'], "x");
    while let Some((start, (choices, end))) =
        path.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)))
    {
        path = [start, choices.split(',').next().unwrap_or_default(), end].concat();
    }
    if path.ends_with('/') { Path::new(&path).join("x") } else { path.into() }
}
