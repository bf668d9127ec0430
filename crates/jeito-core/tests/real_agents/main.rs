//! The profiles against the real programs, on random libraries of real skills.
//!
//! `tools/test-real-agents` installs the programs and sets the variables that this reads.
#![cfg(target_os = "linux")]

#[path = "../support/case.rs"]
mod case;
mod damage;
mod fixed;
mod library;
#[path = "../support/observation.rs"]
mod observation;
mod others;
#[path = "../support/replay.rs"]
mod replay;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jeito_core::{Environment, Host, Library, Rule};
use rayon::prelude::*;

const LIBRARIES: u64 = 200;

fn setting(name: &str) -> PathBuf {
    let value =
        std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run tools/test-real-agents"));
    std::path::absolute(value).unwrap()
}

/// The folder name and text of each skill under `JEITO_CORPUS`.
fn corpus() -> Vec<(String, String)> {
    let mut environment = Environment::new("/");
    environment.skill_dirs.push(setting("JEITO_CORPUS"));
    let library = Library::discover(Host::ClaudeCode, &environment);
    let skills = library
        .skills()
        .iter()
        .filter_map(|skill| Some((skill.name.clone(), std::fs::read_to_string(&skill.path).ok()?)));
    skills.collect()
}

/// Shows a figure also when the test passes, which `eprintln!` would not.
fn announce(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn first_seed() -> u64 {
    std::env::var("JEITO_SEED").map_or(0, |seed| seed.parse().unwrap())
}

fn record(path: &Path) {
    let recorder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/recorder");
    let mut command = Command::new("python3");
    command.arg(recorder).arg("--claude").arg(setting("JEITO_CLAUDE")).arg(path);
    let output = command.stdin(Stdio::null()).output().unwrap();
    assert!(
        output.status.success(),
        "cannot record {}: {}",
        path.display(),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn claude_code_agrees_on_random_libraries() {
    let corpus = corpus();
    assert!(!corpus.is_empty(), "JEITO_CORPUS holds no skills");
    let first = first_seed();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("claude-code");
    std::fs::create_dir_all(&folder).unwrap();
    let outcomes: Vec<_> = (first..first + LIBRARIES)
        .into_par_iter()
        .map(|seed| {
            let path = folder.join(format!("seed-{seed}.json"));
            std::fs::write(&path, library::random_case(seed, &corpus).to_string()).unwrap();
            record(&path);
            let (outcome, case) = (replay::replay(&path), case::Case::unpack(&path));
            let library = Library::discover(Host::ClaudeCode, &case.environment());
            let is_over_budget =
                library.catalog().cut().any(|entry| entry.reason.as_ref().unwrap().rule == Rule::OverBudget);
            let misread = library
                .skills()
                .iter()
                .filter(|skill| skill.problems.iter().any(|problem| !problem.lost.is_empty()));
            if outcome.differences.is_empty() {
                std::fs::remove_file(&path).unwrap();
            }
            (path, outcome, is_over_budget, misread.count())
        })
        .collect();

    let (mut report, mut entries, mut texts, mut over_budget, mut misread) = (String::new(), 0, 0, 0, 0);
    for (path, outcome, is_over_budget, misread_here) in outcomes {
        entries += outcome.entries;
        texts += outcome.texts;
        over_budget += u64::from(is_over_budget);
        misread += misread_here;
        for difference in outcome.differences {
            writeln!(report, "{}: {difference}", path.display()).unwrap();
        }
    }
    assert!(report.is_empty(), "{report}");
    assert!(
        (1..LIBRARIES).contains(&over_budget) && misread > 0 && texts > 0,
        "the libraries exercise too little"
    );
    let summary = format!(
        "{entries} entries and {texts} texts are the same; {over_budget} libraries over budget, {misread} skills misread"
    );
    announce(&format!("{LIBRARIES} libraries from {} skills: {summary}", corpus.len()));
}
