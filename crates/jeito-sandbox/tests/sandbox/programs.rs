//! Scripts, and the interpreters that run them.

use jeito_sandbox::{End, Error, Job, Outcome};

use crate::{World, output};

fn script(world: &World, name: &str, text: &str) -> Result<Outcome, Error> {
    world.policy.run(&Job::script(&world.file(name, text), &["a b".into()]).with_input(b"in".into()))
}

#[test]
fn ordinary_scripts_do_their_work() {
    let world = World::new();
    world.file("data.json", "{\"n\": 2}");
    let python = "import json, sys, tempfile, sqlite3
with tempfile.TemporaryFile() as f, tempfile.TemporaryDirectory() as d:
    sqlite3.connect(d + '/db').execute('create table t (n)')
print(json.load(open('data.json'))['n'], sys.argv[1], input())";
    let node = "const fs = require('fs'), copy = require('os').tmpdir() + '/copy';
fs.copyFileSync('data.json', copy);
const word = require('child_process').execSync('cat', {input: fs.readFileSync(0)});
console.log(JSON.parse(fs.readFileSync(copy)).n, process.argv[2], `${word}`)";
    let shell = "f=$(mktemp); awk -F'[ }]' '{print $2}' data.json > $f; echo $(cat $f) \"$1\" $(cat <(cat))";
    for (name, text) in
        [("a.py", python), ("a.cjs", node), ("a.sh", shell), ("a.pl", "print \"2 $ARGV[0] \", <STDIN>")]
    {
        let outcome = script(&world, name, text).unwrap();
        assert_eq!((output(&outcome), outcome.blocked), ("2 a b in".into(), Vec::new()), "{name}");
    }
}

#[test]
fn the_first_line_names_the_interpreter() {
    let world = World::new();
    for first in [
        "#!/usr/bin/env perl\n",
        "\u{feff}#!/usr/bin/env perl\r\n",
        "#! /elsewhere/bin/perl -w\n",
        "#!/usr/bin/env -S perl -w -I 'a b'\n",
        "#!/usr/bin/env -S A=1 perl\n",
    ] {
        assert_eq!(
            output(&script(&world, "a.py", &format!("{first}print $ARGV[0]")).unwrap()),
            "a b",
            "{first}"
        );
    }
    world.unconfined("cp /bin/bash binary");
    let job = Job::script("binary".as_ref(), &["-c".into(), "kill -TERM $$".into()]);
    assert_eq!(world.policy.run(&job).unwrap().end, End::Signalled(15));
}

#[test]
fn a_script_that_cannot_start_says_why() {
    let world = World::new();
    let message = |name, text| script(&world, name, text).unwrap_err().message;
    assert_eq!(message("a", "#!/usr/bin/env nothing"), "the interpreter `nothing` was not found");
    assert!(message("a.txt", "words").starts_with("cannot tell what runs"));
    world.program("broken", "");
    assert!(message("broken", "\0").contains("Exec format error"));
    assert!(
        world
            .policy
            .run(&Job::script("missing.py".as_ref(), &[]))
            .unwrap_err()
            .message
            .starts_with("cannot read")
    );
}

/// Installs a program that works only if it can read its library.
fn install(world: &World, prefix: &str, name: &str) {
    world.program(
        &format!("{prefix}/bin/{name}"),
        "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/data\"",
    );
    world.file(&format!("{prefix}/lib/data"), &format!("{name} "));
}

#[test]
fn programs_in_the_home_folder_work_without_opening_it() {
    let mut world = World::new();
    install(&world, "../.pyenv/versions/3", "python3");
    let real = world.path("../.pyenv/versions/3/bin/python3");
    world.program("../.pyenv/shims/python3", &format!("#!/bin/sh\nexec {}", real.display()));
    install(&world, "../.nvm/versions/node/v1", "node");
    install(&world, "../.local/share/uv/tools/t", "tool");
    install(&world, "../.local/share/uv/python/p", "python");
    world.program("../.cargo/bin/cargo", "#!/bin/sh\ncat $RUSTUP_HOME/toolchains/data");
    world.file("../.rustup/toolchains/data", "cargo ");
    world.file(".venv/pyvenv.cfg", "");
    world.unconfined(
        "mkdir -p ~/.local/{bin,lib} .venv/bin; ln -s ../share/uv/tools/t/bin/tool ~/.local/bin
         ln -s p ~/.local/share/uv/python/latest; ln -s ~/.local/share/uv/python/latest/bin/python .venv/bin",
    );
    for folder in [".pyenv/shims", ".nvm/versions/node/v1/bin", ".local/bin", ".cargo/bin", ""] {
        world.policy.search_path =
            format!("{}/{folder}:{}", world.path("..").display(), world.policy.search_path);
    }
    assert_eq!(world.ok("python3; node; tool; cargo; .venv/bin/python"), "python3 node tool cargo python");
    assert_eq!(output(&script(&world, "a.py", "").unwrap()), "python3");
    for secret in
        [".cargo/credentials.toml", ".local/share/keyrings/a", ".local/share/uv/credentials", ".netrc"]
    {
        world.refuses(&format!("cat {}", world.file(&format!("../{secret}"), "secret").display()));
    }
}

#[test]
fn a_project_cannot_pass_a_secret_off_as_its_interpreter() {
    let mut world = World::new();
    world.program("../.ssh/key", "secret");
    world.file(".venv/pyvenv.cfg", &format!("home = {}", world.path("../.ssh").display()));
    world.unconfined(
        "mkdir .venv/bin; ln -s ~/.ssh/key .venv/bin/python; ln -s ~/.ssh .venv/lib; ln -s ~/.ssh bin",
    );
    world.policy.search_path =
        format!("/usr/bin:/bin:{0}/bin:{0}/.venv/bin", world.policy.working_dir.display());
    world.refuses("cat .venv/bin/python || cat .venv/lib/key || cat bin/key");
}

#[test]
fn the_users_own_programs_start() {
    let mut world = World::new();
    world.policy.home = std::env::home_dir();
    world.policy.search_path = std::env::var("PATH").unwrap();
    let line = "python3 -c 'import sys; print(sys.version)'; ! type java || java --version";
    assert_eq!(world.ok(line), world.unconfined(line));
}

#[test]
fn a_node_without_typescript_is_named_with_the_next_step() {
    let mut world = World::new();
    world.policy.search_path = world.path("../old/bin").display().to_string();
    for (node, cause) in [
        ("echo node: bad option: $1 >&2; exit 9", "too old to run TypeScript"),
        ("echo 'Error [ERR_NO_TYPESCRIPT]: no' >&2; exit 1", "built without TypeScript"),
    ] {
        world.program("../old/bin/node", &format!("#!/bin/sh\n{node}"));
        let error = script(&world, "a.ts", "").unwrap_err();
        assert!(error.message.contains(cause) && error.hint.contains("22.6"), "{error:?}");
    }
    world.program("../old/bin/node", "#!/bin/sh\nexit 9");
    assert_eq!(script(&world, "a.ts", "").unwrap().end, End::Exited(9));
}

#[test]
fn a_shell_script_saved_for_windows_is_refused_where_it_has_no_clean_copy() {
    let world = World::new();
    for (name, text, cause) in [
        ("a", "#!/usr/bin/env bash\r\nset -e\r\n", "(CRLF) on line 1"),
        ("a.sh", "cat <<'END'\nEND\nset -e\r\n", "(CRLF) on line 3"),
        ("b", "\u{feff}#!/bin/sh\nset -e\n", "BOM"),
        ("b.sh", "\u{feff}set -e\n", "BOM"),
    ] {
        assert!(script(&world, name, text).unwrap_err().message.contains(cause), "{text}");
        for line in [format!("bash {name} x"), format!("./{name}; true")] {
            assert!(world.policy.run(&Job::shell(&line)).unwrap_err().message.contains(cause), "{line}");
        }
        let sourced = world.run(&format!("true; . ./{name}")).stderr;
        assert!(String::from_utf8_lossy(&sourced).contains("CRLF"), "{text}");
    }
    assert_eq!(output(&script(&world, "c.sh", "cat <<END\na\r\nb\nEND\n").unwrap()), "a\r\nb");
    assert_eq!(output(&script(&world, "c.py", "\u{feff}print(1)\r\n").unwrap()), "1");
}

#[test]
fn scripts_saved_for_windows_run_as_clean_ones_and_stay_as_they_are() {
    let main = "#!/bin/bash\nset -e\ncd \"$(dirname \"$0\")\"\n. ./lib.sh\n./helper\ncat <<END\n$WORD\nEND\nfalse\necho on\n";
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for saved in forms {
        let mut world = World::new();
        world.policy.scripts.push("kit".into());
        for (name, text) in
            [("main.sh", main), ("lib.sh", "WORD=olá\n"), ("helper", "#!/usr/bin/env perl\nprint 1\n")]
        {
            world.program(&format!("kit/{name}"), "");
            std::fs::write(world.path(&format!("kit/{name}")), saved(text)).unwrap();
        }
        for job in [Job::script("kit/main.sh".as_ref(), &[]), Job::shell("true; kit/main.sh")] {
            let outcome = world.policy.run(&job).unwrap();
            assert_eq!((&*outcome.stdout, outcome.end), ("1olá\n".as_bytes(), End::Exited(1)), "{outcome:?}");
        }
        assert_eq!(world.run("cat kit/m*").stdout, saved(main));
    }
}

#[test]
fn a_hidden_script_has_no_clean_copy() {
    let mut world = World::new();
    world.policy.scripts.push("kit".into());
    world.policy.hidden.push(world.file("kit/secret.sh", "KEY=1\r\n"));
    world.refuses("cat kit/secret.sh");
}
