//! The tree of a skill's files that comes with its body.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::discover::collate::sort_by_name;

const MAX_ITEMS: usize = 200;
const UNOPENED: [&str; 4] = ["node_modules", ".git", "dist", "__pycache__"];
const MORE: &str = "...";

/// A line of the tree. The root comes first, and children always come after their folder.
struct Item {
    label: String,
    /// Set for a folder that is yet to be opened.
    unopened: Option<PathBuf>,
    children: std::ops::Range<usize>,
    /// Whether it is drawn as the end of its branch.
    is_last: bool,
}

pub(super) fn draw(dir: &Path) -> String {
    let mut lines = Vec::new();
    draw_children(&gather(dir), 0, "", &mut lines);
    let root = dir.display();
    format!(
        "Showing up to {MAX_ITEMS} items (files + folders).\n\n{root}{MAIN_SEPARATOR}\n{}",
        lines.join("\n")
    )
}

/// Breadth first, files before folders, and without links.
fn gather(dir: &Path) -> Vec<Item> {
    let item = |label, unopened| Item { label, unopened, children: 0..0, is_last: false };
    let (mut items, mut room, mut index) = (vec![item(String::new(), Some(dir.to_owned()))], MAX_ITEMS, 0);
    while room > 0 && index < items.len() {
        if let Some(dir) = items[index].unopened.take() {
            let listed = dir.read_dir().into_iter().flatten().flatten();
            let mut entries: Vec<_> =
                listed.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect();
            entries.retain(|(_, kind)| kind.is_file() || kind.is_dir());
            sort_by_name(&mut entries, |(name, _)| name.as_encoded_bytes());
            let (files, folders): (Vec<_>, Vec<_>) =
                entries.into_iter().partition(|(_, kind)| kind.is_file());
            let start = items.len();
            // The last file shown ends the branch even when a mark for more files follows it.
            let early_end = (folders.is_empty() && files.len() > room).then(|| start + room - 1);
            for group in [files, folders] {
                items.extend(group.iter().take(room).map(|(name, kind)| match name.to_string_lossy() {
                    file if kind.is_file() => item(file.into_owned(), None),
                    folder if UNOPENED.contains(&&*folder) => {
                        item(format!("{folder}{MAIN_SEPARATOR}{MORE}"), None)
                    }
                    folder => item(format!("{folder}{MAIN_SEPARATOR}"), Some(dir.join(name))),
                }));
                items.extend((group.len() > room).then(|| item(MORE.to_owned(), None)));
                room = room.saturating_sub(group.len());
            }
            let children = start..items.len();
            for last in children.clone().next_back().into_iter().chain(early_end) {
                items[last].is_last = true;
            }
            items[index].children = children;
        }
        index += 1;
    }
    items
}

fn draw_children(items: &[Item], folder: usize, indent: &str, lines: &mut Vec<String>) {
    for child in items[folder].children.clone() {
        let (branch, below) =
            if items[child].is_last { ("└───", "    ") } else { ("├───", "│   ") };
        lines.push(format!("{indent}{branch}{}", items[child].label));
        draw_children(items, child, &format!("{indent}{below}"), lines);
    }
}
