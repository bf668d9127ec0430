//! Tools, prompts and scripts.

use serde_json::json;

use super::{USER_ONLY, column};
use crate::sandbox::Sandbox;

#[test]
fn the_tools_give_the_three_levels() {
    let sandbox = Sandbox::new();
    sandbox.skill("pdf", "disallowed-tools: Bash\nmodel: haiku", "Open $ARGUMENTS.").skill(
        "long",
        "",
        &"word ".repeat(30_000),
    );
    sandbox
        .bundled("pdf/lines.txt", "a\nb\nc\n")
        .bundled("pdf/logo.jpg", b"\x89PNG\0")
        .bundled("pdf/data", [0]);
    let mut client = sandbox.serve(&[]);
    assert_eq!(client.listed("tools", "name"), ["load_skill", "read_skill_file", "search_skills"]);
    assert!(client.listed("tools", "description")[0].ends_with(&sandbox.run(&["catalog"]).stdout));
    let body = client.call("load_skill", &json!({ "skill": "pdf", "args": "a.pdf" })).unwrap();
    assert!(body.contains("Open a.pdf.") && body.contains("\n- lines.txt"), "{body}");
    assert!(
        body.contains("not applied to the agent: `disallowed-tools` (do not use Bash), `model`"),
        "{body}"
    );
    let part = json!({ "skill": "pdf", "path": "lines.txt", "offset": 2, "limit": 1 });
    assert_eq!(client.call("read_skill_file", &part).unwrap(), "b\n[lines 2 to 2 of 3]");
    let image = json!({ "name": "read_skill_file", "arguments": { "skill": "pdf", "path": "logo.jpg" } });
    assert_eq!(client.result("tools/call", image)["content"][0]["mimeType"], "image/png");
    assert!(client.read("pdf", "data").unwrap_err().contains("neither text"));
    assert!(client.call("search_skills", &json!({ "query": "pdf" })).unwrap().starts_with("- pdf: Does"));
    assert!(client.call("load_skill", &json!({})).unwrap_err().contains("missing field `skill`"));
    let long = client.load("long").unwrap();
    assert!(long.len() < 101_000 && long.contains("are cut here"));
}

#[test]
fn the_catalog_fits_what_claude_code_passes_on() {
    let sandbox = Sandbox::new();
    for number in 0..30 {
        sandbox.skill(&format!("s{number}"), &format!("when_to_use: {}", "🍵 ".repeat(50)), "");
    }
    let size = |flags: &[&str], client: &str| {
        let mut list = super::wire::request("tools/list", json!({}));
        list["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] =
            json!({ "name": client, "version": "0" });
        column(&sandbox.serve(flags).exchange(&list)["result"]["tools"], "description")[0]
            .encode_utf16()
            .count()
    };
    assert!((3_000..=4_096).contains(&size(&[], "claude-code")));
    assert!(size(&[], "other") > 4_096 && size(&["--budget", "5000"], "claude-code") > 4_096);
}

#[test]
fn prompts_are_what_the_user_may_call_with_their_arguments() {
    let sandbox = Sandbox::new();
    sandbox.skill(
        "deploy",
        &format!("{USER_ONLY}\narguments: [place, note, tag]"),
        "<$place> <$note> <$tag> All: $ARGUMENTS",
    );
    sandbox.skill("fix", "argument-hint: ISSUE", "Fix $ARGUMENTS").skill(
        "style",
        "user-invocable: false",
        "",
    );
    sandbox.file("project/.claude/commands/old.md", "An old command.");
    let mut client = sandbox.serve(&[]);
    let prompts = client.result("prompts/list", json!({}))["prompts"].take();
    assert_eq!(column(&prompts, "name"), ["deploy", "fix", "old"]);
    assert_eq!(column(&prompts[0]["arguments"], "name"), ["place", "note", "tag", "arguments"]);
    assert_eq!(column(&prompts[1]["arguments"], "description"), ["ISSUE"]);
    let text = client.prompt("deploy", &json!({ "tag": "$place", "place": r#"it's "a\" b"# }));
    assert!(text.contains(r#"<it's "a\" b> <> <$place> All: it's "a\" b $place"#), "{text}");
    let text = client.prompt("deploy", &json!({ "note": "two words", "arguments": "and 'more'" }));
    assert!(text.ends_with("<> <two words> <> All: two words and 'more'"), "{text}");
    assert!(client.prompt("fix", &json!({ "arguments": "the  bug" })).ends_with("Fix the  bug"));
    for params in [
        json!({}),
        json!({ "name": "style" }),
        json!({ "name": ".claude/skills/fix" }),
        json!({ "name": "fix", "arguments": { "x": "" } }),
    ] {
        assert_eq!(client.ask("prompts/get", params)["error"]["code"], -32602);
    }
    assert!(client.load("style").is_ok() && client.load("old").is_ok());
}

#[test]
fn nothing_runs_without_the_flag_and_trust() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("sum", "allowed-tools: Bash(expr *)", "It is !`expr 40 + 2`.")
        .bundled("sum/run.sh", "echo \"got $1\"; touch made");
    let script = json!({ "skill": "sum", "script": "run.sh", "args": ["a; b"] });

    let body = sandbox.serve(&[]).load("sum").unwrap();
    assert!(body.contains("without --allow-scripts") && body.contains("not trusted"), "{body}");

    let mut client = sandbox.serve(&["--trust"]);
    let body = client.load("sum").unwrap();
    assert!(body.contains("!`expr 40 + 2`") && body.contains("were not run"), "{body}");
    assert!(
        client.ask("tools/call", json!({ "name": "run_skill_script", "arguments": script }))["error"]
            .is_object()
    );

    let mut client = sandbox.serve(&["--allow-scripts"]);
    assert!(client.load("sum").unwrap().contains("not trusted"));
    assert!(client.call("run_skill_script", &script).unwrap_err().contains("jeito trust"));

    assert_eq!(sandbox.run(&["trust"]).status, 0);
    assert!(
        client.load("sum").unwrap().contains("It is 42.")
            && client.prompt("sum", &json!({})).contains("It is 42.")
    );
    assert!(client.call("run_skill_script", &script).unwrap_err().contains("got a; b"));
    assert_eq!(sandbox.read("project/made"), None);

    sandbox.bundled("sum/run.sh", "echo got").skill(
        "sum",
        "allowed-tools: Bash(expr *)",
        "It is !`expr 1 + 1`.",
    );
    assert!(client.load("sum").unwrap().contains("not trusted"));
}

#[test]
fn scripts_obey_the_rules_and_the_sandbox_flags() {
    let sandbox = Sandbox::new();
    sandbox.skill("loud", "", "!`touch made`").bundled("loud/run.sh", "echo $GREETING; seq 1000");
    sandbox.skill("barred", "disallowed-tools: Bash", "").bundled("barred/run.sh", "echo ran");
    let mut client =
        sandbox.serve(&["--allow-scripts", "--trust", "--env", "GREETING=hello", "--max-output", "200"]);
    let output = client.call("run_skill_script", &json!({ "skill": "loud", "script": "run.sh" })).unwrap();
    assert!(output.starts_with("hello") && output.contains("cut to 200 bytes"), "{output}");
    assert!(
        client
            .call("run_skill_script", &json!({ "skill": "barred", "script": "run.sh" }))
            .unwrap_err()
            .contains("is refused")
    );
    assert!(client.load("loud").unwrap_err().contains("needs approval"));
}

#[test]
fn an_unknown_name_gets_the_words_of_load_and_reveals_no_closed_skill() {
    let sandbox = Sandbox::new();
    sandbox.named("review", "", "").named("deploy", USER_ONLY, "");
    let mut client = sandbox.serve(&[]);
    let answers = [
        client.load("reveiw").unwrap_err(),
        client.read("reveiw", "a.md").unwrap_err(),
        client.ask("prompts/get", json!({ "name": "reveiw" })).to_string(),
        client.ask("skills/get", json!({ "uri": "skill://reveiw/SKILL.md" })).to_string(),
        sandbox.run(&["load", "reveiw"]).stderr,
    ];
    for answer in answers {
        assert!(
            answer.contains("no skill `reveiw`") && answer.contains("did you mean `review`?"),
            "{answer}"
        );
    }
    assert!(!client.load("deplyo").unwrap_err().contains("deploy"));
    assert!(client.ask("prompts/get", json!({ "name": "deplyo" })).to_string().contains("`deploy`?"));
}
