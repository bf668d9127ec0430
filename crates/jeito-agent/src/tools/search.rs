//! Glob and Grep. Neither follows a link, or opens a file that the permissions hide.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use jeito_core::{Permissions, Reason, Rule};

const MOST_RESULTS: usize = 200;
const LONGEST_LINE: usize = 500;

fn invalid(error: impl std::fmt::Display) -> Reason {
    Reason::new(Rule::InvalidValue, format!("the pattern is not valid: {error}"), "correct it")
}

/// The files under `root` whose path from there matches, in order. A pattern with a dot reaches hidden ones.
fn files<'a>(
    root: &'a Path,
    pattern: &str,
    permissions: &'a Permissions,
) -> Result<impl Iterator<Item = PathBuf> + use<'a>, Reason> {
    if !root.exists() {
        return Err(Reason::new(
            Rule::MissingFile,
            format!("{} does not exist", root.display()),
            "check the path",
        ));
    }
    let pattern =
        pattern.strip_prefix(&format!("{}/", root.display())).unwrap_or(pattern).trim_start_matches("./");
    let matcher =
        GlobBuilder::new(pattern).literal_separator(true).build().map_err(invalid)?.compile_matcher();
    let wants_hidden = pattern.starts_with('.') || pattern.contains("/.");
    let walk = ignore::WalkBuilder::new(root)
        .hidden(!wants_hidden)
        .git_global(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = walk
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(ignore::DirEntry::into_path);
    Ok(files.filter(move |file| {
        file == root
            || (file.strip_prefix(root).is_ok_and(|inside| matcher.is_match(inside))
                && !permissions.hides(file))
    }))
}

fn listed(results: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = results.take(MOST_RESULTS + 1).collect();
    if let Some(last) = lines.get_mut(MOST_RESULTS) {
        "[there are more: narrow the search]".clone_into(last);
    }
    if lines.is_empty() { "[no match]".to_owned() } else { lines.join("\n") }
}

fn shown(file: &Path, permissions: &Permissions) -> String {
    file.strip_prefix(permissions.locate(".")).unwrap_or(file).display().to_string()
}

pub(super) fn glob(root: &Path, pattern: &str, permissions: &Permissions) -> Result<String, Reason> {
    Ok(listed(files(root, pattern, permissions)?.map(|file| shown(&file, permissions))))
}

pub(super) fn grep(
    root: &Path,
    pattern: &str,
    glob: Option<&str>,
    ignores_case: bool,
    permissions: &Permissions,
) -> Result<String, Reason> {
    let regex = regex::RegexBuilder::new(pattern).case_insensitive(ignores_case).build().map_err(invalid)?;
    let glob = glob.map_or_else(
        || "**".to_owned(),
        |glob| if glob.contains('/') { glob.to_owned() } else { format!("**/{glob}") },
    );
    let matches = files(root, &glob, permissions)?.flat_map(|file| {
        let text = super::files::text(&file).unwrap_or_default();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| regex.is_match(line)).take(MOST_RESULTS + 1);
        lines
            .map(|(number, line)| {
                format!(
                    "{}:{number}:{}",
                    shown(&file, permissions),
                    &line[..line.floor_char_boundary(LONGEST_LINE)]
                )
            })
            .collect::<Vec<_>>()
    });
    Ok(listed(matches))
}
