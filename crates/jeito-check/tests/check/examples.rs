//! Each lint's own example is held to what the docs say of it.

use jeito_check::{Lint, Safety, Severity, Standard};

use crate::project::Project;

#[test]
fn the_wrong_example_is_found_and_the_right_one_is_clean() {
    for (lint, example) in
        Lint::ALL.iter().filter(|lint| !lint.is_for_upload()).filter_map(|lint| Some((lint, lint.example?)))
    {
        let check = |text| {
            let project = Project::of(text);
            if lint.is_for_standard() {
                project.verdict(Standard::Specification)
            } else {
                project.findings(&[example.host])
            }
        };
        let (wrong, right) = (check(example.wrong), check(example.right));
        assert!(wrong.iter().any(|finding| finding.rule == lint.name), "{}: {wrong:#?}", lint.name);
        assert!(
            right.iter().all(|finding| finding.rule != lint.name && finding.severity == Severity::Advice),
            "{}: {right:#?}",
            lint.name
        );
    }
}

#[test]
fn a_fix_that_is_offered_removes_its_finding_and_settles() {
    for (lint, example) in
        Lint::ALL.iter().filter(|lint| !lint.is_for_standard()).filter_map(|lint| Some((lint, lint.example?)))
    {
        let (project, hosts) = (Project::of(example.wrong), [example.host]);
        let Some(safety) =
            project.findings(&hosts).iter().find(|finding| finding.rule == lint.name).unwrap().fix()
        else {
            continue;
        };
        if safety == Safety::Unsafe {
            assert_eq!(project.fix(&hosts, Safety::Safe), 0, "{}", lint.name);
        }
        assert!(project.fix(&hosts, safety) > 0, "{}", lint.name);
        assert!(project.findings(&hosts).iter().all(|finding| finding.rule != lint.name), "{}", lint.name);
        assert_eq!(project.fix(&hosts, safety), 0, "{}", lint.name);
    }
}

#[test]
fn names_are_distinct_and_every_lint_is_explained() {
    for lint in Lint::ALL {
        assert!(
            Lint::named(lint.name).unwrap().explanation == lint.explanation
                && lint.explanation.ends_with('.'),
            "{}",
            lint.name
        );
    }
}
