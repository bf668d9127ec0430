//! Subagents and forked skills in `run`.

use jeito_mock::{Api, Turn};
use serde_json::json;

use crate::run::{Run, bash, done, load};
use crate::sandbox::Sandbox;

#[test]
fn a_subagent_starts_with_its_own_skills_tools_and_model() {
    for api in Api::ALL {
        let sandbox = Sandbox::new();
        sandbox.skill("style", "", "THE-STYLE !`echo RAN`").skill(
            "deploy",
            "disable-model-invocation: true",
            "SHIP",
        );
        let agent = "---\nname: reviewer\ndescription: Reviews.\nskills: [style, deploy]\ntools: Read, Grep\nmodel: small-1\n---\nTHE-ROLE";
        sandbox.file("project/.claude/agents/reviewer.md", agent);
        let delegate = Turn::call("Agent", json!({ "subagent_type": "reviewer", "prompt": "Review." }));
        let script = [delegate, bash("touch x"), Turn::say("THE-REPORT"), done()];
        let run = Run::new(
            &sandbox,
            api,
            &["THE-PROMPT", "--trust", "--allow", "Bash", "--model", "big-1"],
            script,
        );
        assert_eq!(
            [run.holding("THE-STYLE RAN"), run.holding("THE-ROLE"), run.holding("THE-PROMPT")],
            [[1, 2], [1, 2], [0, 3]]
        );
        assert_eq!(run.steering(), ["big-1 -", "small-1 -", "small-1 -", "big-1 -"]);
        assert!(
            run.result(3).contains("THE-REPORT")
                && run.holding("SHIP").is_empty()
                && sandbox.read("project/x").is_none()
        );
        assert!(
            run.answer.stdout == "Done.\n" && run.answer.stderr.contains("`deploy` is not preloaded"),
            "{:?}",
            run.answer
        );
    }
}

#[test]
fn what_a_forked_skill_brings_stays_in_the_fork() {
    let sandbox = Sandbox::new();
    sandbox.skill(
        "job",
        "context: fork\nmodel: haiku\neffort: low\nallowed-tools: Bash(touch *)",
        "THE-TASK",
    );
    let script = [load("job"), bash("touch inside"), Turn::say("THE-REPORT"), bash("touch outside"), done()];
    let run = Run::new(&sandbox, Api::Claude, &["Go.", "--trust"], script);
    assert_eq!((run.holding("THE-TASK"), run.holding("THE-REPORT")), (vec![1, 2], vec![3, 4]));
    assert_eq!(run.steering()[2..4], ["claude-haiku-5-5 low", "claude-opus-5-6 -"]);
    assert_eq!(
        (sandbox.read("project/inside").is_some(), sandbox.read("project/outside").is_some()),
        (true, false)
    );
}

#[test]
fn a_skill_that_forks_into_itself_ends() {
    let sandbox = Sandbox::new();
    sandbox.skill("again", "context: fork", "Call again.");
    let run = Run::new(&sandbox, Api::Claude, &["/again"], [load("again"), load("again"), done(), done()]);
    assert!(run.answer.status == 0 && run.result(2).contains("two deep"), "{:?}", run.answer);
}

#[test]
fn a_preloaded_skills_grant_covers_its_inline_command_and_no_more() {
    let sandbox = Sandbox::new();
    sandbox.skill("facts", "allowed-tools: Bash(awk *)", "It is !`awk 'BEGIN { print 6 * 7 }'`");
    let agent = "---\nname: reviewer\ndescription: Reviews.\nskills: [facts]\n---\nRole.";
    sandbox.file("project/.claude/agents/reviewer.md", agent);
    let delegate = Turn::call("Agent", json!({ "subagent_type": "reviewer", "prompt": "Review." }));
    let script = [delegate, bash("awk 'BEGIN { print 1 }'"), done(), done()];
    let run = Run::new(&sandbox, Api::Claude, &["Go.", "--trust"], script);
    assert!(
        run.result(1).contains("It is 42") && run.result(2).contains("needs approval"),
        "{:?}",
        run.answer
    );
}
