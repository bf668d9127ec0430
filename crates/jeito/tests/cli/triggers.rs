//! `test`, `find`, `hook` and `why` with a prompt. The tests named for a case are those of `reports.json`.

use std::io::Write;
use std::process::Stdio;

use jeito_mock::{Api, Mock, Turn};
use serde_json::{Value, json};

use crate::run::{bash, done, load};
use crate::sandbox::{Answer, Sandbox};

const SUITE: &str = "project/.claude/skills/garden/evals/eval_queries.json";
const QUERIES: &str = r#"[{"query": "sort my seed packets by sowing month", "should_trigger": true}, {"query": "fix my bicycle", "should_trigger": false}]"#;

fn described(sandbox: &Sandbox, name: &str, description: &str) {
    sandbox.file(
        &format!("project/.claude/skills/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nBody.\n"),
    );
}

fn garden() -> Sandbox {
    let sandbox = Sandbox::new();
    described(&sandbox, "garden", "Sorts seed packets by sowing month. Use when planning a garden bed.");
    sandbox.file(SUITE, QUERIES);
    sandbox
}

fn column(report: &Value, key: &str) -> Value {
    report["cases"].as_array().unwrap().iter().map(|case| case[key].clone()).collect()
}

fn live(sandbox: &Sandbox, mock: &Mock, arguments: &[&str]) -> (i32, Value) {
    let answer = sandbox.answer(
        sandbox
            .command(&[&["test", "--live", "--json"], arguments].concat())
            .envs(mock.variables(Api::Claude)),
    );
    (answer.status, serde_json::from_str(&answer.stdout).unwrap_or_else(|_| answer.stderr.into()))
}

fn is_about_seeds(request: &Value) -> bool {
    request["messages"][0].to_string().contains("packets")
}

fn gardener() -> Mock {
    Mock::answering(|request| if is_about_seeds(request) { load("garden") } else { done() })
}

fn with_input(sandbox: &Sandbox, arguments: &[&str], input: &str) -> Answer {
    let mut child = sandbox
        .command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    Answer {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::new(),
    }
}

#[test]
fn a_new_skill_that_steals_prompts_fails_until_it_is_accepted() {
    let sandbox = garden();
    let first = sandbox.run(&["test"]);
    assert!(
        first.status == 0
            && first.stdout.contains("proxy")
            && sandbox.read("project/jeito-baseline.json").is_none()
    );
    assert_eq!(column(&sandbox.json(&["test", "--accept"]), "verdict"), json!(["fires", "silent"]));
    described(&sandbox, "invoices", "Files invoices by quarter. Use for bookkeeping.");
    assert_eq!(sandbox.run(&["test"]).status, 0);

    described(
        &sandbox,
        "sort-seed-packets",
        "Sort my seed packets by sowing month. Use to sort seed packets by month.",
    );
    let (stolen, report) = (sandbox.run(&["test"]), sandbox.json(&["test"]));
    assert!(stolen.status == 1 && stolen.stdout.contains("`sort-seed-packets` takes it"), "{stolen:?}");
    assert_eq!(column(&report, "status"), json!(["regression", "pass"]));
    assert_eq!(sandbox.run(&["test", "--format", "junit"]).stdout.matches("<failure").count(), 1);
    assert_eq!([sandbox.run(&["test", "--accept"]).status, sandbox.run(&["test"]).status], [0, 0]);
}

#[test]
fn the_catalog_is_the_hosts_own() {
    let sandbox = garden();
    let verdict =
        |arguments: &[&str]| sandbox.json(&[&["test"], arguments].concat())["cases"][0]["verdict"].clone();
    assert_ne!(verdict(&["--budget", "10"]), "fires");
    assert_eq!(verdict(&["--budget", "10", "--skills", "."]), "fires");
    for (field, status) in [("disable-model-invocation: true", 1), ("paths: 'beds/**/*.{csv,md}'", 0)] {
        described(&sandbox, "garden", &format!("Sorts seed packets by sowing month.\n{field}"));
        assert_eq!(sandbox.run(&["test", "--accept"]).status, status, "{field}");
    }
}

#[test]
fn prompts_are_found_under_the_names_and_shapes_that_authors_use() {
    let files = [
        (
            ".claude/skills/garden/evals/trigger-fixtures.json",
            r#"{"schema": 1, "queries": [{"q": "a", "expect": "trigger"}, {"q": "b", "expect": "no-trigger"}]}"#,
        ),
        (
            ".claude/skills/garden/tests/evals/trigger_eval.json",
            "\u{feff}[{\"query\": \"a\", \"should_trigger\": \"True\"},\r\n{\"query\": \"b\", \"should_trigger\": false},]",
        ),
        (
            ".claude/skills/garden/evals/evals.json",
            r#"{"evals": [{"prompt": "x"}, {"prompt": "a", "should_trigger": true}, {"prompt": "b", "should_trigger": false}]}"#,
        ),
        ("evals/garden/triggers.json", r#"{"should_trigger": ["a"], "should_not_trigger": ["b"]}"#),
        (
            "evals/trigger-set.json",
            r#"[{"query": "a", "should_trigger": true}, {"query": "b", "should_trigger": false}]"#,
        ),
    ];
    for (name, content) in files {
        let sandbox = Sandbox::new();
        let report =
            sandbox.skill("garden", "", "Body.").file(&format!("project/{name}"), content).json(&["test"]);
        assert_eq!(
            (column(&report, "query"), column(&report, "should_trigger")),
            (json!(["a", "b"]), json!([true, false])),
            "{name}"
        );
    }
}

#[test]
fn a_bad_file_of_prompts_fails_and_hides_no_other() {
    let sandbox = garden();
    sandbox
        .skill("other", "", "Body.")
        .file("project/.claude/skills/other/evals/triggers.json", r#"[{"query": "a"}]"#);
    let answer = sandbox.run(&["test"]);
    assert!(
        answer.status == 1
            && answer.stderr.contains("entry 1 has no `should_trigger`")
            && answer.stdout.contains("garden on")
    );
    assert_eq!([sandbox.run(&["test", "gardn"]).status, Sandbox::new().run(&["test"]).status], [2, 2]);
}

#[test]
fn a_version_1_baseline_is_read_and_a_newer_one_is_left_alone() {
    let sandbox = garden();
    let accepted = json!({ "claude-code": { "garden": { "sort my seed packets by sowing month": { "verdict": "fires", "probability": 0.99 } } } });
    sandbox.file(
        "project/jeito-baseline.json",
        json!({ "version": 1, "accepted": accepted, "recorded": {} }).to_string(),
    );
    assert_eq!(column(&sandbox.json(&["test"]), "baseline"), json!([0.99, null]));
    let answer = sandbox.file("project/jeito-baseline.json", r#"{"version": 2}"#).run(&["test", "--accept"]);
    assert!(
        answer.status == 2 && sandbox.read("project/jeito-baseline.json").unwrap() == r#"{"version": 2}"#
    );
}

#[test]
fn recorded_verdicts_are_replayed_without_a_key_until_they_are_stale() {
    let sandbox = garden();
    assert_eq!(sandbox.run(&["test", "--live"]).status, 2);
    assert_eq!(live(&sandbox, &gardener(), &[]).0, 0);
    assert_eq!(column(&sandbox.json(&["test"]), "source"), json!(["recorded", "recorded"]));
    assert_eq!(
        [
            sandbox.run(&["test", "--live"]).status,
            sandbox.run(&["test", "--live", "--model", "haiku"]).status
        ],
        [0, 1]
    );
    described(&sandbox, "invoices", "Files invoices by quarter.");
    let stale = sandbox.run(&["test"]);
    assert!(
        stale.status == 0
            && stale.stdout.contains("2 recorded verdicts stale")
            && sandbox.run(&["test", "--live"]).status == 1
    );

    let (status, report) = live(&sandbox, &Mock::answering(|_| load("invoices")), &["--runs", "1"]);
    assert_eq!(
        (status, column(&report, "status"), &report["cases"][0]["rival"]),
        (1, json!(["miss", "pass"]), &json!("invoices"))
    );
    assert_eq!(
        [
            sandbox.run(&["test"]).status,
            sandbox.run(&["test", "--accept"]).status,
            sandbox.run(&["test"]).status
        ],
        [1, 0, 0]
    );
}

#[test]
fn the_cap_on_requests_holds() {
    let (sandbox, busy) = (garden(), Mock::answering(|_| bash("ls")));
    assert_eq!((live(&sandbox, &busy, &["--max-requests", "5"]).0, busy.requests().len()), (2, 0));
    let (status, report) = live(&sandbox, &busy, &["--max-requests", "7"]);
    assert_eq!(
        (status, column(&report, "verdict"), busy.requests().len()),
        (1, json!(["error", "error"]), 7)
    );
}

#[test]
fn eval_late_hit() {
    let mock = Mock::answering(|request| match request["messages"].as_array().unwrap().len() {
        _ if !is_about_seeds(request) => done(),
        1 => Turn::call("Glob", json!({ "pattern": "*" })),
        3 => load("another"),
        _ => load("garden"),
    });
    let (status, report) =
        live(&Sandbox::report("eval-late-hit"), &mock, &["garden", "--queries", "queries.json"]);
    assert_eq!((status, column(&report, "verdict")), (0, json!(["fires", "silent"])));
}

#[test]
fn eval_errors_are_not_misses() {
    let sandbox = Sandbox::report("eval-errors-are-not-misses");
    let (status, report) =
        live(&sandbox, &Mock::answering(|_| Turn::status(500)), &["garden", "--queries", "queries.json"]);
    assert_eq!(
        (status, column(&report, "verdict"), column(&report, "probability")),
        (1, json!(["error", "error"]), json!([null, null]))
    );
    assert_eq!(sandbox.read("project/jeito-baseline.json"), None);
}

#[test]
fn eval_isolated() {
    let (sandbox, mock) = (Sandbox::report("eval-isolated"), gardener());
    let (status, report) = live(
        &sandbox,
        &mock,
        &[".claude/skills/garden", "--queries", "queries.json", "--runs", "8", "--jobs", "8"],
    );
    assert_eq!((status, column(&report, "probability"), mock.requests().len()), (0, json!([1.0, 0.0]), 16));
    for system in mock.requests().iter().map(|request| request.body["system"].to_string()) {
        assert!(system.matches("- garden").count() == 1 && system.contains("Sorts seed packets"));
    }
}

#[test]
fn no_keyword_misfire() {
    let sandbox = Sandbox::report("no-keyword-misfire");
    let verdict = |prompt| {
        sandbox.json(&["why", "slack", prompt])["skills"][0]["hosts"][0]["prompt"]["verdict"].clone()
    };
    assert_ne!(verdict("there is too much slack in this bicycle chain"), "fires");
    assert_eq!(verdict("message the team channel on Slack"), "fires");
    assert_eq!(sandbox.json(&["find", "message the team channel on Slack"])["matches"][0]["name"], "slack");
}

#[test]
fn find_answers_each_line_and_offers_no_hidden_skill() {
    let sandbox = garden();
    sandbox.skill("seed-packets", "disable-model-invocation: true", "Seed packets.");
    let answer = with_input(
        &sandbox,
        &["find", "-", "--json"],
        "\u{feff}seed packets\r\n\norganize os meus pacotes de sementes",
    );
    let names = |line| {
        serde_json::from_str::<Value>(line).unwrap()["matches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].clone())
            .collect()
    };
    assert_eq!(
        answer.stdout.lines().map(names).collect::<Vec<Value>>(),
        [json!(["garden"]), json!([]), json!(["garden"])]
    );
}

#[test]
fn the_hook_speaks_only_of_a_dropped_description_that_matches() {
    let sandbox = garden();
    let hook = |prompt: &str, budget| {
        with_input(&sandbox, &["hook", "--budget", budget], &json!({ "prompt": prompt }).to_string()).stdout
    };
    assert!(hook("sort my seed packets by sowing month", "10").contains("- garden: Sorts seed packets"));
    assert_eq!(
        [
            hook("sort my seed packets by sowing month", "90000"),
            hook("fix my bicycle", "10"),
            hook("/garden seed packets", "10")
        ],
        ["", "", ""]
    );
    for arguments in
        [&["hook"][..], &["hook", "--nonsense"], &["-C", "absent", "hook"], &["--host", "x", "hook"]]
    {
        let answer = with_input(&sandbox, arguments, "not JSON");
        assert_eq!((answer.status, answer.stdout.as_str()), (0, ""), "{arguments:?}");
    }
}

#[test]
fn a_baseline_does_not_stop_guarding_in_silence() {
    let (sandbox, both) = (garden(), ["test", "--host", "claude-code,codex"]);
    assert_eq!(sandbox.run(&["sync", "--host", "claude-code,codex"]).status, 0);
    sandbox.run(&[&both[..], &["--accept"]].concat());
    std::fs::remove_dir_all(sandbox.root.join("project/.agents")).unwrap();
    sandbox.file("project/jeito.toml", r#"hosts = ["claude-code"]"#);
    assert!(sandbox.run(&["test"]).stderr.contains("not tested: garden on codex"));
    let answer = sandbox.run(&both);
    assert!(answer.status == 1 && answer.stderr.contains("codex, which no longer has it"), "{answer:?}");
    sandbox.run(&[&both[..], &["--accept"]].concat());
    assert_eq!(sandbox.run(&both).status, 0);
}

#[test]
fn a_baseline_that_never_ends_is_refused() {
    let sandbox = garden();
    std::os::unix::fs::symlink("/dev/zero", sandbox.root.join("project/jeito-baseline.json")).unwrap();
    let answer = sandbox.run(&["test"]);
    assert!(answer.status == 2 && answer.stderr.contains("not a regular file"), "{answer:?}");
}

#[test]
fn a_fresh_clone_tests_the_hosts_of_its_baseline() {
    let sandbox = garden();
    assert_eq!(sandbox.run(&["test", "--accept", "--host", "claude-code,opencode"]).status, 0);
    assert_eq!(
        column(&sandbox.json(&["test"]), "host"),
        json!(["claude-code", "claude-code", "opencode", "opencode"])
    );
}

#[test]
fn a_path_is_tested_on_the_hosts_that_reach_it_by_a_link() {
    let sandbox = garden();
    sandbox.expect(0, "sync --host claude-code,codex");
    let hosts = |skill: &str| column(&sandbox.json(&["test", skill, "--host", "claude-code,codex"]), "host");
    assert_eq!(hosts("garden").as_array().unwrap().len(), 4);
    assert_eq!([".claude/skills/garden", ".agents/skills/garden"].map(hosts), ["garden"; 2].map(hosts));
}

#[test]
fn the_baseline_is_the_same_on_every_machine_and_names_no_personal_skill() {
    let (sandbox, bare) = (garden(), garden());
    let text = "---\ndescription: Sort my seed packets by sowing month, and sort seed packets.\n---\n";
    sandbox.file("home/.claude/skills/seed-packets/SKILL.md", text);
    assert_eq!(column(&sandbox.json(&["test", "--accept"]), "rival")[0], "seed-packets");
    bare.run(&["test", "--accept"]);
    let file = "project/jeito-baseline.json";
    assert_eq!(sandbox.read(file).unwrap(), bare.read(file).unwrap());
    assert_eq!(sandbox.run(&["test"]).status, 0);
    let (_, report) = live(&sandbox, &Mock::answering(|_| load("seed-packets")), &[]);
    assert_eq!(column(&report, "rival")[0], "seed-packets");
    assert!(!sandbox.read(file).unwrap().contains("seed-packets"));
}

#[test]
fn runs_that_accept_at_once_take_turns() {
    let (sandbox, names) = (Sandbox::new(), ["ash", "beech", "cedar", "elm", "fir", "oak"]);
    for name in names {
        described(&sandbox, name, "Sorts seed packets.");
        sandbox.file(&SUITE.replace("garden", name), QUERIES);
    }
    let start = |name| {
        sandbox.command(&["test", name, "--accept"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    };
    assert!(names.map(start).into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    let baseline: Value =
        serde_json::from_str(&sandbox.read("project/jeito-baseline.json").unwrap()).unwrap();
    assert_eq!(baseline["accepted"]["claude-code"].as_object().unwrap().len(), names.len());
}
