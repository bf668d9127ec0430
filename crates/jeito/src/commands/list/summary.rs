//! What stands under the table for each host: its budget, its losses, and what nobody calls.

use std::io::{self, Write};

use jeito_core::{Budget, Rule, Scope, Skill, State};

use super::View;
use crate::commands::catalog::spending;
use crate::output::text::{counted, grouped, some_of};
use crate::output::{GOOD, Output, WARN};

const BAR_WIDTH: usize = 20;

pub(super) fn write(views: &[View], output: &mut Output) -> io::Result<()> {
    let host_width = views.iter().map(|view| view.library.host().id().len()).max().unwrap_or_default();
    let (paint, is_narrow) = (output.paint, Output::columns().is_some_and(|columns| columns < 110));
    for view in views.iter().filter(|view| !view.catalog.entries.is_empty()) {
        let budget = &view.catalog.budget;
        let bar = paint.with(if budget.is_exceeded() { WARN } else { GOOD }, bar(budget));
        write!(
            output.stdout,
            "{:host_width$}  {bar}{}",
            view.library.host().id(),
            if is_narrow { "\n" } else { "" }
        )?;
        output.paragraph(2, &spending(budget))?;
        let indent = if is_narrow { 2 } else { host_width + 2 };
        [losses(view), elsewhere(view), unused(view)]
            .into_iter()
            .flatten()
            .try_for_each(|line| output.paragraph(indent, &line))?;
    }
    Ok(())
}

/// The project's skills that this host would have, if they were linked into its folder.
fn elsewhere(view: &View) -> Option<String> {
    let is_missed = |skill: &&Skill| {
        skill.scope == Scope::Project
            && skill.standing.reason().is_some_and(|reason| reason.rule == Rule::OtherAgentsFolder)
            && !view.library.named(&skill.name).any(|copy| copy.standing.is_loaded())
    };
    let count = view.library.skills().iter().filter(is_missed).count();
    (count > 0).then(|| {
        format!("{} not read, in other agents' folders: link with `jeito sync`", counted(count, "skill"))
    })
}

/// The skills that take room in every request and have never been called, if the host keeps count.
fn unused(view: &View) -> Option<String> {
    view.catalog.entries.iter().find(|entry| entry.skill.usage.count > 0)?;
    let mut unused: Vec<_> = view
        .catalog
        .entries
        .iter()
        .filter(|entry| entry.skill.usage.count == 0 && !entry.span.is_empty())
        .collect();
    unused.sort_by_key(|entry| std::cmp::Reverse(entry.span.len()));
    let tokens = grouped(unused.iter().map(|entry| view.catalog_tokens(entry)).sum::<u64>());
    let names = some_of(unused.iter().map(|entry| entry.skill.name.as_str()), 4);
    (!unused.is_empty()).then(|| {
        format!("{} never used, for {tokens} tokens a request: {names}", counted(unused.len(), "skill"))
    })
}

fn bar(budget: &Budget) -> String {
    let whole = budget.limit.unwrap_or(usize::MAX).max(budget.built_in + budget.used).max(1);
    let built_in = budget.built_in * BAR_WIDTH / whole;
    let own = (budget.used * BAR_WIDTH).div_ceil(whole).min(BAR_WIDTH - built_in);
    ["▒".repeat(built_in), "█".repeat(own), "·".repeat(BAR_WIDTH - built_in - own)].concat()
}

/// What the budget took, said once for the host instead of once per skill.
fn losses(view: &View) -> Option<String> {
    let kinds = [
        (State::Shortened, "description", "shortened"),
        (State::NameOnly, "description", "dropped"),
        (State::Hidden, "name", "dropped"),
    ];
    let over_budget = || {
        view.catalog
            .cut()
            .filter(|entry| entry.reason.as_ref().is_some_and(|reason| reason.rule == Rule::OverBudget))
    };
    let losses = kinds.into_iter().filter_map(|(state, noun, verb)| {
        let count = over_budget().filter(|entry| entry.state == state).count();
        (count > 0).then(|| format!("{} {verb}", counted(count, noun)))
    });
    let hint = over_budget().next()?.reason.as_ref()?.hint.clone();
    Some(format!("{}: {hint}", losses.collect::<Vec<_>>().join(", ")))
}
