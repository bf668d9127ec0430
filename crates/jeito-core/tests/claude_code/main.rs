//! The `claude-code` profile against recordings of the real program.
#![cfg(unix)]

#[path = "../support/case.rs"]
mod case;
mod permissions;
#[path = "../support/replay.rs"]
mod replay;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

/// Cases with nothing to predict. `docs/claude-code.md` gives the reason for each.
const LEFT_OUT: [&str; 5] = [
    "plugins-validate",
    "settings-disable-slash-commands",
    "settings-no-skill-tool",
    "settings-sources-project",
    "settings-sources-user",
];

#[test]
fn every_recording_is_reproduced() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/claude_code/cases");
    let cases = std::env::var_os("JEITO_CASES").map_or(own, Into::into);
    let mut paths: Vec<_> = cases.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !LEFT_OUT.iter().any(|name| path.file_stem().unwrap() == *name));
    paths.sort();
    let (mut report, mut entries, mut texts) = (String::new(), 0, 0);
    for path in &paths {
        let outcome = replay::replay(path);
        (entries, texts) = (entries + outcome.entries, texts + outcome.texts);
        for difference in outcome.differences {
            writeln!(report, "{}: {difference}", path.file_stem().unwrap().display()).unwrap();
        }
    }
    assert!(report.is_empty(), "{report}");
    assert!(entries > 0, "no listing was compared");
    writeln!(std::io::stderr(), "{} cases: {entries} entries and {texts} texts are the same", paths.len())
        .unwrap();
}

#[test]
fn the_docs_account_for_each_case_left_out() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/claude-code.md");
    let page = std::fs::read_to_string(page).unwrap();
    for name in LEFT_OUT {
        assert!(page.contains(&format!("`{name}`")), "{name} is not in the docs");
    }
}
