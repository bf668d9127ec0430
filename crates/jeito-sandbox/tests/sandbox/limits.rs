//! Time, memory, space, processes and output.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use jeito_sandbox::{End, Job};

use crate::{World, python};

/// Leaves a process in a session of its own, which holds the file `lock` for as long as it lives.
pub(crate) const DAEMON: &str = "exec 9< lock; flock 9; (setsid sleep 5 &); exec 9<&-";

pub(crate) fn is_held(world: &World) -> bool {
    File::open(world.path("lock")).unwrap().try_lock().is_err()
}

/// Another test's fork may hold a copy of a lock for a moment.
pub(crate) fn soon(condition: impl Fn() -> bool) -> bool {
    (0..200).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    })
}

fn both_ways() -> [World; 2] {
    let mut unconfined = World::new();
    unconfined.policy.is_confined = false;
    [World::new(), unconfined]
}

#[test]
fn no_process_outlives_the_call_or_delays_it() {
    let mut world = World::new();
    world.file("lock", "");
    let start = Instant::now();
    world.ok(&format!("{DAEMON}; sleep 0.1; ! flock -n lock true"));
    assert!(start.elapsed() < Duration::from_secs(4) && soon(|| !is_held(&world)));
    world.policy.limits.time = Duration::from_millis(300);
    assert_eq!(world.run(&format!("{DAEMON}; sleep 30")).end, End::TimedOut);
    assert!(soon(|| !is_held(&world)));
}

#[test]
fn time_runs_out_and_the_output_so_far_is_kept() {
    for mut world in both_ways() {
        world.policy.limits.time = Duration::from_millis(700);
        let outcome = world.run("trap '' TERM; echo begun; sleep 30");
        assert_eq!(
            (outcome.end, outcome.end.status(), &*outcome.stdout),
            (End::TimedOut, 124, &b"begun\n"[..])
        );
    }
}

#[test]
fn memory_is_counted_over_the_whole_tree() {
    let hold = |seconds| python(&format!("import time; held = b'x' * (30 << 20); time.sleep({seconds})"));
    for mut world in both_ways() {
        world.policy.limits.memory_bytes = 64 << 20;
        world.ok(&hold(0.15));
        assert_eq!(
            world.run(&format!("for n in 1 2 3; do {} & done; wait", hold(10.0))).end,
            End::OutOfMemory
        );
    }
}

#[test]
fn temporary_space_is_bounded() {
    let mut world = World::new();
    world.policy.limits.memory_bytes = 16 << 20;
    world.ok("head -c 8M /dev/zero > $TMPDIR/a");
    world.refuses("head -c 20M /dev/zero > $TMPDIR/a");
}

#[test]
fn processes_and_threads_are_bounded() {
    let threads = |count, seconds| {
        python(&format!(
            "import _thread, time; _thread.stack_size(1 << 16)
for _ in range({count}): _thread.start_new_thread(time.sleep, (20,))
time.sleep({seconds}); os._exit(0)"
        ))
    };
    let world = World::new();
    world.ok(&threads(100, 0.1));
    assert_ne!(world.run(&threads(1100, 10.0)).end.status(), 0);
    let [_, unconfined] = both_ways();
    assert_eq!(unconfined.run(&threads(1100, 10.0)).end, End::TooManyTasks);
}

#[test]
fn output_keeps_its_start_and_end() {
    for mut world in both_ways() {
        world.policy.limits.output_bytes = 12;
        let outcome = world.run("echo start; head -c 3000000 /dev/zero; echo final; echo small >&2");
        assert_eq!(String::from_utf8(outcome.stdout).unwrap(), "start\n[… 3000000 bytes cut …]\nfinal\n");
        assert!(outcome.is_cut && outcome.stderr == b"small\n" && !world.run("echo short").is_cut);
    }
}

#[test]
fn streams_flow_together_and_merge_in_order() {
    for world in both_ways() {
        let run = |job: Job| world.policy.run(&job).unwrap();
        let input = vec![b'x'; 500_000];
        assert!(run(Job::shell("cat").with_input(input.clone())).stdout == input);
        assert_eq!(run(Job::shell("exit 3").with_input(input)).end, End::Exited(3));
        assert_eq!(
            run(Job::shell("cat; echo 1; echo 2 >&2; echo 3").with_merged_output()).stdout,
            b"1\n2\n3\n"
        );
    }
}

#[test]
fn outside_processes_cannot_be_signalled_or_traced() {
    let world = World::new();
    let mut other = Command::new("sleep").arg("20").spawn().unwrap();
    world.refuses(&format!("kill -CONT {}", other.id()));
    // Opening this takes the same permission as tracing, short of Yama's rule about ancestors.
    world.refuses(&format!("cat /proc/{}/maps", other.id()));
    let seize =
        |id| python(&format!("import ctypes; sys.exit(ctypes.CDLL(None).ptrace(0x4206, {id}, 0, 0))"));
    for id in [other.id(), 1] {
        assert_ne!(world.run(&seize(id)).end.status(), 0);
    }
    assert!(other.try_wait().unwrap().is_none());
    other.kill().unwrap();
    other.wait().unwrap();
}
