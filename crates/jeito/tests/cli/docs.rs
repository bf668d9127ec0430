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

#[test]
fn our_own_skill_passes_the_check_its_tests_and_the_audit() {
    let (sandbox, skill) = (Sandbox::new(), repository().join("skills/jeito"));
    assert_eq!(
        sandbox
            .run(&["add", skill.to_str().unwrap(), "--host", "claude-code,codex,opencode,gemini,copilot"])
            .status,
        0
    );
    for line in [
        &["check", "--strict", "--host", "claude-code,opencode,gemini,copilot"][..],
        &["test", "--strict"],
        &["audit", "--fail-on", "low"],
    ] {
        let answer = sandbox.run(line);
        assert_eq!(answer.status, 0, "{answer:?}");
    }
}

#[test]
fn completions_know_the_commands() {
    assert!(Sandbox::new().run(&["completions", "fish"]).stdout.contains("accept-powers"));
}
