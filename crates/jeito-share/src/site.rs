//! A project or the home folder, as a place where skills are installed.

use std::fs::File;
use std::path::{Path, PathBuf};

use jeito_core::{Environment, Host, Installation, Reason, Rule, digest, hold_folder, real_path};

use crate::lock::Lock;
use crate::memory::Memory;
use crate::stored::{read_versioned, user_folder};
use crate::transaction::{self, unwritable};

/// Where a site keeps its skills, from its root.
pub(crate) const STORE: &str = ".agents/skills";

pub(crate) const LOCK_FILE: &str = "jeito.lock";

/// The hosts that the project's `jeito.lock` installs for. None if it has no lock, or one that cannot be read.
///
/// It reads that one file, waits for no other run, and writes nothing.
pub fn locked_hosts(environment: &Environment) -> Vec<Host> {
    let lock = locked_root(environment).and_then(|root| Lock::read(&root.join(LOCK_FILE)).ok());
    lock.unwrap_or_default().hosts()
}

/// Where skills are installed. While it is open, other runs wait.
pub struct Site {
    pub(crate) environment: Environment,
    pub(crate) root: PathBuf,
    pub(crate) home: Option<PathBuf>,
    pub(crate) is_personal: bool,
    pub(crate) lock: Lock,
    /// The user's folder for bases and backups.
    pub(crate) data: PathBuf,
    pub(crate) memory: Memory,
    pub(crate) journal: PathBuf,
    /// Where the files went that were replaced in finishing an interrupted run, if there was one.
    pub recovered: Option<PathBuf>,
    _guard: File,
}

impl Site {
    /// Opens the project, or with `is_personal` the home folder. A run that was interrupted is finished first.
    pub fn open(environment: &Environment, is_personal: bool) -> Result<Self, Reason> {
        let (data, state) = (
            user_folder(environment, "XDG_DATA_HOME", ".local/share")?,
            user_folder(environment, "XDG_STATE_HOME", ".local/state")?,
        );
        let home = environment.home().map(|home| real_path(&home));
        let root = home.clone().filter(|_| is_personal).unwrap_or_else(|| {
            real_path(&locked_root(environment).unwrap_or_else(|| environment.project_root()))
        });
        std::fs::create_dir_all(&root).map_err(|error| unwritable(&root, &error))?;
        let guard = hold_folder(&root)?;
        // The journal is the user's: one that a project brought along could name any path.
        let journal = state.join(format!(
            "sites/{}.json",
            &digest(root.as_os_str().as_encoded_bytes())["sha256:".len()..][..16]
        ));
        let mut site = Self {
            environment: environment.clone(),
            is_personal: Some(&root) == home.as_ref(),
            root,
            home,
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
        site.memory = read_versioned(&site.memory_file())?;
        site.lock = Lock::read(&site.lock_file())?;
        Ok(site)
    }

    /// The path of `jeito.lock`.
    pub fn lock_file(&self) -> PathBuf {
        if self.is_personal { self.root.join(".agents").join(LOCK_FILE) } else { self.root.join(LOCK_FILE) }
    }

    /// The hosts that the lock installs for.
    pub fn hosts(&self) -> Vec<Host> {
        self.lock.hosts()
    }

    pub(crate) fn memory_file(&self) -> PathBuf {
        self.journal.with_extension("toml")
    }

    /// The names in the lock.
    pub fn names(&self) -> Vec<String> {
        self.lock.skills.keys().cloned().collect()
    }

    /// The folder of the one copy of a skill.
    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.store().join(name)
    }

    pub(crate) fn store(&self) -> PathBuf {
        real_path(&self.root.join(STORE))
    }

    pub(crate) fn installation(&self, host: Host) -> Installation {
        host.installation(&self.environment, (!self.is_personal).then_some(&self.root))
    }

    pub(crate) fn new_backup(&self, name: &str) -> PathBuf {
        let now = self.environment.now.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        self.data.join("backups").join(format!("{name}-{}", now.as_millis()))
    }

    /// Where `path` really is. A link that a cloned project brought along must not lead out of it.
    pub(crate) fn confined(&self, path: &Path) -> Result<PathBuf, Reason> {
        let real = real_path(path);
        if !self.is_personal && (!real.starts_with(&self.root) || real.starts_with(self.root.join(".git"))) {
            let message = format!("{} leads to {}, outside the project", path.display(), real.display());
            return Err(Reason::new(
                Rule::LinkLeavesSkill,
                message,
                "replace that link, or install for yourself with -g",
            ));
        }
        Ok(real)
    }
}

/// The nearest folder of the project that has a lock.
fn locked_root(environment: &Environment) -> Option<PathBuf> {
    environment.project_dirs().into_iter().find(|dir| dir.join(LOCK_FILE).exists())
}
