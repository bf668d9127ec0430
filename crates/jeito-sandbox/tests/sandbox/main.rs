//! A test for each promise of the sandbox. Each shows that what is refused works unconfined, or when widened.
#![cfg(target_os = "linux")]

mod caller;
mod files;
mod git;
mod limits;
mod network;
mod programs;
mod protected;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use jeito_sandbox::{Blocked, Job, Outcome, Policy};

/// A made-up machine: `home`, with `home/project` as the working directory, and `outside`.
struct World {
    root: tempfile::TempDir,
    policy: Policy,
}

impl World {
    fn new() -> Self {
        Self::inside("/tmp")
    }

    fn inside(folder: &str) -> Self {
        let root = tempfile::tempdir_in(folder).unwrap();
        let mut policy = Policy::new(root.path().join("home/project"));
        policy.home = Some(root.path().join("home"));
        policy.protected_names = [".claude", ".github/skills", ".mcp.json"].map(PathBuf::from).into();
        fs::create_dir_all(&policy.working_dir).unwrap();
        fs::create_dir(root.path().join("outside")).unwrap();
        Self { root, policy }
    }

    fn writable() -> Self {
        let mut world = Self::new();
        world.policy.write.push(".".into());
        world
    }

    /// From the working directory.
    fn path(&self, relative: &str) -> PathBuf {
        let start = self.policy.working_dir.clone();
        relative.split('/').fold(start, |path, part| match part {
            ".." => path.parent().unwrap().into(),
            _ => path.join(part),
        })
    }

    fn file(&self, relative: &str, text: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn program(&self, relative: &str, text: &str) {
        fs::set_permissions(self.file(relative, text), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn run(&self, line: &str) -> Outcome {
        self.policy.run(&Job::shell(line)).unwrap()
    }

    /// The output of a line that must succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        output(&self.run(line))
    }

    #[track_caller]
    fn unconfined(&self, line: &str) -> String {
        output(&Policy { is_confined: false, ..self.policy.clone() }.run(&Job::shell(line)).unwrap())
    }

    /// Checks that a line fails, though it works unconfined, and gives the blame.
    #[track_caller]
    fn refuses(&self, line: &str) -> Vec<Blocked> {
        let outcome = self.run(line);
        assert_ne!(outcome.end.status(), 0, "the sandbox allowed: {line}");
        self.unconfined(line);
        outcome.blocked
    }
}

#[track_caller]
fn output(outcome: &Outcome) -> String {
    let [stdout, stderr] = [&outcome.stdout, &outcome.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert_eq!(outcome.end.status(), 0, "{stdout}{stderr}{:?}", outcome.blocked);
    stdout.trim_end().into()
}

/// A shell line that runs Python, whose code must have no double quote.
fn python(code: &str) -> String {
    format!("python3 -S -c \"import os, sys\n{code}\"")
}

fn is_root() -> bool {
    // SAFETY: the call only returns a number.
    unsafe { libc::geteuid() == 0 }
}
