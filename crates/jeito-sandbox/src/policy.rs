//! What a job may touch.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Error, Job, Outcome};

/// What a job may read, write and reach. Relative paths start at `working_dir`.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Where the job starts. It is readable, unless it is the home folder or above it.
    pub working_dir: PathBuf,
    /// The way by which the user's shell reached the working directory. Its links exist for the job too.
    pub typed_dir: Option<PathBuf>,
    /// The user's real home folder.
    pub home: Option<PathBuf>,
    /// The user's `PATH`, to find interpreters and programs.
    pub search_path: String,
    /// More files and folders to read. Naming a `.env` file here makes it readable.
    pub read: Vec<PathBuf>,
    /// Files and folders to write. A missing one is created, as a folder.
    pub write: Vec<PathBuf>,
    /// Relative names, such as `.claude` or `.github/skills`, that cannot be written or created in any folder.
    /// Git's hooks and configuration are protected without being listed.
    pub protected_names: Vec<PathBuf>,
    /// Paths, present or absent, that are never writable.
    pub protected_paths: Vec<PathBuf>,
    /// Files and folders that cannot be read, even inside a readable folder.
    pub hidden: Vec<PathBuf>,
    /// Readable scripts, or folders of them. On Linux, the job sees those that were saved for Windows with LF
    /// endings and no byte order mark.
    pub scripts: Vec<PathBuf>,
    /// Whether IP networking is open. The host's Unix sockets stay closed.
    pub network: bool,
    /// Variables to set on top of `PATH`, `HOME`, `TMPDIR`, `LANG` and a few that tools need.
    pub variables: BTreeMap<String, String>,
    /// The names of the caller's own variables, so that [`Blocked::Variable`](crate::Blocked::Variable) can
    /// name one that a job missed.
    pub withheld_variables: Vec<String>,
    /// Limits on time, memory and output.
    pub limits: Limits,
    /// When false, only the limits, the capture of output and the clean environment apply.
    pub is_confined: bool,
}

/// How much a job may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Wall time. Two minutes by default.
    pub time: Duration,
    /// Memory in use by all its processes, and also the size of its temporary folder. 2 GiB by default.
    pub memory_bytes: u64,
    /// How much of each stream is kept. 1 MiB by default.
    pub output_bytes: usize,
}

impl Limits {
    /// The most processes and threads that a job may have at once.
    pub const TASKS: u64 = 1024;
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_mins(2), memory_bytes: 2 << 30, output_bytes: 1 << 20 }
    }
}

impl Policy {
    /// No network, no variables, and nothing writable but a private temporary folder.
    pub fn new(working_dir: impl Into<PathBuf>) -> Self {
        Self {
            working_dir: working_dir.into(),
            typed_dir: None,
            home: None,
            search_path: "/usr/local/bin:/usr/bin:/bin".into(),
            read: Vec::new(),
            write: Vec::new(),
            protected_names: Vec::new(),
            protected_paths: Vec::new(),
            hidden: Vec::new(),
            scripts: Vec::new(),
            network: false,
            variables: BTreeMap::new(),
            withheld_variables: Vec::new(),
            limits: Limits::default(),
            is_confined: true,
        }
    }

    /// The words that one would type before a script's path to run it. `None` if it cannot run.
    pub fn typed_interpreter(&self, job: &Job) -> Option<Vec<String>> {
        cfg_select! {
            unix => { crate::interpreter::as_typed(self, job) }
            _ => { None }
        }
    }

    /// Runs `job` to its end. An error means that it never started.
    #[cfg(unix)]
    pub fn run(&self, job: &Job) -> Result<Outcome, Error> {
        let working_dir = std::path::absolute(&self.working_dir).ok().filter(|folder| folder.is_dir());
        let working_dir = working_dir.ok_or_else(|| {
            Error::new(
                format!("{} is not a folder", self.working_dir.display()),
                "check the working directory",
            )
        })?;
        let policy = &Self { working_dir, ..self.clone() };
        let line = crate::interpreter::command_line(policy, job)?;
        crate::environment::check(policy, &line)?;
        let mut outcome = policy.run_line(job, &line)?;
        crate::interpreter::check_support(job, &line, &outcome)?;
        crate::line_endings::explain(&mut outcome, job.merges_errors);
        Ok(outcome)
    }

    #[cfg(unix)]
    fn run_line(&self, job: &Job, line: &crate::interpreter::CommandLine) -> Result<Outcome, Error> {
        if !self.is_confined {
            return crate::plain::run_unconfined(self, job, line);
        }
        cfg_select! {
            all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
                crate::linux::run(self, job, line)
            }
            target_os = "macos" => { crate::macos::run(self, job, line) }
            _ => {
                Err(Error::new("this system has no sandbox", "pass --no-sandbox to run a script that you trust"))
            }
        }
    }

    /// Refuses, since this system has no sandbox.
    #[cfg(not(unix))]
    pub fn run(&self, _: &Job) -> Result<Outcome, Error> {
        Err(Error::new("scripts cannot be run on this system", "use Linux or macOS; on Windows, use WSL 2"))
    }
}
