use jeito_core::{Host, Rule, State};

use super::{Check, Example, Lint};
use crate::subject::View;
use crate::survey::Scene;
use crate::words::listed;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "An agent gives the catalog a fixed share of the context window. Past it, descriptions are \
        dropped or shortened, and the model sees little more than a name. The budget depends on the \
        model; choose one with `--model`. `jeito list --by-cost` shows which skills take the most. Shorten their \
        descriptions, or give `disable-model-invocation: true` to those that only you call.",
    stage: Some(Stage::FitsTheBudget),
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/settings.json\n{\"skillListingBudgetFraction\": 0.002}\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    check: Check::Library(check),
    ..Lint::reported(Rule::OverBudget)
};

/// More skills than this are reported together.
const FEW: usize = 5;

fn check(scene: &Scene) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &host in &scene.survey.hosts {
        let views = scene.sightings.iter().flat_map(|sighting| &sighting.views);
        let cut: Vec<&View> =
            views.filter(|view| view.host() == host && view.rule() == Some(Rule::OverBudget)).collect();
        if cut.len() <= FEW {
            findings.extend(cut.into_iter().map(finding));
            continue;
        }
        let (first, names) = (cut[0], listed(cut.iter().map(|view| &view.entry.skill.name)));
        let message = format!(
            "{} has no room for the whole descriptions of {} skills: {names}",
            catalog_of(first),
            cut.len()
        );
        let budget = &first.catalog.budget;
        let hint = format!(
            "free {} {} to save them all; `jeito why` gives the figure for one",
            budget.needed.saturating_sub(budget.limit.unwrap_or_default()),
            budget.unit
        );
        let also = cut[1..].iter().map(|view| view.entry.skill.path.clone()).collect();
        findings.push(Finding {
            also,
            ..Finding::new(Severity::Warning, &first.entry.skill.path, message, hint).on([host])
        });
    }
    findings
}

fn catalog_of(view: &View) -> String {
    format!(
        "the catalog of {}{}",
        view.host().title(),
        view.catalog.budget.model.as_ref().map(|model| format!(" for {model}")).unwrap_or_default()
    )
}

pub(crate) fn finding(view: &View) -> Finding {
    let loss = match view.entry.state {
        State::Shortened => "only part of this description",
        State::NameOnly => "this skill's name, but not for its description",
        _ => "nothing of this skill",
    };
    let hint = format!(
        "free {} {} to save it: shorten descriptions, or switch off a skill",
        view.library.shortfall(view.catalog, view.entry.skill),
        view.catalog.budget.unit
    );
    Finding::new(
        Severity::Warning,
        &view.entry.skill.path,
        format!("{} has room for {loss}", catalog_of(view)),
        hint,
    )
    .on([view.host()])
}
