//! The process's environment and options, turned into what the library needs.

use std::cell::LazyCell;

use std::path::{Path, PathBuf};

use jeito_core::{Caller, Environment, Host, Library, Reason, Rule, did_you_mean};

use crate::cli::Options;
use crate::config::Config;
use crate::failure::Failure;
use crate::output::Output;

pub(crate) struct Context {
    pub(crate) environment: Environment,
    /// Whether `-C` chose the working directory.
    pub(crate) has_own_directory: bool,
    pub(crate) says_yes: bool,
    /// Those that `--host` names.
    pub(crate) chosen_hosts: Vec<Host>,
}

impl Context {
    pub(crate) fn new(options: Options) -> Result<Self, Failure> {
        let has_own_directory = options.directory.is_some();
        let start = options.directory.unwrap_or_else(|| ".".into());
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let mut environment = Environment::new(folder("-C", &start)?).with_variables(variables);
        let groups = [
            ("--add-dir", &options.added_dirs),
            ("--plugin-dir", &options.plugin_dirs),
            ("--skills", &options.skill_dirs),
        ];
        for (option, dirs) in groups {
            for dir in dirs {
                folder(option, &environment.resolve(dir))?;
            }
        }
        environment.added_dirs = options.added_dirs;
        environment.plugin_dirs = options.plugin_dirs;
        environment.skill_dirs = options.skill_dirs;
        environment.touched = options.touched;
        environment.model = options.model;
        environment.budget = options.budget;
        environment.trusted = options.trust;
        Ok(Self {
            environment,
            has_own_directory,
            says_yes: options.yes,
            chosen_hosts: distinct(options.hosts),
        })
    }

    /// The hosts to judge: those asked for, else those in `jeito.toml`, else those in use or in the lock, else Claude Code.
    pub(crate) fn judged_hosts(&self) -> Result<Vec<Host>, Failure> {
        self.judged_hosts_with(|| jeito_share::locked_hosts(&self.environment))
    }

    /// The same, with other `recorded` hosts than the lock's. A fresh clone has no home folder to tell that by.
    pub(crate) fn judged_hosts_with(
        &self,
        recorded: impl FnOnce() -> Vec<Host>,
    ) -> Result<Vec<Host>, Failure> {
        let mut hosts = self.chosen_hosts.clone();
        if hosts.is_empty() {
            hosts = distinct(Config::find(&self.environment)?.hosts);
        }
        if hosts.is_empty() {
            let recorded = recorded();
            hosts.extend(
                Host::ALL.iter().filter(|host| recorded.contains(host) || host.is_in_use(&self.environment)),
            );
        }
        if hosts.is_empty() {
            hosts.push(Host::ClaudeCode);
        }
        Ok(hosts)
    }

    /// Runs `command` for each host asked for, or for Jeito's own. One host's refusal does not stop the next.
    pub(crate) fn for_each_host(
        &self,
        output: &mut Output,
        mut command: impl FnMut(&Library, &mut Output) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let hosts = if self.chosen_hosts.is_empty() { &[Host::Jeito][..] } else { &self.chosen_hosts };
        let mut outcome = Ok(());
        for &host in hosts {
            if hosts.len() > 1 {
                output.heading(host.id())?;
            }
            let library = self.discover(host);
            output.notes(library.notes())?;
            match command(library, output) {
                Err(Failure::Refused(reason)) => {
                    output.refusal(host, &reason)?;
                    outcome = Err(Failure::Reported);
                }
                other => other?,
            }
        }
        outcome
    }

    /// For an audit, whose reach no file of the project may narrow.
    pub(crate) fn chosen_or_all_hosts(&self) -> &[Host] {
        if self.chosen_hosts.is_empty() { Host::ALL } else { &self.chosen_hosts }
    }

    pub(crate) fn host_or(&self, default: Host) -> Host {
        self.chosen_hosts.first().copied().unwrap_or(default)
    }

    /// Refuses another host for `command`: those are predicted, and never run.
    pub(crate) fn require_own_host(&self, command: &str) -> Result<(), Failure> {
        self.chosen_hosts.iter().find(|host| host.is_predicted()).map_or(Ok(()), |host| {
            Err(Failure::unusable(
                format!("`{command}` works under Jeito's own rules, not those of {}", host.title()),
                "leave out --host",
            ))
        })
    }

    pub(crate) fn own_library(&self, command: &str) -> Result<&'static Library, Failure> {
        self.require_own_host(command).map(|()| self.discover(Host::Jeito))
    }

    /// The absolute path of each of `wanted`, which are paths or installed skills' names.
    pub(crate) fn existing(&self, wanted: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let (hosts, mut paths) = (self.judged_hosts()?, Vec::new());
        let libraries = LazyCell::new(|| self.discover_each(&hosts));
        for path in wanted {
            let (resolved, name, before) =
                (self.environment.resolve(path), path.to_string_lossy(), paths.len());
            if resolved.symlink_metadata().is_ok() {
                paths.push(resolved);
                continue;
            }
            paths.extend(
                libraries.iter().flat_map(|library| library.named(&name)).map(|skill| skill.path.clone()),
            );
            if paths.len() == before {
                let hint = "give a skill's name, file or folder, or a folder above some";
                return Err(no_such_skill(path, *libraries, hint));
            }
        }
        paths.dedup();
        Ok(paths)
    }

    /// The library lives as long as the process: freeing it skill by skill would only delay the exit.
    pub(crate) fn discover(&self, host: Host) -> &'static Library {
        &self.discover_each(&[host])[0]
    }

    pub(crate) fn discover_each(&self, hosts: &[Host]) -> &'static [Library] {
        Library::discover_each(hosts, &self.environment).leak()
    }

    /// The library and the name by which `caller` reaches `skill`, which is a name or a path.
    ///
    /// A path that the host does not search is taken as if installed.
    pub(crate) fn locate<'a>(
        &self,
        library: &'a Library,
        skill: &str,
        caller: Caller,
    ) -> Result<(&'a Library, String), Reason> {
        let path = self.environment.resolve(skill);
        let unknown = match library.find(skill, Caller::Model) {
            Err(reason) if reason.rule == Rule::UnknownSkill && !skill.is_empty() && path.exists() => reason,
            _ => return Ok((library, skill.to_owned())),
        };
        let mut file = path;
        if let Some(found) = library.at_path(&file) {
            // The user may call by path, and so learns why a skill in place is not loaded.
            library.find(&found.path.to_string_lossy(), Caller::User)?;
            if library.find(&found.name, caller).is_ok_and(|named| named.path == found.path) {
                return Ok((library, found.name.clone()));
            }
            file.clone_from(&found.path);
        }
        let mut environment = self.environment.clone();
        environment.skill_dirs = vec![file.clone()];
        let alone: &Library = Box::leak(Box::new(Library::discover(library.host(), &environment)));
        let found = alone.at_path(&file).ok_or(unknown)?;
        Ok((alone, found.name.clone()))
    }
}

/// For an argument that is neither a path with skills nor the name of one in `libraries`.
pub(crate) fn no_such_skill(written: &Path, libraries: &[Library], otherwise: &str) -> Failure {
    let (name, known) =
        (written.to_string_lossy(), libraries.iter().flat_map(Library::skills).map(|skill| &*skill.name));
    let hint = did_you_mean(&name, known).unwrap_or_else(|| otherwise.to_owned());
    Failure::unusable(format!("there is no skill at or called `{name}`"), hint)
}

fn folder(option: &str, path: &Path) -> Result<PathBuf, Failure> {
    let unusable = |cause: String| {
        Failure::unusable(
            format!("cannot use {}: {cause}", path.display()),
            format!("give {option} a folder that exists"),
        )
    };
    let real = path.canonicalize().map_err(|error| unusable(error.to_string()))?;
    if real.is_dir() { Ok(real) } else { Err(unusable("it is not a folder".to_owned())) }
}

fn distinct(hosts: Vec<Host>) -> Vec<Host> {
    let mut seen = std::collections::HashSet::new();
    hosts.into_iter().filter(|host| seen.insert(*host)).collect()
}
