//! What git's own files say about a folder. Git itself is never run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::DEBRIS;
use crate::environment::{join_parts, normalize};
use crate::file::Source;

/// The main checkout, if `root` is that of a linked worktree.
pub fn main_checkout(root: &Path) -> Option<PathBuf> {
    let line = |path: PathBuf| {
        Some(String::from_utf8_lossy(Source::open(&path).ok()?.head(4096).ok()?).trim().to_owned())
    };
    let own = normalize(&root.join(line(root.join(".git"))?.strip_prefix("gitdir:")?.trim()));
    let common = normalize(&own.join(line(own.join("commondir"))?));
    common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
}

/// The paths in a skill's folder that git does not ignore, with `/` between their parts.
///
/// `None` if the skill itself is ignored, since git's rules then say nothing about its parts.
pub fn unignored_paths(dir: &Path) -> Option<HashSet<String>> {
    let walk = ignore::WalkBuilder::new(dir)
        .hidden(false)
        .git_global(false)
        .filter_entry(|entry| DEBRIS.iter().all(|debris| entry.file_name() != *debris))
        .build();
    let paths: HashSet<String> = walk
        .flatten()
        .filter_map(|entry| Some(join_parts(entry.path().strip_prefix(dir).ok()?, "/")))
        .collect();
    paths.contains("SKILL.md").then_some(paths)
}

/// Those of `paths` that git ignores in the repository at `root`. None of them may lead through a link.
pub fn ignored_among(root: &Path, paths: Vec<PathBuf>) -> HashSet<PathBuf> {
    let way: HashSet<PathBuf> = paths.iter().flat_map(|path| path.ancestors()).map(Path::to_owned).collect();
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .filter_entry(move |entry| way.contains(entry.path()))
        .build();
    let seen: HashSet<PathBuf> = walk.flatten().map(ignore::DirEntry::into_path).collect();
    paths.into_iter().filter(|path| path.starts_with(root) && !seen.contains(path)).collect()
}
