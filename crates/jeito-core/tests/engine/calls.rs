//! Levels 2 and 3: what comes with a body, and what can be read.

use jeito_core::{Call, Caller, Conversation, Rule};

use crate::fixture::{Fixture, body_of, named, rules, skill_file};

#[test]
fn a_repeat_sends_only_what_is_new() {
    let fixture = Fixture::new();
    fixture
        .personal_skill("plain", "", "Steps.")
        .personal_skill("filled", "", "Do $ARGUMENTS.")
        .personal_skill("live", "", "!`date`");
    fixture.personal_skill("forked", "context: fork", "Task.");
    let (library, mut conversation) = (fixture.jeito(), Conversation::default());
    let mut call = |name, arguments| {
        library.activate(&mut conversation, Call::by_model(name).with_arguments(arguments)).unwrap()
    };
    for name in ["plain", "filled", "live", "forked"] {
        assert!(!call(name, "a").is_repeat);
    }
    let again = call("plain", "b");
    assert!(again.is_repeat && again.text.ends_with("\n\nARGUMENTS: b") && !again.text.contains("Steps."));
    assert_eq!(body_of(&call("filled", "b").text), "Do b.");
    assert!(!call("live", "a").is_repeat && !call("forked", "a").is_repeat);
}

#[test]
fn a_flag_added_after_discovery_counts_at_once() {
    let fixture = Fixture::new();
    let library = fixture.project_skill("deploy", "", "").jeito();
    fixture.project_skill("deploy", "disable-model-invocation: true", "");
    assert_eq!(
        library.activate(&mut Conversation::default(), Call::by_model("deploy")).unwrap_err().rule,
        Rule::UserOnly
    );
}

#[test]
fn a_misspelt_name_gets_a_suggestion_that_reveals_nothing_to_the_model() {
    let fixture = Fixture::new();
    let library = fixture.project_skill("deploy-prod", "disable-model-invocation: true", "").jeito();
    assert!(library.find("deploy-prd", Caller::User).unwrap_err().hint.contains("`deploy-prod`"));
    assert!(!library.find("deploy-prd", Caller::Model).unwrap_err().hint.contains("deploy-prod"));
}

#[test]
fn nothing_outside_a_skill_is_listed_or_read() {
    let fixture = Fixture::new();
    let at = |name: &str| format!("project/.claude/skills/docs/{name}");
    fixture
        .project_skill("docs", "", "")
        .file(&at("references/a.md"), "Inside.")
        .file(&at("node_modules/x/index.js"), "")
        .file("project/.claude/skills/docs-private/secret.txt", "Secret.")
        .link(&at("alias.md"), "references/a.md")
        .link(&at("leak.txt"), "../docs-private/secret.txt")
        .link(&at("up"), "..");
    let activation = fixture.call(Call::by_model("docs")).unwrap();
    let files: Vec<_> = activation.files.iter().map(|file| (file.path.as_str(), file.bytes)).collect();
    assert_eq!(
        (files, rules(&activation.left_out)),
        (vec![("alias.md", 7), ("references/a.md", 7)], vec![Rule::LinkLeavesSkill; 2])
    );

    let library = fixture.jeito();
    let skill = named(&library, "docs");
    for inside in
        ["alias.md".into(), "./references/../references/a.md".into(), fixture.path(&at("references/a.md"))]
    {
        assert_eq!(skill.read(inside).unwrap(), b"Inside.");
    }
    let refused = [
        ("../docs-private/secret.txt", Rule::OutsideSkill),
        ("../nothing-here", Rule::OutsideSkill),
        ("/etc/passwd", Rule::OutsideSkill),
        (".git/config", Rule::OutsideSkill),
        ("leak.txt", Rule::LinkLeavesSkill),
        ("up/docs-private/secret.txt", Rule::LinkLeavesSkill),
        ("up/nothing-here", Rule::LinkLeavesSkill),
        ("references", Rule::NotARegularFile),
        ("A.md", Rule::MissingFile),
    ];
    for (file, rule) in refused {
        assert_eq!(skill.read(file).unwrap_err().rule, rule, "{file}");
    }
    assert_eq!(skill.read("A.md").unwrap_err().hint, "did you mean references/a.md?");
}

#[test]
fn a_plugins_agent_preloads_its_own_skills_as_text_only() {
    let mut fixture = Fixture::new();
    fixture.environment.plugin_dirs.extend([fixture.path("other"), fixture.path("kit")]);
    fixture
        .file("other/skills/garden/SKILL.md", skill_file("", "Theirs."))
        .file("kit/skills/garden/SKILL.md", skill_file("allowed-tools: Bash", "Ours."))
        .file("kit/agents/file.md", skill_file("name: planner\nskills: garden", "Plan."));
    let library = fixture.jeito();
    let preload = library.preload(&mut Conversation::default(), "kit:planner").unwrap();
    let [garden] = &preload.skills[..] else { panic!("{preload:?}") };
    assert_eq!(
        (body_of(&garden.text), garden.effects.allowed_tools.len(), rules(&garden.left_out)),
        ("Ours.", 0, vec![Rule::NotApplied])
    );
    assert_eq!(
        library.preload(&mut Conversation::default(), "planner").unwrap_err().hint,
        "choose from kit:planner"
    );
}
