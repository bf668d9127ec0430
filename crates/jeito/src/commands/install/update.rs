//! `jeito update`: take upstream's changes, and keep the user's.

use clap::Args;
use jeito_share::Conflicts;

use super::{Consent, Mode, Scope, carry_out};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skills or plugins to update [default: all]
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Take upstream's files as they are, and put your edits in a backup
    #[arg(long)]
    force: bool,
    /// Where you and upstream changed the same lines, keep yours
    #[arg(long, conflicts_with = "force")]
    keep_mine: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    consent: Consent,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let mut site = arguments.scope.open(context, output)?;
    let conflicts = match (arguments.force, arguments.keep_mine) {
        (true, _) => Conflicts::TakeUpstream,
        (_, true) => Conflicts::KeepMine,
        _ => Conflicts::Refuse,
    };
    let plan = output.while_waiting("fetching", || site.plan_update(&arguments.skills, conflicts));
    carry_out(&mut site, plan, &arguments.consent, arguments.scope.mode(Mode::Apply), context, output)
}
