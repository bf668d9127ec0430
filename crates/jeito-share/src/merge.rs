//! Three-way merges and diffs of whole skills.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use similar::{MergeResolution, TextDiff, TextMerge};

use crate::tree::{File, Mode, Tree, with_line_feeds};

fn text(file: &File) -> Option<String> {
    String::from_utf8(with_line_feeds(&file.bytes).into_owned())
        .ok()
        .filter(|text| file.mode != Mode::Link && !text.contains('\0'))
}

/// Both sides' changes to `base`, and each place that both changed. Those are an error, unless it `keeps_ours` there.
pub(crate) fn merge(
    base: &Tree,
    ours: &Tree,
    theirs: &Tree,
    keeps_ours: bool,
) -> Result<(Tree, Vec<String>), Vec<String>> {
    let (mut merged, mut conflicts) = (Tree::new(), Vec::new());
    for path in base.keys().chain(ours.keys()).chain(theirs.keys()).collect::<BTreeSet<_>>() {
        let [old, own, new] = [base, ours, theirs].map(|tree| tree.get(path));
        let is_same =
            |a: Option<&File>, b: Option<&File>| a.map(|file| &file.hash) == b.map(|file| &file.hash);
        let file = if is_same(old, new) || is_same(own, new) {
            own.cloned()
        } else if is_same(old, own) {
            new.cloned()
        } else {
            let (file, lines) =
                old.zip(own).zip(new).and_then(|((old, own), new)| merge_lines(old, own, new)).unzip();
            let places = lines.map_or_else(
                || vec![path.clone()],
                |lines| lines.iter().map(|line| format!("{path}:{line}")).collect(),
            );
            conflicts.extend(places);
            file.or_else(|| own.cloned())
        };
        merged.extend(file.map(|file| (path.clone(), file)));
    }
    // One side's file where the other has a folder.
    let is_under_file =
        |path: &&String| path.match_indices('/').any(|(at, _)| merged.contains_key(&path[..at]));
    let settled = if keeps_ours { std::mem::take(&mut conflicts) } else { Vec::new() };
    conflicts.extend(merged.keys().filter(is_under_file).cloned());
    if conflicts.is_empty() { Ok((merged, settled)) } else { Err(conflicts) }
}

/// The merged file with our side of each conflict, and the lines of ours at which those start.
fn merge_lines(old: &File, own: &File, new: &File) -> Option<(File, Vec<usize>)> {
    let (old_text, own_text, new_text) = (text(old)?, text(own)?, text(new)?);
    let merge = TextMerge::from_lines(old_text.as_str(), own_text.as_str(), new_text.as_str());
    let lines = merge.regions().iter().flat_map(|region| match region.resolution() {
        MergeResolution::Theirs => {
            region.theirs_range().filter_map(|line| merge.theirs_line(line)).collect::<Vec<_>>()
        }
        _ => region.ours_range().filter_map(|line| merge.ours_line(line)).collect(),
    });
    let (merged, has_returns): (String, _) = (lines.collect(), own_text.len() != own.bytes.len());
    let file =
        File::new(if has_returns { merged.replace('\n', "\r\n") } else { merged }.into_bytes(), own.mode);
    Some((file, merge.conflicts().map(|region| region.ours_range().start + 1).collect()))
}

/// A unified diff.
pub(crate) fn diff(name: &str, old: &Tree, new: &Tree) -> String {
    let mut out = String::new();
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let files = [old.get(path), new.get(path)];
        if let [Some(before), Some(after)] = files
            && before.is_executable() != after.is_executable()
        {
            let state = if after.is_executable() { "now" } else { "no longer" };
            _ = writeln!(out, "File {name}/{path} is {state} executable");
        }
        if files[0].map(|file| &file.hash) == files[1].map(|file| &file.hash) {
            continue;
        }
        let [Some(before), Some(after)] = files.map(|file| file.map_or(Some(String::new()), text)) else {
            _ = writeln!(out, "Binary file {name}/{path} differs");
            continue;
        };
        let label = |side: &str, file: Option<&File>| {
            file.map_or_else(|| "/dev/null".to_owned(), |_| format!("{side}/{name}/{path}"))
        };
        let lines = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&before, &after);
        _ = write!(out, "{}", lines.unified_diff().header(&label("a", files[0]), &label("b", files[1])));
    }
    out
}
