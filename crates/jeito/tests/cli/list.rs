//! `jeito list`, and the options that choose hosts and folders.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn the_overview() {
    let sandbox = Sandbox::team();
    sandbox
        .file(
            "home/.claude/skills/release-notes/SKILL.md",
            "---\ndescription: My own release notes.\n---\nMine.\n",
        )
        .file("home/.claude.json", r#"{"skillUsage": {"api-docs": {"usageCount": 1200, "lastUsedAt": 0}}}"#)
        .file("project/.claude/settings.json", r#"{"skillOverrides": {"triage": false}}"#);
    insta::assert_snapshot!(sandbox.transcript(&[
        &["--host", "claude-code", "--host", "jeito"],
        &["list", "--files", "--budget", "6500"]
    ]));
}

#[test]
fn five_hundred_skills_fit_one_screen() {
    let sandbox = Sandbox::team();
    for index in 0..500 {
        let text =
            format!("---\ndescription: Converts report {index} to PDF. Use when it is due.\n---\nSteps.\n");
        sandbox.file(&format!("project/.claude/skills/report-{index}/SKILL.md"), text);
    }
    let (overview, whole) = (sandbox.run(&[]).stdout, sandbox.run(&["list", "--all"]).stdout);
    assert!(overview.lines().count() <= 50 && overview.contains("deploy-prod"), "{overview}");
    assert_eq!(whole.lines().filter(|line| line.starts_with("report-")).count(), 500);
}

#[test]
fn json_has_a_row_per_host_and_skill() {
    let answer = Sandbox::team().json(&["list", "--host", "claude-code,jeito"]);
    let rows = answer["skills"].as_array().unwrap();
    let onboarding = rows.iter().filter(|row| row["name"] == "onboarding");
    let keys = ["host", "path", "scope", "state", "reason", "description"];
    let found: Vec<_> = onboarding.map(|row| json!(keys.map(|key| &row[key]))).collect();
    let path = "[root]/project/.claude/skills/onboarding/skill.md";
    let description = "Sets up a new laptop for this repository. Use when someone joins the team.";
    let expected = [
        json!(["claude-code", path, "project", "skipped", "wrong-file-name", description]),
        json!(["jeito", path, "project", "listed", null, description]),
    ];
    assert_eq!((rows.len(), found), (14, expected.into()));
}

#[test]
fn hosts_come_from_the_option_then_the_settings_then_the_folders() {
    let sandbox = Sandbox::team();
    let host = |arguments: &[&str]| sandbox.json(arguments)["hosts"][0]["host"].clone();
    assert_eq!(host(&[]), "claude-code");
    sandbox
        .file("project/jeito.toml", "\u{feff}version = 1\r\nhosts = [\"jeito\"]\r\n")
        .file("project/src/a.rs", "");
    assert_eq!(
        [host(&[]), host(&["-C", "src"]), host(&["--host", "claude-code"])],
        ["jeito", "jeito", "claude-code"]
    );
}

#[test]
fn what_cannot_run_says_why() {
    let sandbox = Sandbox::new();
    let mut transcript =
        sandbox.transcript(&[&[], &["-C", "nowhere"], &["--skills", "nowhere"], &["--host", "emacs"]]);
    for settings in ["hosts = [\"emacs\"]", "\nhost = \"jeito\"", "version = 2"] {
        transcript += &sandbox.file("project/jeito.toml", settings).transcript(&[&["list"]]);
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_skill_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.file("project/.claude/skills/a\u{1b}[2J\n/SKILL.md", "").file(
        "project/.claude/skills/b/SKILL.md",
        "---\ndescription: \u{1b}]0;x\u{7} \u{9b}2J \u{202e}\neffort: \u{1b}[1m\nmodel: \u{1b}[1m\n---\n",
    );
    for arguments in [
        &["list", "--all"][..],
        &["list", "--json"],
        &["check", "--advice"],
        &["check", "--format", "github"],
        &["why", "b"],
        &["catalog"],
        &["load", "b"],
        &["load", "\u{1b}[2J"],
    ] {
        let answer = sandbox.run(arguments);
        assert!(
            ![answer.stdout, answer.stderr].concat().contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{arguments:?}"
        );
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = Sandbox::team();
    let has_colour = |variables: &[(&str, &str)]| {
        sandbox.command(&[]).envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!(
        [
            has_colour(&[]),
            has_colour(&[("CLICOLOR_FORCE", "1")]),
            has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
        ],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_changes_no_status() {
    for (command, status) in [("list", 0), ("check", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            Sandbox::team().command(&[command]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(status), 0), "{command}");
    }
}

#[test]
fn every_command_suggests_the_name_that_was_meant() {
    let sandbox = Sandbox::team();
    for command in ["load", "why", "check", "test", "audit", "pack"] {
        let answer = sandbox.run(&[command, "API_doc"]);
        assert!(
            answer.status != 0 && (answer.stdout + &answer.stderr).contains("id you mean `api-docs`?"),
            "{command}"
        );
    }
    assert!(sandbox.run(&["list", "--model", "sonet"]).stdout.contains("did you mean `sonnet`?"));
}

#[test]
fn by_cost_the_longest_description_comes_first() {
    let table = Sandbox::team().run(&["list", "--by-cost"]).stdout;
    let names: Vec<&str> = table.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names[..3], ["api-docs", "release-notes", "deploy-prod"]);
}
