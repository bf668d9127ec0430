//! `catalog`, `load`, `read` and `preload`.

use serde_json::json;

use crate::sandbox::Sandbox;

/// A body's size includes the temporary folder's path, which differs between machines.
fn assert_transcript(name: &str, transcript: &str) {
    insta::with_settings!({ filters => [(r"(?m)^((?:jeito|claude-code): [a-z-]+, an estimated) \d+", "$1 [n]")] }, {
        insta::assert_snapshot!(name, transcript);
    });
}

#[test]
fn catalog() {
    let lines: [&[&str]; 4] = [
        &["catalog"],
        &["catalog", "--budget", "400"],
        &["catalog", "--host", "claude-code"],
        &["catalog", "--budget", "90", "--json"],
    ];
    assert_transcript("catalog", &Sandbox::team().transcript(&lines));
}

#[test]
fn a_touched_file_wakes_a_skill() {
    let sandbox = Sandbox::team();
    let is_listed = |file| sandbox.run(&["catalog", "--touch", file]).stdout.contains("- sql-style: ");
    assert_eq!([is_listed("db/a.sql"), is_listed("db/a.rs")], [true, false]);
}

#[test]
fn load() {
    let lines: [&[&str]; 7] = [
        &["load", "api-docs", "GET /orders"],
        &["load", "deploy-prod"],
        &["load", "deploy-prod", "--trust", "--dry-run"],
        &["load", "deploy-prod", "--as", "model", "--host", "jeito", "--host", "claude-code"],
        &["load", "onboarding", "--host", "claude-code"],
        &["load", "relase-notes", "--json"],
        &["preload", "releaser"],
    ];
    assert_transcript("load", &Sandbox::team().transcript(&lines));
}

#[test]
fn load_as_json_carries_everything_for_an_agent() {
    let answer = Sandbox::team().json(&["load", "deploy-prod", "--trust", "--dry-run"]);
    assert_eq!(answer["allowed_tools"], json!(["Bash(git tag *)", "Bash(git push *)"]));
    assert_eq!(
        (&answer["commands"][0]["command"], &answer["commands"][0]["line"]),
        (&json!("git log -1 --oneline"), &json!(7))
    );
    assert_eq!(Sandbox::team().json(&["load", "api-docs"])["files"][0]["path"], "references/template.md");
}

#[test]
fn arguments_may_be_one_string_or_several_words() {
    let sandbox = Sandbox::new();
    sandbox.file("project/.claude/commands/echo.md", "---\nargument-hint: x\n---\n[$0] [$1]");
    for arguments in
        [&["\"a b\" c"][..], &["a b", "c"], &["--as", "model", "a b", "c"], &["a b", "c", "--as", "model"]]
    {
        assert_eq!(
            sandbox.run(&[&["load", "echo"], arguments].concat()).stdout,
            "[a b] [c]",
            "{arguments:?}"
        );
    }
    assert_eq!(sandbox.run(&["load", "echo", "--force x", "--as", "model"]).stdout, "[--force] [x]");
}

#[test]
fn a_skill_can_be_given_by_path_wherever_it_lies() {
    let sandbox = Sandbox::team();
    sandbox.file("elsewhere/draft/SKILL.md", "Draft.").file("elsewhere/draft/a.txt", "A.");
    for path in ["../elsewhere/draft", "../elsewhere/draft/SKILL.md"] {
        assert!(sandbox.run(&["load", path, "--as", "model"]).stdout.ends_with("\n\nDraft."));
        assert_eq!(sandbox.run(&["read", path, "a.txt"]).stdout, "A.");
    }
    assert_eq!(sandbox.run(&["load", ".claude/skills/deploy-prod", "--as", "model"]).status, 1);
    assert!(
        sandbox
            .run(&["load", ".claude/skills/onboarding/", "--host", "claude-code"])
            .stderr
            .contains("wrong-file-name")
    );
}

#[test]
fn one_skill_can_call_another() {
    let sandbox = Sandbox::team();
    sandbox.file(
        "project/.claude/commands/part.md",
        "---\ndisable-model-invocation: true\nuser-invocable: false\n---\nPart.",
    );
    sandbox.file("project/.claude/commands/whole.md", "Run /part.");
    assert_eq!(sandbox.run(&["load", "part", "--from", "whole"]).stdout, "Part.");
    assert_eq!(sandbox.run(&["load", "part", "--from", "triage"]).status, 1);
}

#[test]
fn read() {
    let lines: [&[&str]; 3] = [
        &["read", "api-docs", "references/template.md"],
        &["read", "api-docs", "template.md"],
        &["read", "api-docs", "../triage/SKILL.md"],
    ];
    let sandbox = Sandbox::team();
    assert_transcript("read", &sandbox.transcript(&lines));
    let bytes = b"\x89PNG\r\n\x1b\0\xff";
    sandbox.file("project/.claude/skills/api-docs/logo.png", bytes);
    assert_eq!(sandbox.command(&["read", "api-docs", "logo.png"]).output().unwrap().stdout, bytes);
}
