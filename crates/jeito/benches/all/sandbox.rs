//! A trivial script run directly, through `exec`, and through Anthropic's sandbox runtime.
//!
//! `JEITO_SRT` is an npm prefix with `@anthropic-ai/sandbox-runtime`, which needs bubblewrap, socat and ripgrep.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{JEITO, variable};

const ROUNDS: usize = 41;
const NOBODY: u32 = 65534;
const SKILL: &str = ".claude/skills/hello";
/// Each interpreter, with a script's name and text.
const SCRIPTS: [[&str; 3]; 2] =
    [["bash", "hello.sh", "echo hello"], ["python3", "hello.py", "print('hello')"]];
/// As close to Jeito's defaults as the peer goes: no network, and nothing writable.
const PEER_SETTINGS: &str = r#"{
    "network": {"allowedDomains": [], "deniedDomains": []},
    "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}
}"#;

fn build(project: &Path) {
    let skill = project.join(SKILL);
    fs::create_dir_all(&skill).unwrap();
    fs::write(skill.join("SKILL.md"), "---\nname: hello\ndescription: Says hello\n---\nRun the script.\n")
        .unwrap();
    for [_, name, text] in SCRIPTS {
        fs::write(skill.join(name), text).unwrap();
    }
    fs::write(project.join("srt.json"), PEER_SETTINGS).unwrap();
}

/// Checks the output, so that a quick failure cannot pass for speed.
fn time(root: &Path, line: &[&str]) -> Duration {
    let mut command = Command::new(line[0]);
    command
        .args(&line[1..])
        .current_dir(root.join("project"))
        .env("HOME", root.join("home"))
        .stdin(Stdio::null());
    let start = Instant::now();
    let output = command.output().unwrap();
    let elapsed = start.elapsed();
    assert!(output.status.success() && output.stdout == b"hello\n", "{line:?}: {output:?}");
    elapsed
}

fn race(root: &Path, jeito: &str, peer: Option<&str>) {
    println!("| Script | Run | Median ms | Added ms |\n|---|---|--:|--:|");
    for [interpreter, name, _] in SCRIPTS {
        let script = format!("{SKILL}/{name}");
        let mut lines = vec![
            ("Directly", vec![interpreter, &script]),
            ("`jeito exec`", vec![jeito, "exec", "hello", name]),
        ];
        lines.extend(peer.map(|peer| ("`srt`", vec![peer, "--settings", "srt.json", interpreter, &script])));
        // They take turns, so that a busy moment costs them all alike.
        let mut times = vec![Vec::new(); lines.len()];
        for _ in 0..ROUNDS {
            for ((_, line), times) in lines.iter().zip(&mut times) {
                times.push(time(root, line));
            }
        }
        let medians: Vec<f64> = times
            .iter_mut()
            .map(|times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1000.0)
            .collect();
        for ((label, _), median) in lines.iter().zip(&medians) {
            println!("| {interpreter} | {label} | {median:.1} | {:.1} |", median - medians[0]);
        }
    }
}

/// Has this program run [`race`] where the peer sees no network, home or environment.
fn race_in_isolation(root: &Path, installation: &Path) {
    // Copies, since another user may not reach the checkout.
    let isolate = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/isolate");
    let this = std::env::current_exe().unwrap();
    for (program, name) in
        [(isolate.as_ref(), "isolate"), (JEITO.as_ref(), "jeito"), (this.as_path(), "bench")]
    {
        fs::copy::<&Path, _>(program, root.join(name)).unwrap();
    }
    let mut command = Command::new(root.join("isolate"));
    command.arg("-r").args([installation, root]).args(["./bench", "--isolated", "sandbox"]);
    command.arg(installation.join("node_modules/.bin/srt")).current_dir(root);
    // For root, bubblewrap covers parts of `/proc`, and then neither sandbox can mount its own.
    if fs::metadata(root).unwrap().uid() == 0 {
        for folder in [root, &root.join("project"), &root.join("project/.claude")] {
            chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.uid(NOBODY).gid(NOBODY).env("PATH", "/usr/local/bin:/usr/bin:/bin");
    }
    assert!(command.status().unwrap().success());
}

pub(crate) fn race_here(peer: Option<&Path>) {
    let root = std::env::current_dir().unwrap();
    race(&root, root.join("jeito").to_str().unwrap(), peer.and_then(Path::to_str));
}

pub(crate) fn measure() {
    let root = tempfile::tempdir().unwrap();
    build(&root.path().join("project"));
    match variable("JEITO_SRT") {
        Some(installation) => race_in_isolation(root.path(), &installation),
        None => race(root.path(), JEITO, None),
    }
}
