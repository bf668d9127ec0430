//! Compares a profile with what its real program was seen to do. `tools/agents --help` gives the format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jeito_core::{Call, Caller, Conversation, Host, Library, Rule, Skill};
use serde_json::Value;

use crate::case::{Case, list, text};

/// The recorded cases of `host`.
pub(crate) fn recordings(host: Host) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hosts").join(host.id());
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Each way in which the profile departs from `observed`.
pub(crate) fn differences(host: Host, case: &Case, observed: &Value) -> Vec<String> {
    let library = Library::discover(host, &case.environment());
    let mut differences = Vec::new();
    let mut compare = |what: &str, ours: BTreeSet<String>, real: BTreeSet<String>| {
        let clip = |line: &String| line.chars().take(600).collect::<String>();
        differences.extend(ours.difference(&real).map(|line| format!("{what}, only ours: {}", clip(line))));
        differences.extend(real.difference(&ours).map(|line| format!("{what}, only real: {}", clip(line))));
    };

    // Where the host's choice among namesakes varies from run to run, only the name can be compared.
    let is_rivalled = |skill: &Skill| {
        let mut reasons = skill.problems.iter().map(|problem| &problem.reason).chain(skill.standing.reason());
        reasons.any(|reason| matches!(reason.rule, Rule::DuplicateName | Rule::IdenticalCopy))
    };
    let is_unsure = |name: &str| {
        observed["unpredictable"] == true
            && library.skills().iter().any(|skill| skill.name == name && is_rivalled(skill))
    };
    let row = |name: &str, path: &str, description: &str| {
        if is_unsure(name) { name.to_owned() } else { format!("{path} {name:?} {description:?}") }
    };
    let loaded = library.skills().iter().filter(|skill| skill.standing.is_loaded());
    compare(
        "skill",
        loaded
            .map(|skill| {
                row(&skill.name, &case.as_recorded(&skill.path.to_string_lossy()), &skill.description)
            })
            .collect(),
        list(&observed["skills"])
            .iter()
            .map(|skill| row(text(&skill["name"]), text(&skill["path"]), text(&skill["description"])))
            .collect(),
    );

    let numbered = |text: &str| {
        text.lines().enumerate().map(|(index, line)| format!("{}: {line:?}", index + 1)).collect()
    };
    if let Some(listing) = observed["listing"].as_str() {
        compare("listing", numbered(&case.as_recorded(&library.catalog().text)), numbered(listing));
    }
    for (call, real) in list(&case.json["calls"]).iter().zip(list(&observed["calls"])) {
        let caller = if call["by"] == "user" { Caller::User } else { Caller::Model };
        let request = Call::new(caller, text(&call["skill"])).with_arguments(text(&call["arguments"]));
        let ours = library
            .activate(&mut Conversation::default(), request)
            .map(|activation| case.as_recorded(&activation.text));
        compare(
            &format!("call {call}"),
            numbered(ours.as_deref().unwrap_or("(refused)")),
            numbered(real.as_str().unwrap_or("(refused)")),
        );
    }
    differences
}
