//! Folders that hold a cloned repository or an unpacked download, so that what is run from them is remote code.

use std::collections::HashMap;
use std::rc::Rc;

use crate::places;

#[derive(Default)]
pub(crate) struct Checkouts {
    /// The address of each folder.
    sources: HashMap<String, Rc<str>>,
    /// Where the last `cd` led. Empty is where the file started.
    pub(crate) working_dir: String,
}

impl Checkouts {
    pub(crate) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub(crate) fn add(&mut self, folder: &str, address: &str) {
        self.sources.insert(self.resolve(folder), address.into());
    }

    pub(crate) fn enter(&mut self, folder: &str) {
        self.working_dir = if folder == "-" { String::new() } else { self.resolve(folder) };
    }

    /// The folder that holds `path`, and its address.
    pub(crate) fn holding(&self, path: &str) -> Option<(String, Rc<str>)> {
        if self.is_empty() {
            return None;
        }
        let path = self.resolve(path);
        let parents = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
        let start = (!is_rooted(&path)).then_some("");
        let mut folders = [path.as_str()].into_iter().chain(parents).chain(start);
        folders.find_map(|folder| Some((folder.to_owned(), self.sources.get(folder)?.clone())))
    }

    pub(crate) fn forget(&mut self, folder: &str) {
        self.sources.remove(folder);
    }

    fn resolve(&self, path: &str) -> String {
        let path = places::normal(path);
        let whole = if is_rooted(&path) || self.working_dir.is_empty() {
            path
        } else {
            places::normal(&format!("{}/{path}", self.working_dir))
        };
        let mut parts = Vec::new();
        for part in whole.trim_end_matches('/').split('/').filter(|&part| part != ".") {
            if part != ".." || parts.pop().is_none() {
                parts.push(part);
            }
        }
        if parts == [""] { "/".to_owned() } else { parts.join("/") }
    }
}

/// Whether `path` does not start from the working directory. One that starts with a variable is taken not to.
fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '~', '$'])
}
