//! `jeito list`: every skill against every host.

mod attention;
mod json;
mod summary;
mod table;

use clap::Args;
use rayon::prelude::*;

pub(crate) use self::table::state;
use super::overview::View;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct Arguments {
    /// Also count each skill's bundled files, which takes a walk through them
    #[arg(long)]
    files: bool,
    /// Show every row and explain every fault, however many there are
    #[arg(long)]
    all: bool,
    /// Put first the skills that take the most of the catalog
    #[arg(long)]
    by_cost: bool,
    /// Whether to fit one screen even when the output is a pipe, where one would expect to find every name.
    #[arg(skip)]
    is_overview: bool,
}

impl Arguments {
    /// For `jeito` with no command.
    pub(crate) fn overview() -> Self {
        Self { files: false, all: false, by_cost: false, is_overview: true }
    }
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let views: Vec<View> = context
        .discover_each(&context.judged_hosts()?)
        .par_iter()
        .map(|library| View::new(library, arguments.files))
        .collect();
    if output.is_json {
        return Ok(json::write(&views, output)?);
    }
    let is_brief = !arguments.all && (arguments.is_overview || output.is_terminal);
    table::write(&views, arguments, is_brief, output)?;
    summary::write(&views, output)?;
    Ok(attention::write(&views, arguments.all, output)?)
}
