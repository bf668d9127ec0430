//! What the docs show is what the binary does.

use std::fs;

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
fn the_readme_shows_a_real_diagnosis() {
    let sandbox = Sandbox::with_team_at("project/examples/team");
    let diagnosis = sandbox.run(&["-C", "examples/team", "why", "triage"]).stdout;
    assert!(
        fs::read_to_string(repository().join("README.md")).unwrap().contains(&diagnosis),
        "README.md should show:\n{diagnosis}"
    );
}

#[test]
fn the_page_of_rules_is_current() {
    assert!(
        fs::read_to_string(repository().join("docs/rules.md")).unwrap()
            == Sandbox::new().run(&["explain", "--all"]).stdout,
        "run: cargo run -q -- explain --all > docs/rules.md"
    );
}
