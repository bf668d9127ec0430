//! What `add`, `marketplace init` and `hook` do, as the real agents see it. `tools/test-real-agents` runs this.
#![cfg(target_os = "linux")]

#[path = "cli/sandbox.rs"]
#[expect(dead_code, reason = "these tests take no snapshots")]
mod sandbox;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value, json};

use crate::sandbox::{Sandbox, repository};

fn setting(name: &str) -> PathBuf {
    std::path::absolute(
        std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run tools/test-real-agents")),
    )
    .unwrap()
}

fn gather(root: &Path, dir: &Path, files: &mut Map<String, Value>) {
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.strip_prefix(root).unwrap().display().to_string();
        if let Ok(target) = path.read_link() {
            files.insert(name, json!({ "symlink": target }));
        } else if path.is_dir() {
            gather(root, &path, files);
        } else if let Ok(text) = std::fs::read_to_string(&path) {
            files.insert(name, text.into());
        }
    }
}

/// The requests that Claude Code sends with the sandbox's files, given the rest of a recorder's `case`.
fn claude_code(sandbox: &Sandbox, mut case: Value) -> String {
    let (mut files, work) = (Map::new(), tempfile::tempdir().unwrap());
    gather(&sandbox.root, &sandbox.root, &mut files);
    (case["about"], case["files"], case["git"]) = ("Jeito's work".into(), files.into(), json!(["project"]));
    std::fs::write(work.path().join("case.json"), case.to_string()).unwrap();
    let mut recorder = Command::new("python3");
    recorder.arg(repository().join("tools/recorder")).arg("--claude").arg(setting("JEITO_CLAUDE"));
    let output = recorder
        .args(["--mount", env!("CARGO_BIN_EXE_jeito"), "--raw", "raw", "case.json"])
        .current_dir(&work)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    std::fs::read_to_string(work.path().join("raw/case.json")).unwrap()
}

/// What the model of another agent is told of the skills.
fn listing(sandbox: &Sandbox, host: &str) -> String {
    let (tools, agents) = (repository().join("tools").canonicalize().unwrap(), setting("JEITO_AGENTS"));
    sandbox.file("case.json", r#"{"listing": true}"#).file("project/.git/HEAD", "ref: refs/heads/main\n");
    let mut isolate = Command::new(tools.join("isolate"));
    isolate
        .arg("-r")
        .arg(&tools)
        .arg("-r")
        .arg(&agents)
        .arg(&sandbox.root)
        .args(["python3", "-B"])
        .arg(tools.join("agents"))
        .arg(host)
        .arg(&agents);
    let output =
        isolate.stdin(std::fs::File::open(sandbox.root.join("case.json")).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["listing"].as_str().unwrap().to_owned()
}

fn with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file(
        "source/skills/garden/SKILL.md",
        "---\nname: garden\ndescription: Sorts seed packets.\n---\nSow.\n",
    );
    sandbox.file(
        "source/skills/harvest-all/SKILL.md",
        "---\nname: harvest-all\ndescription: Digs it all up.\ndisable-model-invocation: true\n---\nDig.\n",
    );
    assert_eq!(sandbox.run(&["marketplace", "init", "../source", "--name", "allotment"]).status, 0);
    sandbox
}

#[test]
fn each_agent_lists_what_was_added_and_no_model_is_offered_a_user_only_skill() {
    let sandbox = with_source();
    let hosts = "claude-code,codex,opencode,gemini,copilot";
    for line in [
        &["add", "../source", "--all"][..],
        &["marketplace", "add", "../source"],
        &["add", "allotment@allotment"],
    ] {
        let answer = sandbox.run(&[line, &["--host", hosts]].concat());
        assert_eq!(answer.status, 0, "{answer:?}");
    }
    let others = ["codex", "opencode", "gemini", "copilot"].map(|host| (host, listing(&sandbox, host)));
    sandbox.file("home/.claude.json", "{}");
    for (host, told) in others.into_iter().chain([("claude-code", claude_code(&sandbox, json!({})))]) {
        let namespaced = told.matches("allotment:garden").count() + told.matches("allotment-garden").count();
        assert!(namespaced > 0 && told.matches("garden").count() > namespaced, "{host}: {told}");
        assert!(!told.contains("harvest-all"), "{host}: {told}");
    }
}

#[test]
fn our_marketplace_installs_in_claude_code() {
    let setup = json!([
        ["plugin", "validate", "/case/source"],
        ["plugin", "marketplace", "add", "/case/source"],
        ["plugin", "install", "allotment@allotment"]
    ]);
    assert!(
        claude_code(&with_source(), json!({ "setup": setup }))
            .contains("- allotment:garden: Sorts seed packets.")
    );
}

#[test]
fn the_hook_hands_claude_codes_model_a_dropped_description() {
    let sandbox = Sandbox::new();
    let description = "Sorts seed packets by sowing month. Use when planning a garden bed.";
    sandbox.file(
        "project/.claude/skills/garden/SKILL.md",
        format!("---\ndescription: {description}\n---\nSow.\n"),
    );
    let reaches_model = |prompt: &str| {
        let case =
            json!({ "env": { "SLASH_COMMAND_TOOL_CHAR_BUDGET": "100" }, "steps": [{ "prompt": prompt }] });
        let requests = claude_code(&sandbox, case);
        assert!(requests.contains(prompt), "the prompt was blocked");
        requests.contains(description)
    };
    let fitting = "Sort my seed packets by sowing month";
    assert!(!reaches_model(fitting));
    let hook = json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [{ "type": "command", "command": "/mounted/jeito hook" }] }] } });
    sandbox.file("home/.claude/settings.json", hook.to_string());
    assert!(reaches_model(fitting) && !reaches_model("Fix my bicycle"));
}
