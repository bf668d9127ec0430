//! Codex, OpenCode, Gemini CLI and Copilot CLI: the recorded cases again, then real skills, whole and damaged.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use fastrand::Rng;
use jeito_core::Host;
use serde_json::{Map, Value, json};

use crate::case::{Case, list};
use crate::observation::{differences, recordings};
use crate::{corpus, damage, setting};

const SKILLS: usize = 500;

/// Runs the real program on `case`, with no network and no environment.
pub(crate) fn observe(host: Host, case: &Case) -> Value {
    let (tools, agents) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools").canonicalize().unwrap(),
        setting("JEITO_AGENTS"),
    );
    let mut child = Command::new(tools.join("isolate"))
        .args(["-r".as_ref(), tools.as_os_str(), "-r".as_ref(), agents.as_os_str(), case.root.as_os_str()])
        .args([
            "python3".as_ref(),
            "-B".as_ref(),
            tools.join("agents").as_os_str(),
            host.id().as_ref(),
            agents.as_os_str(),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let script: Map<String, Value> =
        case.json.as_object().unwrap().clone().into_iter().filter(|(key, _)| key != "files").collect();
    child.stdin.take().unwrap().write_all(case.localize(&json!(script).to_string()).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{host} could not be observed on: {}", case.json["about"]);
    serde_json::from_str(&case.as_recorded(&String::from_utf8_lossy(&output.stdout))).unwrap()
}

/// The one folder that all four hosts read.
pub(crate) const FOLDER: &str = ".agents/skills";

/// Real skills in the project's `root`.
pub(crate) fn real_skills(root: &str, is_damaged: bool) -> Value {
    let (mut corpus, mut rng) = (corpus(), Rng::with_seed(crate::first_seed() * 2 + u64::from(is_damaged)));
    rng.shuffle(&mut corpus);
    let mut files = Map::new();
    for (folder, text) in corpus {
        let content = if is_damaged { damage::damaged(&mut rng, &text) } else { text.into() };
        files.entry(format!("project/{root}/{folder}/SKILL.md")).or_insert(content);
        if files.len() == SKILLS {
            break;
        }
    }
    json!({ "about": if is_damaged { "damaged skills" } else { "real skills" }, "git": ["project"], "files": files })
}

fn assert_agrees(host: Host) {
    // `JEITO_RECORD=NAME` writes the observation of each case whose name starts so, and compares nothing else.
    let recorded = std::env::var("JEITO_RECORD").ok();
    let mut report = Vec::new();
    for path in recordings(host) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        if recorded.as_ref().is_some_and(|start| !name.starts_with(start)) {
            continue;
        }
        let mut case = Case::unpack(&path);
        case.json["observed"] = observe(host, &case);
        if recorded.is_some() {
            std::fs::write(&path, format!("{:#}\n", case.json)).unwrap();
        }
        report.extend(
            differences(host, &case, &case.json["observed"])
                .iter()
                .map(|difference| format!("{name}: {difference}")),
        );
    }
    for case in [false, true]
        .into_iter()
        .filter(|_| recorded.is_none())
        .map(|is_damaged| Case::new(real_skills(FOLDER, is_damaged)))
    {
        let (observed, about) = (observe(host, &case), case.json["about"].as_str().unwrap());
        report.extend(
            differences(host, &case, &observed).iter().map(|difference| format!("{about}: {difference}")),
        );
        let (loaded, all) = (list(&observed["skills"]).len(), case.json["files"].as_object().unwrap().len());
        assert!(loaded > 0, "{host} loaded none of the {about}");
        crate::announce(&format!("{host} loads {loaded} of {all} {about}"));
    }
    assert!(report.is_empty(), "{}", report.join("\n"));
}

#[test]
fn codex() {
    assert_agrees(Host::Codex);
}

#[test]
fn opencode() {
    assert_agrees(Host::OpenCode);
}

#[test]
fn gemini() {
    assert_agrees(Host::Gemini);
}

#[test]
fn copilot() {
    assert_agrees(Host::Copilot);
}
