//! Walks a folder of skills or commands, and keeps each near miss with its reason.

use std::ffi::OsString;
use std::fs::FileType;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::collate::sort_by_name;
use crate::bundle::{DEBRIS, too_many_files};
use crate::environment::file_name;
use crate::file::{not_regular, unreadable};
use crate::limits::BUNDLE_FILES;
use crate::skill::Form;
use crate::{Reason, Rule, Scope, Skill};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// How far down category folders may go. A misplaced skill is looked for twice as far.
pub(crate) const SEARCH_DEPTH: usize = 8;

/// Where a host expects the skills under one folder.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "hosts combine them freely")]
pub(crate) struct Layout {
    /// How many folders down a skill may lie; 1 is directly under the root. `None` is anywhere, the root
    /// itself included.
    pub(crate) depth: Option<usize>,
    /// Whether `skill.md` is as good as `SKILL.md`.
    pub(crate) any_case: bool,
    /// Whether a skill's own sub-folders are searched for more skills.
    pub(crate) enters_skills: bool,
    pub(crate) enters_node_modules: bool,
    /// Whether a skill with more files than the limit is skipped, which takes a walk through it.
    pub(crate) counts_files: bool,
    /// A name that marks a folder as a package, which the host unpacks in its own way.
    pub(crate) package_marker: Option<&'static str>,
}

impl Layout {
    /// `SKILL.md`, exactly, in a folder at most `depth` down.
    pub(crate) const fn to_depth(depth: usize) -> Self {
        Self {
            depth: Some(depth),
            any_case: false,
            enters_skills: false,
            enters_node_modules: false,
            counts_files: false,
            package_marker: None,
        }
    }
}

/// A skill's file, a near miss, or a package.
pub(crate) struct Found {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
    pub(crate) is_link: bool,
    pub(crate) miss: Option<Reason>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `path` is the main file of its folder.
    SkillFile,
    /// `path` stands for itself.
    Single,
    /// `path` is a folder with [`Layout::package_marker`].
    Package,
}

impl Found {
    pub(crate) fn miss(path: PathBuf, reason: Reason) -> Self {
        Self { path, kind: Kind::Single, is_link: false, miss: Some(reason) }
    }

    /// An unread skill, named after its place.
    pub(crate) fn into_skill(self, scope: Scope) -> Skill {
        let (name, form) =
            (self.name(), if self.kind == Kind::SkillFile { Form::Skill } else { Form::Command });
        let mut skill = Skill { is_link: self.is_link, ..Skill::new(name, self.path, scope, form) };
        if let Some(reason) = self.miss {
            skill.skip(reason);
        }
        skill
    }

    /// The name that the place suggests: the folder's, or the file's without `.md`.
    pub(crate) fn name(&self) -> String {
        if self.kind == Kind::SkillFile {
            return file_name(self.path.parent().unwrap_or(&self.path));
        }
        let name = file_name(&self.path);
        name.strip_suffix(".md").map_or_else(|| name.clone(), str::to_owned)
    }
}

/// Whether a loose Markdown file is a misplaced skill, and not a note about the folder.
pub(super) fn is_meant_as_skill(skill: &Skill) -> bool {
    let is_shouted =
        !skill.name.contains(char::is_lowercase) || skill.name.to_lowercase().starts_with("readme");
    skill.fields.description.is_some() || !is_shouted || skill.path.ends_with(SKILL_FILE)
}

/// One name in a folder.
struct Item {
    name: OsString,
    file_type: FileType,
}

impl Item {
    fn is_named_like_skill_file(&self) -> bool {
        self.name.eq_ignore_ascii_case(SKILL_FILE) && !self.file_type.is_dir()
    }

    /// Folders that hold other people's code or a repository's history.
    fn is_never_searched(&self) -> bool {
        self.name == ".git" || self.name == "node_modules"
    }

    fn may_be_folder(&self) -> bool {
        self.file_type.is_dir() || self.file_type.is_symlink()
    }

    fn found(&self, dir: &Path, kind: Kind, miss: Option<Reason>) -> Found {
        let (path, is_link) = (dir.join(&self.name), self.file_type.is_symlink());
        let irregular =
            (!is_link && !self.file_type.is_file()).then(|| not_regular(&path, self.file_type.is_dir()));
        Found { path, kind, is_link, miss: irregular.or(miss) }
    }
}

fn list(dir: &Path) -> std::io::Result<Vec<Item>> {
    dir.read_dir()?
        .map(|entry| {
            entry.and_then(|entry| Ok(Item { file_type: entry.file_type()?, name: entry.file_name() }))
        })
        .collect()
}

/// Lists a root. One that does not exist is empty, unless it is a broken link.
fn list_root(root: &Path) -> Result<Vec<Item>, Reason> {
    match list(root) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                && !root.is_symlink() =>
        {
            Ok(Vec::new())
        }
        listed => listed.map_err(|error| unreadable(root, &error)),
    }
}

fn sort(items: &mut [Item]) {
    sort_by_name(items, |item| item.name.as_encoded_bytes());
}

/// Refuses a link back to a folder that holds it.
fn check_circle(link: &Path) -> Result<(), Reason> {
    let real = |path: &Path| path.canonicalize().map_err(|error| unreadable(link, &error));
    if real(link.parent().unwrap_or(link))?.starts_with(real(link)?) {
        return Err(Reason::new(
            Rule::BrokenLink,
            "the link leads back to a folder that holds it",
            "remove the link",
        ));
    }
    Ok(())
}

/// The skills under `root`, in dictionary order.
pub(crate) fn skills(root: &Path, layout: Layout) -> Vec<Found> {
    match list_root(root) {
        Ok(items) => Place { layout, depth: 0, links: 0, in_skill: false }.search(root, items),
        Err(reason) => vec![Found::miss(root.to_owned(), reason)],
    }
}

/// Where the walk is.
#[derive(Clone, Copy)]
struct Place {
    layout: Layout,
    depth: usize,
    /// Links followed on the way. Past the second nothing more is searched, which bounds any tangle of links.
    links: usize,
    in_skill: bool,
}

impl Place {
    fn search(self, dir: &Path, mut items: Vec<Item>) -> Vec<Found> {
        let is_root = self.depth == 0 && self.layout.depth.is_some();
        let mut found = Vec::from_iter(if is_root { None } else { self.skill_file(dir, &items) });
        let is_skill = !found.is_empty();
        if self.depth == 1
            && self.layout.package_marker.is_some_and(|marker| items.iter().any(|item| item.name == marker))
        {
            found.push(Found { path: dir.to_owned(), kind: Kind::Package, is_link: false, miss: None });
            return found;
        }
        if is_skill && !self.layout.enters_skills {
            if self.layout.counts_files && count_files(dir, &items, 0, BUNDLE_FILES) > BUNDLE_FILES {
                found[0].miss.get_or_insert_with(too_many_files);
            }
            found.extend(nested_skills(dir, items));
            return found;
        }
        let below = Place { depth: self.depth + 1, in_skill: self.in_skill || is_skill, ..self };
        if self.links > 1 || self.layout.depth.is_some_and(|depth| below.depth > depth.max(2 * SEARCH_DEPTH))
        {
            return found;
        }
        let is_loose =
            |item: &Item| is_root && Path::new(&item.name).extension().is_some_and(|end| end == "md");
        items.retain(|item| item.may_be_folder() || is_loose(item));
        sort(&mut items);
        let visit = |item: &Item| match below.enter(dir, item) {
            Some(found) => found,
            None if is_loose(item) => vec![loose_file(dir, item)],
            None => Vec::new(),
        };
        found.par_extend(items.par_iter().flat_map_iter(visit));
        found
    }

    /// What lies in the folder `item`, or `None` if it is no folder.
    fn enter(mut self, parent: &Path, item: &Item) -> Option<Vec<Found>> {
        let is_link = item.file_type.is_symlink();
        // A link inside a skill is one of its files, and may lead anywhere.
        if !item.may_be_folder() || (is_link && self.in_skill) {
            return None;
        }
        let dir = parent.join(&item.name);
        let items = match list(&dir) {
            Ok(items) => items,
            Err(error) if error.kind() == ErrorKind::NotADirectory || item.is_named_like_skill_file() => {
                return None;
            }
            Err(error) => return Some(vec![Found::miss(dir.clone(), unreadable(&dir, &error))]),
        };
        let is_skill = items.iter().any(Item::is_named_like_skill_file);
        if !is_skill
            && item.is_never_searched()
            && !(self.layout.enters_node_modules && item.name == "node_modules")
        {
            return Some(Vec::new());
        }
        if is_link {
            self.links += 1;
            if !is_skill && let Err(reason) = check_circle(&dir) {
                return Some(vec![Found::miss(dir, reason)]);
            }
        }
        let was_empty = items.is_empty();
        let mut found = self.search(&dir, items);
        let is_hidden = item.name.as_encoded_bytes().starts_with(b".") || item.name == "__MACOSX";
        if found.is_empty() && self.depth == 1 && self.layout.depth.is_some() && !is_hidden {
            let message = if was_empty { "the folder is empty" } else { "the folder holds no SKILL.md" };
            let hint = "add a SKILL.md with a `description` in its frontmatter and the instructions below";
            found.push(Found::miss(dir, Reason::new(Rule::MissingSkillFile, message, hint)));
        }
        Some(found)
    }

    fn skill_file(self, dir: &Path, items: &[Item]) -> Option<Found> {
        let is_near = |item: &&Item| {
            let near_names = [
                SKILL_FILE,
                "SKILLS.md",
                "SKILL.md.txt",
                "SKILL.md.md",
                "SKILL.markdown",
                "SKILL.mdx",
                "SKILL.txt",
            ];
            // Inside a skill or in a search of a whole tree, `skills.md` is more likely a page about skills.
            let candidates = if self.in_skill {
                0
            } else if self.depth == 1 && self.layout.depth.is_some() {
                near_names.len()
            } else {
                1
            };
            !item.file_type.is_dir()
                && near_names[..candidates].iter().any(|name| item.name.eq_ignore_ascii_case(name))
        };
        let exact = items.iter().find(|item| item.name == SKILL_FILE);
        let item = exact.or_else(|| {
            items.iter().filter(is_near).min_by_key(|item| (!item.is_named_like_skill_file(), &item.name))
        })?;
        let miss = if exact.is_none() && !(self.layout.any_case && item.is_named_like_skill_file()) {
            Some(wrong_file_name(&item.name.to_string_lossy()))
        } else if self.layout.depth.is_some_and(|depth| self.depth > depth) {
            let target = dir.ancestors().nth(self.depth).unwrap_or(dir).join(file_name(dir));
            let message = format!("the skill lies {} folders down, deeper than this host looks", self.depth);
            Some(Reason::new(
                Rule::FolderTooDeep,
                message,
                format!("move or link it to {}", target.display()),
            ))
        } else {
            None
        };
        Some(item.found(dir, Kind::SkillFile, miss))
    }
}

pub(crate) fn wrong_file_name(name: &str) -> Reason {
    let who = if name.eq_ignore_ascii_case(SKILL_FILE) { "case-sensitive systems" } else { "agents" };
    let message = format!("the file is named {name}, and {who} need exactly SKILL.md");
    Reason::new(Rule::WrongFileName, message, "rename it to SKILL.md")
}

fn loose_file(dir: &Path, item: &Item) -> Found {
    let name = item.name.to_string_lossy();
    let folder = name.strip_suffix(".md").filter(|_| !item.is_named_like_skill_file()).unwrap_or("NAME");
    let reason = Reason::new(
        Rule::LooseFile,
        "a skill needs a folder of its own",
        format!("move it to {folder}/SKILL.md"),
    );
    item.found(dir, Kind::Single, Some(reason))
}

/// The files in `items` and below, counted no further than just past `most`.
fn count_files(dir: &Path, items: &[Item], depth: usize, most: usize) -> usize {
    let mut count = 0;
    for item in items.iter().filter(|item| DEBRIS.iter().all(|debris| item.name != *debris)) {
        if !item.file_type.is_dir() {
            count += 1;
        } else if depth < SEARCH_DEPTH {
            let below = dir.join(&item.name);
            count += count_files(&below, &list(&below).unwrap_or_default(), depth + 1, most - count);
        }
        if count > most {
            break;
        }
    }
    count
}

/// Skills directly inside the skill `dir`. Looking no deeper keeps this to one call per sub-folder.
fn nested_skills(dir: &Path, mut items: Vec<Item>) -> impl Iterator<Item = Found> {
    items.retain(|item| item.file_type.is_dir() && dir.join(&item.name).join(SKILL_FILE).is_file());
    sort(&mut items);
    items.into_iter().map(move |item| {
        let message =
            format!("the skill lies inside the skill `{}`, where it is only a bundled file", file_name(dir));
        let reason = Reason::new(Rule::FolderTooDeep, message, "move or link it beside that skill");
        Found {
            path: dir.join(item.name).join(SKILL_FILE),
            kind: Kind::SkillFile,
            is_link: true,
            miss: Some(reason),
        }
    })
}

/// The Markdown files at any depth under `root`, in dictionary order. A `SKILL.md` in any case stands
/// for its folder, and the files beside it are its own.
pub(crate) fn markdown(root: &Path) -> Vec<Found> {
    match list_root(root) {
        Ok(items) => {
            let mut found = markdown_in(root, &items, 0);
            sort_by_name(&mut found, |found| found.path.as_os_str().as_encoded_bytes());
            found
        }
        Err(reason) => vec![Found::miss(root.to_owned(), reason)],
    }
}

fn markdown_in(dir: &Path, items: &[Item], links: usize) -> Vec<Found> {
    let main = items.iter().filter(|item| item.is_named_like_skill_file()).map(|item| &item.name).min();
    let mut found = Vec::new();
    for item in items.iter().filter(|item| !item.is_never_searched()) {
        let (path, is_link) = (dir.join(&item.name), item.file_type.is_symlink());
        if item.file_type.is_dir() || (is_link && path.is_dir()) {
            if is_link && links > 1 {
                continue;
            }
            let checked = if is_link { check_circle(&path) } else { Ok(()) };
            match checked.and_then(|()| list_root(&path)) {
                Ok(items) => found.extend(markdown_in(&path, &items, links + usize::from(is_link))),
                Err(reason) => found.push(Found::miss(path, reason)),
            }
        } else if main == Some(&item.name) {
            found.push(item.found(dir, Kind::SkillFile, None));
        } else if main.is_none() && item.name.as_encoded_bytes().ends_with(b".md") {
            found.push(item.found(dir, Kind::Single, None));
        }
    }
    found
}
