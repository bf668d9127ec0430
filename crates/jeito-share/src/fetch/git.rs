//! Reading a repository through the user's own git. Nothing is checked out, so no hook or filter runs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use jeito_core::{Environment, Reason, Rule};
use tempfile::TempDir;

use super::snapshot::{Item, Listing, Nature};
use crate::tree::Mode;

/// These would point git at the repository that Jeito was started from, as in a git hook.
const INHERITED: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE \
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_PREFIX";

pub(super) struct Repository {
    pub(super) commit: String,
    reader: Child,
    requests: Option<ChildStdin>,
    answers: BufReader<ChildStdout>,
    _dir: TempDir,
}

fn git(dir: &Path, environment: &Environment) -> Command {
    let mut command = Command::new("git");
    command.envs(&environment.variables).env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    for name in INHERITED.split(' ') {
        command.env_remove(name);
    }
    command.arg("--git-dir").arg(dir).args([
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
        "-c",
        "fetch.unpackLimit=1",
    ]);
    // A transfer that has stalled for half a minute fails, instead of hanging.
    command
        .args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30", "-c", "core.fsync=none"])
        .stdin(Stdio::null());
    command
}

/// The error is git's own last words.
fn output(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("git cannot be started: {error}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors
        .lines()
        .find(|line| line.starts_with("fatal:"))
        .or(errors.lines().next())
        .unwrap_or("git failed");
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(cause.trim_start_matches("fatal: ").to_owned())
    }
}

impl Repository {
    pub(super) fn fetch(
        address: &str,
        reference: Option<&str>,
        environment: &Environment,
    ) -> Result<(Self, Listing), Reason> {
        Self::try_fetch(address, reference.unwrap_or("HEAD"), environment).map_err(|cause| {
            let wanted = reference.map(|it| format!(" at {it}")).unwrap_or_default();
            Reason::new(
                Rule::UnreachableSource,
                format!("{address}{wanted} could not be fetched: {cause}"),
                "check the address and the ref, and that `git clone` can reach it",
            )
        })
    }

    fn try_fetch(
        address: &str,
        reference: &str,
        environment: &Environment,
    ) -> Result<(Self, Listing), String> {
        let dir =
            TempDir::new().map_err(|error| format!("there is no room for a temporary folder: {error}"))?;
        let git = || git(dir.path(), environment);
        output(git().args(["init", "--quiet", "--bare", "--template="]))?;
        let fetch = |options: &[&str], wanted: &[&str]| {
            output(
                git()
                    .args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"])
                    .args(options)
                    .args(["--", address])
                    .args(wanted),
            )
        };
        let is_commit = reference.len() >= 7 && reference.bytes().all(|digit| digit.is_ascii_hexdigit());
        let revision = match fetch(&["--depth=1"], &[reference]) {
            Ok(_) => "FETCH_HEAD",
            // Not every server gives one commit by its name, or a part of a history.
            Err(_) if is_commit => {
                fetch(&[], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]).map(|_| reference)?
            }
            Err(cause) if cause.contains("shallow") => fetch(&[], &[reference]).map(|_| "FETCH_HEAD")?,
            Err(cause) => return Err(cause),
        };
        let commit = output(git().args(["rev-parse", "--verify", &format!("{revision}^{{commit}}")]))
            .map_err(|_| "it has no such commit")?;
        let commit = String::from_utf8_lossy(&commit).trim().to_owned();
        let listing = output(git().args(["ls-tree", "-r", "-z", "--long", &commit]))?
            .split(|&byte| byte == 0)
            .filter_map(item)
            .collect();
        let mut reader = git()
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| error.to_string())?;
        let (requests, answers) =
            (reader.stdin.take(), BufReader::new(reader.stdout.take().ok_or("git has no output")?));
        Ok((Self { commit, reader, requests, answers, _dir: dir }, listing))
    }

    pub(super) fn read(&mut self, item: &Item) -> io::Result<Vec<u8>> {
        self.requests
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{}\n", item.handle).as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        if !header.ends_with(&format!(" blob {}\n", item.size)) {
            return Err(io::Error::other("git does not have it"));
        }
        let mut bytes = vec![0; usize::try_from(item.size).map_err(io::Error::other)? + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        self.requests = None;
        _ = self.reader.wait();
    }
}

/// Reads `MODE TYPE ID SIZE<tab>PATH`.
fn item(line: &[u8]) -> Option<(String, Item)> {
    let text = String::from_utf8_lossy(line);
    let (facts, path) = text.split_once('\t')?;
    let [mode, _, id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let nature = match mode {
        _ if str::from_utf8(line).is_err() => Nature::Unusable("has a name that is not UTF-8"),
        "120000" => Nature::File(Mode::Link),
        "160000" => Nature::Unusable("is a submodule, which has to be added from its own repository"),
        "100755" => Nature::File(Mode::Executable),
        _ => Nature::File(Mode::Plain),
    };
    Some((path.to_owned(), Item { nature, size: size.parse().unwrap_or(0), handle: id.to_owned() }))
}
