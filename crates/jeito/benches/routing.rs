//! Times search and prediction beside the `bm25s` package and the cost of merely reading the files.
//!
//! `JEITO_CORPUS=DIR JEITO_ROUTING=DATA cargo bench --bench routing [-- SIZE…]` draws the libraries from the real
//! skills under `DIR`, and the prompts from `DATA/prompts.jsonl`. With `JEITO_BM25S=VENV`, a virtual environment
//! that has `bm25s` and `PyStemmer`, it also races that package, inside `tools/isolate`.
#![expect(clippy::print_stdout, reason = "the table is the result")]

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use jeito_core::{Environment, Host, Library, Skill};
use jeito_route::{Predictor, Router};
use serde_json::{Value, json};

const JEITO: &str = env!("CARGO_BIN_EXE_jeito");
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools");
const SIZES: [usize; 3] = [1000, 2000, 100_000];
/// Larger libraries skip the processes, to keep a run to a few minutes.
const LARGEST_WITH_PROCESSES: usize = 10_000;
const FLOOR: [&str; 10] = ["find", ".", "-name", "SKILL.md", "-type", "f", "-exec", "cat", "{}", "+"];
const ROUNDS: usize = 7;

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(|path| std::path::absolute(path).unwrap())
}

fn time<T>(job: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(job()), start.elapsed())
}

fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2]
}

fn row(size: usize, job: &str, time: Duration, remark: &str) {
    println!("| {size} | {job} | {:.3} | {remark} |", time.as_secs_f64() * 1000.0);
}

/// `bm25s` with its index built, waiting to time a round.
struct Peer(Child, Lines<BufReader<ChildStdout>>);

impl Peer {
    fn start(project: &Path, venv: &Path) -> Self {
        let script = fs::canonicalize(format!("{TOOLS}/bm25s_peer.py")).unwrap();
        let mut command = Command::new(format!("{TOOLS}/isolate"));
        command
            .arg("-r")
            .arg(venv)
            .arg("-r")
            .arg(&script)
            .arg(project)
            .arg(venv.join("bin/python"))
            .arg(&script);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        Self(child, lines)
    }

    fn round(&mut self) -> Duration {
        writeln!(self.0.stdin.as_ref().unwrap()).unwrap();
        Duration::from_secs_f64(self.1.next().unwrap().unwrap().parse().unwrap())
    }
}

/// The most that this process has held so far, where the system tells.
fn peak_memory() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("peak of {} MB, with the library", kilobytes * 1024 / 1_000_000))
}

fn measure_queries(project: &Path, prompts: &[String], size: usize) {
    let library = Library::discover(Host::Jeito, &Environment::new(project));
    let (router, indexing) = time(|| Router::new(&library));
    row(size, "`Router::new`", indexing, &peak_memory().unwrap_or_default());
    let mut peer = variable("JEITO_BM25S").map(|venv| Peer::start(project, &venv));
    let each = |job: &dyn Fn(&str)| median(prompts.iter().map(|prompt| time(|| job(prompt)).1));
    // They take turns, so that a busy moment costs both alike.
    let rounds = (0..ROUNDS)
        .map(|_| (each(&|prompt| _ = black_box(router.find(prompt, 5))), peer.as_mut().map(Peer::round)));
    let (own, peers): (Vec<_>, Vec<_>) = rounds.unzip();
    let own = median(own);
    row(size, "`Router::find`", own, "");
    if let Some(Peer(mut child, _)) = peer {
        let peers = median(peers.into_iter().flatten());
        row(size, "bm25s", peers, &format!("{:.1} times as long", peers.div_duration_f64(own)));
        assert!(child.wait().unwrap().success());
    }
    let paste: String = prompts.concat().chars().cycle().take(1_000_000).collect();
    row(size, "`Router::find`, a megabyte", time(|| router.find(&paste, 5)).1, "");
    drop(router);

    let (predictor, indexing) = time(|| Predictor::uncut(&library));
    row(size, "`Predictor::uncut`", indexing, "");
    row(size, "`Predictor::best`", each(&|prompt| _ = black_box(predictor.best(prompt, 3))), "");
    row(size, "`Predictor::rivals`", time(|| predictor.rivals()).1, "");
}

fn measure_processes(project: &Path, prompts: &[String], size: usize) {
    let (input, mut times) = (project.join("input.json"), [const { Vec::new() }; 3]);
    for prompt in prompts.iter().step_by(10) {
        fs::write(&input, json!({ "prompt": prompt, "cwd": project }).to_string()).unwrap();
        for (line, times) in
            [&FLOOR[..], &[JEITO, "find", "--", prompt], &[JEITO, "hook"]].iter().zip(&mut times)
        {
            let mut command = Command::new(line[0]);
            command.args(&line[1..]).current_dir(project).env("HOME", project.join("home"));
            command.stdin(File::open(&input).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
            let (status, time) = time(|| command.status().unwrap());
            // Status 1 is that of a search that finds nothing.
            assert!(matches!(status.code(), Some(0 | 1)), "{line:?}");
            times.push(time);
        }
    }
    let times = times.map(median);
    for (job, time) in ["`find` and `cat`", "`jeito find`", "`jeito hook`"].into_iter().zip(times) {
        row(size, job, time, &format!("{:.2} of the floor", time.div_duration_f64(times[0])));
    }
}

fn measure(corpus: &[&Skill], prompts: &[String], size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    for (index, skill) in corpus.iter().cycle().take(size).enumerate() {
        let dir = project.join(format!(".claude/skills/{}-{index}", skill.name));
        fs::create_dir_all(&dir).unwrap();
        fs::copy(&skill.path, dir.join("SKILL.md")).unwrap();
        // The floor has to walk past bundled files, as it does in `speed`.
        for file in if size <= SIZES[0] { skill.bundle().unwrap().files } else { Vec::new() } {
            let copy = dir.join(&file.path);
            if !copy.ends_with("SKILL.md") {
                fs::create_dir_all(copy.parent().unwrap()).unwrap();
                fs::write(copy, skill.read(&file.path).unwrap()).unwrap();
            }
        }
    }
    fs::write(project.join("prompts.json"), json!(prompts).to_string()).unwrap();
    measure_queries(project, prompts, size);
    if size <= LARGEST_WITH_PROCESSES {
        measure_processes(project, prompts, size);
    }
}

fn main() {
    let mut environment = Environment::new("/");
    environment
        .skill_dirs
        .push(variable("JEITO_CORPUS").expect("set JEITO_CORPUS to a folder of real skills"));
    let library = Library::discover(Host::Jeito, &environment);
    let mut corpus: Vec<&Skill> =
        library.skills().iter().filter(|skill| skill.standing.is_loaded()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut corpus);

    let data = variable("JEITO_ROUTING").expect("set JEITO_ROUTING to the folder of the routing data");
    let lines = fs::read_to_string(data.join("prompts.jsonl")).unwrap();
    let prompt = |line| serde_json::from_str::<Value>(line).unwrap()["prompt"].as_str().unwrap().to_owned();
    let prompts: Vec<String> = lines.lines().step_by(15).map(prompt).collect();

    let chosen: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    println!("| Skills | Job | Median ms | |\n|--:|---|--:|---|");
    for &size in if chosen.is_empty() { &SIZES[..] } else { &chosen } {
        measure(&corpus, &prompts, size);
    }
}
