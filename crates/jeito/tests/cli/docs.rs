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

fn assert_generated(page: &str, text: &str) {
    let path = repository().join(page);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "{page} is stale; run the tests with INSTA_UPDATE=always"
    );
}

#[test]
fn the_page_of_rules_is_current() {
    assert_generated("docs/rules.md", &Sandbox::new().run(&["explain", "--all"]).stdout);
}

/// The help of `command`, and of each command below it.
fn help_pages(sandbox: &Sandbox, command: &[&str]) -> Vec<String> {
    let help = sandbox.run(&[command, &["-h"]].concat()).stdout;
    let sections = help.trim_end().split("\n\n");
    let own: Vec<&str> =
        sections.filter(|section| command.is_empty() || !section.starts_with("Options for every")).collect();
    let title = [&["jeito"], command].concat().join(" ");
    let mut pages = vec![format!("## {title}\n\n```text\n{}\n```\n", own.join("\n\n"))];
    let listed = own.iter().filter_map(|section| section.strip_prefix("Commands:\n")).flat_map(str::lines);
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        pages.extend(help_pages(sandbox, &[command, &[name]].concat()));
    }
    pages
}

#[test]
fn the_reference_is_current() {
    let pages = help_pages(&Sandbox::new(), &[]).join("\n");
    assert_generated("docs/reference.md", &format!("# Reference\n\nGenerated from `jeito -h`.\n\n{pages}"));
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
