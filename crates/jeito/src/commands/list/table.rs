//! The overview: a row per skill, a column per host, and a budget bar per host.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};

use anstyle::Style;
use jeito_core::{Budget, CatalogEntry, Rule, State};

use super::{View, attention};
use crate::commands::catalog::spending;
use crate::output::text::{clip, counted, grouped, one_line, width};
use crate::output::{BAD, BOLD, DIM, GOOD, Output, WARN};

const STATE_WIDTH: usize = "name only !".len();
const NUMBER_WIDTH: usize = "catalog".len();
const BAR_WIDTH: usize = 20;

/// One file, and its position in each host's catalog.
struct Row<'a> {
    name: Cow<'a, str>,
    positions: Vec<Option<usize>>,
}

impl Row<'_> {
    fn cells<'a>(&self, views: &'a [View]) -> impl Iterator<Item = (&'a View, usize)> {
        views.iter().zip(&self.positions).filter_map(|(view, position)| Some((view, (*position)?)))
    }

    /// The host whose figures stand for the row: the first that loads the skill.
    fn leader<'a>(&self, views: &'a [View]) -> Option<(&'a View, usize)> {
        self.cells(views)
            .min_by_key(|(view, position)| !view.catalog.entries[*position].skill.standing.is_loaded())
    }
}

fn rows(views: &[View]) -> Vec<Row<'_>> {
    let (mut rows, mut by_path) = (Vec::<Row>::new(), HashMap::<&OsStr, usize>::new());
    for (column, view) in views.iter().enumerate() {
        for (position, entry) in view.catalog.entries.iter().enumerate() {
            let path = entry.skill.path.as_os_str();
            let known = by_path.get(path).copied().filter(|&row| rows[row].positions[column].is_none());
            let row = known.unwrap_or_else(|| {
                rows.push(Row { name: one_line(&entry.skill.name), positions: vec![None; views.len()] });
                rows.len() - 1
            });
            rows[row].positions[column] = Some(position);
            if column + 1 < views.len() {
                by_path.insert(path, row);
            }
        }
    }
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    rows
}

pub(super) fn write(views: &[View], shows_files: bool, output: &mut Output) -> io::Result<()> {
    let (rows, paint) = (rows(views), output.paint);
    if rows.is_empty() {
        let hosts: Vec<&str> = views.iter().map(|view| view.library.host().id()).collect();
        writeln!(output.stdout, "No skills found for {}.", hosts.join(", "))?;
        return writeln!(
            output.stdout,
            "Add one as .claude/skills/NAME/SKILL.md, or point at a folder of them with --skills DIR."
        );
    }
    let scopes =
        views.iter().flat_map(|view| &view.catalog.entries).map(|entry| entry.skill.scope.name().len());
    let scope_width = scopes.max().unwrap_or_default();
    let figures: &[&str] =
        if shows_files { &["catalog", "body", "files", "used"] } else { &["catalog", "body", "used"] };
    let others = 2 + scope_width + views.len() * (2 + STATE_WIDTH) + figures.len() * (2 + NUMBER_WIDTH);
    let room = Output::columns().map_or(usize::MAX, |columns| columns.saturating_sub(others).max(16));
    let name_width =
        rows.iter().map(|row| width(&row.name)).max().unwrap_or_default().clamp("skill".len(), room.min(64));

    let hosts = views.iter().map(|view| format!("  {:STATE_WIDTH$}", view.library.host().id()));
    let titles: String =
        hosts.chain(figures.iter().map(|title| format!("  {title:>NUMBER_WIDTH$}"))).collect();
    writeln!(
        output.stdout,
        "{}",
        paint.with(BOLD, format_args!("{:name_width$}  {:scope_width$}{titles}", "skill", "scope"))
    )?;
    for row in &rows {
        let Some((leader, position)) = row.leader(views) else { continue };
        let entry = &leader.catalog.entries[position];
        let name = clip(&row.name, if room == usize::MAX { room } else { name_width });
        write!(
            output.stdout,
            "{name}{:pad$}  {:scope_width$}",
            "",
            entry.skill.scope.name(),
            pad = name_width.saturating_sub(width(&name))
        )?;
        for (view, position) in views.iter().zip(&row.positions) {
            let (label, mark, style) =
                position.map_or(("-", "", DIM), |position| state(&view.catalog.entries[position]));
            write!(
                output.stdout,
                "  {}{:pad$}",
                paint.with(style, format_args!("{label}{mark}")),
                "",
                pad = STATE_WIDTH.saturating_sub(label.len() + mark.len())
            )?;
        }
        let is_loaded = entry.skill.standing.is_loaded();
        let files = leader.files.get(position).map(|files| files.as_ref().ok().copied());
        let numbers = [Some(leader.catalog_tokens(entry)), Some(leader.body_tokens(entry))]
            .into_iter()
            .chain(files)
            .chain([Some(entry.skill.usage.count)]);
        for number in numbers {
            write!(
                output.stdout,
                "  {:>NUMBER_WIDTH$}",
                number.filter(|_| is_loaded).map_or_else(|| "-".to_owned(), grouped)
            )?;
        }
        writeln!(output.stdout)?;
    }
    let files = if shows_files { ", files on demand" } else { "" };
    writeln!(
        output.stdout,
        "{}\n",
        paint.with(DIM, format_args!("Estimated tokens: catalog in every request, body when called{files}."))
    )?;
    let host_width = views.iter().map(|view| view.library.host().id().len()).max().unwrap_or_default();
    for view in views {
        let budget = &view.catalog.budget;
        let bar = paint.with(if budget.is_exceeded() { WARN } else { GOOD }, bar(budget));
        writeln!(
            output.stdout,
            "{:host_width$}  {bar}  {}",
            view.library.host().id(),
            one_line(&spending(budget))
        )?;
        if let Some(losses) = losses(view) {
            writeln!(output.stdout, "{:host_width$}  {}", "", paint.with(WARN, losses))?;
        }
    }
    Ok(())
}

/// The words for a state, with a mark if its author would be surprised.
fn state(entry: &CatalogEntry) -> (&'static str, &'static str, Style) {
    let label = match (entry.state, entry.reason.as_ref().map(|reason| reason.rule)) {
        (State::Listed, _) if entry.skill.fields.model_only => "model only",
        (State::Listed, _) => "listed",
        (State::Shortened, _) => "shortened",
        (State::NameOnly, _) => "name only",
        (State::Hidden, Some(Rule::UserOnly)) if !entry.skill.fields.model_only => "user only",
        (State::Hidden, Some(Rule::WaitingForPaths)) => "waiting",
        (State::Hidden, _) => "hidden",
        (State::Shadowed, _) => "shadowed",
        (State::Skipped, Some(Rule::SwitchedOff)) => "off",
        (State::Skipped, Some(Rule::OtherAgentsFolder)) => "not read",
        (State::Skipped, _) => "skipped",
    };
    match entry.state {
        _ if !attention::is_needed(entry) => {
            (label, "", if entry.state == State::Listed { GOOD } else { DIM })
        }
        State::Shadowed | State::Skipped => (label, " !", BAD),
        _ => (if label == "model only" { "listed" } else { label }, " !", WARN),
    }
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
