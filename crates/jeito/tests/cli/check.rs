//! `jeito check`: its formats, statuses, settings and fixes.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const VAGUE: &str = "---\nname: docs\ndescription: Helps with documentation\n---\nSteps.\n";

fn with_a_warning() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("project/.claude/skills/docs/SKILL.md", VAGUE);
    sandbox
}

#[test]
fn the_findings_of_the_example_team() {
    insta::assert_snapshot!(Sandbox::team().transcript(&[
        &["check"],
        &["check", "--format", "github"],
        &["check", "--diff"],
        &["check", "--spec"],
        &["check", "nowhere"],
    ]));
}

#[test]
fn only_an_error_fails_unless_strict() {
    let (team, vague) = (Sandbox::team(), with_a_warning());
    let statuses = [team.run(&["check"]), vague.run(&["check"]), vague.run(&["check", "--strict"])];
    assert_eq!(statuses.map(|answer| answer.status), [1, 0, 1]);
}

#[test]
fn json_and_sarif_give_the_rule_and_the_place() {
    let sandbox = with_a_warning();
    let finding = &sandbox.json(&["check"])["findings"][0];
    assert_eq!(
        json!(["rule", "severity", "path", "line", "hosts"].map(|key| &finding[key])),
        json!([
            "vague-description",
            "warning",
            "[root]/project/.claude/skills/docs/SKILL.md",
            3,
            ["claude-code"]
        ])
    );
    let sarif: Value = serde_json::from_str(&sandbox.run(&["check", "--format", "sarif"]).stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        json!([
            result["ruleId"],
            result["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ]),
        json!(["vague-description", "warning", ".claude/skills/docs/SKILL.md", 3])
    );
}

#[test]
fn the_settings_regrade_and_suppress() {
    let sandbox = with_a_warning();
    let settings = [
        "[rules]\nvague-description = \"error\"",
        "[rules]\nvague-description = \"off\"",
        "[[suppress]]\nrule = \"vague-description\"\npath = \".claude/skills/docs\"\nreason = \"A draft.\"",
        "[rules]\nvague-descripton = \"off\"",
        "[rules]\nvague-description = \"loud\"",
    ];
    let transcripts = settings.map(|text| sandbox.file("project/jeito.toml", text).transcript(&[&["check"]]));
    insta::assert_snapshot!(transcripts.join("\n"));
}

#[test]
fn a_fix_leaves_no_error_and_a_second_changes_nothing() {
    let sandbox = Sandbox::team();
    let (first, second) = (sandbox.run(&["check", "--fix"]), sandbox.run(&["check", "--fix"]));
    assert_eq!((first.status, first.stderr.lines().count()), (0, 4), "{}", first.stderr);
    assert_eq!((second.stdout, second.stderr), (first.stdout, String::new()));
    assert_eq!(sandbox.run(&["check", "--diff"]).status, 0);
    assert!(!sandbox.run(&["catalog", "--host", "claude-code"]).stdout.contains("deploy-prod"));
}

#[test]
fn git_applies_the_diff_to_the_same_effect() {
    let (fixed, patched) = (Sandbox::team(), Sandbox::team());
    fixed.run(&["check", "--fix"]);
    patched.file("project/src/lib.rs", "");
    let in_sub_folder =
        patched.answer(patched.command(&["check", "--diff"]).current_dir(patched.root.join("project/src")));
    assert_eq!(in_sub_folder.stdout, patched.run(&["check", "--diff"]).stdout);
    patched.file("fix.patch", in_sub_folder.stdout);
    let mut git = Command::new("git");
    git.args(["apply", "../fix.patch"]).current_dir(patched.root.join("project"));
    assert!(git.status().unwrap().success());
    for name in ["deploy-prod", "onboarding", "triage"] {
        let text = |sandbox: &Sandbox| {
            fs::read_to_string(sandbox.root.join(format!("project/.claude/skills/{name}/SKILL.md"))).unwrap()
        };
        assert_eq!(text(&patched), text(&fixed));
    }
}

#[test]
fn a_skill_is_checked_by_its_name() {
    let report = Sandbox::team().json(&["check", "triage"]);
    assert_eq!((&report["skills"], &report["findings"][0]["rule"]), (&1.into(), &"unquoted-text".into()));
}

#[test]
fn a_fault_on_every_line_is_reported_a_few_times() {
    let sandbox = Sandbox::new();
    sandbox.skill("notes", &"model: opus\nkey: a: b\n".repeat(2000), &"$1 references/a.md ".repeat(5000));
    let report = sandbox.json(&["check"]);
    let count = |rule| report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule).count();
    assert_eq!(["duplicate-key", "invalid-yaml", "missing-file"].map(count), [8, 8, 1]);
}
