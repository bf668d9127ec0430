//! Printing a plan and its outcome.

use std::io::{self, Write};

use jeito_share::{Action, Change, Site};
use serde_json::{Value, json};

use super::{Mode, Outcome};
use crate::failure::Failure;
use crate::output::text::{counted, grouped, one_line, some_of};
use crate::output::{BOLD, DIM, JsonPath, Output};

fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Add => ("add", "added"),
        Action::Update => ("update", "updated"),
        Action::Merge => ("update, keeping your edits", "merged upstream's changes with your edits to"),
        Action::Restore => ("restore", "restored"),
        Action::Accept => ("accept your edits", "accepted your edits to"),
        Action::Link => ("set links and switches", "set links and switches for"),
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
pub(super) fn cost(changes: &[Change], site: &Site, output: &mut Output) -> Result<(), Failure> {
    let added: Vec<&Change> =
        changes.iter().filter(|change| change.action == Action::Add && change.review.is_some()).collect();
    let bytes: usize = added.iter().map(|change| change.catalog_bytes).sum();
    for &host in
        added.first().filter(|_| !output.is_json && bytes > 0).map_or(&[][..], |change| &change.hosts)
    {
        let (tokens, budget) = site.cost(&added, host).map_err(Failure::from_reason)?;
        let room = match budget.limit {
            Some(limit) if budget.needed > limit => format!(
                ", which puts its catalog {} {} over its budget: descriptions will be dropped",
                grouped(budget.needed - limit),
                budget.unit
            ),
            Some(limit) => format!("; its catalog is then {}% full", budget.needed * 100 / limit.max(1)),
            None => String::new(),
        };
        output
            .paragraph(0, &format!("{host}: about {} more tokens in every request{room}", grouped(tokens)))?;
    }
    Ok(())
}

pub(super) fn outcome(outcome: &Outcome, site: &Site, output: &mut Output) -> io::Result<()> {
    if output.is_json {
        output.json(&as_json(outcome, site))?;
    } else {
        summary(outcome, output)?;
    }
    for note in &outcome.plan.notes {
        output.fact("note", note)?;
    }
    for backup in &outcome.backups {
        output.fact("your earlier files are kept in", &output.place(backup, None))?;
    }
    for sighting in &outcome.sightings {
        if let Some(fault) = &sighting.fault {
            output.warning(Some(format!("`{}` on {}", sighting.name, sighting.host)), fault)?;
        }
    }
    outcome.plan.refused.iter().try_for_each(|(name, reason)| output.failure(&format!("`{name}`"), reason))
}

fn as_json(Outcome { mode, plan, declined, backups, sightings }: &Outcome, site: &Site) -> Value {
    let refused = plan.refused.iter().map(|(name, reason)| {
        json!({ "name": name, "rule": reason.rule, "message": reason.message, "hint": reason.hint })
    });
    let seen = sightings.iter().map(|it| json!({ "name": it.name, "host": it.host, "fault": it.fault }));
    json!({
        "applied": mode.applies() && (!plan.changes.is_empty() || plan.refused.is_empty()),
        "lock": JsonPath(&site.lock_file()),
        "changes": plan.changes,
        "declined": declined,
        "unchanged": plan.unchanged,
        "notes": plan.notes,
        "refused": refused.collect::<Vec<_>>(),
        "backups": backups.iter().map(|path| JsonPath(path)).collect::<Vec<_>>(),
        "hosts": seen.collect::<Vec<_>>(),
    })
}

fn summary(Outcome { mode, plan, sightings, .. }: &Outcome, output: &mut Output) -> io::Result<()> {
    let changes = &plan.changes;
    let mut by_action: Vec<&Change> = changes.iter().collect();
    by_action.sort_by_key(|change| words(change.action));
    let done = by_action.chunk_by(|a, b| a.action == b.action).map(|same| {
        format!("{} {}", words(same[0].action).1, some_of(same.iter().map(|change| change.name.as_str()), 5))
    });
    let mut parts: Vec<String> = match mode {
        _ if changes.is_empty() => Vec::new(),
        Mode::Check => {
            let lacks_links = changes.iter().all(|change| change.action == Action::Link);
            let state =
                if lacks_links { "without the right links or switches" } else { "not as the lock says" };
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
