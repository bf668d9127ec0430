//! Libraries of real skills, and timing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jeito_core::Skill;

pub(crate) const JEITO: &str = env!("CARGO_BIN_EXE_jeito");
pub(crate) const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools");
pub(crate) const FOLDER: &str = ".claude/skills";

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(|path| fs::canonicalize(path).unwrap())
}

/// Fills `folder` with `size` skills drawn from `corpus`, and returns the name of one that anyone can call.
pub(crate) fn library(folder: &Path, corpus: &[&Skill], size: usize, with_files: bool) -> String {
    let names = corpus.iter().cycle().take(size).enumerate().map(|(index, skill)| {
        let name = format!("{}-{index}", skill.name);
        let dir = folder.join(&name);
        fs::create_dir_all(&dir).unwrap();
        fs::copy(&skill.path, dir.join("SKILL.md")).unwrap();
        for file in if with_files { skill.bundle().unwrap().files } else { Vec::new() } {
            let copy = dir.join(&file.path);
            if !copy.ends_with("SKILL.md") {
                fs::create_dir_all(copy.parent().unwrap()).unwrap();
                fs::write(copy, skill.read(&file.path).unwrap()).unwrap();
            }
        }
        (name, !skill.fields.model_only && !skill.fields.user_only && skill.fields.paths.is_empty())
    });
    names.max_by_key(|(_, is_callable)| *is_callable).unwrap().0
}

/// A command in `project`, whose input is the file `input` there, if there is one.
pub(crate) fn command(project: &Path, line: &[&str]) -> Command {
    let mut command = Command::new(line[0]);
    command.args(&line[1..]).current_dir(project).env("HOME", project.join("home"));
    command.stdin(fs::File::open(project.join("input")).map_or_else(|_| Stdio::null(), Stdio::from));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Status 1 is that of a command with findings.
pub(crate) fn run(project: &Path, line: &[&str]) {
    assert!(matches!(command(project, line).status().unwrap().code(), Some(0 | 1)), "{line:?}");
}

pub(crate) fn time<T>(job: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (std::hint::black_box(job()), start.elapsed())
}

pub(crate) fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2]
}

/// The median time of each job. They take turns, so that a busy moment costs them all alike.
pub(crate) fn medians(rounds: usize, jobs: &[&dyn Fn()]) -> Vec<Duration> {
    let times: Vec<Vec<Duration>> =
        (0..rounds).map(|_| jobs.iter().map(|job| time(job).1).collect()).collect();
    (0..jobs.len()).map(|job| median(times.iter().map(|round| round[job]))).collect()
}

/// The same for command lines, in milliseconds.
pub(crate) fn race_lines(project: &Path, rounds: usize, lines: &[&[&str]]) -> Vec<f64> {
    let runs: Vec<_> = lines.iter().map(|line| move || run(project, line)).collect();
    medians(rounds, &runs.iter().map(|run| run as &dyn Fn()).collect::<Vec<_>>())
        .into_iter()
        .map(milliseconds)
        .collect()
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// Has this program run the race of `part` in `dir`, where the `peer` sees no network, home or environment.
pub(crate) fn isolated(part: &str, dir: &Path, peer: &[PathBuf]) {
    let (mut isolate, this) = (Command::new(format!("{TOOLS}/isolate")), std::env::current_exe().unwrap());
    for readable in [&this, &JEITO.into()].into_iter().chain(peer) {
        isolate.arg("-r").arg(readable);
    }
    assert!(isolate.arg(dir).arg(this).args(["--isolated", part]).args(peer).status().unwrap().success());
}
