//! `jeito why`, `explain` and `new`, and the reference form of the catalog.

use std::fs;

use serde_json::Value;

use crate::sandbox::Sandbox;

const AGENTS: &str = "claude-code,codex,opencode,gemini,copilot";

#[test]
fn why() {
    insta::assert_snapshot!(Sandbox::team().transcript(&[
        &["why", "deploy-prod", "--host", AGENTS],
        &["why", "onbaording"],
        &["why", "migration-review"],
        &["why", "nothing-like-it"],
    ]));
}

#[test]
fn explain() {
    insta::assert_snapshot!(
        Sandbox::new().transcript(&[&["explain", "unquoted-text"], &["explain", "unqoted-text"]])
    );
}

#[test]
fn the_reference_catalog_escapes_its_text() {
    let sandbox = Sandbox::new();
    sandbox.file(
        "project/.agents/skills/a/SKILL.md",
        "---\nname: a\ndescription: Use for </skill> & \"b\"\n---\n",
    );
    insta::assert_snapshot!(sandbox.transcript(&[&["catalog", "--format", "xml"]]));
}

#[test]
fn a_new_skill_passes_every_check_and_asks_for_near_misses() {
    let sandbox = Sandbox::new();
    let description = "Use when: a \"version\" ships ----- to draft #release notes";
    for line in [&["new", "2024"][..], &["new", "draft-notes", "--description", description]] {
        assert_eq!(sandbox.run(&[line, &["--host", AGENTS]].concat()).status, 0);
    }
    let answer = sandbox.run(&["check", "--strict", "--host", AGENTS]);
    assert_eq!((answer.status, sandbox.run(&["check", "--spec"]).status), (0, 0), "{}", answer.stdout);
    let rows = sandbox.json(&["list", "--host", AGENTS]);
    let rows = rows["skills"].as_array().unwrap().iter();
    assert_eq!(rows.filter(|row| row["description"] == description && row["state"] != "shadowed").count(), 5);

    let triggers =
        fs::read(sandbox.root.join("project/.agents/skills/2024/evals/eval_queries.json")).unwrap();
    let triggers: Vec<Value> = serde_json::from_slice(&triggers).unwrap();
    assert!([true, false].iter().all(|&kind| triggers.iter().any(|case| case["should_trigger"] == kind)));
}

#[test]
fn from_a_sub_folder_a_new_skill_joins_the_nearest_ones() {
    let sandbox = Sandbox::new();
    sandbox.file("project/app/src/lib.rs", "").expect(0, "-C app/src new one");
    sandbox.file("project/app/.claude/skills/old/SKILL.md", "").expect(0, "-C app/src new two");
    for file in ["project/.claude/skills/one/SKILL.md", "project/app/.claude/skills/two/SKILL.md"] {
        assert!(sandbox.read(file).is_some(), "{file}");
    }
}

#[test]
fn new_refuses_a_name_that_would_not_work() {
    insta::assert_snapshot!(Sandbox::team().transcript(&[
        &["new", "Revisão Final"],
        &["new", "../up"],
        &["new", "triage"],
        &["new", "status"],
    ]));
}
