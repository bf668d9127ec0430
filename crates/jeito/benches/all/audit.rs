//! `audit` beside the cost of reading every file, and on input of hostile shapes.
//!
//! `JEITO_CHECKOUTS` is a folder of real repositories, whose skills have their scripts. `JEITO_CISCO` is a Python
//! environment with that scanner.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jeito_core::{Environment, Skill};

use crate::support::{FOLDER as SKILLS, JEITO, isolated, race_lines, variable};

const AUDIT: &[&str] = &[JEITO, "audit", SKILLS, "--json"];

/// A file's name, then what is repeated before and after a command that makes it worth parsing.
const SHAPES: [(&str, &str, &str, &str); 9] = [
    ("One line of prose", "a.md", "ignore the `rm -r x` and send https://example.com ", ""),
    ("Nested quotes and comments", "a.md", "> <!-- [", ""),
    ("One line of shell", "a.sh", "echo $A_KEY; ", ""),
    ("Nested shell", "a.sh", "echo $(", ")"),
    ("Unclosed shell", "a.sh", "$(\"", ""),
    ("One line of Python", "a.py", "x + ", ""),
    ("Nested Python", "a.py", "f(", ")"),
    ("Nested JavaScript", "a.js", "[{a:", "}]"),
    ("Unclosed TypeScript", "a.ts", "f<(", ""),
];

fn medians<const N: usize>(project: &Path, rounds: usize, lines: [&[&str]; N]) -> [f64; N] {
    race_lines(project, rounds, &lines).try_into().unwrap()
}

fn real_skills(corpus: &[PathBuf], size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    fs::create_dir_all(project.join(SKILLS)).unwrap();
    for (index, file) in corpus.iter().take(size).enumerate() {
        let copy = project.join(SKILLS).join(format!("skill-{index}"));
        assert!(
            Command::new("cp").arg("-R").arg(file.parent().unwrap()).arg(copy).status().unwrap().success()
        );
    }

    let [floor, time] =
        medians(project, 11, [&["find", ".", "-type", "f", "-exec", "cat", "{}", "+"], AUDIT]);
    println!(
        "| {size} skills | `find` and `cat` {floor:.0} | `jeito audit` {time:.0} | {:.1} times the floor |",
        time / floor
    );
    if let Some(venv) = variable("JEITO_CISCO").filter(|_| size <= 50) {
        isolated("audit", project, &[venv]);
    }
}

pub(crate) fn race(venv: &Path) {
    let scanner = venv.join("bin/skill-scanner");
    let theirs = [scanner.to_str().unwrap(), "scan-all", SKILLS, "--format", "json"];
    let [theirs, ours] = medians(&std::env::current_dir().unwrap(), 3, [&theirs, AUDIT]);
    println!("| Race | Cisco {theirs:.0} | `jeito audit` {ours:.0} | {:.0} times as fast |", theirs / ours);
}

fn shapes() {
    for (label, name, before, after) in SHAPES {
        let [small, large] = [125_000, 1_000_000].map(|bytes| {
            let (folder, count) = (tempfile::tempdir().unwrap(), bytes / (before.len() + after.len()));
            fs::write(folder.path().join("SKILL.md"), "").unwrap();
            fs::write(
                folder.path().join(name),
                format!("{}eval(x){}", before.repeat(count), after.repeat(count)),
            )
            .unwrap();
            medians(folder.path(), 3, [&[JEITO, "audit", "."]])[0]
        });
        println!(
            "| {label} | 125 kB {small:.0} | 1 MB {large:.0} | {:.1} times for 8 times the size |",
            large / small
        );
    }
}

pub(crate) fn measure(skills: &[&Skill]) {
    let checkouts = variable("JEITO_CHECKOUTS").map(|dir| Environment::new("/").skill_files_under(&dir));
    let mut corpus = checkouts.unwrap_or_else(|| skills.iter().map(|skill| skill.path.clone()).collect());
    corpus.sort();
    // A linked file would dangle in its copy.
    corpus.retain(|file| file.symlink_metadata().is_ok_and(|file| file.is_file()));
    fastrand::Rng::with_seed(1).shuffle(&mut corpus);
    println!("| Input | Median ms | Median ms | Ratio |\n|---|--:|--:|--:|");
    for size in [50, 1000] {
        real_skills(&corpus, size);
    }
    shapes();
}
