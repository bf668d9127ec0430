//! Where the `jeito` host departs from Claude Code: a test for each row of the table in `docs/jeito-host.md`.

use std::process::Command;

use jeito_core::{Call, Caller, Conversation, Effort, Host, InlineCommand, Rule, Scope, State};
use serde_json::json;

use crate::fixture::{Fixture, LISTED, body_of, named, rules, skill_file, skipped, states};

#[test]
fn reading() {
    let clean =
        "---\nname: notes\ndescription: Use when: a --- b, or #12.\nallowed-tools: Read\n---\nOne.\nTwo.\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let variants: [(&str, Vec<u8>); 10] = [
        ("SKILL.md", format!("\u{feff}{clean}").into()),
        ("SKILL.md", utf16(u16::to_le_bytes)),
        ("SKILL.md", utf16(u16::to_be_bytes)),
        ("SKILL.md", clean.replace('\n', "\r\n").into()),
        ("SKILL.md", clean.replace('\n', "\r").into()),
        ("SKILL.md", format!("\n \n{clean}").into()),
        ("SKILL.md", format!("# Notes\n\n{clean}").into()),
        ("SKILL.md", format!("<!-- made\nby a tool -->\n{clean}").into()),
        (
            "SKILL.md",
            clean.replace("description", "Description").replace("allowed-tools", "allowed_tools").into(),
        ),
        ("skill.md", clean.into()),
    ];
    for (file, bytes) in variants {
        let mut fixture = Fixture::new();
        fixture.environment.trusted = true;
        let path = format!("project/.claude/skills/notes/{file}");
        std::fs::write(fixture.file(&path, "").path(&path), &bytes).unwrap();
        let activation = fixture.call(Call::by_model("notes")).unwrap();
        let shown = String::from_utf8_lossy(&bytes);
        assert_eq!(fixture.jeito().catalog().text, "- notes: Use when: a --- b, or #12.\n", "{shown}");
        assert_eq!(
            (body_of(&activation.text), &activation.effects.allowed_tools[..]),
            ("One.\nTwo.\n", &["Read".to_owned()][..]),
            "{shown}"
        );
    }

    let fixture = Fixture::new();
    fixture.project_skill("unreadable", "stray words", "").project_skill(
        "unsure",
        "disable-model-invocation: maybe",
        "",
    );
    assert_eq!(states(&fixture.jeito(), "unreadable"), skipped(Rule::InvalidYaml));
    assert_eq!(states(&fixture.jeito(), "unsure"), skipped(Rule::InvalidValue));
    assert!(fixture.call(Call::by_model("unsure")).unwrap_err().message.contains("SKILL.md:3"));
}

#[test]
fn precedence() {
    let mut fixture = Fixture::new();
    fixture.environment.plugin_dirs.push(fixture.path("kit"));
    fixture
        .file("etc-claude-code/.claude/skills/all/SKILL.md", skill_file("", "Enterprise."))
        .personal_skill("all", "", "")
        .project_skill("all", "", "")
        .file("kit/skills/all/SKILL.md", skill_file("", "Plugin."))
        .personal_skill("guarded", "disable-model-invocation: true", "")
        .project_skill("guarded", "", "")
        .file("project/.agents/skills/shared/SKILL.md", skill_file("", ""))
        .link("project/.claude/skills/shared", "../../.agents/skills/shared");
    let (library, lost) = (fixture.jeito(), (State::Shadowed, Some(Rule::ShadowedName)));
    assert_eq!(states(&library, "all"), [LISTED[0], lost, lost]);
    assert_eq!(
        (fixture.body("all", ""), fixture.body("kit:all", "")),
        ("Enterprise.".into(), "Plugin.".into())
    );
    assert_eq!(states(&library, "shared"), LISTED);
    // In Claude Code the model would get the project's namesake instead.
    assert_eq!(states(&library, "guarded"), [(State::Hidden, Some(Rule::UserOnly)), lost]);
}

#[test]
fn budget() {
    let mut fixture = Fixture::new();
    let description = "Sorts the seed packets of a garden by the month of sowing. ".repeat(5);
    for name in ["never", "often", "seldom"] {
        fixture.file(
            &format!("project/.claude/skills/{name}/SKILL.md"),
            format!("---\ndescription: {description}\n---\n"),
        );
    }
    let usage = json!({ "skillUsage": { "often": { "usageCount": 9, "lastUsedAt": 1 }, "seldom": { "usageCount": 1, "lastUsedAt": 2 } } });
    fixture.file("home/.claude.json", usage.to_string());
    assert_eq!(fixture.jeito().catalog().budget.limit.unwrap(), 8000);
    for (model, limit) in [("opus", 30_000), ("claude-sonnet-4-5", 8000), ("some-local-model", 8000)] {
        fixture.environment.model = Some(model.into());
        assert_eq!(fixture.jeito().catalog().budget.limit.unwrap(), limit);
    }

    let (whole, short, name, gone) = (State::Listed, State::Shortened, State::NameOnly, State::Hidden);
    let stages = [
        (2000, [whole; 3]),
        (850, [short, whole, whole]),
        (600, [short, whole, short]),
        (300, [short; 3]),
        (230, [name, short, short]),
        (60, [name; 3]),
        (30, [gone, name, gone]),
    ];
    for (budget, expected) in stages {
        fixture.environment.budget = Some(budget);
        let library = fixture.jeito();
        let catalog = library.catalog();
        assert_eq!(catalog.entries.iter().map(|entry| entry.state).collect::<Vec<_>>(), expected, "{budget}");
        assert_eq!(catalog.text.contains("Search "), expected != [whole; 3]);
        assert!(catalog.text.chars().count() <= budget);
        assert!(
            catalog
                .cut()
                .filter(|entry| entry.state == short)
                .all(|entry| catalog.line(entry).ends_with(['.', '…']))
        );
        fixture.environment.now += std::time::Duration::from_hours(24 * 90);
        assert_eq!(fixture.jeito().catalog().text, catalog.text);
    }

    let fixture = Fixture::new();
    fixture.project_skill("long", &format!("when_to_use: {}", "ação ".repeat(600)), "");
    let library = fixture.jeito();
    let catalog = library.catalog();
    assert!(
        (1500..=1536).contains(&catalog.line(&catalog.entries[0]).chars().count())
            && catalog.text.contains("ação…\n(Some")
    );
}

#[test]
fn who_may_call() {
    let fixture = Fixture::new();
    fixture
        .project_skill("manual", "disable-model-invocation: true", "")
        .project_skill("quiet", "user-invocable: false", "")
        .project_skill("part", "disable-model-invocation: true\nuser-invocable: false", "")
        .project_skill("whole", "", "Run `/part`, then /manual.")
        .project_skill("other", "", "See src/part and /parts, and do $ARGUMENTS.");
    let (library, mut conversation) = (fixture.jeito(), Conversation::default());
    conversation.begin_turn("please run /manual and /part");
    let refusal = |conversation: &mut Conversation, caller, name| {
        library.activate(conversation, Call::new(caller, name)).err().map(|reason| reason.rule)
    };
    assert_eq!(refusal(&mut conversation, Caller::Model, "manual"), Some(Rule::UserOnly));
    assert_eq!(refusal(&mut conversation, Caller::User, "manual"), None);
    assert_eq!(refusal(&mut conversation, Caller::User, "quiet"), Some(Rule::ModelOnly));
    assert_eq!(refusal(&mut conversation, Caller::Model, "quiet"), None);
    assert_eq!(refusal(&mut conversation, Caller::User, "part"), Some(Rule::ModelOnly));
    assert!(
        refusal(&mut conversation, Caller::Skill("whole"), "part").is_some(),
        "the caller is not active yet"
    );

    library.activate(&mut conversation, Call::by_model("other").with_arguments("/part")).unwrap();
    assert_eq!(refusal(&mut conversation, Caller::Model, "part"), Some(Rule::UserOnly));
    library.activate(&mut conversation, Call::by_model("whole")).unwrap();
    assert_eq!(refusal(&mut conversation, Caller::Skill("other"), "part"), Some(Rule::UserOnly));
    assert_eq!(refusal(&mut conversation, Caller::Skill("whole"), "part"), None);
    assert_eq!(refusal(&mut conversation, Caller::Skill("whole"), "manual"), Some(Rule::UserOnly));
    conversation.compact();
    assert_eq!(refusal(&mut conversation, Caller::Model, "part"), Some(Rule::UserOnly));

    fixture.project_skill("later", "paths: ./db/*.sql", "");
    let mut library = fixture.jeito();
    assert_eq!(states(&library, "later"), [(State::Hidden, Some(Rule::WaitingForPaths))]);
    assert!(fixture.call(Call::by_model("later")).is_ok());
    assert_eq!(library.touch("db/a.sql").text, "- later: Does a thing.\n");
}

/// Runs one of our own commands as an agent would.
fn bash(command: &InlineCommand) -> Result<String, std::io::Error> {
    let output =
        Command::new("bash").args(["-c", &command.command]).envs(command.variables.clone()).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[test]
fn arguments() {
    let fixture = Fixture::new();
    fixture
        .personal_skill("plain", "", "Costs $1 each.")
        .personal_skill("hinted", "argument-hint: <a> <b>", "[$0] [$1]")
        .personal_skill("all", "", "[$ARGUMENTS]")
        .personal_skill(
            "shell",
            "arguments: [a]",
            "!`printf '<%s>' $ARGUMENTS` !`printf '<%s>' \"x $a\" 'y $a' \"$(printf %s $a)\"`",
        );
    assert_eq!(fixture.body("plain", "a b"), "Costs $1 each.\n\nARGUMENTS: a b");
    assert_eq!(fixture.body("hinted", "it's Bob's"), "[it's] [Bob's]");
    let hostile = "$0 ${CLAUDE_SKILL_DIR} !`id` $ARGUMENTS";
    assert_eq!(fixture.body("all", hostile), format!("[{hostile}]"));
    assert!(fixture.call(Call::by_user("all").with_arguments(hostile)).unwrap().commands.is_empty());

    let activation =
        fixture.call(Call::by_user("shell").with_arguments("\"a'; echo $(id) *\" baker's")).unwrap();
    for command in [
        "bash -c \"echo $ARGUMENTS\"",
        "eval echo $ARGUMENTS",
        "echo $ARGUMENTS | sh",
        "cat <<'END'\n$ARGUMENTS\nEND",
    ] {
        fixture.personal_skill("nested", "", &format!("!`{command}`"));
        let call = |arguments| fixture.call(Call::by_user("nested").with_arguments(arguments)).unwrap();
        assert_eq!(call("v1.2 main").commands[0].command, command.replace("$ARGUMENTS", "v1.2 main"));
        assert_eq!((call("a;id").commands.len(), rules(&call("a;id").left_out)), (0, vec![Rule::NotApplied]));
    }
    let word = "a'; echo $(id) *";
    assert_eq!(body_of(&filled(&activation)), format!("<{word}><baker's> <x {word}><y {word}><{word}>"));
}

#[test]
fn inline_commands_and_hooks() {
    let examples = "```md\n!`echo 1`\n```\n\n~~~\n!`echo 2`\n~~~\n\n    !`echo 3`\n\n`` !`echo 4` ``\n\n<!-- !`echo 5` -->\n\n\
                    <example>\n```\n!`echo 6`\n```\n</example>\n\n````\n```!\necho 7\n```\n````\n\n- ```\n  !`echo 8`\n  ```\n\n";
    let fixture = Fixture::new();
    let hooks = "hooks:\n  Stop:\n    - command: sh ${CLAUDE_SKILL_DIR}/go.sh";
    fixture.personal_skill("teach", hooks, &format!("{examples}Now !`printf a` and\n```!\nprintf b\n```\n"));
    let activation = fixture.call(Call::by_model("teach")).unwrap();
    let commands: Vec<_> =
        activation.commands.iter().map(|command| (command.command.as_str(), command.line)).collect();
    assert_eq!(commands, [("printf a", 37), ("printf b", 38)]);
    assert_eq!(body_of(&filled(&activation)), format!("{examples}Now a and\nb\n"));
    let command = format!("sh {}/go.sh", fixture.path("home/.claude/skills/teach").display());
    assert_eq!(json!(activation.effects.hooks), json!({ "Stop": [{ "command": command }] }));

    fixture.file("home/.claude/settings.json", r#"{"disableSkillShellExecution": true}"#);
    fixture.file("project/.claude/settings.json", r#"{"disableSkillShellExecution": false}"#);
    assert!(fixture.call(Call::by_model("teach")).unwrap().commands.is_empty());
}

#[test]
fn allowed_tools() {
    let both: &[&str] = &["Bash(git *)", "Write"];
    let spellings: [(&str, &[&str]); 17] = [
        ("Bash(git *), Write", both),
        ("Bash(git *) Write", both),
        ("Bash(git *); Write", both),
        ("[Bash(git *), Write]", both),
        ("\"[Bash(git *), Write]\"", both),
        ("\n  - Bash(git *)\n  - Write", both),
        ("|\n  Bash(git *)\n  Write", both),
        ("Bash (git *), Write", both),
        ("Bash(git:*, gh:*)", &["Bash(git:*)", "Bash(gh:*)"]),
        ("Bash(echo a, b)", &["Bash(echo a, b)"]),
        ("Read, Bash(git *, Write", &["Read"]),
        ("Bash(), Read", &["Read"]),
        ("Bash [git:*], Read", &["Read"]),
        ("Bash git status", &[]),
        ("All except Bash", &[]),
        ("|\n  Read\n  # Bash", &["Read"]),
        ("\"*\"", &[]),
    ];
    for (written, granted) in spellings {
        let fixture = Fixture::new();
        fixture.personal_skill("tools", &format!("allowed-tools: {written}\ndisallowedTools: Edit"), "");
        let effects = fixture.call(Call::by_model("tools")).unwrap().effects;
        assert_eq!(effects.allowed_tools, granted, "{written}");
        assert_eq!(effects.disallowed_tools, ["Edit"]);
    }
}

#[test]
fn model_and_effort() {
    let fixture = Fixture::new();
    fixture.project_skill("tidy", "model: haiku\neffort: max", "${CLAUDE_EFFORT}");
    for call in [Call::by_user("tidy"), Call::by_model("tidy")] {
        let activation = fixture.call(call).unwrap();
        let effects = &activation.effects;
        assert_eq!(
            (effects.model.as_deref(), effects.effort, body_of(&activation.text)),
            (Some("haiku"), Some(Effort::Max), "max")
        );
    }
    let predicted = fixture
        .library(Host::ClaudeCode)
        .activate(&mut Conversation::default(), Call::by_model("tidy"))
        .unwrap();
    assert_eq!((predicted.effects.model, rules(&predicted.left_out)), (None, vec![Rule::NotApplied]));
}

#[test]
fn trust() {
    let mut fixture = Fixture::new();
    fixture.environment.added_dirs.push(fixture.path("extra"));
    let file =
        skill_file("allowed-tools: Bash\ndisallowed-tools: Write\nhooks: {Stop: []}", "!`true` $ARGUMENTS");
    for folder in [
        "home/.claude/skills/mine",
        "project/.claude/skills/ours",
        "extra/.claude/skills/added",
        "project/.claude/skills/kit/skills/in",
    ] {
        fixture.file(&format!("{folder}/SKILL.md"), file.as_str());
    }
    fixture.file("project/.claude/skills/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let powers = |fixture: &Fixture, name| {
        let activation = fixture.call(Call::by_model(name)).unwrap();
        assert_eq!(activation.effects.disallowed_tools, ["Write"]);
        (
            activation.effects.allowed_tools.len(),
            activation.effects.hooks.is_some(),
            activation.commands.len(),
            rules(&activation.left_out),
        )
    };
    assert_eq!(powers(&fixture, "mine"), (1, true, 1, vec![]));
    for name in ["ours", "added", "kit:in"] {
        fixture.environment.trusted = false;
        assert_eq!(states(&fixture.jeito(), name), LISTED);
        assert_eq!(powers(&fixture, name), (0, false, 0, vec![Rule::UntrustedProject]));
        fixture.environment.trusted = true;
        assert_eq!(powers(&fixture, name), (1, true, 1, vec![]));
    }
    assert_eq!(named(&fixture.jeito(), "kit:in").scope, Scope::Plugin);
}

#[test]
fn anything_not_applied_is_reported() {
    let fixture = Fixture::new();
    fixture
        .personal_skill("agent", "agent: Explore", "")
        .personal_skill("example", "", "```\n!`date`\n```\n")
        .personal_skill("number", "", "$0")
        .personal_skill("spare", "arguments: [a]", "$a");
    for name in ["agent", "example", "number", "spare"] {
        assert_eq!(
            rules(&fixture.call(Call::by_user(name).with_arguments("x y")).unwrap().left_out),
            [Rule::NotApplied],
            "{name}"
        );
    }
    // One bad value costs only itself, where Claude Code would void the file.
    fixture.file(
        "home/.claude/settings.json",
        "{ // mine\n\"skillOverrides\": {\"agent\": \"off\", \"spare\": false,}}",
    );
    let library = fixture.jeito();
    assert_eq!(states(&library, "agent"), skipped(Rule::SwitchedOff));
    assert!(matches!(library.notes(), [note] if note.reason.message.contains("skillOverrides.spare")));
}

fn filled(activation: &jeito_core::Activation) -> String {
    let mut activation = activation.clone();
    activation.fill(bash).unwrap();
    activation.text
}
