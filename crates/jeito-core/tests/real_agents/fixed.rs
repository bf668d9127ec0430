//! After the safe fixes of `check`, each real program loads damaged skills as their authors meant them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use jeito_check::{Policy, Safety, Severity, Survey};
use jeito_core::Host;
use serde_json::json;

use crate::case::{Case, list, text};
use crate::others::{FOLDER, observe, real_skills};

/// Hosts differ in how they fold white space, escape markup and drop colour codes and invisible characters.
fn letters(text: &str) -> String {
    let text = text.replace("&lt;", "").replace("&gt;", "").replace("\u{1b}[31m", "");
    text.chars().filter(|character| character.is_alphanumeric()).take(200).collect()
}

fn errors(host: Host, case: &Case) -> Vec<PathBuf> {
    let findings = Survey::new(&case.environment(), &[host], &[]).check(&Policy::default()).findings;
    let errors = findings.into_iter().filter(|finding| finding.severity == Severity::Error);
    errors.flat_map(|finding| std::iter::once(finding.path).chain(finding.also)).collect()
}

/// Fixes `case`. Returns the description meant by each file that had an error and is now said to be sound.
fn fix(host: Host, case: &Case) -> BTreeMap<PathBuf, String> {
    let meant = |path: PathBuf| {
        let description = Host::Jeito.parse(&fs::read(&path).ok()?).fields.description?;
        Some((path, description))
    };
    let mut broken: BTreeMap<_, _> = errors(host, case).into_iter().filter_map(meant).collect();
    let before = broken.len();
    for _ in 0..2 {
        for repair in Survey::new(&case.environment(), &[host], &[]).repairs(&Policy::default(), Safety::Safe)
        {
            repair.apply().unwrap();
        }
    }
    for path in errors(host, case) {
        broken.remove(&path);
    }
    crate::announce(&format!("{host}: the safe fixes mend {} of {before} skills with errors", broken.len()));
    assert!(!broken.is_empty());
    broken
}

#[test]
fn the_other_hosts_load_what_was_fixed() {
    for host in [Host::Codex, Host::OpenCode, Host::Gemini, Host::Copilot] {
        let case = Case::new(real_skills(FOLDER, true));
        let (fixed, observed) = (fix(host, &case), observe(host, &case));
        for (path, meant) in fixed {
            let recorded = case.as_recorded(&path.to_string_lossy());
            let loaded = list(&observed["skills"]).iter().find(|skill| skill["path"] == recorded);
            assert_eq!(
                loaded.map(|skill| letters(text(&skill["description"]))),
                Some(letters(&meant)),
                "{host}: {recorded}"
            );
        }
    }
}

#[test]
fn claude_code_loads_what_was_fixed() {
    let case = Case::new(real_skills(".claude/skills", true));
    let fixed = fix(Host::ClaudeCode, &case);
    let file = |path: &PathBuf| {
        let content = base64::engine::general_purpose::STANDARD.encode(fs::read(path).unwrap());
        (path.strip_prefix(&case.root).unwrap().display().to_string(), json!({ "base64": content }))
    };
    let script = json!({
        "about": "Fixed skills",
        "whole": true,
        "files": fixed.keys().map(file).collect::<serde_json::Map<_, _>>(),
        "env": { "SLASH_COMMAND_TOOL_CHAR_BUDGET": "1000000" },
        "steps": [{ "prompt": "hi" }],
    });
    let recording = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixed.json");
    fs::write(&recording, script.to_string()).unwrap();
    crate::record(&recording);
    let listing = Case::unpack(&recording).json["observed"]["steps"][0]["events"][0]["listing"].take();
    for (path, meant) in fixed {
        let (fields, folder) = (Host::Jeito.parse(&fs::read(&path).unwrap()).fields, path.parent().unwrap());
        // A `name` that differs from the folder's follows it in brackets.
        let folder = folder.file_name().unwrap().display();
        let starts = [format!("- {folder}: "), format!("- {folder} (")];
        let lines = list(&listing).iter().map(text);
        let entry: String =
            lines.skip_while(|line| !starts.iter().any(|start| line.starts_with(start))).collect();
        let shown = entry.split_once(": ").map(|(_, shown)| letters(shown).starts_with(&letters(&meant)));
        let is_listed = !fields.user_only && fields.paths.is_empty();
        assert_eq!(shown, is_listed.then_some(true), "{}", path.display());
    }
}
