//! A plan and its outcome, for people.

use std::io::{self, Write};

use jeito_share::{Action, Change, Plan, Sighting};

use super::Mode;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{counted, grouped, one_line, some_of};
use crate::output::{BOLD, DIM, Output};

fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Add => ("add", "added"),
        Action::Update => ("update", "updated"),
        Action::Merge => ("update, keeping your edits", "merged upstream's changes with your edits to"),
        Action::Restore => ("restore", "restored"),
        Action::Accept => ("accept your edits", "accepted your edits to"),
        Action::Link => ("link", "linked"),
        Action::Remove => ("remove", "removed"),
    }
}

pub(super) fn change(change: &Change, applies: bool, output: &mut Output) -> io::Result<()> {
    let paint = output.paint;
    let commit = change
        .commit
        .as_ref()
        .map(|commit| format!(" at {}", &commit[..commit.len().min(10)]))
        .unwrap_or_default();
    let from =
        if change.review.is_some() { format!(", from {}{commit}", change.source) } else { String::new() };
    let what = output.brief(&format!("{}{from}", words(change.action).0));
    writeln!(output.stdout, "{}  {}", paint.with(BOLD, one_line(&change.name)), paint.with(DIM, what))?;
    if let Some(review) = &change.review {
        review.diff.iter().try_for_each(|diff| output.diff(diff))?;
        if review.diff.is_some() {
            output.paragraph(2, if review.has_new_powers() { "new powers:" } else { "no new powers" })?;
        }
        if review.opens_to_model {
            output.paragraph(2, "it is no longer user-only, so the model can call it")?;
        }
        if review.diff.is_none() || review.has_new_powers() || !review.audit.findings.is_empty() {
            crate::commands::audit::inventory::write("".as_ref(), &review.audit, false, output)?;
        }
    }
    for path in change.paths.iter().filter(|_| !applies) {
        output.paragraph(2, &format!("would change {}", path.display()))?;
    }
    change.notes.iter().try_for_each(|note| output.paragraph(2, &format!("note: {note}")))
}

/// What new skills add to every request, and where that overflows a host's budget.
pub(super) fn cost(changes: &[Change], context: &Context, output: &mut Output) -> Result<(), Failure> {
    let added: Vec<&Change> =
        changes.iter().filter(|change| change.action == Action::Add && change.review.is_some()).collect();
    let bytes: usize = added.iter().map(|change| change.catalog_bytes).sum();
    for &host in
        added.first().filter(|_| !output.is_json && bytes > 0).map_or(&[][..], |change| &change.hosts)
    {
        let library = context.discover(host);
        let budget = library.catalog().budget;
        let room = match budget.limit {
            Some(limit) if budget.needed + bytes > limit => format!(
                ", which puts its catalog {} {} over its budget: descriptions will be dropped",
                grouped(budget.needed + bytes - limit),
                budget.unit
            ),
            Some(limit) => {
                format!("; its catalog is then {}% full", (budget.needed + bytes) * 100 / limit.max(1))
            }
            None => String::new(),
        };
        output.paragraph(
            0,
            &format!(
                "{host}: about {} more tokens in every request{room}",
                grouped(library.estimate_tokens(bytes as u64))
            ),
        )?;
    }
    Ok(())
}

pub(super) fn outcome(
    changes: &[Change],
    plan: &Plan,
    sightings: &[Sighting],
    mode: Mode,
    output: &mut Output,
) -> io::Result<()> {
    let mut by_action: Vec<&Change> = changes.iter().collect();
    by_action.sort_by_key(|change| words(change.action));
    let done = by_action.chunk_by(|a, b| a.action == b.action).map(|same| {
        format!("{} {}", words(same[0].action).1, some_of(same.iter().map(|change| change.name.as_str()), 5))
    });
    let mut parts: Vec<String> = match mode {
        _ if changes.is_empty() => Vec::new(),
        Mode::Check => {
            let lacks_links = changes.iter().all(|change| change.action == Action::Link);
            let state = if lacks_links { "not linked for every host" } else { "not as the lock says" };
            vec![format!("{} {state}: run `jeito sync`", counted(changes.len(), "skill"))]
        }
        Mode::Show => vec!["nothing was changed".to_owned()],
        Mode::Apply | Mode::Confirm => done.collect(),
    };
    parts.extend(
        (!plan.unchanged.is_empty())
            .then(|| format!("nothing to do for {}", some_of(plan.unchanged.iter().map(String::as_str), 3))),
    );
    let hosts = sightings
        .chunk_by(|a, b| a.host == b.host)
        .filter(|same| same.iter().all(|it| it.fault.is_none()))
        .map(|same| same[0].host.id());
    parts.extend(
        Some(some_of(hosts, 9))
            .filter(|hosts| !hosts.is_empty())
            .map(|hosts| format!("confirmed for {hosts}")),
    );
    match parts.join("; ") {
        text if text.is_empty() && plan.refused.is_empty() => {
            output.paragraph(0, "No skill is installed here yet: start with `jeito add SOURCE`.")
        }
        text if text.is_empty() => Ok(()),
        text => output.paragraph(0, &format!("{}{}.", text[..1].to_uppercase(), &text[1..])),
    }
}
