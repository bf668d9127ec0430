//! Where a path really leads, and which files are special.

use std::path::{Component, Path, PathBuf};

use super::rule::wildcard;
use crate::environment::file_name;

/// `path`, which is absolute, with its links followed. Unlike `canonicalize`, it works for what is yet to be made.
pub fn real(path: &Path) -> PathBuf {
    fn follow(mut place: PathBuf, path: &Path, hops: &mut u8) -> PathBuf {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = place.pop(),
                part => place.push(part),
            }
            // Past the system's own limit nothing can be opened anyway.
            if let (Component::Normal(_), 0..64, Ok(target)) = (component, *hops, place.read_link()) {
                *hops += 1;
                place.pop();
                place = follow(place, &target, hops);
            }
        }
        place
    }
    follow(PathBuf::new(), path, &mut 0)
}

/// Whether the file is one in which projects keep their secrets.
pub fn is_env_file(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    let mut parts = name.split('.').skip(1);
    let is_sample = [".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    (name.starts_with(".env.")
        || name == ".envrc"
        || parts.any(|part| part == "env") && name.ends_with("env"))
        && !is_sample
        && !path.is_dir()
}

/// The folder that the repository at `root` has chosen for its hooks, such as `.husky`.
pub(super) fn git_hooks_folder(root: &Path) -> Option<PathBuf> {
    let config = crate::file::Source::open(&root.join(".git/config")).ok()?.head(1 << 20).ok()?.to_owned();
    let config = String::from_utf8_lossy(&config);
    let (_, folder) = config
        .lines()
        .filter_map(|line| line.split_once('='))
        .rfind(|(key, _)| key.trim().eq_ignore_ascii_case("hooksPath"))?;
    // Husky's stubs in `_` run the scripts one folder up.
    Some(real(&root.join(folder.trim().trim_matches('"').trim_end_matches("/_"))))
}

/// Whether `name`, such as `.github/skills`, is a stretch of `path`. Some file systems ignore case.
pub(super) fn holds(path: &Path, name: &str) -> bool {
    format!("{}/", path.display()).to_lowercase().contains(&format!("/{name}/"))
}

/// At least the words that bash makes of `pattern` in `dir`. `None` if that cannot be told.
pub(super) fn expand(pattern: &str, dir: &Path) -> Option<Vec<String>> {
    const MOST: usize = 10_000;
    let mut found = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        let name = part.trim_end_matches('/');
        if !name.contains(['*', '?', '[']) {
            for path in &mut found {
                path.push_str(part);
            }
            continue;
        }
        // An old bash matches `..` with these.
        if name.contains('[') || name.starts_with(".*") || name.starts_with(".?") {
            return None;
        }
        let (loose, mut matches) = (name.replace('?', "*"), Vec::new());
        for start in found {
            for entry in dir.join(&start).read_dir().into_iter().flatten().take(MOST + 1) {
                let entry = entry.ok()?.file_name().into_string().ok()?;
                let is_shown = name.starts_with('.') || !entry.starts_with('.');
                matches.push(
                    (is_shown && wildcard(&loose, &entry))
                        .then(|| [&start, &entry, &part[name.len()..]].concat()),
                );
            }
            if matches.len() > MOST {
                return None;
            }
        }
        found = matches.into_iter().flatten().collect();
    }
    found.push(pattern.to_owned());
    Some(found)
}
