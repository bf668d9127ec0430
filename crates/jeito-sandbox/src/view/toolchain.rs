//! Finds what programs outside the system need in order to run, and nothing that lies beside them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::route::Route;
use crate::environment::Variables;
use crate::interpreter::is_executable;

/// What an installation keeps beside its `bin` or `shims`.
const PARTS: &str = "bin lib lib64 libexec include pyvenv.cfg";
/// More parts, for the kind of installation that has the first path. Under the same names, another kind may
/// keep secrets, as `~/.local` does in `share`.
const KINDS: [(&str, &str); 7] = [
    ("shims", "versions version installs plugins pyenv.d rbenv.d nodenv.d"),
    ("conda-meta", "share ssl/cacert.pem ssl/cert.pem ssl/openssl.cnf"),
    ("pyvenv.cfg", "share"),
    ("share/git-core", "share/git-core"),
    ("lib/jvm.cfg", "conf release"),
    ("go.env", "go.env pkg src"),
    ("tools/image", "tools/image tools/user"),
];
/// Launchers that look under `HOME`, which a job does not share: their folder, its variable, and its parts.
const MANAGERS: [(&str, &str, &str, &str); 5] = [
    (".cargo/bin", "RUSTUP_HOME", ".rustup", "toolchains settings.toml update-hashes"),
    (".local/bin", "PYTHONUSERBASE", ".local", "lib"),
    (".volta/bin", "VOLTA_HOME", ".volta", "layout.v3 layout.v4"),
    (".asdf/shims", "ASDF_DATA_DIR", ".asdf", "../.tool-versions"),
    (".local/share/mise/shims", "MISE_DATA_DIR", ".local/share/mise", ""),
];

pub(super) struct Toolchains<'a> {
    pub(super) routes: Vec<Route>,
    pub(super) variables: Variables,
    system: &'a [PathBuf],
    home: Option<&'a Path>,
    seen: BTreeSet<PathBuf>,
}

impl<'a> Toolchains<'a> {
    pub(super) fn new(system: &'a [PathBuf], home: Option<&'a Path>) -> Self {
        Self { routes: Vec::new(), variables: Variables::new(), system, home, seen: BTreeSet::new() }
    }

    /// Adds a folder of the user's `PATH`, and the installations that its links lead to.
    pub(super) fn add_search_folder(&mut self, folder: &Path) {
        let route = Route::to(folder);
        let folder = route.target.clone();
        if self.holds_home(&folder) || !folder.is_dir() {
            return;
        }
        self.routes.push(route);
        if self.is_system(&folder) {
            return;
        }
        self.add_installation(&folder);
        self.add_manager(&folder);
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            // A bare name leads to a neighbour, which is shown already.
            if is_link && fs::read_link(entry.path()).is_ok_and(|text| text.components().count() > 1) {
                let route = Route::to(&entry.path());
                if is_executable(&route.target) {
                    route.target.parent().into_iter().for_each(|folder| self.add_installation(folder));
                    self.routes.push(route);
                }
            }
        }
    }

    /// Adds a program that a script or a project names. They could name any file, so it must be an
    /// executable in a `bin` folder.
    pub(super) fn add_program(&mut self, program: &Path) {
        let route = Route::to(program);
        let Some(folder) = route.target.parent().filter(|folder| folder.ends_with("bin")) else { return };
        if is_executable(&route.target) {
            self.add_installation(folder);
            let named_folder = program.parent().map(|folder| Route::to(folder).target);
            if let Some(folder) = named_folder.filter(|folder| folder.with_file_name("pyvenv.cfg").is_file())
            {
                self.add_installation(&folder);
            }
            self.routes.push(route);
        }
    }

    /// Adds the Python that a virtualenv was made from, whether it links to it or holds a copy.
    pub(super) fn add_virtualenv(&mut self, folder: &Path) {
        self.add_program(&folder.join("bin/python"));
        let settings = super::small_text(&folder.join("pyvenv.cfg")).unwrap_or_default();
        if let Some(base) = settings.lines().find_map(|line| line.strip_prefix("home = /")) {
            let program = Path::new("/").join(base.trim()).join("python3");
            // Were the base a virtualenv too, it could name this one.
            if self.seen.insert(program.clone()) {
                self.add_program(&program);
            }
        }
    }

    fn add_installation(&mut self, programs: &Path) {
        let Some(prefix) = programs.parent() else { return };
        let is_usual = programs.ends_with("bin") || programs.ends_with("shims");
        if !is_usual
            || self.is_system(programs)
            || self.holds_home(prefix)
            || !self.seen.insert(prefix.into())
        {
            return;
        }
        let more = KINDS.iter().filter(|(mark, _)| prefix.join(mark).exists()).map(|(_, parts)| *parts);
        let parts = more.chain([PARTS]).flat_map(str::split_whitespace);
        let routes =
            parts.map(|part| prefix.join(part)).filter(|part| part.exists()).map(|part| Route::to(&part));
        self.routes.extend(routes.filter(|route| route.target.starts_with(prefix) && route.target != prefix));
        if prefix.join("pyvenv.cfg").is_file() {
            self.add_virtualenv(prefix);
        }
    }

    fn add_manager(&mut self, programs: &Path) {
        let Some(home) = self.home else { return };
        for (_, variable, folder, parts) in MANAGERS.iter().filter(|manager| home.join(manager.0) == programs)
        {
            let folder = home.join(folder);
            self.routes.extend(parts.split_whitespace().map(|part| Route::to(&folder.join(part))));
            self.variables.insert(variable.into(), folder.into());
        }
    }

    fn is_system(&self, path: &Path) -> bool {
        let contains = |folder: &Path| path.starts_with(folder);
        self.system.iter().any(|folder| contains(folder))
            && !self.home.is_some_and(|home| contains(home) && home.parent().is_some())
    }

    fn holds_home(&self, folder: &Path) -> bool {
        folder.parent().is_none() || self.home.is_some_and(|home| home.starts_with(folder))
    }
}
