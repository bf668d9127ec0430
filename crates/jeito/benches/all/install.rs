//! Adding 50 skills from a local git URL, audit included, against npm's `skills`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{JEITO, isolated, library, medians, milliseconds, run, variable};

const SKILLS: usize = 50;
const ROUNDS: usize = 9;

/// `JEITO_SKILLS` is an npm prefix with the packages `skills` and `node`.
pub(crate) fn measure(corpus: &[&jeito_core::Skill]) {
    let folder = tempfile::tempdir().unwrap();
    library(&folder.path().join("source/skills"), corpus, SKILLS, true);
    let commit = "git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.com commit -qm skills";
    assert!(
        Command::new("sh")
            .args(["-c", commit])
            .current_dir(folder.path().join("source"))
            .status()
            .unwrap()
            .success()
    );
    println!("| Skills | Job | Median ms | |\n|--:|---|--:|---|");
    let peer = variable("JEITO_SKILLS");
    isolated("install", folder.path(), peer.as_slice());
}

pub(crate) fn race(peer: Option<&Path>) {
    let root = std::env::current_dir().unwrap();
    let (source, count) = (format!("file://{}/source", root.display()), std::cell::Cell::new(0));
    let add = |line: &[&str]| {
        let project = root.join(format!("project-{}", count.replace(count.get() + 1)));
        fs::create_dir_all(project.join(".git")).unwrap();
        run(&project, line);
        // A quick failure must not pass for speed.
        assert!(project.join(".agents/skills").read_dir().unwrap().count() >= SKILLS * 9 / 10, "{line:?}");
    };
    let own = || add(&[JEITO, "add", &source, "--all", "--accept-findings", "--host", "claude-code,codex"]);
    let [node, program] = ["node/bin/node", ".bin/skills"]
        .map(|path| peer.unwrap_or(&root).join("node_modules").join(path).display().to_string());
    let other = || {
        add(&[
            "env",
            "DO_NOT_TRACK=1",
            &node,
            &program,
            "add",
            &source,
            "-y",
            "--skill",
            "*",
            "-a",
            "claude-code",
            "codex",
        ]);
    };
    let jobs: [&dyn Fn(); 2] = [&own, &other];
    let times = medians(ROUNDS, &jobs[..=usize::from(peer.is_some())]);
    for (label, time) in ["`jeito add`", "`skills add`"].iter().zip(&times) {
        println!(
            "| {SKILLS} | {label} | {:.0} | {:.1} times as long |",
            milliseconds(*time),
            time.div_duration_f64(times[0])
        );
    }
}
