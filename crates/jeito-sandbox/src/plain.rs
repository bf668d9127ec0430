//! Runs a command as a process group, within the limits but with no confinement of ours.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};

use crate::environment::{self, Variables};
use crate::interpreter::CommandLine;
use crate::line_endings::{self, CleanCopies};
use crate::usage::{self, Usage};
use crate::watch::{Running, Streams};
use crate::{Error, Job, Outcome, Policy};

pub(crate) fn run_unconfined(policy: &Policy, job: &Job, line: &CommandLine) -> Result<Outcome, Error> {
    let temporary = private_folder()?;
    let home = policy.home.as_deref().unwrap_or(temporary.path());
    run(
        policy,
        job,
        line,
        temporary.path(),
        &environment::variables(policy, home, temporary.path(), &Variables::new()),
    )
}

pub(crate) fn private_folder() -> Result<tempfile::TempDir, Error> {
    use std::os::unix::fs::PermissionsExt;
    let private = std::fs::Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("jeito-")
        .permissions(private)
        .tempdir_in("/tmp")
        .map_err(Error::exhausted)
}

pub(crate) fn run(
    policy: &Policy,
    job: &Job,
    line: &CommandLine,
    temporary: &Path,
    variables: &Variables,
) -> Result<Outcome, Error> {
    line_endings::check(policy, job, &CleanCopies::new())?;
    let (streams, [input, output, errors]) = Streams::open(job, policy.limits).map_err(Error::exhausted)?;
    let (ended, end_notice) = io::pipe().map_err(Error::exhausted)?;
    let keeper = Keeper::start(temporary).map_err(Error::exhausted)?;
    let mut child = Command::new(&line.program)
        .args(&line.arguments)
        .current_dir(&policy.working_dir)
        .env_clear()
        .envs(variables)
        .stdin(input)
        .stdout(output)
        .stderr(errors)
        .process_group(keeper.group())
        .spawn()
        .map_err(|error| line.cannot_start(&error))?;
    let first = child.id().cast_signed();
    let waiter = thread::Builder::new().spawn(move || {
        let _closed_at_the_end = end_notice;
        child.wait()
    });
    let mut group = Group { keeper, first, ended, waiter: Some(waiter.map_err(Error::exhausted)?) };
    Ok(streams.watch(&mut group, policy.limits))
}

/// Leads the job's process group, and kills it and removes its temporary folder if this process dies first.
struct Keeper {
    shell: Child,
    _lifeline: PipeWriter,
}

impl Keeper {
    fn start(temporary: &Path) -> io::Result<Self> {
        let (input, lifeline) = io::pipe()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read line; /bin/rm -rf \"$0\"; kill -9 0"])
            .arg(temporary)
            .env_clear()
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { shell, _lifeline: lifeline })
    }

    fn group(&self) -> i32 {
        self.shell.id().cast_signed()
    }

    fn kill_group(&self) {
        // SAFETY: the keeper is not yet reaped, so the number still names its group.
        unsafe { libc::killpg(self.group(), libc::SIGKILL) };
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.kill_group();
        _ = self.shell.wait();
    }
}

struct Group {
    keeper: Keeper,
    first: i32,
    ended: PipeReader,
    waiter: Option<JoinHandle<io::Result<ExitStatus>>>,
}

impl Running for Group {
    fn end_signal(&self) -> RawFd {
        self.ended.as_raw_fd()
    }

    fn usage(&self, memory_limit: u64) -> Usage {
        let group = self.keeper.group();
        if cfg!(target_os = "linux") {
            let is_member = |process: &Path| {
                let id = process.file_name().and_then(|name| name.to_str()?.parse().ok());
                // SAFETY: the call only returns a number.
                id.is_some_and(|id| unsafe { libc::getpgid(id) } == group)
            };
            return usage::measure(
                usage::processes("/proc".as_ref()).filter(|path| is_member(path)),
                memory_limit,
            );
        }
        let listing = Command::new("/bin/ps").args(["-o", "rss=", "-g", &group.to_string()]).output();
        let listing = listing.map(|output| output.stdout).unwrap_or_default();
        let sizes: Vec<u64> =
            String::from_utf8_lossy(&listing).split_whitespace().flat_map(str::parse).collect();
        Usage { memory_bytes: sizes.iter().sum::<u64>() * 1024, tasks: sizes.len() as u64 }
    }

    fn finish(&mut self) -> ExitStatus {
        self.keeper.kill_group();
        if crate::watch::poll([(self.end_signal(), libc::POLLIN)], Some(std::time::Duration::ZERO)) == [0] {
            // SAFETY: the first process is still running, and may have left the group.
            unsafe { libc::kill(self.first, libc::SIGKILL) };
        }
        let status = self.waiter.take().and_then(|waiter| waiter.join().ok()?.ok());
        status.unwrap_or(ExitStatus::from_raw(libc::SIGKILL))
    }
}
