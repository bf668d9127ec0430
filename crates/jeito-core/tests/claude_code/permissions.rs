//! Decisions on tool calls, against those of the real program.

use std::io::Write as _;
use std::path::Path;

use jeito_core::{Call, Conversation, Host, Library, ToolCall, Verdict};

use crate::case::{Case, list, text};

/// One recorded call.
struct Comparison {
    /// `case prompt Tool(input)`.
    label: String,
    recorded: Verdict,
    ours: Verdict,
}

fn compare(path: &Path, host: Host) -> Vec<Comparison> {
    let case = Case::unpack(path);
    if let [_, mode] = list(&case.json["args"]) {
        let settings = serde_json::json!({ "permissions": { "defaultMode": mode } });
        case.write("home/.claude/settings.json", &settings.to_string().into());
    }
    for (name, content) in case.json["files"].as_object().unwrap() {
        case.write(name, &case.localize(text(content)).into());
    }
    let mut environment = case.environment();
    environment.trusted = text(&case.json["files"]["home/.claude.json"]).contains("hasTrustDialogAccepted");
    let library = Library::discover(host, &environment);
    let (mut permissions, mut conversation) = (library.permissions().unwrap(), Conversation::default());
    let mut comparisons = Vec::new();
    for (step, observed) in list(&case.json["steps"]).iter().zip(list(&case.json["observed"]["steps"])) {
        let prompt = text(&step["prompt"]);
        permissions.end_turn();
        if let Some(name) = prompt.strip_prefix('/') {
            permissions.activate(&library.activate(&mut conversation, Call::by_user(name)).unwrap());
        }
        for event in list(&observed["events"]).iter().filter(|event| event["call"].is_array()) {
            let (tool, arguments) = (text(&event["call"][0]), &event["call"][1]);
            let input =
                ["command", "file_path", "skill"].iter().find_map(|key| arguments[key].as_str()).unwrap();
            let ours = library
                .decide(&permissions, &conversation, ToolCall::new(tool, &case.localize(input)))
                .verdict;
            let recorded = match text(&event["outcome"]) {
                "ran" => Verdict::Allow,
                "asked" => Verdict::Ask,
                _ => Verdict::Deny,
            };
            let is_approved =
                recorded == Verdict::Allow || (recorded == Verdict::Ask && step["approve"].is_null());
            if tool == "Skill" && is_approved && ours != Verdict::Deny {
                permissions.activate(&library.activate(&mut conversation, Call::by_model(input)).unwrap());
            }
            let label = format!("{} {prompt} {tool}({input})", path.file_stem().unwrap().display());
            comparisons.push(Comparison { label, recorded, ours });
        }
    }
    comparisons
}

fn all(host: Host) -> Vec<Comparison> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/claude_code/cases").read_dir().unwrap();
    let mut paths: Vec<_> = cases.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.file_name().unwrap().to_string_lossy().starts_with("permissions-"));
    paths.sort();
    paths.iter().flat_map(|path| compare(path, host)).collect()
}

/// Where the `jeito` host's rules allow more on purpose: loading a skill never asks, and every spelling works.
fn is_by_design(comparison: &Comparison) -> bool {
    let spellings = ["underscore", "camel", "two-in-parens", "semicolon", "literal"];
    let is_spelling =
        spellings.iter().any(|name| comparison.label.starts_with(&format!("permissions-spellings /{name} ")));
    let is_load = comparison.label.contains(" Skill(")
        && (comparison.recorded == Verdict::Ask || comparison.label.starts_with("permissions-mode-"));
    let follows_load = comparison.label.starts_with("permissions-mode-dontask by model");
    is_spelling || is_load || follows_load
}

fn hold_to_recordings(host: Host, is_excused: fn(&Comparison) -> bool) {
    let (excused, rest): (Vec<_>, Vec<_>) = all(host)
        .into_iter()
        .partition(|it| it.ours == Verdict::Allow && it.recorded != Verdict::Allow && is_excused(it));
    let differences: Vec<_> = rest.iter().filter(|it| it.ours != it.recorded).collect();
    let lines =
        differences.iter().map(|it| format!("{}: {:?}, recorded {:?}", it.label, it.ours, it.recorded));
    let report = lines.collect::<Vec<_>>().join("\n");
    assert!(
        differences.iter().all(|it| it.ours != Verdict::Allow),
        "more is allowed than was recorded:\n{report}"
    );
    assert!(rest.len() > 400 && differences.len() * 20 <= rest.len(), "{report}");
    let (same, total) = (rest.len() - differences.len(), rest.len());
    let figures =
        format!("{host}: {same} of {total} decisions agree, and {} differ by design\n", excused.len());
    std::io::stderr().write_all(figures.as_bytes()).unwrap();
}

#[test]
fn jeito_allows_no_more_than_claude_code_but_by_design() {
    hold_to_recordings(Host::Jeito, is_by_design);
}

#[test]
fn the_prediction_for_claude_code_allows_no_more_than_it_does() {
    hold_to_recordings(Host::ClaudeCode, |_| false);
}
