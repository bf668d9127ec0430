//! `jeito catalog`: level 1, and a report of what was cut.

use std::io;

use clap::{Args, ValueEnum};
use jeito_core::{Budget, Catalog, CatalogEntry, Host, Library, Rule, State};
use serde::Serialize;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{counted, grouped, some_of};
use crate::output::{JsonNote, JsonPath, Output};

#[derive(Serialize)]
struct Json<'a> {
    host: Host,
    text: &'a str,
    estimated_tokens: u64,
    budget: &'a Budget,
    cut: Vec<Cut<'a>>,
    notes: Vec<JsonNote<'a>>,
}

#[derive(Serialize)]
struct Cut<'a> {
    name: &'a str,
    path: JsonPath<'a>,
    state: State,
    reason: Option<Rule>,
    needed: usize,
}

#[derive(Args)]
pub(crate) struct Arguments {
    /// The host's own form, or that of the specification's reference tool, which has no budget
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Xml,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    context.for_each_host(output, |library, output| {
        if arguments.format == Format::Xml {
            let text = jeito_check::reference_catalog(library);
            let json = serde_json::json!({ "host": library.host(), "text": text });
            return Ok(if output.is_json { output.json(&json) } else { output.verbatim(text.as_bytes()) }?);
        }
        let catalog = library.catalog();
        if output.is_json {
            return Ok(output.json(&json(library, &catalog))?);
        }
        output.verbatim(catalog.text.as_bytes())?;
        Ok(report(library, &catalog, output)?)
    })
}

fn json<'a>(library: &'a Library, catalog: &'a Catalog) -> Json<'a> {
    let cut = |entry: &CatalogEntry<'a>| Cut {
        name: &entry.skill.name,
        path: JsonPath(&entry.skill.path),
        state: entry.state,
        reason: entry.reason.as_ref().map(|reason| reason.rule),
        needed: entry.needed,
    };
    Json {
        host: library.host(),
        text: &catalog.text,
        estimated_tokens: library.estimate_tokens(catalog.text.len() as u64),
        budget: &catalog.budget,
        cut: catalog.cut().map(cut).collect(),
        notes: JsonNote::all(library.notes()),
    }
}

fn report(library: &Library, catalog: &Catalog, output: &mut Output) -> io::Result<()> {
    let shown = catalog.entries.iter().filter(|entry| !entry.span.is_empty()).count();
    let tokens = grouped(library.estimate_tokens(catalog.text.len() as u64));
    output.fact(
        library.host().id(),
        &format!("{}, an estimated {tokens} tokens; {}", counted(shown, "skill"), spending(&catalog.budget)),
    )?;
    let mut name_all = |label: &str, is_included: &dyn Fn(&CatalogEntry) -> bool| {
        let names = some_of(
            catalog.entries.iter().filter(|entry| is_included(entry)).map(|entry| entry.skill.name.as_str()),
            20,
        );
        if names.is_empty() { Ok(()) } else { output.fact(label, &names) }
    };
    for (label, state) in [
        ("shortened", State::Shortened),
        ("description dropped", State::NameOnly),
        ("name dropped", State::Hidden),
    ] {
        name_all(label, &|entry| entry.is_cut() && entry.state == state)?;
    }
    name_all("hidden from the model", &|entry| entry.state == State::Hidden && !entry.is_cut())?;
    let see = format!("see `jeito list --host {}`", library.host());
    name_all(&format!("misread ({see})"), &|entry| {
        !entry.span.is_empty() && entry.skill.problems.iter().any(|problem| !problem.lost.is_empty())
    })?;
    name_all("copies that lose to a namesake", &|entry| entry.state == State::Shadowed)?;
    name_all(&format!("skipped ({see})"), &|entry| entry.state == State::Skipped)
}

/// How the budget was spent, such as `built-ins 6,449 + yours 1,551 of 8,000 characters (9,300 needed)`.
pub(super) fn spending(budget: &Budget) -> String {
    let own = grouped(budget.used);
    let taken = if budget.built_in > 0 {
        format!("built-ins {} + yours {own}", grouped(budget.built_in))
    } else {
        own
    };
    let model = budget.model.as_ref().map(|model| format!(" for {model}")).unwrap_or_default();
    let needed =
        if budget.is_exceeded() { format!(" ({} needed)", grouped(budget.needed)) } else { String::new() };
    match budget.limit {
        Some(limit) => format!("{taken} of {} {}{model}{needed}", grouped(limit), budget.unit),
        None => format!("{taken} {}, with no limit", budget.unit),
    }
}
