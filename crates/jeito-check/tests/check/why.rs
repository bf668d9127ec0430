//! `why` stops at the right step.

use jeito_check::{Answer, Journey, Outcome, Policy, Stage, Survey};
use jeito_core::{Host, Rule};

use crate::causes::crowd;
use crate::project::{AGENTS, GOOD, Project, described, skill};

fn ask(project: &Project, hosts: &[Host], name: &str) -> Answer {
    project.survey(hosts, &[]).why(name, &Policy::default()).unwrap()
}

/// The first step that is not simply passed, with its outcome and rule.
fn trouble(journey: &Journey) -> Option<(Stage, Outcome, &'static str)> {
    journey
        .steps
        .iter()
        .find(|step| step.outcome != Outcome::Passed)
        .map(|step| (step.stage, step.outcome, step.findings[0].rule))
}

#[test]
fn a_healthy_skill_passes_every_step_on_every_host() {
    let answer = ask(&Project::shared(skill("", "Steps.")), &AGENTS, "notes");
    let [diagnosis] = &answer.diagnoses[..] else { panic!("{answer:#?}") };
    assert!(
        diagnosis.journeys.iter().all(|journey| trouble(journey).is_none() && journey.line.contains("notes")),
        "{diagnosis:#?}"
    );
    assert_eq!(diagnosis.journeys[0].line, format!("- notes: {GOOD}"));
    assert_eq!(
        diagnosis.journeys.iter().take(2).map(|journey| journey.user_call.as_deref()).collect::<Vec<_>>(),
        [Ok("/notes"), Ok("$notes")]
    );
    assert_eq!(diagnosis.other_findings[0].rule, "descriptions-omitted");
}

#[test]
fn each_cause_shows_at_its_step_with_whether_the_user_can_still_call() {
    use Outcome::{Flawed, Stopped};
    let (good, here) = (skill("", "Steps."), "==> .claude/skills/notes/SKILL.md\n");
    let settings = |json: &str| format!("{here}{good}==> .claude/settings.json\n{json}");
    let cases = [
        (
            format!("==> .claude/skills/notes/skill.md\n{good}"),
            (Stage::Found, Stopped, "wrong-file-name"),
            false,
        ),
        (
            "==> .claude/skills/notes/skill.json\n{}".to_owned(),
            (Stage::Found, Stopped, "missing-skill-file"),
            false,
        ),
        (format!("==> skills/notes/SKILL.md\n{good}"), (Stage::Found, Stopped, "wrong-folder"), false),
        (
            format!("==> web/.claude/skills/notes/SKILL.md\n{good}"),
            (Stage::Found, Stopped, "wrong-folder"),
            false,
        ),
        (
            format!("==> .agents/skills/notes/SKILL.md\n{good}"),
            (Stage::Found, Stopped, "other-agents-folder"),
            false,
        ),
        (format!("\n{good}"), (Stage::Parsed, Flawed, "frontmatter-not-first"), true),
        (
            format!("{here}{good}==> ~/.claude/skills/notes/SKILL.md\n{good}"),
            (Stage::WonItsName, Stopped, "shadowed-name"),
            false,
        ),
        (skill("disable-model-invocation: true", ""), (Stage::Allowed, Stopped, "user-only"), true),
        (skill("paths: \"*.sql\"", ""), (Stage::Allowed, Stopped, "waiting-for-paths"), false),
        (
            settings(r#"{"skillOverrides": {"notes": "off"}}"#),
            (Stage::Allowed, Stopped, "switched-off"),
            false,
        ),
        (
            settings(r#"{"skillListingBudgetFraction": 0.002}"#),
            (Stage::FitsTheBudget, Stopped, "over-budget"),
            true,
        ),
        (described("Helps with documentation"), (Stage::DescribedWell, Flawed, "vague-description"), true),
    ];
    for (files, expected, is_callable) in cases {
        let answer = ask(&Project::of(&files), &[Host::ClaudeCode], "notes");
        let journey = &answer.diagnoses.last().unwrap().journeys[0];
        assert_eq!((trouble(journey), journey.user_call.is_ok()), (Some(expected), is_callable), "{files}");
    }
}

#[test]
fn the_figure_that_saves_the_last_of_many_descriptions_is_exact() {
    let project = crowd(80, ".claude/skills");
    for (host, limit) in [(Host::ClaudeCode, 9000), (Host::Copilot, 15_000)] {
        let journey = |budget| {
            let mut environment = project.case.environment();
            environment.budget = Some(budget);
            let answer = Survey::new(&environment, &[host], &[]).why("s9", &Policy::default()).unwrap();
            answer.diagnoses[0].journeys[0].clone()
        };
        let cut = journey(limit);
        let saving: usize = cut.steps[4].findings[0].hint.split(' ').nth(1).unwrap().parse().unwrap();
        assert!(cut.line.ends_with("s9") && !journey(limit + saving - 1).line.contains(GOOD), "{host}");
        assert!(journey(limit + saving).line.contains(GOOD), "{host}");
    }
}

#[test]
fn advice_on_the_description_is_always_given() {
    let answer = ask(
        &Project::of(&described("Extracts text and tables from PDF files")),
        &[Host::ClaudeCode],
        ".claude/skills/notes",
    );
    assert_eq!(answer.diagnoses[0].other_findings[0].rule, "missing-when");
}

#[test]
fn a_misspelt_name_is_answered_for_its_neighbour() {
    let project = Project::of(&skill("", ""));
    for slip in ["ntoes", "Notes", "/note"] {
        assert_eq!(ask(&project, &[Host::ClaudeCode], slip).corrected.as_deref(), Some("notes"), "{slip}");
    }
    assert_eq!(
        project.survey(&[Host::ClaudeCode], &[]).why("deploy", &Policy::default()).unwrap_err().rule,
        Rule::UnknownSkill
    );
}
