//! Warm searches and predictions, beside the `bm25s` package.
//!
//! `JEITO_ROUTING` is a folder with `prompts.jsonl`; without it, descriptions stand in for prompts. `JEITO_BM25S` is a
//! Python environment with `bm25s` and `PyStemmer`.

use std::fs;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use jeito_core::{Environment, Host, Library, Skill};
use jeito_route::{Predictor, Router};
use serde_json::{Value, json};

use crate::support::{FOLDER, TOOLS, library, median, time, variable};

const ROUNDS: usize = 7;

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
    row(size, "`rivals`", time(|| jeito_route::rivals(&Vec::from_iter(library.skills()))).1, "");
}

pub(crate) fn measure(corpus: &[&Skill], sizes: &[usize]) {
    let lines = variable("JEITO_ROUTING").map(|data| fs::read_to_string(data.join("prompts.jsonl")).unwrap());
    let prompt = |line| serde_json::from_str::<Value>(line).unwrap()["prompt"].as_str().unwrap().to_owned();
    let prompts: Vec<String> = match &lines {
        Some(lines) => lines.lines().step_by(15).map(prompt).collect(),
        None => corpus.iter().take(300).map(|skill| skill.description.chars().take(120).collect()).collect(),
    };
    println!("| Skills | Job | Median ms | |\n|--:|---|--:|---|");
    for &size in sizes {
        let folder = tempfile::tempdir().unwrap();
        library(&folder.path().join(FOLDER), corpus, size, false);
        fs::write(folder.path().join("prompts.json"), json!(prompts).to_string()).unwrap();
        measure_queries(folder.path(), &prompts, size);
    }
}
