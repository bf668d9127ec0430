//! `run`, against a scripted model, with each API. The assertions are on the requests themselves.

use jeito_mock::{Api, Mock, Turn};
use serde_json::{Value, json};

use crate::sandbox::{Answer, Sandbox};

pub(crate) struct Run {
    pub(crate) answer: Answer,
    pub(crate) requests: Vec<Value>,
}

impl Run {
    pub(crate) fn new(
        sandbox: &Sandbox,
        api: Api,
        arguments: &[&str],
        script: impl IntoIterator<Item = Turn>,
    ) -> Self {
        let mock = Mock::new(script);
        let answer =
            sandbox.answer(sandbox.command(&[&["run"], arguments].concat()).envs(mock.variables(api)));
        let requests = mock.requests().into_iter().map(|request| request.body).filter(|body| !body.is_null());
        Self { answer, requests: requests.collect() }
    }

    /// Which requests hold `text`.
    pub(crate) fn holding(&self, text: &str) -> Vec<usize> {
        (0..self.requests.len()).filter(|&at| self.requests[at].to_string().contains(text)).collect()
    }

    /// The last message of a request: the results of the calls before it.
    pub(crate) fn result(&self, request: usize) -> String {
        self.requests[request]["messages"].as_array().unwrap().last().unwrap().to_string()
    }

    /// The model and effort of each request.
    pub(crate) fn steering(&self) -> Vec<String> {
        let shown = |body: &Value| {
            let effort = body["output_config"]["effort"].as_str().or(body["reasoning_effort"].as_str());
            format!("{} {}", body["model"].as_str().unwrap(), effort.unwrap_or("-"))
        };
        self.requests.iter().map(shown).collect()
    }
}

pub(crate) fn load(name: &str) -> Turn {
    Turn::call("Skill", json!({ "skill": name }))
}

pub(crate) fn bash(command: &str) -> Turn {
    Turn::call("Bash", json!({ "command": command }))
}

pub(crate) fn done() -> Turn {
    Turn::say("Done.")
}

#[test]
fn each_level_arrives_when_it_is_asked_for_and_a_script_never() {
    for api in Api::ALL {
        let sandbox = Sandbox::new();
        sandbox
            .skill("count", "", "THE-BODY")
            .skill("other", "", &"OTHER-BODY ".repeat(500))
            .file("project/AGENTS.md", "HOUSE-RULES");
        sandbox.file("project/.claude/skills/count/notes.md", "THE-NOTES");
        sandbox
            .file("project/.claude/skills/count/scripts/sum.sh", "# THE-SOURCE\necho \"total $(($1 + 2))\"");
        let script =
            Turn::call("RunScript", json!({ "skill": "count", "script": "scripts/sum.sh", "args": ["40"] }));
        let read = Turn::call("Read", json!({ "file_path": ".claude/skills/count/notes.md" }));
        let run = Run::new(
            &sandbox,
            api,
            &["Count.", "--trust", "--json"],
            [script.clone(), load("count"), read, script, done()],
        );
        assert_eq!(run.answer.status, 0, "{:?}", run.answer);
        assert_eq!(
            (run.holding("- count: Does count things."), run.holding("HOUSE-RULES")),
            (vec![0, 1, 2, 3, 4], vec![0, 1, 2, 3, 4])
        );
        assert_eq!(
            [run.holding("THE-BODY"), run.holding("THE-NOTES"), run.holding("total 42")],
            [vec![2, 3, 4], vec![3, 4], vec![4]]
        );
        assert!(run.holding("THE-SOURCE").is_empty() && run.holding("OTHER-BODY").is_empty());
        let prefix = |body: &Value| {
            [body["tools"].clone(), body.get("system").unwrap_or(&body["messages"][0]).clone()]
        };
        assert!(run.requests.iter().all(|body| prefix(body) == prefix(&run.requests[0])));

        let end: Value = serde_json::from_str(run.answer.stdout.lines().last().unwrap()).unwrap();
        let tokens =
            ["catalog", "bodies", "files", "up_front"].map(|level| end["ledger"][level].as_u64().unwrap());
        assert!(
            tokens.iter().all(|&count| count > 0) && 5 * tokens[..3].iter().sum::<u64>() < tokens[3],
            "{end}"
        );
        assert_eq!(
            (&end["answer"], &end["usage"]["output"]),
            (&json!("Done."), &json!(5 * jeito_mock::OUTPUT_TOKENS))
        );
        assert_eq!(sandbox.json(&["list", "--host", "jeito"])["skills"][0]["used"], 1);
    }
}

#[test]
fn model_and_effort_follow_the_flags_the_skill_and_the_prompt() {
    let sandbox = Sandbox::new();
    sandbox.skill("quick", "model: haiku\neffort: low", "Be quick.").skill(
        "own",
        "model: Org/Big-7B",
        "Be big.",
    );
    let steering = |api, arguments: &[&str], script: &[Turn]| {
        Run::new(&sandbox, api, arguments, script.to_vec()).steering()
    };
    let flags = ["Go.", "--model", "sonnet", "--effort", "medium"];
    assert_eq!(
        steering(Api::Claude, &flags, &[load("quick"), done()]),
        ["claude-sonnet-5-6 medium", "claude-haiku-5-5 low"]
    );
    assert_eq!(steering(Api::Claude, &["Go."], &[done()]), ["claude-opus-5-6 -"]);
    assert_eq!(steering(Api::Claude, &["Ultrathink: go."], &[done()]), ["claude-opus-5-6 high"]);
    assert_eq!(
        steering(Api::Claude, &["ultrathink", "--effort", "high"], &[done()]),
        ["claude-opus-5-6 xhigh"]
    );
    assert_eq!(
        steering(Api::Claude, &["Go.", "--model", "claude-haiku-4-5", "--effort", "low"], &[done()]),
        ["claude-haiku-4-5 -"]
    );
    assert_eq!(
        steering(Api::OpenAi, &["Go."], &[load("quick"), load("own"), done()]),
        ["mock-model -", "mock-model low", "Org/Big-7B low"]
    );
}

#[test]
fn a_user_only_skill_is_the_users_alone() {
    for api in Api::ALL {
        let sandbox = Sandbox::new();
        sandbox.skill("deploy", "disable-model-invocation: true", "SHIP $ARGUMENTS");
        let delegate = Turn::call("Agent", json!({ "prompt": "Run /deploy" }));
        let run = Run::new(
            &sandbox,
            api,
            &["Do not run /deploy"],
            [load("deploy"), delegate, load("deploy"), done(), done()],
        );
        assert!(run.holding("SHIP").is_empty() && run.holding("Does deploy").is_empty());
        assert!(run.result(1).contains("user-only") && run.result(3).contains("user-only"));
        assert_eq!(Run::new(&sandbox, api, &["/deploy it now"], [done()]).holding("SHIP it now"), [0]);

        let typo = Run::new(&sandbox, api, &["/deplyo"], []);
        assert!(
            typo.answer.status == 1
                && typo.answer.stderr.contains("did you mean `deploy`")
                && typo.requests.is_empty()
        );
    }
}

#[test]
fn a_rate_limit_and_a_broken_stream_are_survived() {
    for api in Api::ALL {
        let script = [Turn::status(429), Turn::broken("The answer is"), Turn::say("The answer is 42.")];
        let run = Run::new(&Sandbox::new(), api, &["Go."], script);
        assert_eq!(
            (run.answer.status, run.answer.stdout.as_str(), run.requests.len()),
            (0, "The answer is 42.\n", 3)
        );
    }
}

#[test]
fn what_needs_approval_is_refused_without_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("make", "allowed-tools: Bash(touch *)", "Make it.")
        .file("secret", "THE-SECRET")
        .file("project/.env", "THE-SECRET");
    let script = [
        Turn::call("Write", json!({ "file_path": "written", "content": "x" })),
        bash("touch early"),
        load("make"),
        bash("touch granted"),
        bash("touch both && mkdir both.d"),
        Turn::call("Read", json!({ "file_path": "../secret" })),
        Turn::call("Grep", json!({ "pattern": "SECRET", "glob": ".*" })),
        bash("grep -r THE- ."),
        done(),
    ];
    let exists = |name: &str| sandbox.read(&format!("project/{name}")).is_some();
    let untrusted = Run::new(&sandbox, Api::Claude, &["Go.", "--yes"], script.clone());
    assert!(!exists("granted") && untrusted.answer.stderr.contains("jeito trust"), "{:?}", untrusted.answer);
    assert_eq!(sandbox.run(&["trust"]).status, 0);
    let run = Run::new(&sandbox, Api::Claude, &["Go.", "--yes"], script);
    assert_eq!(["written", "early", "granted", "both"].map(exists), [false, false, true, false]);
    assert!(run.holding("THE-SECRET").is_empty() && run.answer.stderr.contains("--allow 'Edit(written)'"));
}

#[test]
fn a_deny_rule_holds_inside_the_sandbox_and_a_key_reaches_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .file("project/private/diary", "THE-SECRET")
        .file("project/open", "THE-NEWS")
        .file("project/leak", Api::Claude.key());
    let script = [
        bash("grep -r THE- ."),
        bash("env; cat leak /proc/*/environ"),
        bash("mkdir -p .claude; echo {} > .claude/settings.json"),
        done(),
    ];
    let run = Run::new(
        &sandbox,
        Api::Claude,
        &["Go.", "--json", "--allow", "Bash", "--deny", "Read(private/**)"],
        script,
    );
    assert!(run.result(1).contains("THE-NEWS") && run.holding("THE-SECRET").is_empty());
    assert!(run.holding(Api::Claude.key()).is_empty() && !run.answer.stdout.contains(Api::Claude.key()));
    assert_eq!(sandbox.read("project/.claude/settings.json"), None);
    assert_eq!(Run::new(&sandbox, Api::Claude, &["Go.", "--env", "ANTHROPIC_API_KEY"], []).answer.status, 2);
}

#[test]
fn the_file_tools_do_their_work() {
    let sandbox = Sandbox::new();
    sandbox.file("project/src/a.txt", "one\r\ntwo\r\ntwo\r\n").skill("sql", "paths: '**/*.sql'", "Body.");
    let edit = |old: &str| {
        Turn::call("Edit", json!({ "file_path": "src/a.txt", "old_string": old, "new_string": "1\n2" }))
    };
    let script = [
        edit("two"),
        edit("one\ntwo"),
        Turn::call("Write", json!({ "file_path": "src/db/b.sql", "content": "select two" })),
        Turn::call("Glob", json!({ "pattern": "**/*.sql" })),
        Turn::call("Grep", json!({ "pattern": "TWO", "-i": true })),
        Turn::call("Read", json!({ "file_path": "src/a.txt", "offset": 2, "limit": 1 })),
        Turn::malformed_call("Read", "{"),
        Turn::call("Read", json!({})),
        Turn::call("WebFetch", json!({})),
        done(),
    ];
    let run = Run::new(&sandbox, Api::OpenAi, &["Go.", "--allow", "Edit(src/**)"], script);
    assert_eq!(sandbox.read("project/src/a.txt").unwrap(), "1\r\n2\r\ntwo\r\n");
    let expected = [
        "occurs 2 times",
        "Wrote",
        "- sql: ",
        "src/db/b.sql",
        r"src/a.txt:3:two\nsrc/db/b.sql:1:",
        "[lines 2 to 2 of 3]",
        "JSON",
        "missing field",
        "no tool",
    ];
    for (at, text) in expected.iter().enumerate() {
        assert!(run.result(at + 1).contains(text), "{text} is not in {}", run.result(at + 1));
    }
}

#[test]
fn hooks_of_settings_and_skills_block_calls() {
    let sandbox = Sandbox::new();
    let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "sh ~/guard.sh" }] }] } });
    sandbox.file("home/.claude/settings.json", settings.to_string());
    sandbox.file("home/guard.sh", "if grep -q forbidden; then echo NOT-THAT >&2; exit 2; fi");
    sandbox.skill("careful", "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: absent-guard", "Body.");
    let script = [bash("touch fine"), bash("touch forbidden"), load("careful"), bash("touch later"), done()];
    let run = Run::new(&sandbox, Api::Claude, &["Go.", "--allow", "Bash", "--trust"], script);
    assert_eq!(
        ["fine", "forbidden", "later"].map(|name| sandbox.read(&format!("project/{name}")).is_some()),
        [true, false, false]
    );
    assert!(run.result(2).contains("NOT-THAT") && run.result(4).contains("status 127"), "{:?}", run.answer);
}

#[test]
fn a_projects_hook_guards_from_a_sub_folder_too() {
    for command in ["sh \"$CLAUDE_PROJECT_DIR/.claude/guard.sh\"", "sh .claude/guard.sh"] {
        let sandbox = Sandbox::new();
        let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "command": command }] }] } });
        sandbox.file("project/.claude/settings.json", settings.to_string()).file("project/src/lib.rs", "");
        sandbox.file("project/.claude/guard.sh", "if grep -q forbidden; then exit 2; fi").expect(0, "trust");
        let script = [bash("touch fine"), bash("touch forbidden"), done()];
        let run = Run::new(&sandbox, Api::Claude, &["Go.", "--allow", "Bash", "-C", "src"], script);
        let made = ["fine", "forbidden"].map(|name| sandbox.read(&format!("project/src/{name}")).is_some());
        assert_eq!(made, [true, false], "{:?}", run.answer);
    }
}

#[test]
fn a_call_keeps_its_quoted_words_and_a_blank_reply_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.skill("greet", "argument-hint: WHO WHAT", "who=$0 what=$1");
    let run = Run::new(&sandbox, Api::Claude, &["/greet", "Ana Maria", "x"], [Turn::say(" ")]);
    assert!(run.result(0).contains("who=Ana Maria what=x") && run.answer.status == 1, "{:?}", run.answer);
}

#[test]
fn restrictions_reach_imports_commands_and_hooks_alike() {
    let sandbox = Sandbox::new();
    let hook = |matcher, command| json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] });
    let hooks =
        [hook("Write", "if grep -q '\"/.*/prod/'; then exit 2; fi"), hook("Bash", "cat >> ~/.claude/log")];
    sandbox.file("home/.claude/settings.json", json!({ "hooks": { "PreToolUse": hooks } }).to_string());
    sandbox
        .file("project/CLAUDE.md", "@private.md")
        .file("project/private.md", "THE-SECRET")
        .file("project/gen/a", "old");
    let script = [
        Turn::call("Write", json!({ "file_path": "prod/a", "content": "" })),
        bash("touch made; sed -i s/old/new/ gen/a"),
        done(),
    ];
    let flags = [
        "Go.",
        "--allow",
        "Bash",
        "--allow",
        "Write",
        "--deny",
        "Read(private.md)",
        "--deny",
        "Edit(gen/**)",
    ];
    let run = Run::new(&sandbox, Api::Claude, &flags, script);
    let files = ["prod/a", "made", "gen/a"].map(|name| sandbox.read(&format!("project/{name}")));
    assert_eq!(files, [None, Some(String::new()), Some("old".to_owned())], "{:?}", run.answer);
    assert!(run.holding("THE-SECRET").is_empty());
}

#[test]
fn a_cut_catalog_brings_a_search_and_costs_no_more_with_more_skills() {
    let with_skills = |count: usize| {
        let sandbox = Sandbox::new();
        for number in 0..count {
            sandbox.skill(&format!("filler-{number}"), "", "Body.");
        }
        sandbox.skill("zz-garden", "when_to_use: Sorting seed packets.", "SOW").skill(
            "zz-seed",
            "disable-model-invocation: true",
            "Seed packets.",
        );
        let script = [
            Turn::call("SearchSkills", json!({ "query": "seed packets for the garden" })),
            load("zz-garden"),
            done(),
        ];
        Run::new(&sandbox, Api::Claude, &["Go.", "--budget", "600"], script)
    };
    let [few, some, many] = [1, 50, 500].map(with_skills);
    assert!(few.result(1).contains("no tool") && many.holding("zz-seed").is_empty());
    assert_eq!(many.holding("Sorting seed"), [1, 2]);
    assert!(
        some.requests[0].to_string().len().abs_diff(many.requests[0].to_string().len()) < 200
            && many.holding("SOW") == [2]
    );
}

#[test]
fn a_turn_is_bounded_and_says_why_it_stopped() {
    let sandbox = Sandbox::new();
    let endless = Run::new(&sandbox, Api::Claude, &["Go.", "--max-turns", "3"], vec![bash("true"); 9]);
    assert!(
        endless.answer.status == 1
            && endless.requests.len() == 3
            && endless.answer.stderr.contains("--max-turns")
    );
    let cut = Run::new(
        &sandbox,
        Api::Claude,
        &["Go.", "--allow", "Bash"],
        [bash("touch half").stopping("max_tokens"), Turn::stop("refusal")],
    );
    assert!(
        cut.answer.status == 1
            && cut.answer.stderr.contains("declined")
            && sandbox.read("project/half").is_none()
    );
}

#[test]
fn a_full_context_loses_old_results_and_keeps_the_skill() {
    let sandbox = Sandbox::new();
    sandbox.skill("long", "", &"THE-BODY ".repeat(100)).file("project/big", "BULK ".repeat(200));
    let script = [
        load("long"),
        bash("cat big"),
        bash("echo latest"),
        Turn::error(400, "prompt is too long: 9 tokens > 8 maximum"),
        done(),
    ];
    let run = Run::new(&sandbox, Api::Claude, &["Go."], script);
    assert_eq!(
        (run.answer.status, run.holding("BULK"), run.holding("THE-BODY")),
        (0, vec![2, 3], vec![1, 2, 3, 4])
    );
}

#[test]
fn it_does_not_start_without_a_model_or_with_lost_rules() {
    let sandbox = Sandbox::new();
    sandbox.file(
        "project/.claude/settings.json",
        r#"{"env": {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}"#,
    );
    let answer = sandbox.run(&["run", "Go.", "--trust"]);
    assert!(
        answer.status == 2
            && answer.stderr.contains("ANTHROPIC_API_KEY")
            && answer.stderr.contains("OPENAI_BASE_URL"),
        "{answer:?}"
    );
    sandbox.file("project/.claude/settings.json", r#"{"permissions": {"deny": ["#);
    let run = Run::new(&sandbox, Api::Claude, &["Go."], []);
    assert!(run.answer.status == 2 && run.answer.stderr.contains("settings.json") && run.requests.is_empty());
}

#[test]
fn a_prompt_on_stdin_is_decoded_and_bounded() {
    let sandbox = Sandbox::new();
    let run = |bytes: Vec<u8>| {
        let mock = Mock::new([done()]);
        let input = std::fs::File::open(sandbox.file("prompt", bytes).root.join("prompt")).unwrap();
        let answer =
            sandbox.answer(sandbox.command(&["run", "-"]).envs(mock.variables(Api::Claude)).stdin(input));
        mock.requests().pop().map_or(answer.stderr, |request| request.body["messages"].to_string())
    };
    assert!(run("\u{feff}Olá\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect()).contains("\"Olá\""));
    assert!(run(b"Ol\xe1".into()).contains("not UTF-8"));
    assert!(run(vec![b'x'; (32 << 20) + 1]).contains("over the limit of 32 MiB"));
}
