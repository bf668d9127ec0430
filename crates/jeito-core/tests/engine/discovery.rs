//! What discovery leaves out, and why. What it finds for Claude Code is held to recordings elsewhere.

use jeito_core::{Call, Caller, Host, Rule, Scope, State};

use crate::fixture::{CLAUDE_AND_JEITO, Fixture, LISTED, body_of, named, skill_file, skipped, states};

#[test]
fn each_near_miss_is_kept_with_its_reason() {
    let fixture = Fixture::new();
    let misses = [
        ("skills/lower/skill.md", "lower", Rule::WrongFileName),
        ("skills/saved/SKILL.md.txt", "saved", Rule::WrongFileName),
        ("skills/loose.md", "loose", Rule::LooseFile),
        ("skills/bare/notes.txt", "bare", Rule::MissingSkillFile),
        ("skills/group/deep/SKILL.md", "deep", Rule::FolderTooDeep),
        ("skills/outer/inner/SKILL.md", "inner", Rule::FolderTooDeep),
        ("skill/singular/SKILL.md", "singular", Rule::WrongFolder),
        ("../.agents/skills/shared/SKILL.md", "shared", Rule::OtherAgentsFolder),
        ("skills/a<b/SKILL.md", "a<b", Rule::InvalidName),
        ("skills/claude-api/SKILL.md", "claude-api", Rule::BuiltInName),
    ];
    for (path, ..) in misses {
        fixture.file(&format!("project/.claude/{path}"), skill_file("", ""));
    }
    fixture
        .project_skill("outer", "", "")
        .file("project/.claude/skills/README.md", "Our skills.")
        .link("project/.claude/skills/gone", "nowhere");
    let library = fixture.library(Host::ClaudeCode);
    for (_, name, rule) in misses.into_iter().chain([("", "gone", Rule::BrokenLink)]) {
        assert_eq!(states(&library, name), skipped(rule), "{name}");
        assert_eq!(library.find(name, Caller::User).unwrap_err().rule, rule);
    }
    assert_eq!(library.skills().len(), misses.len() + 2, "only the README goes unmentioned");

    let library = fixture.jeito();
    for name in ["lower", "deep", "shared", "claude-api"] {
        assert_eq!(states(&library, name), LISTED, "{name}");
    }
}

#[test]
fn a_second_link_to_one_file_is_reported() {
    let fixture = Fixture::new();
    fixture.project_skill("first", "", "").link("project/.claude/skills/second", "first");
    for &host in &CLAUDE_AND_JEITO {
        assert_eq!(states(&fixture.library(host), "second"), [(State::Shadowed, Some(Rule::SameFile))]);
    }
}

#[test]
fn a_plugin_that_is_off_or_missing_says_so() {
    let fixture = Fixture::new();
    fixture
        .file(
            "home/.claude/plugins/known_marketplaces.json",
            r#"{"m": {"source": {"source": "git"}, "installLocation": "/case/m"}}"#,
        )
        .file("m/.claude-plugin/marketplace.json", r#"{"plugins": [{"name": "idle"}, {"name": "absent"}]}"#)
        .file(
            "home/.claude/plugins/installed_plugins.json",
            r#"{"plugins": {"idle@m": [{"scope": "user", "installPath": "/case/idle"}]}}"#,
        )
        .file("home/.claude/settings.json", r#"{"enabledPlugins": {"absent@m": true}}"#)
        .file("idle/skills/s/SKILL.md", skill_file("", ""));
    let library = fixture.library(Host::ClaudeCode);
    assert_eq!(states(&library, "idle:s"), skipped(Rule::SwitchedOff));
    assert!(
        matches!(library.notes(), [note] if note.reason.rule == Rule::InvalidPlugin && note.reason.hint.contains("install absent@m"))
    );
}

#[test]
fn given_folders_replace_discovery_and_keep_equal_names() {
    let mut fixture = Fixture::new();
    fixture.environment.skill_dirs.push(fixture.path("pool"));
    fixture.project_skill("installed", "", "");
    for folder in ["pool/a/pdf", "pool/b/.claude/skills/pdf", "pool/a/pdf/extras/ocr"] {
        fixture.file(&format!("{folder}/SKILL.md"), skill_file("", folder));
    }
    for &host in &CLAUDE_AND_JEITO {
        let library = fixture.library(host);
        let found: Vec<_> = library
            .skills()
            .iter()
            .map(|skill| (skill.name.as_str(), skill.scope, skill.standing.is_loaded()))
            .collect();
        assert_eq!(
            found,
            [("pdf", Scope::Given, true), ("ocr", Scope::Given, true), ("pdf", Scope::Given, true)]
        );
        assert_eq!(library.find("pdf", Caller::User).unwrap_err().rule, Rule::AmbiguousName);
    }
    assert!(fixture.jeito().catalog().text.contains("- pdf (./a/pdf): "));
    assert_eq!(body_of(&fixture.call(Call::by_model("./a/pdf")).unwrap().text), "pool/a/pdf");
}

#[test]
fn the_catalog_is_the_same_whether_or_not_the_head_of_a_file_is_enough() {
    let fixture = Fixture::new();
    for padding in (4000..4120).step_by(7) {
        let text = format!(
            "---\nx: {}\nuser-invocable: false\n---\n\nThe first line, which is long enough to cross the edge.\n{}",
            "x".repeat(padding),
            "more\n".repeat(99)
        );
        fixture.file("project/.claude/skills/edge/SKILL.md", text);
        for &host in &CLAUDE_AND_JEITO {
            let library = fixture.library(host);
            let skill = named(&library, "edge");
            assert!(
                skill.fields.model_only && skill.description.ends_with("the edge."),
                "{padding}: {}",
                skill.description
            );
        }
    }
}
