//! Faults that people reported against other tools, each reduced to a few files in `reports.json`.

use jeito_core::{Call, Conversation, Host, Rule, Scope, State};
use serde_json::Value;

use crate::fixture::{Fixture, LISTED, body_of, named, skipped, states};

const GARDEN: &str = "- garden: Sorts seed packets by sowing month. Use when planning a garden bed.\n";

fn report(id: &str) -> Fixture {
    let cases: Vec<Value> = serde_json::from_str(include_str!("reports.json")).unwrap();
    Fixture::from_case(cases.into_iter().find(|case| case["id"] == id).unwrap())
}

fn first_problem(fixture: &Fixture, name: &str) -> (Rule, usize) {
    let library = fixture.jeito();
    let problem = &named(&library, name).problems[0];
    (problem.reason.rule, problem.line)
}

#[test]
fn colon_in_description() {
    let fixture = report("colon-in-description");
    assert_eq!(
        fixture.jeito().catalog().text,
        "- bake: Plans a bake: dough, proof and oven times. Use for bread.\n"
    );
    assert_eq!(first_problem(&fixture, "bake"), (Rule::InvalidYaml, 3));
}

#[test]
fn bad_yaml_keeps_user_only() {
    let fixture = report("bad-yaml-keeps-user-only");
    assert_eq!(fixture.jeito().catalog().text, "");
    assert_eq!(fixture.call(Call::by_model("publish")).unwrap_err().rule, Rule::UserOnly);
    assert_eq!(first_problem(&fixture, "publish"), (Rule::InvalidYaml, 3));
}

#[test]
fn bracket_hint() {
    let library = report("bracket-hint").jeito();
    for (name, hint) in [("tide", "[harbour]"), ("ferry", "[from] [to]")] {
        assert_eq!(
            (named(&library, name).fields.argument_hint.as_deref(), states(&library, name)),
            (Some(hint), LISTED.into())
        );
    }
}

#[test]
fn multiline_descriptions() {
    let library = report("multiline-descriptions").jeito();
    let expected = "- folded: Tunes a ukulele. Use when: strings slip.\n- literal: Tunes a ukulele. Use when: strings slip.\n\
                    - wrapped: Tunes a ukulele. Use when strings slip.\n";
    assert_eq!(library.catalog().text, expected);
    assert!(
        library
            .skills()
            .iter()
            .all(|skill| skill.fields.unknown.entries.is_empty() && skill.problems.is_empty())
    );
}

#[test]
fn limit_counts_characters() {
    let fixture = report("limit-counts-characters");
    assert_eq!(named(&fixture.jeito(), "acentos").description.chars().count(), 700);
    let library = fixture.file("home/.claude/settings.json", r#"{"skillListingMaxDescChars": 101}"#).jeito();
    let catalog = library.catalog();
    assert_eq!(catalog.line(&catalog.entries[0]).chars().count(), 101);
}

#[test]
fn files_as_people_save_and_link_them() {
    for id in [
        "blank-line-first",
        "utf8-bom",
        "utf16-file",
        "linked-folder",
        "linked-skill-file",
        "lowercase-file",
        "grouping-folder",
    ] {
        let fixture = report(id);
        assert!(fixture.jeito().catalog().text.starts_with(GARDEN), "{id}");
        assert_eq!(
            (states(&fixture.jeito(), "garden"), fixture.body("garden", "")),
            (LISTED.into(), "List the packets by month.\n".into()),
            "{id}"
        );
    }
    assert_eq!(states(&report("utf16-file").jeito(), "orchard"), LISTED);
    assert_eq!(first_problem(&report("blank-line-first"), "garden"), (Rule::FrontmatterNotFirst, 2));
    assert_eq!(first_problem(&report("lowercase-file"), "garden"), (Rule::WrongFileName, 1));

    let fixture = report("linked-folder");
    let library = fixture.jeito();
    let garden = named(&library, "garden");
    assert_eq!(
        (garden.scope, garden.read("references/months.md").unwrap()),
        (Scope::Personal, b"Beans in May.\n".into())
    );
}

#[test]
fn near_misses_say_what_to_do() {
    let cases = [
        (
            "lowercase-file",
            Host::ClaudeCode,
            "named skill.md, and case-sensitive systems need exactly SKILL.md; rename it",
        ),
        ("loose-markdown", Host::Jeito, "move it to garden/SKILL.md"),
        (
            "manifest-without-skill-file",
            Host::Jeito,
            "skills/garden) is not loaded: the folder holds no SKILL.md",
        ),
        ("grouping-folder", Host::ClaudeCode, "deeper than this host looks"),
    ];
    for (id, host, words) in cases {
        let library = report(id).library(host);
        let refusal = library.activate(&mut Conversation::default(), Call::by_user("garden")).unwrap_err();
        assert!(library.catalog().text.is_empty() && refusal.to_string().contains(words), "{id}: {refusal}");
    }
}

#[test]
fn paths_still_invocable() {
    let fixture = report("paths-still-invocable");
    let mut library = fixture.jeito();
    assert!(fixture.call(Call::by_user("sql-style")).is_ok() && library.catalog().text.is_empty());
    assert_eq!(
        named(&library, "sql-style").standing.reason().unwrap().message,
        "it waits for a file that matches **/*.sql"
    );
    assert_eq!(library.touch("README.md").text, "");
    assert!(library.touch("db/plants.sql").text.starts_with("- sql-style: "));
    assert_eq!(states(&library, "sql-style"), LISTED);
}

#[test]
fn edit_is_seen() {
    let fixture = report("edit-is-seen");
    let (library, mut conversation) = (fixture.jeito(), Conversation::default());
    assert_eq!(
        body_of(&library.activate(&mut conversation, Call::by_user("garden")).unwrap().text),
        "Sow in April.\n"
    );
    fixture.project_skill("garden", "", "Sow in March.\n");
    assert_eq!(
        body_of(&library.activate(&mut conversation, Call::by_user("garden")).unwrap().text),
        "Sow in March.\n"
    );
}

#[test]
fn duplicate_winner_stable() {
    let fixture = report("duplicate-winner-stable");
    assert!((0..20).all(|_| fixture.library(Host::ClaudeCode).catalog().text == GARDEN));
    let library = fixture.library(Host::ClaudeCode);
    assert_eq!(
        body_of(&library.activate(&mut Conversation::default(), Call::by_user("garden")).unwrap().text),
        "Personal copy.\n"
    );
    let [winner, loser] = library.skills() else { panic!("{library:?}") };
    assert!(
        loser.scope == Scope::Project
            && loser.standing.reason().unwrap().message.contains(winner.path.to_str().unwrap())
    );
}

#[test]
fn duplicate_in_one_root() {
    let fixture = report("duplicate-in-one-root");
    let library = fixture.jeito();
    let message = &named(&library, "garden-old").problems[0].reason.message;
    assert!(
        message.contains("`garden-old` does not match") && message.contains("skills/garden/SKILL.md"),
        "{message}"
    );
    assert_eq!(fixture.body("garden", ""), "List the packets by month.\n");
}

#[test]
fn budget_overflow_named() {
    let mut fixture = report("budget-overflow-named");
    fixture.environment.budget = Some(1500);
    let library = fixture.jeito();
    let catalog = library.catalog();
    assert!(
        catalog.text.chars().count() <= 1500
            && (0..12).all(|number| catalog.text.contains(&format!("- crop-{number:02}")))
    );
    assert_eq!(
        (catalog.budget.limit.unwrap(), catalog.budget.needed),
        (1500, catalog.entries.iter().map(|entry| entry.needed + 1).sum())
    );
    assert_eq!(catalog.cut().filter(|entry| entry.state == State::Shortened).count(), 12);
    assert!(fixture.call(Call::by_model("crop-11")).is_ok());
}

#[test]
fn repeat_activation() {
    let fixture = report("repeat-activation");
    let (library, mut conversation) = (fixture.jeito(), Conversation::default());
    let has_body = |conversation: &mut Conversation| {
        library.activate(conversation, Call::by_user("garden")).unwrap().text.contains("List the packets")
    };
    assert_eq!([has_body(&mut conversation), has_body(&mut conversation)], [true, false]);
    conversation.compact();
    assert_eq!([has_body(&mut conversation), has_body(&mut conversation)], [true, false]);
}

#[test]
fn only_placeholders_are_filled() {
    let cases = [
        (
            "prices-survive",
            "stall",
            "red green blue",
            "A tray costs $1.50 and a pitch costs $2,000.\nCustomer: red green blue\n",
        ),
        (
            "awk-in-fence",
            "totals",
            "a b c",
            "Total the file a b c with:\n```sh\nawk '{ n += $2 } END { print n }'\n```\n",
        ),
        (
            "spreadsheet-reference",
            "sheet",
            "north south",
            "Multiply by $C$1 in every row.\n\n\nARGUMENTS: north south",
        ),
        ("index-and-escape", "move", "\"cold frame\" shed", "from=cold frame to=shed extra=$2 fee=$1\n"),
    ];
    for (id, name, arguments, body) in cases {
        assert_eq!(report(id).body(name, arguments), body);
    }
}

#[test]
fn own_files_readable() {
    let fixture = report("own-files-readable");
    let library = fixture.jeito();
    assert_eq!(named(&library, "garden").read("references/months.md").unwrap(), b"Beans in May.\n");
    assert_eq!(named(&library, "garden").read("../../diary.txt").unwrap_err().rule, Rule::OutsideSkill);
}

#[test]
fn user_only() {
    let fixture = report("user-only");
    assert_eq!(fixture.body("publish", ""), "List the packets by month.\n");
    assert_eq!(
        fixture.call(Call::by_model("publish")).unwrap_err().to_string(),
        "`publish` is user-only; the user can run it with /publish"
    );
}

#[test]
fn preload_reports_gaps() {
    let fixture = report("preload-reports-gaps");
    let preload = fixture.jeito().preload(&mut Conversation::default(), "planner").unwrap();
    assert_eq!(
        preload.skills.iter().map(|skill| body_of(&skill.text)).collect::<Vec<_>>(),
        ["List the packets by month.\n"]
    );
    let gaps: Vec<_> = preload.skipped.iter().map(|(name, reason)| (name.as_str(), reason.rule)).collect();
    assert_eq!(gaps, [("publish", Rule::UserOnly), ("orchard", Rule::UnknownSkill)]);
}

#[test]
fn disable_per_project() {
    let mut fixture = report("disable-per-project");
    let library = fixture
        .file("project/.claude/settings.local.json", r#"{"skillOverrides": {"orchard": "off"}}"#)
        .jeito();
    assert_eq!(
        (library.catalog().text, states(&library, "orchard")),
        (GARDEN.into(), skipped(Rule::SwitchedOff).into())
    );
    fixture.environment.working_dir = fixture.path("elsewhere");
    assert_eq!(states(&fixture.jeito(), "orchard"), LISTED);
}
