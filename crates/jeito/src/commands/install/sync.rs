//! `jeito sync`: make the disk agree with the lock, and link the user's own skills for every host.

use std::path::PathBuf;

use clap::Args;
use jeito_share::Repair;

use super::{Consent, Mode, Scope, carry_out, hosts_for};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, clippy::option_option, reason = "they are flags")]
pub(crate) struct Arguments {
    /// Change nothing, and fail if anything differs from the lock
    #[arg(long, group = "repair")]
    check: bool,
    /// Restore the lock's files, and put your edits in a backup
    #[arg(long, group = "repair")]
    force: bool,
    /// Record your edits in the lock
    #[arg(long, group = "repair")]
    accept: bool,
    /// Take over the skills that npm's `skills` installed [default FILE: skills-lock.json]
    #[arg(long, value_name = "FILE", group = "repair")]
    import: Option<Option<PathBuf>>,
    /// Copy into a host's own folder, instead of linking
    #[arg(long)]
    copy: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    consent: Consent,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let mut site = arguments.scope.open(context, output)?;
    let hosts = hosts_for(&site, context)?;
    let repairs = [
        (arguments.check, Repair::Check),
        (arguments.force, Repair::Force),
        (arguments.accept, Repair::Accept),
    ];
    let repair =
        repairs.into_iter().find_map(|(is_chosen, repair)| is_chosen.then_some(repair)).unwrap_or_default();
    let plan = if let Some(file) = &arguments.import {
        let file =
            file.as_ref().map(|file| context.environment.resolve(file)).or_else(|| site.foreign_lock());
        let file = file.ok_or_else(|| {
            Failure::unusable("there is no skills-lock.json here", "give its path: --import FILE")
        })?;
        output.while_waiting("fetching", || site.plan_import(&file, &hosts)).map_err(Failure::from_reason)?
    } else {
        if let Some(file) = site.foreign_lock().filter(|_| !site.lock_file().exists()) {
            output.fact(&output.place(&file, None), "take over its skills with `jeito sync --import`")?;
        }
        output.while_waiting(if arguments.check { "reading" } else { "fetching" }, || {
            site.plan_sync(repair, &context.chosen_hosts, &hosts, arguments.copy)
        })
    };
    let mode = if arguments.check { Mode::Check } else { arguments.scope.mode(Mode::Apply) };
    carry_out(&mut site, plan, &arguments.consent, mode, context, output)
}
