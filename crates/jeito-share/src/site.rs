//! A project or the home folder, as a place where skills are installed.

use std::fs::File;
use std::path::{Path, PathBuf};

use jeito_core::{
    Environment, Host, Installation, Library, Reason, Rule, Skill, Standing, digest, real_path,
};

use crate::lock::Lock;
use crate::memory::Memory;
use crate::placement::Placer;
use crate::settings::{read_versioned, user_folder, versioned};
use crate::transaction::{self, Content, Operation, unwritable};
use crate::{Change, bases, tree};

/// Where skills are installed. While it is open, other runs wait.
pub struct Site {
    pub(crate) environment: Environment,
    pub(crate) root: PathBuf,
    pub(crate) is_personal: bool,
    pub(crate) lock: Lock,
    /// The user's folder for bases and backups.
    pub(crate) data: PathBuf,
    pub(crate) memory: Memory,
    journal: PathBuf,
    /// Where the files went that were replaced in finishing an interrupted run, if there was one.
    pub recovered: Option<PathBuf>,
    _guard: File,
}

/// What one host makes of an installed skill.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sighting {
    /// The skill.
    pub name: String,
    /// The host.
    pub host: Host,
    /// Whether the skill is installed for that host. Another host in use is asked only about user-only skills.
    pub is_chosen: bool,
    /// Why it is not as meant: the host does not load it, or offers a user-only skill to its model.
    pub fault: Option<Reason>,
}

impl Site {
    /// Opens the project, or with `is_personal` the home folder. A run that was interrupted is finished first.
    pub fn open(environment: &Environment, is_personal: bool) -> Result<Self, Reason> {
        let (data, state) = (
            user_folder(environment, "XDG_DATA_HOME", ".local/share")?,
            user_folder(environment, "XDG_STATE_HOME", ".local/state")?,
        );
        let home = environment.home().map(|home| real_path(&home));
        let root = home.clone().filter(|_| is_personal).unwrap_or_else(|| project_root(environment));
        std::fs::create_dir_all(&root).map_err(|error| unwritable(&root, &error))?;
        let guard = transaction::hold(&root)?;
        // The journal is the user's: one that a project brought along could name any path.
        let journal = state.join(format!(
            "sites/{}.json",
            &digest(root.as_os_str().as_encoded_bytes())["sha256:".len()..][..16]
        ));
        let mut site = Self {
            environment: environment.clone(),
            is_personal: Some(&root) == home.as_ref(),
            root,
            lock: Lock::default(),
            data,
            memory: Memory::default(),
            journal,
            recovered: None,
            _guard: guard,
        };
        let rescue = site.new_backup("interrupted");
        site.recovered = transaction::recover(&site.journal, &rescue)?.then_some(rescue);
        transaction::clear_probe(&site.root);
        site.memory = read_versioned(&site.journal.with_extension("toml"))?;
        site.lock = Lock::read(&site.lock_file())?;
        Ok(site)
    }

    /// The path of `jeito.lock`.
    pub fn lock_file(&self) -> PathBuf {
        self.root.join(if self.is_personal { ".agents/jeito.lock" } else { "jeito.lock" })
    }

    /// The names in the lock.
    pub fn names(&self) -> Vec<String> {
        self.lock.skills.keys().cloned().collect()
    }

    /// The folder of the one copy of a skill.
    pub fn folder(&self, name: &str) -> PathBuf {
        self.store().join(name)
    }

    pub(crate) fn store(&self) -> PathBuf {
        real_path(&self.root.join(".agents/skills"))
    }

    pub(crate) fn installation(&self, host: Host) -> Installation {
        host.installation(&self.environment, (!self.is_personal).then_some(&self.root))
    }

    fn new_backup(&self, name: &str) -> PathBuf {
        let now = self.environment.now.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        self.data.join("backups").join(format!("{}-{}", name.replace(':', "-"), now.as_millis()))
    }

    /// Makes all the changes, or none. Returns the folders in which edits that they discard or merge are kept.
    pub fn apply(&mut self, changes: &[Change]) -> Result<Vec<PathBuf>, Reason> {
        let (mut placer, mut lock, mut backups) = (Placer::new(self), self.lock.clone(), Vec::new());
        let (mut kept, mut memory) = (Vec::new(), self.memory.clone());
        for change in changes {
            let found = self.inspect_for(change)?;
            if found.hashes() != change.found {
                return Err(Reason::new(
                    Rule::LocalEdits,
                    format!("`{}` was edited meanwhile, so nothing was changed", change.name),
                    "run the command again",
                ));
            }
            match change.entry.as_ref().filter(|entry| !entry.is_own()) {
                Some(entry) => memory.note(&change.name, &entry.expected()),
                None => memory.forget(&change.name),
            }
            match placer.place(change, &found)? {
                Some(entry) => lock.skills.insert(change.name.clone(), entry),
                None => lock.skills.remove(&change.name),
            };
            for (number, folder) in found.folders().filter(|_| change.keeps_backup).enumerate() {
                let target = self.new_backup(&format!("{}{}", change.name, "-copy".repeat(number)));
                backups.push(target.clone());
                kept.push(Operation { target, content: Content::Folder(folder.tree.clone(), Vec::new()) });
            }
            for (files, is_shared) in &change.bases {
                let target = self.base_file(&tree::hashes(files), *is_shared && !self.is_personal);
                if !target.exists() && kept.iter().all(|other| other.target != target) {
                    let bytes = bases::packed(files).map_err(|error| unwritable(&target, &error.into()))?;
                    kept.push(Operation {
                        target: self.confined(&target, *is_shared)?,
                        content: Content::File(bytes),
                    });
                }
            }
        }
        kept.extend(placer.finish());
        let in_use = |lock: &Lock| {
            lock.skills
                .values()
                .flat_map(|entry| [entry.files.clone(), entry.expected()])
                .map(|files| self.base_file(&files, true))
                .collect::<std::collections::BTreeSet<_>>()
        };
        for target in in_use(&self.lock).difference(&in_use(&lock)).filter(|file| file.exists()) {
            kept.push(Operation { target: self.confined(target, true)?, content: Content::Nothing });
        }
        if lock != self.lock {
            kept.push(Operation {
                target: self.confined(&self.lock_file(), true)?,
                content: Content::File(lock.text().into_bytes()),
            });
        }
        if memory != self.memory {
            kept.push(Operation {
                target: self.journal.with_extension("toml"),
                content: Content::File(versioned(&memory).into_bytes()),
            });
        }
        if !kept.is_empty() {
            transaction::run(&kept, &self.journal)?;
        }
        (self.lock, self.memory) = (lock, memory);
        Ok(backups)
    }

    /// Where `path` really is. With `is_projects`, a link of a cloned project's must not lead out of it.
    pub(crate) fn confined(&self, path: &Path, is_projects: bool) -> Result<PathBuf, Reason> {
        let real = real_path(path);
        if is_projects
            && !self.is_personal
            && (!real.starts_with(&self.root) || real.starts_with(self.root.join(".git")))
        {
            let message = format!("{} leads to {}, outside the project", path.display(), real.display());
            return Err(Reason::new(
                Rule::LinkLeavesSkill,
                message,
                "replace that link, or install for yourself with -g",
            ));
        }
        Ok(real)
    }

    /// Asks the profile of each host that these skills are installed for.
    pub fn confirm(&self, names: &[&str]) -> Vec<Sighting> {
        let mut environment = self.environment.clone();
        (environment.working_dir, environment.skill_dirs) = (self.root.clone(), Vec::new());
        let mut sightings = Vec::new();
        for &host in Host::ALL {
            let is_chosen =
                |name: &str| self.lock.skills.get(name).is_some_and(|entry| entry.hosts().contains(&host));
            let is_user_only = |name: &str| {
                std::fs::read(self.folder(name).join(tree::SKILL_FILE))
                    .is_ok_and(|bytes| Host::Jeito.parse(&bytes).fields.user_only)
            };
            let is_in_use = host.is_in_use(&environment);
            let names: Vec<&str> = names
                .iter()
                .copied()
                .filter(|name| is_chosen(name) || (is_in_use && is_user_only(name)))
                .collect();
            let Some(library) = (!names.is_empty()).then(|| Library::discover(host, &environment)) else {
                continue;
            };
            let place = self.installation(host).folder.unwrap_or_else(|| self.root.join(".agents/skills"));
            let seen = names.into_iter().map(|name| Sighting {
                name: name.to_owned(),
                host,
                is_chosen: is_chosen(name),
                fault: fault(&library, library.at_path(place.join(name))),
            });
            sightings.extend(seen.filter(|it| {
                it.is_chosen || it.fault.as_ref().is_some_and(|fault| fault.rule == Rule::UserOnly)
            }));
        }
        sightings
    }
}

fn fault(library: &Library, skill: Option<&Skill>) -> Option<Reason> {
    let Some(skill) = skill else {
        return Some(Reason::new(Rule::WrongFolder, "it does not find the skill", "ask `jeito why`"));
    };
    let is_user_only = library.source(skill).is_ok_and(|bytes| Host::Jeito.parse(&bytes).fields.user_only);
    let clash = || {
        skill
            .problems
            .iter()
            .map(|problem| &problem.reason)
            .find(|reason| reason.rule == Rule::DuplicateName)
            .cloned()
    };
    match &skill.standing {
        Standing::Offered | Standing::NameOnly(_) if is_user_only => Some(Reason::new(
            Rule::UserOnly,
            "its model is offered this user-only skill",
            library.host().user_only_hint().replace("NAME", &skill.name),
        )),
        Standing::Offered | Standing::NameOnly(_) => clash(),
        Standing::Hidden(reason) if reason.rule == Rule::WaitingForPaths => None,
        Standing::Hidden(reason) | Standing::Skipped(reason)
            if is_user_only && matches!(reason.rule, Rule::UserOnly | Rule::SwitchedOff) =>
        {
            None
        }
        Standing::Hidden(reason) | Standing::Skipped(reason) | Standing::Shadowed(reason) => {
            Some(reason.clone())
        }
    }
}

/// The nearest folder with a lock, or else the project's root.
fn project_root(environment: &Environment) -> PathBuf {
    let root = environment.project_root();
    let locked = environment.project_dirs().into_iter().find(|dir| dir.join("jeito.lock").exists());
    real_path(&locked.unwrap_or(root))
}
