//! The list of bundled files that comes with a skill's body.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::discover::walk::SKILL_FILE;
use crate::environment::join_parts;

const MAX_FILES: usize = 100;

/// A sub-folder with more items is only counted.
const MAX_ITEMS: usize = 50;

const UNLISTED_FOLDERS: [&str; 16] = [
    ".cache",
    ".git",
    ".next",
    ".nuxt",
    ".venv",
    "__pycache__",
    "bin",
    "build",
    "coverage",
    "dist",
    "node_modules",
    "obj",
    "out",
    "target",
    "vendor",
    "venv",
];

#[derive(Default)]
struct Related {
    files: Vec<PathBuf>,
    /// Each folder that is only counted, with its count.
    crowded: Vec<(PathBuf, usize)>,
}

/// The paragraph on the files in `dir`, with the blank line after it. Empty if there are none.
pub(super) fn paragraph(dir: &Path) -> String {
    let mut related = Related::default();
    related.collect(items(dir));
    let mut lines = Vec::new();
    if !related.crowded.is_empty() {
        lines.push("Summarized directories:".to_owned());
    }
    for (folder, count) in &related.crowded {
        lines.push(format!(
            "  - {}/ ({count} items)",
            join_parts(folder.strip_prefix(dir).unwrap_or(folder), "/")
        ));
    }
    if !related.files.is_empty() {
        lines.push("Related files (use view tool to read):".to_owned());
    }
    lines.extend(related.files.iter().take(MAX_FILES).map(|file| format!("  - {}", file.display())));
    if related.files.len() > MAX_FILES {
        lines.push("  ...and more files (listing truncated)".to_owned());
    }
    if lines.is_empty() { String::new() } else { lines.join("\n") + "\n\n" }
}

fn items(dir: &Path) -> Vec<DirEntry> {
    dir.read_dir().into_iter().flatten().flatten().collect()
}

impl Related {
    fn collect(&mut self, mut entries: Vec<DirEntry>) {
        entries.sort_by_cached_key(DirEntry::file_name);
        for entry in entries {
            if self.files.len() > MAX_FILES {
                return;
            }
            // Links are neither listed nor followed.
            let (Ok(kind), name) = (entry.file_type(), entry.file_name()) else { continue };
            if kind.is_file() && !name.eq_ignore_ascii_case(SKILL_FILE) {
                self.files.push(entry.path());
            } else if kind.is_dir() && UNLISTED_FOLDERS.iter().all(|unlisted| name != *unlisted) {
                match items(&entry.path()) {
                    inside if inside.len() > MAX_ITEMS => self.crowded.push((entry.path(), inside.len())),
                    inside => self.collect(inside),
                }
            }
        }
    }
}
