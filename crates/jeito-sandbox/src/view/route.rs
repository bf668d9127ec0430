//! Resolves a path, remembering the links on the way.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel's own limit.
pub(crate) const MOST_LINKS: usize = 40;

pub(crate) struct Route {
    /// Absolute and free of links. It need not exist.
    pub(crate) target: PathBuf,
    /// Each link that was followed, with its text.
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
}

impl Route {
    pub(crate) fn to(path: &Path) -> Self {
        let mut route = Self { target: "/".into(), links: Vec::new() };
        route.follow(path);
        route
    }

    fn follow(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::RootDir => self.target = "/".into(),
                Component::ParentDir => _ = self.target.pop(),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name) => {
                    let next = self.target.join(name);
                    match fs::read_link(&next) {
                        Ok(text) if self.links.len() < MOST_LINKS => {
                            self.links.push((next, text.clone()));
                            self.follow(&text);
                        }
                        _ => self.target = next,
                    }
                }
            }
        }
    }
}
