//! Each command and the library, beside the cost of merely reading the files. `JEITO_AGNIX` is that linter's program.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use jeito_core::{Call, Conversation, Environment, Host, Library, Skill};
use jeito_mock::{Api, Mock, Turn};
use serde_json::json;

use crate::support::{
    FOLDER, JEITO, command, isolated, library, median, medians, milliseconds, race_lines, time, variable,
};

/// Larger libraries get no bundled files, to spare the disk, and fewer rounds.
const LARGEST_WITH_FILES: usize = 1000;
const AGENTS: &str = "claude-code,codex,opencode,gemini,copilot";
const PROMPT: &str = "Review the pull request for security problems and write up the findings";

/// Each job's label, its command line with `NAME` for a skill, and whether it runs on the largest library.
const JOBS: [(&str, &str, bool); 18] = [
    ("`find` and `cat`", "find . -name SKILL.md -type f -exec cat {} +", true),
    ("`list`", "jeito list", true),
    ("`catalog`", "jeito catalog", true),
    ("`load`", "jeito load NAME", true),
    ("`read`", "jeito read NAME SKILL.md", true),
    ("`can`", "jeito can NAME Bash(ls)", true),
    ("`exec`", "jeito exec NAME hello.sh", true),
    ("`find`", "jeito find PROMPT", true),
    ("`hook`", "jeito hook", true),
    ("`test`", "jeito test NAME", true),
    ("`run`, one reply", "jeito run PROMPT", true),
    ("`serve`, first `skills/list`", "jeito serve", true),
    ("`trust --list`", "jeito trust --list", true),
    ("`why`", "jeito why NAME", true),
    ("`check`", "jeito check", true),
    ("`audit`", "jeito audit", true),
    ("`report`", "jeito report -o -", false),
    ("`pack`", "jeito pack NAME -o packed.zip", true),
];

pub(crate) fn measure(corpus: &[&Skill], sizes: &[usize]) {
    println!("| Skills | Job | Median ms | Of the floor | Peak MB |\n|--:|---|--:|--:|--:|");
    for &size in sizes {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path();
        let name = library(&project.join(FOLDER), corpus, size, size <= LARGEST_WITH_FILES);
        let own = project.join(FOLDER).join(&name);
        fs::create_dir_all(own.join("evals")).unwrap();
        fs::write(
            own.join("evals/eval_queries.json"),
            json!([{ "query": PROMPT, "should_trigger": false }]).to_string(),
        )
        .unwrap();
        fs::write(own.join("hello.sh"), "echo hello").unwrap();
        // One line that is both a hook's event and an MCP request.
        let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
        let input = json!({ "prompt": PROMPT, "jsonrpc": "2.0", "id": 1, "method": "skills/list", "params": { "_meta": meta } });
        fs::write(project.join("input"), format!("{input}\n")).unwrap();
        assert!(Command::new("sync").status().unwrap().success());
        time_commands(project, &name, size);
        time_library(project, &name, size);
        if let Some(agnix) = variable("JEITO_AGNIX").filter(|_| (2..=LARGEST_WITH_FILES).contains(&size)) {
            isolated("commands", project, &[agnix]);
        }
    }
}

fn time_commands(project: &Path, name: &str, size: usize) {
    let (model, report) = (Mock::answering(|_| Turn::say("Done.")), project.join("peak"));
    let jobs: Vec<_> = JOBS.iter().filter(|(.., scales)| *scales || size <= LARGEST_WITH_FILES).collect();
    let run = |line: &str, wrapper: &[&str]| {
        let words = line.split(' ').map(|word| match word {
            "jeito" => JEITO,
            "NAME" => name,
            "PROMPT" => PROMPT,
            word => word,
        });
        let mut command = command(project, &wrapper.iter().copied().chain(words).collect::<Vec<_>>());
        let (status, time) = time(|| command.envs(model.variables(Api::Claude)).status().unwrap());
        assert!(matches!(status.code(), Some(0 | 1)), "{line}");
        time
    };
    let with_peak = |line: &str| {
        let time = run(line, &["time", "-q", "-f", "%M", "-o", report.to_str().unwrap()]);
        (time, fs::read_to_string(&report).unwrap().trim().parse::<u64>().unwrap() * 1024 / 1_000_000)
    };
    let first: Vec<_> = jobs.iter().map(|(_, line, _)| with_peak(line)).collect();
    // On the largest library, that one run is also the timing.
    let rounds: Vec<Vec<_>> = (0..(9_000 / size).min(21))
        .map(|_| jobs.iter().map(|(_, line, _)| run(line, &[])).collect())
        .collect();
    let time = |job: usize| {
        if rounds.is_empty() { first[job].0 } else { median(rounds.iter().map(|round| round[job])) }
    };
    for (job, (label, ..)) in jobs.iter().enumerate() {
        println!(
            "| {size} | {label} | {:.1} | {:.2} | {} |",
            milliseconds(time(job)),
            time(job).div_duration_f64(time(0)),
            first[job].1
        );
    }
}

fn time_library(project: &Path, name: &str, size: usize) {
    let environment = Environment::new(project);
    let library = Library::discover(Host::Jeito, &environment);
    let calls: [(&str, &dyn Fn()); 3] = [
        ("`Library::discover`", &|| _ = black_box(Library::discover(Host::Jeito, &environment))),
        ("`Library::catalog`", &|| _ = black_box(library.catalog())),
        ("`Library::activate`", &|| {
            _ = black_box(library.activate(&mut Conversation::default(), Call::by_user(name)).unwrap());
        }),
    ];
    for ((label, _), time) in
        calls.iter().zip(medians((9_000 / size).clamp(3, 21), &calls.map(|(_, call)| call)))
    {
        println!("| {size} | {label} | {:.2} | | |", milliseconds(time));
    }
}

pub(crate) fn race(agnix: &Path) {
    let lines: [(&str, &[&str]); 3] = [
        ("agnix", &[agnix.to_str().unwrap(), "--max-files", "0", "--format", "json", "."]),
        ("`check --json`", &[JEITO, "check", "--json"]),
        ("`check --json`, five hosts", &[JEITO, "check", "--json", "--host", AGENTS]),
    ];
    let times = race_lines(&std::env::current_dir().unwrap(), 5, &lines.map(|(_, line)| line));
    for ((label, _), time) in lines.iter().zip(&times) {
        println!("| | Race: {label} | {time:.1} | {:.1} times agnix's speed | |", times[0] / time);
    }
}
