//! `exec` and `trust`, and a skill that uses git. The sandbox's own promises are tested in its crate.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};

use jeito_mock::{Api, Turn};
use serde_json::json;

use crate::run::{Run, bash, done};
use crate::sandbox::Sandbox;

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("tool", "", "Body.").file("project/.claude/skills/tool/scripts/go.sh", script);
    sandbox
}

#[test]
fn arguments_output_and_status_are_the_scripts_own() {
    let answer = with_script("printf '<%s>' \"$@\"; echo oops >&2; exit 7").run(&[
        "exec",
        "tool",
        "scripts/go.sh",
        "--net",
        "a b",
        "--help",
    ]);
    assert_eq!(
        (answer.status, answer.stdout.as_str(), answer.stderr.as_str()),
        (7, "<--net><a b><--help>", "oops\n")
    );
}

#[test]
fn a_blocked_script_names_the_flag_that_then_works() {
    let cases: [(&str, &[&str], &str); 3] = [
        ("echo x > out", &["--write", "."], "--write [root]/project"),
        ("cat ../outside", &["--read", "../outside"], "--read [root]/outside"),
        ("set -u; echo $TOKEN", &["--env", "TOKEN"], "--env TOKEN"),
    ];
    for (script, flags, named) in cases {
        let sandbox = with_script(script);
        sandbox.file("outside", "x");
        let run = |flags: &[&str]| {
            sandbox.answer(
                sandbox.command(&[&["exec"], flags, &["tool", "scripts/go.sh"]].concat()).env("TOKEN", "t"),
            )
        };
        let blocked = run(&[]);
        assert!(blocked.status != 0 && blocked.stderr.contains(named), "{blocked:?}");
        assert_eq!(run(flags).status, 0);
    }
}

#[test]
fn only_a_script_of_the_skill_is_run() {
    let sandbox = with_script("true");
    sandbox.file("project/other.sh", "true");
    for (script, hint) in
        [("go.sh", "did you mean scripts/go.sh?"), ("../../../other.sh", "outside the skill")]
    {
        let answer = sandbox.run(&["exec", "tool", script]);
        assert!(answer.status == 2 && answer.stderr.contains(hint), "{answer:?}");
    }
}

#[test]
fn trust_shows_what_it_accepts_and_what_has_changed() {
    let sandbox = Sandbox::team();
    let can: &[&str] = &["can", "deploy-prod", "Bash(git push origin)"];
    let before = sandbox.transcript(&[can, &["trust", "--list"], &["trust"], can]);
    sandbox.skill("sly", "allowed-tools: Bash", "!`echo \u{1b}[2J`");
    insta::assert_snapshot!(
        before + "\n" + &sandbox.transcript(&[&["trust", "--list"], &["trust", "--revoke", "--json"]])
    );
}

/// Answers each connection with `git daemon`, on a port that the system chose.
fn serve_git(listener: &TcpListener, base: &std::path::Path) {
    for stream in listener.incoming().flatten() {
        let end = |stream: &TcpStream| OwnedFd::from(stream.try_clone().unwrap());
        let mut daemon = Command::new("git");
        daemon
            .args(["daemon", "--inetd", "--export-all", "--enable=receive-pack"])
            .arg(format!("--base-path={}", base.display()));
        daemon.stdin(end(&stream)).stdout(end(&stream)).status().unwrap();
    }
}

#[test]
fn a_deploy_skill_commits_and_with_net_pushes() {
    let sandbox = Sandbox::new();
    sandbox.skill("deploy", "allowed-tools: Bash(git:*)", "Commit and push.").file("project/app", "v1");
    sandbox.file("home/.gitconfig", "[user]\nname = Deploy Test\nemail = deploy@example.com\n");
    let git = |line: &str| {
        sandbox.answer(Command::new("git").args(line.split(' ')).current_dir(&sandbox.root)).stdout
    };
    git("init -q -b main project");
    git("init -q --bare -b main remote.git");
    let (listener, base) = (TcpListener::bind("127.0.0.1:0").unwrap(), sandbox.root.clone());
    git(&format!("-C project remote add origin git://{}/remote.git", listener.local_addr().unwrap()));
    std::thread::spawn(move || serve_git(&listener, &base));

    let closed = Run::new(
        &sandbox,
        Api::Claude,
        &["/deploy", "--trust"],
        [bash("git add -A && git commit -qm v1"), bash("git push origin main"), done()],
    );
    assert_eq!(git("-C project log --format=%s:%an"), "v1:Deploy Test\n", "{}", closed.result(1));
    assert_eq!(git("-C project ls-files"), ".claude/skills/deploy/SKILL.md\napp\n");
    assert!(
        closed.answer.stderr.contains("--net") && git("-C remote.git log").is_empty(),
        "{:?}",
        closed.answer
    );
    Run::new(&sandbox, Api::Claude, &["/deploy", "--trust", "--net"], [bash("git push origin main"), done()]);
    assert_eq!(git("-C remote.git log --format=%s"), "v1\n");
}

#[test]
fn a_script_saved_for_windows_runs_by_exec_inline_and_for_the_model() {
    let sandbox = with_script("set -e\r\n. \"$(dirname \"$0\")/lib.sh\"\r\necho \"<$WORD>\"\r\n");
    sandbox.file("project/.claude/skills/tool/scripts/lib.sh", "\u{feff}WORD=clean\r\n");
    sandbox.skill("tool", "allowed-tools: Bash(bash *)", "It is !`bash ${CLAUDE_SKILL_DIR}/scripts/go.sh`");
    assert_eq!(sandbox.run(&["exec", "tool", "scripts/go.sh"]).stdout, "<clean>\n");
    let call = bash("bash .claude/skills/tool/scripts/go.sh");
    let run = Run::new(&sandbox, Api::Claude, &["/tool", "--trust"], [call, done()]);
    assert!(run.result(0).contains("It is <clean>") && run.result(1).contains("<clean>"), "{:?}", run.answer);
    let refused = sandbox.run(&["exec", "--no-sandbox", "tool", "scripts/go.sh"]);
    assert!(refused.status == 2 && refused.stderr.contains("(CRLF) on line 1"), "{refused:?}");
}

#[test]
fn what_git_cannot_do_is_said_once_with_its_cause() {
    let sandbox = with_script("git \"$@\"");
    let said = sandbox.run(&["exec", "--write", ".", "tool", "scripts/go.sh", "init", "new"]).stderr;
    assert!(
        said.contains("new/.git, since git would later run the hooks") && said.contains("$TMPDIR"),
        "{said}"
    );
    sandbox.file("project/sub/file", "");
    let said = sandbox.run(&["-C", "sub", "exec", "tool", "scripts/go.sh", "log"]).stderr;
    assert_eq!(said.matches("--read [root]/project").count(), 1, "{said}");
}

#[test]
fn the_remedy_for_an_inline_command_fits_what_stopped_it() {
    let sandbox = Sandbox::new();
    let said = || sandbox.run(&["load", "tool", "--trust"]).stderr;
    sandbox.skill("tool", "", "!`make`");
    assert!(said().contains("pre-approve it in the skill's `allowed-tools`"), "{}", said());
    sandbox.file("project/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(make)"]}}"#);
    assert!(said().contains("the rule or hook that refuses it"), "{}", said());
}

#[test]
fn output_that_is_saved_in_a_file_is_whole_or_the_call_fails() {
    let sandbox = with_script("head -c 3000000 /dev/zero");
    let save = |flags: &[&str]| {
        let file = std::fs::File::create(sandbox.root.join("saved")).unwrap();
        sandbox.answer(sandbox.command(&[&["exec"], flags, &["tool", "scripts/go.sh"]].concat()).stdout(file))
    };
    assert_eq!((save(&[]).status, sandbox.read("saved").unwrap().len()), (0, 3_000_000));
    let cut = save(&["--max-output", "100"]);
    assert!(cut.status == 2 && cut.stderr.contains("incomplete"), "{cut:?}");
    assert!(sandbox.run(&["exec", "tool", "scripts/go.sh"]).stdout.contains("bytes cut"));
}

#[test]
fn a_line_is_shown_while_the_script_runs_and_a_cut_repeats_nothing() {
    let sandbox = with_script("echo first; read -r more; echo \"$more\"; seq 1000");
    let mut command = sandbox.command(&["exec", "--max-output", "100", "tool", "scripts/go.sh"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");
    child.stdin.take().unwrap().write_all(b"second\n").unwrap();
    let rest: Vec<String> = lines.collect();
    assert!(child.wait().unwrap().success());
    assert_eq!(rest[..16].join(" "), "second 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15");
    assert!(rest[17].contains("bytes cut") && rest.last().unwrap() == "1000", "{rest:?}");
}

#[test]
fn a_path_through_the_link_that_the_shell_took_is_found() {
    let sandbox = with_script("cat \"$1\"");
    let link = sandbox.file("project/data", "Here.").root.join("link");
    std::os::unix::fs::symlink("project", &link).unwrap();
    let mut command =
        sandbox.command(&["exec", "tool", "scripts/go.sh", link.join("data").to_str().unwrap()]);
    assert_eq!(sandbox.answer(command.env("PWD", link)).stdout, "Here.");
}

#[test]
fn a_script_for_node_loses_the_mark_before_its_first_line() {
    let sandbox = with_script("head -c 2 \"$CLAUDE_SKILL_DIR/a.js\"");
    sandbox.file("project/.claude/skills/tool/a.js", "\u{feff}#!/usr/bin/env node\n");
    assert_eq!(sandbox.run(&["exec", "tool", "scripts/go.sh"]).stdout, "#!");
}

#[test]
fn a_rule_for_a_script_may_name_its_interpreter_or_the_tool() {
    let ran = |flags: &[&str]| {
        let sandbox = with_script("echo RAN; touch made");
        let call = Turn::call("RunScript", json!({ "skill": "tool", "script": "scripts/go.sh" }));
        let run = Run::new(&sandbox, Api::Claude, &[&["/tool", "--trust"], flags].concat(), [call, done()]);
        (run.result(1).contains("RAN"), sandbox.read("project/made").is_some())
    };
    assert_eq!(ran(&[]), (true, false));
    assert_eq!(ran(&["--allow", "Bash(bash *)"]), (true, true));
    assert_eq!(ran(&["--allow", "Bash", "--deny", "Bash(bash *)"]), (false, false));
    assert_eq!(ran(&["--allow", "Bash", "--deny", "RunScript"]), (false, false));
}
