//! The symbolic links between hosts' folders.

use std::path::{Path, PathBuf};

use jeito_core::real_path;

/// The way from the folder `from` to `to`, so that a link survives a clone or a move.
pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir)
        .chain(to.components().skip(shared))
        .collect()
}

/// Whether `link` names `target` itself, wherever that then leads.
pub(crate) fn points_to(link: &Path, target: &Path) -> bool {
    let named = link.read_link().map(|named| link.with_file_name(named));
    named.is_ok_and(|named| {
        named.parent().zip(named.file_name()).is_some_and(|(dir, name)| real_path(dir).join(name) == target)
    })
}

/// Where git cannot make links, it writes the target into a file.
pub(crate) fn stands_in_for_link(place: &Path, target: &Path) -> bool {
    let way = relative(place.parent().unwrap_or(place), target);
    place.is_file() && std::fs::read_to_string(place).is_ok_and(|text| Path::new(&text) == way)
}
