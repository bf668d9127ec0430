//! Times the commands and the library beside the cost of merely reading the files.
//!
//! `JEITO_CORPUS=DIR cargo bench` draws the libraries from the real skills under `DIR`. It needs `find`,
//! `cat` and GNU `time`, and about 1.5 GB in the temporary folder. With `JEITO_AGNIX=PATH` it also races
//! `check` against that linter, inside `tools/isolate`.
#![expect(clippy::print_stdout, reason = "the table is the result")]

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jeito_core::{Call, Conversation, Environment, Host, Library, Skill};

const JEITO: &str = env!("CARGO_BIN_EXE_jeito");
const SIZES: [usize; 4] = [50, 1000, 10_000, 100_000];
/// Larger libraries get no bundled files, to spare the disk.
const LARGEST_WITH_FILES: usize = 1000;
/// Larger libraries skip `why` and `check`, to keep a run to a few minutes.
const LARGEST_CHECKED: usize = 10_000;
const AGENTS: &str = "claude-code,codex,opencode,gemini,copilot";
const FLOOR: [&str; 10] = ["find", ".", "-name", "SKILL.md", "-type", "f", "-exec", "cat", "{}", "+"];

/// Fills `project` with `size` skills drawn from `corpus`, and returns the name of one that the user can call.
fn build(project: &Path, corpus: &[&Skill], size: usize) -> String {
    let names = corpus.iter().cycle().take(size).enumerate().map(|(index, skill)| {
        let name = format!("{}-{index}", skill.name);
        let dir = project.join(".claude/skills").join(&name);
        fs::create_dir_all(&dir).unwrap();
        fs::copy(&skill.path, dir.join("SKILL.md")).unwrap();
        for file in if size <= LARGEST_WITH_FILES { skill.bundle().unwrap().files } else { Vec::new() } {
            let copy = dir.join(&file.path);
            if !copy.ends_with("SKILL.md") {
                fs::create_dir_all(copy.parent().unwrap()).unwrap();
                fs::write(copy, skill.read(&file.path).unwrap()).unwrap();
            }
        }
        (name, !skill.fields.model_only && skill.fields.paths.is_empty())
    });
    names.max_by_key(|(_, is_callable)| *is_callable).unwrap().0
}

fn command(project: &Path, line: &[&str]) -> Command {
    let mut command = Command::new(line[0]);
    command
        .args(&line[1..])
        .current_dir(project)
        .env("HOME", project.join("home"))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// Status 1 is that of a linter with findings.
fn run(project: &Path, line: &[&str]) {
    assert!(matches!(command(project, line).status().unwrap().code(), Some(0 | 1)), "{line:?}");
}

fn peak_megabytes(project: &Path, line: &[&str]) -> u64 {
    let report = project.join("peak");
    run(project, &[&["time", "-q", "-f", "%M", "-o", report.to_str().unwrap()], line].concat());
    fs::read_to_string(report).unwrap().trim().parse::<u64>().unwrap() * 1024 / 1_000_000
}

/// The median time of each job. They take turns, so that a busy moment costs them all alike.
fn medians(rounds: usize, jobs: &[&dyn Fn()]) -> Vec<Duration> {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..rounds {
        for (job, times) in jobs.iter().zip(&mut times) {
            let start = Instant::now();
            job();
            times.push(start.elapsed());
        }
    }
    times.iter_mut().map(|times| *times.select_nth_unstable(rounds / 2).1).collect()
}

fn measure(corpus: &[&Skill], size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    let name = build(project, corpus, size);
    assert!(Command::new("sync").status().unwrap().success());
    let lines: [(&str, &[&str]); 10] = [
        ("`find` and `cat`", &FLOOR),
        ("`jeito list`", &[JEITO, "list"]),
        ("`jeito list --json`", &[JEITO, "list", "--json"]),
        ("`jeito catalog`", &[JEITO, "catalog"]),
        ("`jeito catalog --host claude-code`", &[JEITO, "catalog", "--host", "claude-code"]),
        ("`jeito load`", &[JEITO, "load", &name]),
        ("`jeito read`", &[JEITO, "read", &name, "SKILL.md"]),
        ("`jeito why`", &[JEITO, "why", &name]),
        ("`jeito check`", &[JEITO, "check"]),
        ("`jeito check`, five hosts", &[JEITO, "check", "--host", AGENTS]),
    ];
    let lines = &lines[..if size <= LARGEST_CHECKED { lines.len() } else { lines.len() - 3 }];
    let runs: Vec<_> = lines.iter().map(|(_, line)| move || run(project, line)).collect();
    let environment = Environment::new(project);
    let library = Library::discover(Host::Jeito, &environment);
    let calls: [(&str, &dyn Fn()); 3] = [
        ("`Library::discover`", &|| _ = black_box(Library::discover(Host::Jeito, &environment))),
        ("`Library::catalog`", &|| _ = black_box(library.catalog())),
        ("`Library::activate`", &|| {
            _ = black_box(library.activate(&mut Conversation::default(), Call::by_user(&name)).unwrap());
        }),
    ];
    let jobs: Vec<&dyn Fn()> =
        runs.iter().map(|run| run as &dyn Fn()).chain(calls.map(|(_, call)| call)).collect();
    let times = medians((30_000 / size).clamp(5, 41), &jobs);
    let peaks = lines.iter().map(|(label, line)| (*label, peak_megabytes(project, line).to_string()));
    for ((label, peak), time) in peaks.chain(calls.map(|(label, _)| (label, String::new()))).zip(&times) {
        println!(
            "| {size} | {label} | {:.2} | {:.2} | {peak} |",
            time.as_secs_f64() * 1000.0,
            time.div_duration_f64(times[0])
        );
    }
    if let Some(agnix) = std::env::var_os("JEITO_AGNIX").filter(|_| size <= LARGEST_WITH_FILES) {
        race_in_sandbox(project, &fs::canonicalize(agnix).unwrap(), size);
    }
}

/// Has this program run [`race`] where the peer sees no network, home or environment.
fn race_in_sandbox(project: &Path, agnix: &Path, size: usize) {
    let (isolate, this) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/isolate"), std::env::current_exe().unwrap());
    let mut command = Command::new(isolate);
    for program in [this.as_path(), JEITO.as_ref(), agnix] {
        command.arg("-r").arg(program);
    }
    assert!(
        command
            .arg(project)
            .arg(&this)
            .arg("--race")
            .arg(agnix)
            .arg(size.to_string())
            .status()
            .unwrap()
            .success()
    );
}

fn race(agnix: &str, size: &str) {
    let lines: [(&str, &[&str]); 3] = [
        ("agnix", &[agnix, "--max-files", "0", "--format", "json", "."]),
        ("`jeito check --json`", &[JEITO, "check", "--json"]),
        ("`jeito check --json`, five hosts", &[JEITO, "check", "--json", "--host", AGENTS]),
    ];
    let project = &std::env::current_dir().unwrap();
    let runs = lines.map(|(_, line)| move || run(project, line));
    let times = medians(9, &runs.each_ref().map(|run| run as &dyn Fn()));
    for ((label, _), time) in lines.iter().zip(&times) {
        let (milliseconds, lead) = (time.as_secs_f64() * 1000.0, times[0].div_duration_f64(*time));
        println!("| {size} | Race: {label} | {milliseconds:.2} | {lead:.1} times agnix's speed | |");
    }
}

fn main() {
    if let [_, mode, agnix, size] = &std::env::args().collect::<Vec<_>>()[..]
        && mode == "--race"
    {
        return race(agnix, size);
    }
    let corpus: PathBuf =
        std::env::var_os("JEITO_CORPUS").expect("set JEITO_CORPUS to a folder of real skills").into();
    let mut environment = Environment::new("/");
    environment.skill_dirs.push(std::path::absolute(corpus).unwrap());
    let library = Library::discover(Host::Jeito, &environment);
    let mut corpus: Vec<&Skill> =
        library.skills().iter().filter(|skill| skill.standing.is_loaded()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut corpus);
    println!("| Skills | Job | Median ms | Of the floor | Peak MB |\n|--:|---|--:|--:|--:|");
    for size in SIZES {
        measure(&corpus, size);
    }
}
