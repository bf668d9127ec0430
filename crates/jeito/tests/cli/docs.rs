//! What the docs show is what the binary does.

use std::fs;

use jeito_core::Rule;

use crate::sandbox::{Sandbox, repository};

#[test]
fn the_readme_shows_the_real_overview() {
    let overview = Sandbox::with_team_at("project/examples/team").run(&["-C", "examples/team"]).stdout;
    let start: String = overview.split_inclusive('\n').take(15).collect();
    assert!(
        fs::read_to_string(repository().join("README.md")).unwrap().contains(&start),
        "README.md should show:\n{start}"
    );
}

#[test]
fn the_page_of_reasons_lists_every_rule() {
    let rows = Rule::ALL
        .iter()
        .map(|rule| format!("| `{rule}` | {} |\n", rule.summary()))
        .collect::<Vec<_>>()
        .concat();
    assert!(
        fs::read_to_string(repository().join("docs/reasons.md")).unwrap().ends_with(&rows),
        "docs/reasons.md should end with:\n{rows}"
    );
}
