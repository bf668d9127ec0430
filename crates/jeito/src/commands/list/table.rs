//! The overview: a row per skill, and a column per host.

use std::cmp::Reverse;
use std::io::{self, Write};

use anstyle::Style;
use jeito_core::{CatalogEntry, Rule, State};

use super::{Arguments, View, attention};
use crate::commands::overview::{Row, rows};
use crate::output::text::{clip, counted, grouped, width};
use crate::output::{BAD, BOLD, DIM, GOOD, Output, WARN};

const NUMBER_WIDTH: usize = "catalog".len();

/// More rows than this are reduced to the most telling half.
const ONE_SCREEN: usize = 40;

pub(super) fn write(
    views: &[View],
    arguments: &Arguments,
    is_brief: bool,
    output: &mut Output,
) -> io::Result<()> {
    let (mut rows, paint) = (rows(views), output.paint);
    if rows.is_empty() {
        let hosts: Vec<&str> = views.iter().map(|view| view.library.host().id()).collect();
        writeln!(output.stdout, "No skills found for {}.", hosts.join(", "))?;
        return output.paragraph(
            0,
            "Start one with `jeito new NAME`, or point at a folder of them with --skills DIR.",
        );
    }
    let (all, shows_files) = (rows.len(), arguments.files);
    if arguments.by_cost {
        let cost = |(view, position): (&View, usize)| view.catalog_tokens(&view.catalog.entries[position]);
        rows.sort_by_cached_key(|row| Reverse(row.leader(views).map(cost)));
        rows.truncate(if is_brief { ONE_SCREEN } else { all });
    } else if is_brief && all > ONE_SCREEN {
        keep_telling_rows(&mut rows, views);
    }
    let columns = Columns::new(views, &rows, shows_files);
    let hosts = views
        .iter()
        .zip(&columns.hosts)
        .map(|(view, width)| format!("  {:width$}", view.library.host().id()));
    let titles: String =
        hosts.chain(columns.figures.iter().map(|title| format!("  {title:>NUMBER_WIDTH$}"))).collect();
    let scope = if columns.scope > 0 { format!("  {:1$}", "scope", columns.scope) } else { String::new() };
    writeln!(
        output.stdout,
        "{}",
        paint.with(BOLD, format!("{:1$}{scope}{titles}", "skill", columns.name).trim_end())
    )?;
    for row in &rows {
        write_row(row, views, &columns, output)?;
    }
    if rows.len() < all {
        output
            .paragraph(0, &format!("… and {}: jeito list --all", counted(all - rows.len(), "more skill")))?;
    }
    let files = if shows_files { ", files on demand" } else { "" };
    let legend = if columns.figures.is_empty() {
        "A wider terminal, or fewer hosts, shows costs and use.".to_owned()
    } else {
        format!("Estimated tokens: catalog in every request, body when called{files}.")
    };
    output.styled_paragraph(0, DIM, &legend)?;
    writeln!(output.stdout)
}

/// Keeps the rows with a fault of their own, then those over budget, then the most used, then the costliest.
fn keep_telling_rows(rows: &mut Vec<Row>, views: &[View]) {
    rows.sort_by_cached_key(|row| {
        let entries = || row.cells(views).map(|(view, position)| &view.catalog.entries[position]);
        let is_at_fault = entries().any(|entry| {
            attention::is_needed(entry)
                && entry.reason.as_ref().is_none_or(|reason| reason.rule != Rule::OverBudget)
        });
        Reverse((
            is_at_fault,
            entries().any(attention::is_needed),
            row.uses(views),
            entries().map(|entry| entry.needed).max(),
        ))
    });
    rows.truncate(ONE_SCREEN / 2);
}

/// The columns' widths. On a narrow terminal the scope goes first, then the figures.
struct Columns {
    name: usize,
    /// Whether longer names are cut to `name`, as opposed to pushing their row out of line.
    clips: bool,
    scope: usize,
    hosts: Vec<usize>,
    figures: &'static [&'static str],
}

impl Columns {
    fn new(views: &[View], rows: &[Row], shows_files: bool) -> Self {
        let scopes =
            views.iter().flat_map(|view| &view.catalog.entries).map(|entry| entry.skill.scope.name().len());
        let host_width = |(column, view): (usize, &View)| {
            let states = rows
                .iter()
                .filter_map(|row| row.positions[column])
                .map(|position| state(&view.catalog.entries[position]));
            states
                .map(|(label, mark, _)| label.len() + mark.len())
                .max()
                .unwrap_or_default()
                .max(view.library.host().id().len())
        };
        let terminal = Output::columns();
        let mut columns = Self {
            name: rows.iter().map(|row| width(&row.name)).max().unwrap_or_default().clamp("skill".len(), 64),
            clips: terminal.is_some(),
            scope: scopes.max().unwrap_or_default(),
            hosts: views.iter().enumerate().map(host_width).collect(),
            figures: if shows_files {
                &["catalog", "body", "files", "used"]
            } else {
                &["catalog", "body", "used"]
            },
        };
        let least = columns.name.min(20);
        if columns.room(terminal) < least {
            columns.scope = 0;
        }
        if columns.room(terminal) < least {
            columns.figures = &[];
        }
        columns.name = columns.name.min(columns.room(terminal).max(8));
        columns
    }

    /// What is left for the names.
    fn room(&self, terminal: Option<usize>) -> usize {
        let widths =
            self.hosts.iter().chain([&self.scope]).filter(|&&width| width > 0).map(|width| 2 + width);
        terminal
            .unwrap_or(usize::MAX)
            .saturating_sub(widths.sum::<usize>() + self.figures.len() * (2 + NUMBER_WIDTH))
    }
}

fn write_row(row: &Row, views: &[View], columns: &Columns, output: &mut Output) -> io::Result<()> {
    let Some((leader, position)) = row.leader(views) else { return Ok(()) };
    let (entry, paint) = (&leader.catalog.entries[position], output.paint);
    let name = clip(&row.name, if columns.clips { columns.name } else { usize::MAX });
    write!(output.stdout, "{name}{:1$}", "", columns.name.saturating_sub(width(&name)))?;
    if columns.scope > 0 {
        write!(output.stdout, "  {:1$}", entry.skill.scope.name(), columns.scope)?;
    }
    for ((view, position), width) in views.iter().zip(&row.positions).zip(&columns.hosts) {
        let (label, mark, style) =
            position.map_or(("-", "", DIM), |position| state(&view.catalog.entries[position]));
        write!(
            output.stdout,
            "  {}{:2$}",
            paint.with(style, format_args!("{label}{mark}")),
            "",
            width - label.len() - mark.len()
        )?;
    }
    let files = leader.files.get(position).map(|files| files.as_ref().ok().copied());
    let numbers = [Some(leader.catalog_tokens(entry)), Some(leader.body_tokens(entry))]
        .into_iter()
        .chain(files)
        .chain([Some(row.uses(views))]);
    for number in numbers.take(columns.figures.len()) {
        let number = number.filter(|_| entry.skill.standing.is_loaded());
        write!(output.stdout, "  {:>NUMBER_WIDTH$}", number.map_or_else(|| "-".to_owned(), grouped))?;
    }
    writeln!(output.stdout)
}

/// The words for a state, with a mark if its author would be surprised.
pub(crate) fn state(entry: &CatalogEntry) -> (&'static str, &'static str, Style) {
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
