//! Faults that people reported against other runtimes. Each test is named for its case in `reports.json`.

use jeito_agent::{Agent, Client, Event, Options};
use jeito_core::Environment;
use jeito_mock::{Api, Mock, Turn};
use serde_json::json;

use crate::run::{Run, bash, done, load};
use crate::sandbox::Sandbox;

#[test]
fn compaction_no_stale_request() {
    let sandbox = Sandbox::report("compaction-no-stale-request");
    let mock = Mock::new([done(), done()]);
    let environment =
        Environment::new(sandbox.root.join("project")).with_variables(mock.variables(Api::Claude));
    let client = Client::from_variables(&environment.variables, None).unwrap();
    let mut agent = Agent::new(&environment, client, Options::new(&environment)).unwrap();
    agent.run("/ask order more compost", &mut |_: Event| {}).unwrap();
    agent.compact();
    agent.run("Next.", &mut |_: Event| {}).unwrap();
    let body = &mock.requests()[1].body;
    assert!(["- ask: ", "- garden: "].iter().all(|entry| body["system"].to_string().contains(entry)));
    let parts = body["messages"][0]["content"].as_array().unwrap();
    let texts: Vec<&str> = parts.iter().map(|part| part["text"].as_str().unwrap()).collect();
    assert!(
        matches!(texts[..], [old, "Next."] if old.starts_with("An earlier turn, which is finished")),
        "{texts:?}"
    );
}

#[test]
fn apostrophe_in_inline_command() {
    let answer = Sandbox::report("apostrophe-in-inline-command").run(&[
        "load",
        "label",
        "the baker's dozen; fresh",
        "--trust",
    ]);
    assert!(answer.stdout.ends_with("\n\nLabel: the baker's dozen; fresh\n"), "{answer:?}");
}

#[test]
fn inline_example_in_fence() {
    let sandbox = Sandbox::report("inline-example-in-fence");
    let answer = sandbox.run(&["load", "teach", "--trust", "--write", "."]);
    assert!(
        answer.stdout.ends_with("```markdown\n!`touch ran.txt`\n```\n")
            && sandbox.read("project/ran.txt").is_none()
    );
}

#[test]
fn inline_command_fails() {
    let answer = Sandbox::report("inline-command-fails").run(&["load", "health", "--trust"]);
    assert!(answer.status == 1 && answer.stdout.is_empty());
    assert!(
        ["`false`", "line 6", "exit status 1"].iter().all(|part| answer.stderr.contains(part)),
        "{answer:?}"
    );
}

#[test]
fn skill_dir_everywhere() {
    let sandbox = Sandbox::report("skill-dir-everywhere");
    let command = "sh [root]/project/.claude/skills/garden/scripts/count.sh";
    assert_eq!(sandbox.run(&["load", "garden", "--trust", "--json"]).stdout.matches(command).count(), 3);
    let command = command.replace("[root]", sandbox.root.to_str().unwrap());
    let run = Run::new(&sandbox, Api::Claude, &["/garden", "--trust"], [bash(&command), done()]);
    assert!(run.result(1).contains(r#""3""#), "{}", run.result(1));
}

#[test]
fn allowed_tools_is_a_grant() {
    let sandbox = Sandbox::report("allowed-tools-is-a-grant");
    insta::assert_snapshot!(sandbox.transcript(&[
        &["can", "look", "Read(notes.md)", "--trust"],
        &["can", "look", "Edit(notes.md)", "--trust"],
        &["can", "look", "Write(notes.md)", "--json"],
    ]));
}

#[test]
fn same_effect_either_caller() {
    let sandbox = Sandbox::report("same-effect-either-caller");
    for (prompt, first) in [("/tidy", None), ("Tidy.", Some(load("tidy")))] {
        let run = Run::new(
            &sandbox,
            Api::Claude,
            &[prompt, "--trust", "--json"],
            first.into_iter().chain([bash("git status -s"), done()]),
        );
        assert_eq!(run.steering().last().unwrap(), "claude-haiku-5-5 low");
        assert!(run.answer.stdout.contains(r#""rule":"Bash(git status *)""#));
    }
}

#[test]
fn plugin_skill_full_fields() {
    let sandbox = Sandbox::report("plugin-skill-full-fields");
    let with_plugin = |prompt, script: Vec<Turn>| {
        Run::new(&sandbox, Api::Claude, &[prompt, "--plugin-dir", "../home/plugins/allotment"], script)
    };
    let delegate = Turn::call("Agent", json!({ "subagent_type": "allotment:planner", "prompt": "Go." }));
    assert_eq!(
        with_plugin("Plan.", vec![delegate, done(), done()]).holding("List the packets by month."),
        [1]
    );
    let survey = with_plugin("/allotment:survey east", vec![done()]);
    assert!(survey.result(0).contains("Survey east.") && survey.answer.stderr.contains("subagent: Explore"));
    assert!(survey.holding(r#""name":"Write""#).is_empty() && survey.answer.stdout == "Done.\n");
}
