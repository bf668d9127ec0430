//! The skills that one host sees from one working directory.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::host::Profile;
use crate::{Caller, Catalog, Environment, Host, Note, Reason, Rule, Skill, did_you_mean, discover};

/// The skills that a host finds, with those that it loses on the way. The crate's entry point.
pub struct Library {
    host: Host,
    pub(crate) environment: Environment,
    pub(crate) profile: Box<dyn Profile>,
    pub(crate) skills: Vec<Skill>,
    pub(crate) notes: Vec<Note>,
    /// Built on the first lookup, so that listing never pays for it.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

/// The paths, present or absent, at which a change can change a library.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// The folders that are searched. Installed plugins and the targets of links can lie elsewhere.
    pub folders: Vec<PathBuf>,
    /// The files of settings, plugins and trust.
    pub settings: Vec<PathBuf>,
}

impl Library {
    /// Finds and reads the skills. It cannot fail: what goes wrong becomes a skill's
    /// [`standing`](Skill::standing) or one of the [`notes`](Self::notes).
    pub fn discover(host: Host, environment: &Environment) -> Self {
        Self::discover_each(&[host], environment).remove(0)
    }

    /// The library of each of `hosts`, in less time than one by one.
    pub fn discover_each(hosts: &[Host], environment: &Environment) -> Vec<Self> {
        let empty = |&host: &Host| {
            let mut notes = Vec::new();
            let profile = host.profile(environment, &mut notes);
            Self {
                host,
                environment: environment.clone(),
                profile,
                skills: Vec::new(),
                notes,
                by_name: OnceLock::new(),
            }
        };
        let mut libraries: Vec<Self> = hosts.iter().map(empty).collect();
        discover::run(&mut libraries);
        libraries
    }

    /// The host whose view this is.
    pub fn host(&self) -> Host {
        self.host
    }

    /// Where and how it was discovered.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Every skill and near miss, in the catalog's order.
    pub fn skills(&self) -> &[Skill] {
        &self.skills
    }

    /// What concerns the host as a whole, such as a settings file that it ignores.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// What to watch in order to keep it current. Empty for a host that is only predicted.
    pub fn inputs(&self) -> Inputs {
        self.profile.inputs(&self.environment)
    }

    /// Level 1: what the model is told at the start of a conversation.
    pub fn catalog(&self) -> Catalog<'_> {
        Catalog::new(self, &self.environment, self.skills.iter().collect(), true)
    }

    /// The catalog under another budget than the environment's.
    pub fn catalog_within(&self, budget: usize) -> Catalog<'_> {
        let environment = Environment { budget: Some(budget), ..self.environment.clone() };
        Catalog::new(self, &environment, self.skills.iter().collect(), true)
    }

    /// Records that the conversation read or wrote `file`.
    ///
    /// Returns the catalog of the skills that this brings to light, usually none: those whose `paths`
    /// match, and those kept in a sub-folder above the file.
    pub fn touch(&mut self, file: impl AsRef<Path>) -> Catalog<'_> {
        let file = self.environment.resolve(file);
        if !self.profile.is_woken_by(&self.skills, &self.environment, &file) {
            return Catalog::new(self, &self.environment, Vec::new(), false);
        }
        let identity = |skill: &Skill| (skill.name.clone(), skill.path.clone());
        let known: HashSet<(String, PathBuf)> =
            self.skills.iter().filter(|skill| skill.standing.is_offered()).map(identity).collect();
        self.environment.touched.push(file);
        *self = Self::discover(self.host, &self.environment);
        let new = self
            .skills
            .iter()
            .filter(|skill| skill.standing.is_offered() && !known.contains(&identity(skill)));
        Catalog::new(self, &self.environment, new.collect(), false)
    }

    /// An estimate of the tokens in `bytes` bytes of text, for the host's model.
    pub fn estimate_tokens(&self, bytes: u64) -> u64 {
        bytes.div_ceil(self.profile.bytes_per_token())
    }

    /// The skill that `name` reaches for `caller`. The user may also give the path of a skill or its folder.
    ///
    /// The error says why a skill of that name is not loaded, or suggests a similar name. Whether the
    /// caller may call the skill is for [`Self::activate`] to say.
    pub fn find(&self, name: &str, caller: Caller) -> Result<&Skill, Reason> {
        let bare = name.trim().strip_prefix('/').unwrap_or(name.trim());
        let named: Vec<&Skill> = self.named(bare).collect();
        let mut loaded: Vec<&Skill> =
            named.iter().copied().filter(|skill| skill.standing.is_loaded()).collect();
        // A name goes before an alias, and a skill that can answer before one that must refuse.
        let is_hidden_by =
            |skill: &Skill, rule| skill.standing.reason().is_some_and(|reason| reason.rule == rule);
        loaded.sort_by_key(|skill| {
            (
                is_hidden_by(skill, Rule::WaitingForPaths),
                skill.name != bare,
                caller != Caller::User && skill.fields.user_only,
            )
        });
        match loaded[..] {
            [first, second, ..] if first.name == second.name && first.scope == crate::Scope::Given => {
                Err(ambiguous(bare, &loaded))
            }
            [first, ..] => Ok(first),
            [] => {
                match named.first().copied().or_else(|| self.at_path(name).filter(|_| caller == Caller::User))
                {
                    Some(skill) => match skill.standing.reason().filter(|_| !skill.standing.is_loaded()) {
                        Some(reason) => Err(not_loaded(skill, reason)),
                        None => Ok(skill),
                    },
                    None if caller == Caller::User => {
                        Err(self.unknown(bare, |skill| skill.standing.is_loaded()))
                    }
                    // A suggestion must not reveal to the model a skill that is hidden from it.
                    None => Err(self.unknown(bare, |skill| skill.standing.is_offered())),
                }
            }
        }
    }

    /// Every skill and near miss with exactly this name or alias, loaded or not.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Skill> {
        self.index().get(name).into_iter().flatten().map(|&index| &self.skills[index])
    }

    /// The skill whose file or folder is `path`, or else is the same file behind a link.
    pub fn at_path(&self, path: impl AsRef<Path>) -> Option<&Skill> {
        let path = self.environment.resolve(path);
        let is_at = |skill: &&Skill| skill.path == path || skill.dir() == Some(&path);
        self.skills.iter().find(is_at).or_else(|| {
            let real = path
                .canonicalize()
                .ok()
                .filter(|real| real.is_dir() || real.extension().is_some_and(|end| end == "md"))?;
            let is_same = |place: &Path| place.canonicalize().is_ok_and(|place| place == real);
            self.skills.iter().find(|skill| {
                if real.is_dir() { skill.dir().is_some_and(is_same) } else { is_same(&skill.path) }
            })
        })
    }

    fn index(&self) -> &HashMap<String, Vec<usize>> {
        self.by_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::with_capacity(self.skills.len());
            for (position, skill) in self.skills.iter().enumerate() {
                for name in std::iter::once(&skill.name).chain(&skill.aliases) {
                    index.entry(name.clone()).or_default().push(position);
                }
            }
            index
        })
    }

    /// The error for a name that no skill has. It suggests a similar one for which `is_known` holds.
    pub fn unknown(&self, name: &str, is_known: impl Fn(&Skill) -> bool) -> Reason {
        let known = self.skills.iter().filter(|skill| is_known(skill)).map(|skill| &*skill.name);
        let hint =
            did_you_mean(name, known).unwrap_or_else(|| "list the skills to see their names".to_owned());
        Reason::new(Rule::UnknownSkill, format!("{} finds no skill `{name}`", self.host), hint)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library")
            .field("host", &self.host)
            .field("skills", &self.skills)
            .finish_non_exhaustive()
    }
}

fn not_loaded(skill: &Skill, reason: &Reason) -> Reason {
    let line = skill
        .problems
        .iter()
        .find(|problem| problem.reason == *reason)
        .map(|problem| format!(":{}", problem.line));
    let message = format!(
        "`{}` ({}{}) is not loaded: {}",
        skill.name,
        skill.path.display(),
        line.unwrap_or_default(),
        reason.message
    );
    Reason::new(reason.rule, message, reason.hint.clone())
}

fn ambiguous(name: &str, namesakes: &[&Skill]) -> Reason {
    let paths: Vec<_> = namesakes.iter().take(5).map(|skill| skill.path.display().to_string()).collect();
    let more = if namesakes.len() > paths.len() { ", …" } else { "" };
    let message = format!("{} skills are named `{name}`: {}{more}", namesakes.len(), paths.join(", "));
    Reason::new(Rule::AmbiguousName, message, "give the path of the one that you mean")
}
