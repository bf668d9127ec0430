//! Works out which of the machine's files a job sees, on any system. A backend then enforces it.

pub(crate) mod git;
pub(crate) mod guard;
pub(crate) mod route;
mod survey;
mod system;
mod toolchain;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use self::git::Git;
use self::guard::{Change, Guard};
use self::route::Route;
use self::survey::Survey;
use self::toolchain::Toolchains;
use crate::environment::Variables;
use crate::interpreter::{self, CommandLine};
use crate::{Error, Policy};

/// A job has its own processes, devices and temporary space in these, whatever the policy says.
const RESERVED_FOLDERS: [&str; 3] = ["/proc", "/dev", "/.sandbox"];
const LARGEST_TEXT_BYTES: u64 = 64 << 20;

/// Every path here is absolute and free of links.
pub(crate) struct View {
    pub(crate) working_dir: PathBuf,
    pub(crate) home: Option<PathBuf>,
    pub(crate) readable: BTreeSet<PathBuf>,
    pub(crate) writable: BTreeSet<PathBuf>,
    /// The links that lead to those, with their text.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
    /// A home folder that lies inside the system's, and is not readable along with it.
    pub(crate) covered_home: Option<PathBuf>,
    /// What cannot be read, though inside something readable.
    pub(crate) masked: BTreeSet<PathBuf>,
    /// The part of `masked` that no flag opens.
    pub(crate) hidden: BTreeSet<PathBuf>,
    pub(crate) guard: Guard,
    pub(crate) variables: Variables,
    /// Files to put in the job's own home folder.
    pub(crate) home_files: Vec<(&'static str, String)>,
    /// What the policy names under the real home folder, so that `~` finds it in the job's too.
    pub(crate) home_links: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    pub(crate) fn of(policy: &Policy, line: &CommandLine) -> Result<Self, Error> {
        let resolve = |path: &PathBuf| Route::to(&policy.working_dir.join(path)).target;
        let working_dir = Route::to(&policy.working_dir).target;
        let mut view = Self {
            guard: Guard::new(&working_dir, &policy.protected_names),
            working_dir,
            home: policy.home.as_ref().map(resolve),
            readable: BTreeSet::new(),
            writable: BTreeSet::new(),
            links: BTreeMap::new(),
            covered_home: None,
            masked: BTreeSet::new(),
            hidden: policy.hidden.iter().map(resolve).collect(),
            variables: Variables::from([("GIT_OPTIONAL_LOCKS".into(), "0".into())]),
            home_files: Vec::new(),
            home_links: BTreeMap::new(),
        };
        let (read, write) = view.add_grants(policy)?;
        let roots = view.survey_roots(&write);
        let survey = Survey::of(roots, &view.guard.first_components())?;
        view.add_programs(policy, line, &survey);
        view.add_masks(&survey, &read, &write);

        let (home, working_dir) = (view.home.clone(), view.working_dir.clone());
        let git = Git::new(home.as_deref(), &working_dir);
        if !write.is_empty() {
            git.protect(&mut view.guard, &survey, &write)?;
        }
        for path in &policy.protected_paths {
            view.guard.seal(&policy.working_dir.join(path));
        }
        view.guard.add_survey(&survey);
        for path in view.masked.iter().chain(&survey.env_files).filter(|path| !read.contains(path)) {
            if view.masked.contains(&Route::to(path).target) {
                view.guard.pin(path);
            }
        }
        for path in &policy.hidden {
            view.guard.pin(&policy.working_dir.join(path));
        }
        view.add_writable(write)?;
        view.home_files = vec![
            (".gitconfig", git.private_config()),
            (".config/git/ignore", git.private_ignores(view.masked.iter())),
        ];
        if !policy.network && !view.home_links.contains_key(Path::new(".npmrc")) {
            // Otherwise every npm command looks for a newer npm, and seems to want the network.
            view.home_files.push((".npmrc", "update-notifier=false\n".into()));
        }
        Ok(view)
    }

    /// Makes readable what the policy names. Returns what it names for reading, and for writing.
    fn add_grants(&mut self, policy: &Policy) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
        let start = Route::to(&policy.working_dir);
        let is_closed = self.holds_home(&start.target);
        if is_closed {
            self.links.extend(start.links);
        } else {
            self.grant(start)?;
        }
        let (mut read, mut write) = (Vec::new(), Vec::new());
        for path in &policy.read {
            read.push(self.grant(Route::to(&policy.working_dir.join(path)))?);
        }
        for route in policy.write.iter().map(|path| Route::to(&policy.working_dir.join(path))) {
            if !is_closed {
                self.check_stays_in_project(&route)?;
            }
            if !(is_closed && self.holds_home(&route.target)) {
                write.push(self.grant(route)?);
            }
        }
        if let Some(repository) =
            git::repository_of(&self.working_dir).filter(|it| !is_closed && !self.holds_home(it))
        {
            // It stands in for the `.git` folder of an ordinary checkout.
            let repository = self.grant(Route::to(&repository))?;
            write.extend(write.contains(&self.working_dir).then_some(repository));
        }
        let typed =
            policy.typed_dir.as_deref().map(Route::to).filter(|route| route.target == self.working_dir);
        self.links.extend(typed.into_iter().flat_map(|route| route.links));
        for path in policy.read.iter().chain(&policy.write).map(|path| policy.working_dir.join(path)) {
            let relative = policy.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
            if let Some(relative) = relative.filter(|relative| !relative.iter().any(|part| part == "..")) {
                self.home_links.insert(relative.into(), path.clone());
            }
        }
        Ok((read, write))
    }

    /// The project's author, or an earlier job, may have chosen where one of its links leads.
    fn check_stays_in_project(&self, route: &Route) -> Result<(), Error> {
        match route.links.iter().find(|(link, _)| link.starts_with(&self.working_dir)) {
            Some((link, _)) if !route.target.starts_with(&self.working_dir) => Err(Error::new(
                format!(
                    "{} is a link that leads out of the project, to {}",
                    link.display(),
                    route.target.display()
                ),
                "if the script should write there, give --write that path",
            )),
            _ => Ok(()),
        }
    }

    fn grant(&mut self, route: Route) -> Result<PathBuf, Error> {
        let target = route.target.clone();
        if target.parent().is_none() || is_reserved(&target) {
            return Err(Error::new(
                format!("{} cannot be opened to a sandbox", target.display()),
                "name the folders that the script needs, or pass --no-sandbox",
            ));
        }
        self.show(route);
        Ok(target)
    }

    fn show(&mut self, route: Route) {
        self.links.extend(route.links);
        self.readable.insert(route.target);
    }

    pub(crate) fn holds_home(&self, folder: &Path) -> bool {
        folder.parent().is_none() || self.home.as_ref().is_some_and(|home| home.starts_with(folder))
    }

    /// What is writable, and what is granted of the working directory.
    fn survey_roots(&self, write: &[PathBuf]) -> Vec<PathBuf> {
        let mut roots: BTreeSet<&PathBuf> = write.iter().collect();
        roots.extend(self.readable.iter().filter(|path| path.starts_with(&self.working_dir)));
        roots.extend(Some(&self.working_dir).filter(|folder| is_within(&self.readable, folder)));
        let mut roots: Vec<PathBuf> = roots.into_iter().cloned().collect();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        roots
    }

    fn add_programs(&mut self, policy: &Policy, line: &CommandLine, survey: &Survey) {
        let system_routes = system::routes(policy.network);
        let system: Vec<PathBuf> = system_routes.iter().map(|route| route.target.clone()).collect();
        let home = self.home.clone();
        self.covered_home = home.clone().filter(|home| {
            // A service account's home is often one of the system's own folders.
            let is_inside = |folder: &PathBuf| home.starts_with(folder) && home != folder;
            let is_nominal = home.ends_with("bin") || home.ends_with("sbin") || !home.is_dir();
            system.iter().any(is_inside) && !is_nominal && !is_within(&self.readable, home)
        });
        let mut toolchains = Toolchains::new(&system, home.as_deref());
        for folder in interpreter::search_folders(policy) {
            // An earlier job may have chosen where a folder of the project leads.
            let route = Route::to(folder);
            let mut steps = route.links.iter().map(|(link, _)| link).chain([&route.target]);
            if !steps.any(|step| is_within(&self.readable, step)) {
                toolchains.add_search_folder(folder);
            }
        }
        toolchains.add_program(&line.program);
        for folder in &survey.virtualenvs {
            toolchains.add_virtualenv(folder);
        }
        self.variables.extend(toolchains.variables);
        for route in system_routes.into_iter().chain(toolchains.routes) {
            if !is_reserved(&route.target) {
                self.show(route);
            }
        }
    }

    fn add_masks(&mut self, survey: &Survey, read: &[PathBuf], write: &[PathBuf]) {
        let in_project = survey.env_files.iter().filter(|file| file.starts_with(&self.working_dir));
        let secrets = in_project.map(|file| Route::to(file).target);
        let secrets = secrets.filter(|file| file.is_file() && !survey::is_sample(file));
        // A read-only mount does not stop writes to a named pipe.
        let pipes = survey.pipes.iter().filter(|pipe| !write.iter().any(|folder| pipe.starts_with(folder)));
        let masks = secrets.chain(pipes.cloned()).filter(|path| !read.contains(path));
        self.masked = masks.chain(survey.unlisted.iter().chain(&self.hidden).cloned()).collect();
        self.readable.retain(|path| !is_within(&self.hidden, path));
    }

    fn add_writable(&mut self, write: Vec<PathBuf>) -> Result<(), Error> {
        for path in write {
            let is_open = |folder: &Path| folder.exists() || self.guard.permits(Change::Make, folder);
            if self.guard.is_sealed(&path) || is_within(&self.masked, &path) || !path.ancestors().all(is_open)
            {
                continue;
            }
            if !path.exists() {
                fs::create_dir_all(&path).map_err(|error| {
                    Error::new(
                        format!("cannot create {}: {error}", path.display()),
                        "check the path after --write",
                    )
                })?;
            }
            self.writable.insert(path);
        }
        self.readable.retain(|path| path.exists());
        Ok(())
    }

    pub(crate) fn can_read(&self, path: &Path) -> bool {
        let is_shown = |folder: &&Path| self.readable.contains(*folder);
        let nearest =
            path.ancestors().find(|folder| is_shown(folder) || self.covered_home.as_deref() == Some(folder));
        nearest.as_ref().is_some_and(is_shown) && !is_within(&self.masked, path)
    }
}

pub(crate) fn is_within(folders: &BTreeSet<PathBuf>, path: &Path) -> bool {
    path.ancestors().any(|folder| folders.contains(folder))
}

pub(crate) fn is_reserved(path: &Path) -> bool {
    RESERVED_FOLDERS.iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}

/// Reads a file that a job may have made, without hanging on a pipe or filling the memory.
pub(crate) fn small_file(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    bytes_of(File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?)
}

pub(crate) fn small_text(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&small_file(path)?).into())
}

pub(crate) fn text_of(file: impl Read) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes_of(file)?).into())
}

fn bytes_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(LARGEST_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
