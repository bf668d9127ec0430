//! A temporary home and project, and the binary's answers with those paths masked.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    pub(crate) root: PathBuf,
    _guard: TempDir,
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let guard = TempDir::new().unwrap();
        let root = guard.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("project/.git")).unwrap();
        Self { root, _guard: guard }
    }

    /// A sandbox with the repository's example team at `folder`.
    pub(crate) fn with_team_at(folder: &str) -> Self {
        let sandbox = Self::new();
        let target = sandbox.root.join(folder);
        fs::create_dir_all(&target).unwrap();
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(repository().join("examples/team/.claude"))
                .arg(target)
                .status()
                .unwrap()
                .success()
        );
        sandbox
    }

    pub(crate) fn team() -> Self {
        Self::with_team_at("project")
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jeito"));
        command
            .args(arguments)
            .current_dir(self.root.join("project"))
            .env_clear()
            .env("HOME", self.root.join("home"))
            .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    /// A project skill with a description, `more` frontmatter lines, and `body`.
    pub(crate) fn skill(&self, name: &str, more: &str, body: &str) -> &Self {
        self.file(
            &format!("project/.claude/skills/{name}/SKILL.md"),
            format!("---\ndescription: Does {name} things.\n{more}\n---\n{body}"),
        )
    }

    /// The files of a case in the engine's `reports.json`.
    pub(crate) fn report(id: &str) -> Self {
        let cases: Vec<Value> =
            serde_json::from_str(include_str!("../../../jeito-core/tests/engine/reports.json")).unwrap();
        let sandbox = Self::new();
        for (name, content) in
            cases.iter().find(|case| case["id"] == id).unwrap()["files"].as_object().unwrap()
        {
            sandbox.file(name, content.as_str().unwrap());
        }
        sandbox
    }

    pub(crate) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.root.join(name)).ok()
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Answer {
        self.answer(&mut self.command(arguments))
    }

    pub(crate) fn answer(&self, command: &mut Command) -> Answer {
        let output = command.output().unwrap();
        let masked =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), "[root]");
        Answer {
            status: output.status.code().unwrap(),
            stdout: masked(&output.stdout),
            stderr: masked(&output.stderr),
        }
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat()).stdout).unwrap()
    }

    /// Everything that each command line gives, for a snapshot. Token counts depend on the temporary path.
    pub(crate) fn transcript(&self, lines: &[&[&str]]) -> String {
        let parts = lines.iter().map(|line| {
            let Answer { status, stdout, stderr } = self.run(line);
            format!("$ jeito {}\n{stdout}--- stderr\n{stderr}--- status {status}\n", line.join(" "))
        });
        parts.collect::<Vec<_>>().join("\n")
    }
}
