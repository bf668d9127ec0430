//! `jeito remove`: delete what Jeito installed.

use clap::Args;

use super::{Consent, Mode, Scope, carry_out};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Skills or plugins. With --host, they are removed only for that host
    #[arg(value_name = "SKILL", required_unless_present = "all")]
    skills: Vec<String>,
    /// Everything in the lock
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// Also remove a skill that you have edited, and keep a backup
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    scope: Scope,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let mut site = arguments.scope.open(context, output)?;
    let names = if arguments.all { site.names() } else { arguments.skills.clone() };
    let plan =
        output.while_waiting("reading", || site.plan_remove(&names, &context.chosen_hosts, arguments.force));
    carry_out(&mut site, plan, &Consent::default(), arguments.scope.mode(Mode::Apply), context, output)
}
