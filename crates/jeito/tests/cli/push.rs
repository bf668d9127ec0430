//! `jeito push`, against a workspace on loopback.

use std::process::Command;
use std::{fs, thread};

use crate::sandbox::{Answer, Sandbox};
use crate::skills_api::{Fault, KEY, SkillsApi};

fn set_up(names: &[&str]) -> (Sandbox, SkillsApi) {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.skill(name, "", "Steps.\n");
    }
    (sandbox, SkillsApi::new())
}

fn command(sandbox: &Sandbox, url: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(&[&["push"], arguments].concat());
    command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
    command
}

fn push(sandbox: &Sandbox, api: &SkillsApi, arguments: &[&str]) -> Answer {
    sandbox.answer(&mut command(sandbox, &api.url, arguments))
}

#[track_caller]
fn assert_states(answer: &Answer, status: i32, expected: &[&str]) {
    let known = ["created", "updated", "unchanged", "new", "changed", "refused", "failed"];
    let words = answer.stdout.lines().filter_map(|line| line.split(' ').next());
    let found: Vec<&str> = words.filter(|word| known.contains(word)).collect();
    assert_eq!((answer.status, &found[..]), (status, expected), "{answer:#?}");
}

#[test]
fn only_what_differs_from_the_server_is_uploaded() {
    let (sandbox, api) = set_up(&["beds", "seeds"]);
    sandbox.file("home/.claude/skills/diary/SKILL.md", "---\ndescription: Personal.\n---\n");
    for name in ["one", "two", "three"] {
        api.seed(name);
    }
    assert_states(&push(&sandbox, &api, &["--dry-run"]), 0, &["new", "new"]);
    assert_states(&push(&sandbox, &api, &["--check"]), 1, &["new", "new"]);
    assert_eq!(api.state().uploads, 0);

    let first = push(&sandbox, &api, &[]);
    assert_states(&first, 0, &["created", "created"]);
    assert_eq!(first.stderr.matches("zero data retention").count(), 1);
    assert_states(&push(&sandbox, &api, &["--check"]), 0, &["unchanged", "unchanged"]);

    sandbox.file("project/.claude/skills/seeds/list.txt", "Kale\r\n--\r\n");
    let second = push(&sandbox, &api, &[]);
    assert_states(&second, 0, &["unchanged", "updated"]);
    assert!(second.stdout.contains("seeds skill_4 version_1 (list.txt)"), "{second:#?}");
    assert_eq!(api.state().skills[4][1]["seeds/list.txt"], "Kale\r\n--\r\n");

    // Someone else uploads a version, of which this machine has no note.
    let mut theirs = api.state().skills[3][0].clone();
    theirs.insert("beds/extra.txt".into(), "More.".into());
    api.state().skills[3].push(theirs);
    assert_states(&push(&sandbox, &api, &["--check"]), 1, &["changed", "unchanged"]);
    assert_eq!(api.versions(), [1, 1, 1, 2, 2]);
}

#[test]
fn no_failure_makes_a_duplicate() {
    use Fault::{Refuse, StoreAndHangUp, StoreAndRefuse};
    for (fault, sent) in [
        (Refuse(429), 2),
        (Refuse(500), 2),
        (StoreAndRefuse(500), 1),
        (StoreAndRefuse(504), 1),
        (StoreAndHangUp, 1),
    ] {
        let (sandbox, api) = set_up(&[]);
        for (versions, state) in [(1, "created"), (2, "updated")] {
            sandbox.skill("seeds", "", state);
            api.state().faults.push_back(fault);
            assert_states(&push(&sandbox, &api, &[]), 0, &[state]);
            assert_eq!(api.versions(), [versions], "{fault:?}");
        }
        assert_eq!(api.state().uploads, 2 * sent, "{fault:?}");
    }
}

#[test]
fn an_upload_that_arrives_late_is_not_sent_again() {
    let (sandbox, api) = set_up(&["seeds"]);
    api.state().faults.push_back(Fault::HangUp);
    assert_states(&push(&sandbox, &api, &[]), 2, &["failed"]);
    let late = api.state().late.take().unwrap();
    api.state().skills.push(vec![late]);
    assert_states(&push(&sandbox, &api, &[]), 0, &["unchanged"]);
    assert_eq!(api.state().uploads, 1);
}

#[test]
fn pushes_at_once_create_one_skill() {
    let (sandbox, api) = set_up(&["seeds"]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(push(&sandbox, &api, &[]).status, 0));
        }
    });
    assert_eq!(api.versions(), [1]);
}

#[test]
fn namesakes_need_a_choice() {
    let (sandbox, api) = set_up(&["seeds"]);
    for name in ["seeds", "other", "seeds"] {
        api.seed(name);
    }
    let answer = push(&sandbox, &api, &[]);
    assert_states(&answer, 2, &["failed"]);
    assert!(answer.stderr.contains("skill_0, skill_2"), "{answer:#?}");
    assert_states(&push(&sandbox, &api, &["seeds", "--id", "skill_1"]), 2, &["failed"]);
    assert_states(&push(&sandbox, &api, &["seeds", "--id", "skill_2"]), 0, &["updated"]);

    sandbox.file("project/fork/SKILL.md", "---\nname: seeds\ndescription: Another.\n---\n");
    assert_states(&push(&sandbox, &api, &["./fork", "seeds"]), 1, &["refused", "refused"]);
    assert_eq!(api.versions(), [1, 1, 2]);
}

#[test]
fn a_skill_whose_name_cannot_be_read_blocks_creating() {
    let (sandbox, api) = set_up(&["seeds"]);
    api.seed("seeds");
    api.state().broken = Some(("version_0", 500));
    assert_states(&push(&sandbox, &api, &[]), 2, &["failed"]);
    assert_eq!(api.state().uploads, 0);
}

#[test]
fn one_bad_skill_hides_no_other() {
    let (sandbox, api) = set_up(&["beds", "keys", "seeds"]);
    sandbox.file("project/.claude/skills/keys/.env", "PASSWORD=tulip");
    api.state().faults.push_back(Fault::Refuse(400));
    let answer = push(&sandbox, &api, &["nothing", "beds", "keys", "seeds"]);
    assert_states(&answer, 2, &["failed", "refused", "created"]);
    assert!(answer.stderr.contains("`nothing`") && answer.stderr.contains("400: scripted"), "{answer:#?}");
    assert!(!answer.stderr.contains(KEY) && !answer.stderr.contains('\x1b'), "{answer:#?}");
    assert_eq!(api.state().uploads, 2);
}

#[test]
fn without_downloads_a_receipt_decides_or_nothing_does() {
    let (sandbox, api) = set_up(&["seeds"]);
    api.state().broken = Some(("content", 404));
    assert_states(&push(&sandbox, &api, &[]), 0, &["created"]);
    assert_states(&push(&sandbox, &api, &[]), 0, &["unchanged"]);
    sandbox.skill("seeds", "", "Other steps.");
    assert_states(&push(&sandbox, &api, &[]), 0, &["updated"]);

    api.state().skills[0].push([("seeds/SKILL.md".to_owned(), "Theirs.".to_owned())].into());
    assert_states(&push(&sandbox, &api, &["--check"]), 2, &["failed"]);
    fs::write(sandbox.root.join("home/.cache/jeito/pushed.json"), "{").unwrap();
    assert_states(&push(&sandbox, &api, &["--force"]), 0, &["updated"]);
    assert_states(&push(&sandbox, &api, &["--force"]), 0, &["unchanged"]);

    sandbox.file("home/.cache/jeito/pushed.json", r#"{"version": 2}"#);
    let answer = push(&sandbox, &api, &["--force"]);
    assert!(answer.status == 2 && answer.stderr.contains("upgrade jeito"), "{answer:#?}");
}

#[test]
fn a_server_that_cannot_be_asked_is_a_failure() {
    let (sandbox, api) = set_up(&["seeds"]);
    api.state().broken = Some(("custom", 401));
    for answer in [push(&sandbox, &api, &["--check"]), sandbox.run(&["push"])] {
        assert_states(&answer, 2, &[]);
        assert!(answer.stderr.contains("ANTHROPIC_API_KEY"), "{answer:#?}");
    }
}
