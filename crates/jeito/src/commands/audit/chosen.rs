//! Which skills to audit. One that a host would skip counts too, since another host or version may load it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use jeito_core::{Library, Skill};

use crate::context::{Context, no_such_skill};
use crate::failure::Failure;

pub(super) struct Chosen {
    pub(super) name: String,
    /// Its `SKILL.md`.
    pub(super) path: PathBuf,
    /// Its folder, or its file if it has no folder of its own.
    pub(super) root: PathBuf,
}

impl Chosen {
    fn at(path: PathBuf) -> Self {
        let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
        let root = path.parent().filter(|_| is_skill_file).unwrap_or(&path).to_owned();
        let name = if root == path { root.file_stem() } else { root.file_name() };
        Self { name: name.unwrap_or_default().to_string_lossy().into_owned(), path, root }
    }

    fn installed(skill: &Skill) -> Self {
        let chosen = Self::at(skill.path.clone());
        if skill.name.is_empty() { chosen } else { Self { name: skill.name.clone(), ..chosen } }
    }

    /// The folder that its audit's paths start from.
    pub(super) fn dir(&self) -> &Path {
        self.root.parent().filter(|_| self.root == self.path).unwrap_or(&self.root)
    }

    /// The one among `older` that has its folder's name and the most of its path.
    pub(super) fn counterpart<'a>(&self, older: &ByFolder<'a>) -> Option<&'a Chosen> {
        let shared = |other: &&Chosen| {
            self.root.iter().rev().zip(other.root.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        older.get(self.root.file_name()?)?.iter().copied().max_by_key(shared)
    }
}

/// Skills by the name of their folder, since what a host calls one is not known of a copy elsewhere.
type ByFolder<'a> = HashMap<&'a OsStr, Vec<&'a Chosen>>;

pub(super) fn by_folder(skills: &[Chosen]) -> ByFolder<'_> {
    let mut index = ByFolder::new();
    for skill in skills {
        index.entry(skill.root.file_name().unwrap_or_default()).or_default().push(skill);
    }
    index
}

/// The skills under or named by `wanted`, or else all that any host finds.
pub(super) fn find(wanted: &[PathBuf], context: &Context) -> Result<Vec<Chosen>, Failure> {
    let libraries = std::cell::LazyCell::new(|| context.discover_each(context.chosen_or_all_hosts()));
    let mut skills = Vec::new();
    if wanted.is_empty() {
        // One library at a time, since each may be large and most skills are in several.
        let mut seen = HashSet::new();
        for &host in context.chosen_or_all_hosts() {
            let library = Library::discover(host, &context.environment);
            skills.extend(
                library
                    .skills()
                    .iter()
                    .filter(|skill| seen.insert(skill.path.clone()))
                    .map(Chosen::installed),
            );
        }
    }
    for written in wanted {
        let (path, before) = (context.environment.resolve(written), skills.len());
        if path.is_dir() {
            skills.extend(under(&path).into_iter().map(Chosen::at));
        } else if path.symlink_metadata().is_ok() {
            skills.push(Chosen::at(path));
        } else {
            let name = written.to_string_lossy();
            skills.extend(libraries.iter().flat_map(|library| library.named(&name)).map(Chosen::installed));
        }
        if skills.len() == before {
            let vetting = "give a folder with skills, or a name that `jeito list` shows; to vet a repository, run `jeito add SOURCE --dry-run`";
            return Err(no_such_skill(written, *libraries, vetting));
        }
    }
    let mut seen = HashSet::new();
    skills.retain(|skill| seen.insert(skill.root.canonicalize().unwrap_or_else(|_| skill.root.clone())));
    skills.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(skills)
}

/// Every `SKILL.md` under `top`. Discovery passes over hidden folders and `node_modules`, and an audit must not.
fn under(top: &Path) -> Vec<PathBuf> {
    let (mut found, mut linked, mut pending) = (Vec::new(), Vec::new(), vec![top.to_owned()]);
    while let Some(dir) = pending.pop() {
        // Its audit then says that it could not be read.
        let Ok(listing) = dir.read_dir() else {
            found.push(dir.join("SKILL.md"));
            continue;
        };
        for entry in listing.flatten() {
            let (name, kind) = (entry.file_name(), entry.file_type());
            if name.eq_ignore_ascii_case("SKILL.md") && !kind.as_ref().is_ok_and(std::fs::FileType::is_dir) {
                found.push(entry.path());
            } else if kind.as_ref().is_ok_and(std::fs::FileType::is_dir) && name != ".git" {
                pending.push(entry.path());
            } else if kind.is_ok_and(|kind| kind.is_symlink()) {
                linked.push(entry.path().join("SKILL.md"));
            }
        }
    }
    // Installers link a skill's folder into place. A link from within a skill is that skill's finding instead.
    let dirs: HashSet<&Path> = found.iter().filter_map(|file| file.parent()).collect();
    linked.retain(|file| file.exists() && !file.ancestors().any(|dir| dirs.contains(dir)));
    found.sort();
    linked.sort();
    [found, linked].concat()
}
