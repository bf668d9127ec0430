//! A project with one skill that every host reads, for the targets to write their input into.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use jeito_core::{Environment, Host, Library};
use tempfile::TempDir;

pub(crate) const NAME: &str = "notes";
pub(crate) const FRONTMATTER: &str =
    "---\nname: notes\ndescription: Drafts release notes from café menus.\narguments: [a, b]\n---\n";

pub(crate) struct Project {
    pub(crate) environment: Environment,
    pub(crate) skill_dir: PathBuf,
    pub(crate) libraries: Vec<Library>,
    _root: TempDir,
}

pub(crate) static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap();
    let skill_dir = root.path().join(".agents/skills").join(NAME);
    for dir in [&skill_dir, &root.path().join(".git"), &root.path().join(".claude")] {
        fs::create_dir_all(dir).unwrap();
    }
    std::os::unix::fs::symlink("../.agents/skills", root.path().join(".claude/skills")).unwrap();
    fs::write(skill_dir.join("SKILL.md"), FRONTMATTER).unwrap();
    let mut environment = Environment::new(root.path());
    environment.trusted = true;
    let libraries = Host::ALL.iter().map(|&host| Library::discover(host, &environment)).collect();
    Project { environment, skill_dir, libraries, _root: root }
});

impl Project {
    pub(crate) fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.skill_dir.join(file), bytes).unwrap();
    }

    pub(crate) fn library(&self, host: Host) -> &Library {
        self.libraries.iter().find(|library| library.host() == host).unwrap()
    }
}
