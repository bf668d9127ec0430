//! Promises that depend on the calling process, for which this program runs a copy of itself.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use jeito_sandbox::{Job, Policy};

use crate::limits::{DAEMON, is_held, soon};
use crate::{World, is_root, python};

const NOBODY: u32 = 65534;

#[test]
#[ignore = "the other tests run it, as their caller"]
fn caller() {
    let Ok(line) = env::var("LINE") else { return };
    let policy = Policy { is_confined: env::var("UNCONFINED").is_err(), ..Policy::new(".") };
    let text = match policy.run(&Job::shell(&line).with_inherited_input().with_merged_output()) {
        Ok(outcome) => outcome.stdout,
        Err(error) => format!("{error}: {}", error.hint).into(),
    };
    fs::write("result", text).unwrap();
}

/// Runs `caller` through the `wrapper` command.
fn call(world: &World, wrapper: &[&str], line: &str) -> Command {
    let mut command = Command::new("env");
    command.args(wrapper).arg(env::current_exe().unwrap()).args(["--ignored", "--exact", "caller::caller"]);
    command.env("LINE", line).current_dir(&world.policy.working_dir).stdout(Stdio::null());
    command
}

fn result(world: &World, command: &mut Command) -> String {
    assert!(command.status().unwrap().success());
    fs::read_to_string(world.path("result")).unwrap()
}

#[test]
fn no_process_outlives_a_caller_that_is_killed() {
    for (wrapper, line) in
        [(&[][..], format!("{DAEMON}; sleep 5")), (&["UNCONFINED=1"], "flock lock sleep 5".into())]
    {
        let world = World::new();
        world.file("lock", "");
        let mut caller = call(&world, wrapper, &line).stdin(Stdio::null()).spawn().unwrap();
        assert!((0..5).any(|_| soon(|| is_held(&world))));
        caller.kill().unwrap();
        caller.wait().unwrap();
        assert!(soon(|| !is_held(&world)));
    }
}

#[test]
fn inherited_input_arrives_without_its_file() {
    let world = World::new();
    let input = world.file("../../outside/input", "words");
    let line = "cat; chmod 777 /dev/stdin; echo more > /dev/stdin";
    assert!(result(&world, call(&world, &[], line).stdin(File::open(&input).unwrap())).starts_with("words"));
    assert_eq!(world.unconfined("find ../../outside/input ! -perm 777 -exec cat {} +"), "words");
}

#[test]
fn the_callers_terminal_is_out_of_reach() {
    let world = World::new();
    let in_terminal = ["python3", "-c", "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]))", "env"];
    let line = python("print(os.isatty(0), os.system('(: < /dev/tty) 2> /dev/null') == 0)");
    let run = |more: &[&str]| {
        result(&world, call(&world, &[&in_terminal, more].concat(), &line).stdin(Stdio::null()))
    };
    assert_eq!((run(&[]), run(&["UNCONFINED=1"])), ("False False\n".into(), "False True\n".into()));
}

#[test]
fn refuses_where_user_namespaces_are_not_allowed() {
    let world = World::new();
    // The limit is set in a namespace of the test's own, and ends with it.
    let limited = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"";
    let wrapper = ["unshare", "--user", "--map-root-user", "sh", "-c", limited, "sh"];
    let text = result(&world, call(&world, &wrapper, "echo ran").stdin(Stdio::null()));
    assert!(text.starts_with("the sandbox needs user namespaces") && text.contains("--no-sandbox"), "{text}");
}

#[test]
fn every_promise_holds_for_a_user_who_is_not_root() {
    if !is_root() {
        return;
    }
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    // Not `fs::copy`: a fork in another test would inherit the open file, and keep it from running.
    assert!(
        Command::new("cp")
            .arg(env::current_exe().unwrap())
            .arg(folder.path().join("tests"))
            .status()
            .unwrap()
            .success()
    );
    let mut tests = Command::new(folder.path().join("tests"));
    tests.uid(NOBODY).gid(NOBODY).current_dir("/").env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin");
    let output = tests.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
