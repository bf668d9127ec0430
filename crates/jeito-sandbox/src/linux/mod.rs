//! The Linux backend.
//!
//! Namespaces give the job its own processes, network and root, which `layout` fills with mounts. Landlock
//! keeps it from changing names in the user's folders, and seccomp sends those calls to the `broker`, a thread
//! of the caller's. `child` is all that runs between the fork and the job's program.

mod broker;
mod channel;
mod child;
mod connect;
mod filter;
mod index;
mod landlock;
mod layout;
mod place;
mod refusal;
mod request;
mod step;
mod sys;
mod tracked;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::thread;

use self::broker::Broker;
use self::channel::Report;
use self::child::{Launch, stage};
use self::landlock::Landlock;
use self::layout::{Layout, c_string};
use self::step::Step;
use self::sys::syscall;
use self::tracked::Tracked;
use crate::blame::Blame;
use crate::interpreter::CommandLine;
use crate::usage::{self, Usage};
use crate::view::View;
use crate::watch::{Running, Streams};
use crate::{Error, Job, Outcome, Policy, environment, line_endings};

pub(crate) fn run(policy: &Policy, job: &Job, line: &CommandLine) -> Result<Outcome, Error> {
    run_with(Landlock::detect().ok_or_else(refusal::no_landlock)?, policy, job, line)
}

fn run_with(landlock: Landlock, policy: &Policy, job: &Job, line: &CommandLine) -> Result<Outcome, Error> {
    let view = View::of(policy, line)?;
    let copies = line_endings::clean_copies(policy, job, &view);
    line_endings::check(policy, job, &copies)?;
    let layout = Layout::of(&view, copies);
    let tracked = Tracked::of(&view);
    let (streams, [input, output, errors]) = Streams::open(job, policy.limits).map_err(Error::exhausted)?;
    let [channel, far_end] = channel::pair().map_err(Error::exhausted)?;
    let far_ends = [input, output, errors, far_end];
    let launch = prepare(
        landlock,
        policy,
        line,
        &view,
        &layout,
        &tracked,
        far_ends.each_ref().map(AsRawFd::as_raw_fd),
    );
    let init = launch.start().map_err(|error| match sys::errno(&error) {
        libc::EAGAIN | libc::ENOMEM => Error::exhausted(error),
        _ => refusal::no_namespaces(&error),
    })?;
    drop(far_ends);
    let mut sandbox = Sandbox { init: Some(init), channel, proc: PathBuf::new(), last_report: None };
    let failure = |report| match report {
        Some(Report::Failed { stage: stage::PROGRAM, errno }) => {
            line.cannot_start(&io::Error::from_raw_os_error(errno))
        }
        Some(Report::Failed { stage, errno }) => {
            refusal::failed(stage, io::Error::from_raw_os_error(errno), &launch.steps)
        }
        _ => Error::exhausted(io::Error::other("the sandbox ended before it was ready")),
    };
    let [listener, root] = match channel::receive(&sandbox.channel, 0) {
        (Some(Report::Ready), Some(descriptors)) => descriptors,
        (report, _) => return Err(failure(report)),
    };
    sandbox.proc = format!("/proc/thread-self/fd/{}/proc", root.as_raw_fd()).into();
    let broker = Broker::new(&root, &view, &layout, &tracked, landlock.unix_sockets(policy.network));
    thread::scope(|scope| {
        // Owned here, so that even a panic kills the job, for which the broker would otherwise wait.
        let mut sandbox = sandbox;
        let broker = thread::Builder::new().spawn_scoped(scope, move || broker.serve(&{ listener }));
        let broker = broker.map_err(Error::exhausted)?;
        let mut outcome = streams.watch(&mut sandbox, policy.limits);
        if matches!(sandbox.last_report, Some(Report::Failed { .. })) {
            return Err(failure(sandbox.last_report));
        }
        let blame = Blame { policy, job, view: &view, private_home: layout::HOME.as_ref() };
        outcome.blocked = blame.explain(&outcome, broker.join().unwrap_or_default());
        Ok(outcome)
    })
}

fn prepare(
    landlock: Landlock,
    policy: &Policy,
    line: &CommandLine,
    view: &View,
    layout: &Layout,
    tracked: &Tracked,
    descriptors: [RawFd; 4],
) -> Launch {
    // SAFETY: both calls only return a number.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    let mut steps = vec![
        Step::Set(c"/proc/self/setgroups", "deny".into()),
        Step::Set(c"/proc/self/uid_map", format!("{user} {user} 1")),
        Step::Set(c"/proc/self/gid_map", format!("{group} {group} 1")),
        // If memory runs out between two measurements, the kernel kills the job before anything else.
        Step::Set(c"/proc/self/oom_score_adj", "1000".into()),
    ];
    let mapping_steps = steps.len();
    let mut namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    steps.extend(layout.steps(view, policy));
    if !policy.network {
        namespaces |= libc::CLONE_NEWNET;
        steps.push(Step::RaiseLoopback);
    }
    let variables =
        environment::variables(policy, layout::HOME.as_ref(), layout::TEMPORARY.as_ref(), &view.variables);
    let assignment = |(name, value): (OsString, OsString)| c_string([name, value].join(OsStr::new("=")));
    Launch {
        descriptors,
        namespaces,
        mapping_steps,
        steps,
        landlock,
        rules: layout.rules(),
        filter: filter::program(filter::Options {
            has_network: policy.network,
            unix_sockets: landlock.unix_sockets(policy.network),
            brokers_lstat: tracked.may_have_any,
            brokers_reading: tracked.amends_an_index(),
        }),
        arguments: [c_string(&line.program)].into_iter().chain(line.arguments.iter().map(c_string)).collect(),
        variables: variables.into_iter().map(assignment).collect(),
    }
}

struct Sandbox {
    /// Its first process, until that is reaped.
    init: Option<i32>,
    channel: OwnedFd,
    /// The job's own `/proc`.
    proc: PathBuf,
    last_report: Option<Report>,
}

impl Sandbox {
    /// The first process cannot be reaped until every other is gone.
    fn destroy(&mut self) {
        if let Some(init) = self.init.take() {
            // SAFETY: the calls take no pointer, and the id is that of our own child, not yet reaped.
            unsafe {
                libc::kill(init, libc::SIGKILL);
                _ = sys::uninterrupted(|| syscall!(SYS_wait4, init, 0, libc::__WALL, 0));
            }
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.destroy();
    }
}

impl Running for Sandbox {
    fn end_signal(&self) -> RawFd {
        self.channel.as_raw_fd()
    }

    fn usage(&self, memory_limit: u64) -> Usage {
        usage::measure(usage::processes(&self.proc).filter(|process| !process.ends_with("1")), memory_limit)
    }

    fn finish(&mut self) -> ExitStatus {
        self.destroy();
        self.last_report = channel::receive(&self.channel, libc::MSG_DONTWAIT).0;
        ExitStatus::from_raw(if let Some(Report::Ended { status }) = self.last_report {
            status
        } else {
            libc::SIGKILL
        })
    }
}

#[cfg(test)]
mod tests {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

    use super::*;

    #[test]
    fn an_older_landlock_still_keeps_the_hosts_unix_sockets_closed() {
        let project = tempfile::tempdir().unwrap();
        let name = SocketAddr::from_abstract_name(project.path().to_str().unwrap()).unwrap();
        let _nameless = UnixListener::bind_addr(&name).unwrap();
        let _stream = UnixListener::bind(project.path().join("stream")).unwrap();
        let _datagrams = UnixDatagram::bind(project.path().join("datagrams")).unwrap();
        for (code, network, works) in [false, true].into_iter().flat_map(|network| {
            [
                ("socket(AF_UNIX).connect('stream')", network, false),
                (
                    "os.symlink('$PWD/stream', '$TMPDIR/link'); socket(AF_UNIX).connect('$TMPDIR/link')",
                    network,
                    false,
                ),
                ("socket(AF_UNIX).connect(chr(0) + '$PWD')", network, false),
                ("socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', 'datagrams')", network, false),
                ("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', 'datagrams')", network, false),
                (
                    "server = create_server(('127.0.0.1', 0)); create_connection(server.getsockname())",
                    network,
                    true,
                ),
                ("import multiprocessing as m; m.get_context('fork').Pool(1).map(abs, [1])", network, true),
                (
                    "import multiprocessing as m; m.get_context('forkserver').Pool(1).map(abs, [1])",
                    network,
                    !network,
                ),
            ]
        }) {
            let policy = Policy { network, ..Policy::new(project.path()) };
            let job = Job::shell(&format!("python3 -S -c \"import os; from socket import *; {code}\""));
            let line = crate::interpreter::command_line(&policy, &job).unwrap();
            let status = |outcome: Result<Outcome, Error>| outcome.unwrap().end.status();
            assert_eq!(status(run_with(Landlock(2), &policy, &job, &line)) == 0, works, "{code}, {network}");
            assert!(works || status(crate::plain::run_unconfined(&policy, &job, &line)) == 0, "{code}");
        }
    }
}
