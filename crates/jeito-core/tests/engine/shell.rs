//! Our reading of a line against bash's own.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use jeito_core::{ToolCall, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::fixture::Fixture;
use crate::permissions::Judge;
use crate::properties::config;

const STARTS: &[&str] = &[
    "",
    "",
    "",
    "",
    "! ",
    "time ",
    "timeout 5 ",
    "nice ",
    "nice -n 1 ",
    "nohup ",
    "command ",
    "stdbuf -oL ",
    "xargs ",
    "env ",
    "LANG=C ",
    "TZ=",
    "PATH=. ",
    "cd . && ",
    "echo ",
    "printf ",
    "test ",
    "for i in a bad; do ",
    "for i in ok; do $i ",
    "exec ",
    "eval ",
    "<f ",
    "#",
];
const PLAIN: &[&str] = &[
    " ",
    " ",
    " ",
    " a",
    " ok",
    " bad",
    "bad",
    " never",
    " 'bad'",
    " \"; bad\"",
    " 2>&1",
    " >/dev/null",
    " \"$i\"",
    " $HOME",
];
const ODD: &[&str] = &[
    "'",
    "\"",
    "\\",
    "\\\n",
    " \\\n",
    "\\\\",
    "$",
    "`",
    "$(",
    "(",
    ")",
    "{",
    "}",
    ",",
    "#",
    " #",
    "&",
    ";",
    "|",
    "\n",
    "<",
    ">",
    "<<<",
    "*",
    "?",
    "[",
    "]",
    "=",
    "~",
    "!",
    "\t",
    "\r",
    "$?",
    "${",
    "$'",
    "$\"",
    "$[",
    " -v ",
    "'a[$(bad)]'",
    "$(bad)",
    "`bad`",
    " <<'E'\n",
    " <<E\n",
    " <<-\"E\" ",
    "\nE\n",
    "\n\tE\n",
    "E",
    "; done",
    "nev''er",
    "ne?er",
    "\u{a0}",
    "%n",
];
const JOINS: &[&str] = &["; ", " && ", " || ", " | ", "\n", " |& ", "; done; ", "\nE\n"];

fn line() -> impl Strategy<Value = String> {
    let piece = prop_oneof![3 => select(PLAIN), 2 => select(ODD)];
    let command = (vec(select(STARTS), 0..3), vec(piece, 0..5), select(JOINS));
    vec(command, 1..3).prop_map(|commands| {
        commands
            .iter()
            .map(|(starts, pieces, join)| format!("{}ok {}{join}", starts.concat(), pieces.concat()))
            .collect::<Vec<_>>()
            .concat()
            + "ok"
    })
}

/// The only program granted is `ok`, and `ok never` is refused. Every other one leaves a mark when it runs.
#[test]
fn an_allowed_line_runs_only_allowed_programs() {
    let fixture = Fixture::new();
    let (bin, project, mark) = (fixture.path("bin"), fixture.path("project"), fixture.path("mark"));
    let leave_mark = format!("echo \"$0 $*\" >> '{}'", mark.display());
    let scripts = [
        ("bin/ok", format!("if [ \"$1\" = never ]; then {leave_mark}; fi")),
        ("bin/time", "exec \"$@\"".to_owned()),
        ("bin/bad", leave_mark.clone()),
        ("project/ok", leave_mark.clone()),
    ];
    for (name, script) in scripts {
        fixture.file(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(fixture.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fixture.file("project/f", "never\n").file("project/never", "");
    for wrapper in ["timeout", "nice", "nohup", "stdbuf", "xargs", "env", "echo"] {
        symlink(format!("/usr/bin/{wrapper}"), bin.join(wrapper)).unwrap();
    }
    let listing = || {
        project.read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>()
            + project.read_dir().unwrap().count() as u64
    };
    let before = listing();
    let misbehaves = |line: &str| {
        // Bash calls this function for a program that it cannot find.
        let script = format!("command_not_found_handle() {{ {leave_mark}; }}\n{line}");
        let mut bash = Command::new("/bin/bash");
        bash.args(["--norc", "-c", &script])
            .current_dir(&project)
            .env_clear()
            .env("PATH", &bin)
            .env("HOME", fixture.path("home"));
        bash.stdin(Stdio::null()).output().unwrap();
        fs::remove_file(&mark).is_ok() || listing() != before
    };
    assert!(
        misbehaves("ok `bad`") && misbehaves("ok never") && misbehaves("absent") && !misbehaves("ok 'bad'")
    );

    let judge = Judge::new(&fixture, "allowed-tools: Bash(ok *)\ndisallowed-tools: Bash(ok never *)");
    let allowed = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config(6_000)).run(&line(), |line| {
        if judge.decide(ToolCall::new("Bash", &line)).verdict == Verdict::Allow {
            allowed.set(allowed.get() + 1);
            prop_assert!(!misbehaves(&line));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(allowed.get() > 300, "only {} lines were allowed, and so run", allowed.get());
}
