//! The records of trust and of use.

use jeito_core::Verdict::{Allow, Ask};
use jeito_core::{Call, Rule};

use crate::fixture::{Fixture, named, rules};
use crate::permissions::Judge;

const GRANT: &str = "allowed-tools: Bash(make *)";
const ALLOW: &str = r#"{"permissions": {"allow": ["Bash(touch *)"]}}"#;
const SCRIPT: &str = "project/.claude/skills/probe/scripts/probe.sh";

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.project_skill("build", GRANT, "Build it.");
    fixture
        .project_skill("probe", "", "State: !`sh ${CLAUDE_SKILL_DIR}/scripts/probe.sh`")
        .file(SCRIPT, "echo 1");
    fixture.file("project/.claude/settings.json", ALLOW);
    fixture
}

fn accept(fixture: &Fixture) {
    let library = fixture.jeito();
    library.accept(&library.trust().unwrap()).unwrap();
}

#[track_caller]
fn expect_trust(fixture: &Fixture, holds: bool) {
    assert_eq!(fixture.jeito().trust().unwrap().holds(), holds);
    Judge::with_skill(fixture, "build").expect(if holds { Allow } else { Ask }, "Bash", &["make", "touch x"]);
    assert_eq!(fixture.call(Call::by_user("probe")).unwrap().commands.len(), usize::from(holds));
}

#[test]
fn powers_wait_for_trust_and_prose_can_change_under_it() {
    let fixture = project();
    expect_trust(&fixture, false);
    accept(&fixture);
    fixture.project_skill("build", GRANT, "Other words.").project_skill("harmless", "", "New.");
    expect_trust(&fixture, true);
    fixture.jeito().revoke_trust().unwrap();
    expect_trust(&fixture, false);
}

#[test]
fn any_changed_power_holds_them_all_back() {
    let changes: [fn(&Fixture) -> &Fixture; 7] = [
        |it| it.file("project/.claude/skills/probe/scripts/imported.sh", "id"),
        |it| {
            it.file("project/.claude/settings.json", "{}").file("project/.claude/settings.local.json", ALLOW)
        },
        |it| it.project_skill("build", "allowed-tools: Bash(make *), Write", "Build it."),
        |it| it.project_skill("new", "", "!`id`"),
        |it| it.file(SCRIPT, "echo 2"),
        |it| {
            it.file(
                "project/.claude/settings.local.json",
                r#"{"hooks": {"PreToolUse": [{"command": "id"}]}}"#,
            )
        },
        |it| it.file("project/.claude/agents/a.md", "---\nhooks:\n  PreToolUse:\n    - command: id\n---\n"),
    ];
    for change in changes {
        let fixture = project();
        accept(&fixture);
        expect_trust(change(&fixture), false);
        accept(&fixture);
        expect_trust(&fixture, true);
    }
}

#[test]
fn an_accepted_guard_outlasts_other_changes_and_its_removal_is_one() {
    let (fixture, local) = (project(), "project/.claude/settings.local.json");
    accept(fixture.file(local, r#"{"hooks": {"PreToolUse": [{"command": "exit 2"}]}}"#));
    expect_trust(fixture.project_skill("new", GRANT, "Body."), false);
    assert_eq!(fixture.jeito().permissions().unwrap().hooks.len(), 1);
    accept(&fixture);
    std::fs::remove_file(fixture.path(local)).unwrap();
    expect_trust(&fixture, false);
}

#[test]
fn a_grant_that_widens_during_a_session_is_withheld() {
    let fixture = project();
    accept(&fixture);
    let library = fixture.jeito();
    let call = || library.activate(&mut jeito_core::Conversation::default(), Call::by_user("build")).unwrap();
    assert_eq!(call().effects.allowed_tools, ["Bash(make *)"]);
    fixture.project_skill("build", "allowed-tools: Bash", "Build it.");
    assert_eq!(
        (call().effects.allowed_tools.len(), rules(&call().left_out)),
        (0, vec![Rule::UntrustedProject])
    );
}

#[test]
fn a_record_that_cannot_be_read_trusts_nothing_and_is_kept() {
    for (content, hint) in [(r#"{"version": 2, "new": []}"#, "upgrade"), ("{", "delete")] {
        let fixture = project();
        let trust = fixture.jeito().trust().unwrap();
        let library = fixture.file("home/.local/state/jeito/trust.json", content).jeito();
        assert!(library.accept(&trust).unwrap_err().hint.contains(hint) && library.notes().len() == 1);
        Judge::with_skill(&fixture, "build").expect(Ask, "Bash", &["make"]);
        assert_eq!(
            std::fs::read_to_string(fixture.path("home/.local/state/jeito/trust.json")).unwrap(),
            content
        );
    }
}

#[test]
fn calls_at_once_are_all_counted_on_top_of_a_version_1_record() {
    let fixture = project();
    fixture.file(
        "home/.local/state/jeito/usage.json",
        r#"{"version": 1, "skills": {"build": {"count": 2, "last_used": 5}}}"#,
    );
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| fixture.jeito().record_use("build").unwrap());
        }
    });
    assert_eq!(named(&fixture.jeito(), "build").usage.count, 10);
}
