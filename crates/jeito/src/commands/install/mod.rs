//! `add`, `update`, `sync` and `remove`. Each makes a plan; showing it, getting consent and applying it are shared.

pub(crate) mod add;
mod consent;
pub(crate) mod remove;
mod show;
pub(crate) mod sync;
pub(crate) mod update;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use jeito_core::Host;
use jeito_share::{Change, Plan, Sighting, Site};

use self::consent::Consent;
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::counted;

#[derive(Args)]
struct Scope {
    /// Your personal skills, in place of the project's
    #[arg(long, short)]
    global: bool,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Scope {
    fn open(&self, context: &Context, output: &mut Output) -> Result<Site, Failure> {
        let site = Site::open(&context.environment, self.global).map_err(Failure::from_reason)?;
        if let Some(rescue) = &site.recovered {
            let kept = if rescue.exists() {
                format!("; what it replaced is in {}", output.place(rescue, None))
            } else {
                String::new()
            };
            output.fact("recovered", &format!("an interrupted run is now finished{kept}"))?;
        }
        Ok(site)
    }

    /// `mode`, unless this is a dry run.
    fn mode(&self, mode: Mode) -> Mode {
        if self.dry_run { Mode::Show } else { mode }
    }
}

/// The hosts to install for. A lock's come before any guess, so that every clone of a project ends up alike.
fn hosts_for(site: &Site, context: &Context) -> Result<Vec<Host>, Failure> {
    let is_stated = !context.chosen_hosts.is_empty() || !Config::find(&context.environment)?.hosts.is_empty();
    let locked = site.hosts();
    if is_stated || locked.is_empty() { context.judged_hosts_with(Vec::new) } else { Ok(locked) }
}

/// What is done with a plan.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Apply,
    /// As `Apply`, after one last question on a terminal.
    Confirm,
    Show,
    /// As `Show`, and any change is a failure.
    Check,
}

impl Mode {
    fn applies(self) -> bool {
        matches!(self, Self::Apply | Self::Confirm)
    }
}

/// What became of a plan.
struct Outcome {
    mode: Mode,
    /// Its changes are those that had consent.
    plan: Plan,
    declined: Vec<Change>,
    backups: Vec<PathBuf>,
    sightings: Vec<Sighting>,
}

fn carry_out(
    site: &mut Site,
    mut plan: Plan,
    consent: &Consent,
    mode: Mode,
    context: &Context,
    output: &mut Output,
) -> Result<(), Failure> {
    let mut declined = Vec::new();
    for change in std::mem::take(&mut plan.changes) {
        if !output.is_json {
            show::change(&change, mode.applies(), output)?;
        }
        match if mode.applies() { consent.refusal(&change, output)? } else { None } {
            None => plan.changes.push(change),
            Some(reason) => {
                plan.refused.push((change.name.clone(), reason));
                declined.push(change);
            }
        }
    }
    show::cost(&plan.changes, site, output)?;
    if mode == Mode::Confirm
        && !plan.changes.is_empty()
        && !context.says_yes
        && output.confirm(&format!("Install {}?", counted(plan.changes.len(), "skill")))? == Some(false)
    {
        output.fact("declined", "nothing was installed")?;
        return Err(Failure::Reported);
    }
    output.stdout.flush()?;
    let applied = if mode.applies() { &plan.changes[..] } else { &[] };
    let backups = output.while_waiting("writing", || site.apply(applied)).map_err(Failure::from_reason)?;
    let sightings =
        output.while_waiting("asking each host's profile", || sightings(site, applied, &plan.unchanged));

    let has_failed = !plan.refused.is_empty()
        || sightings.iter().any(|it| it.is_chosen && it.is_exposed())
        || (mode == Mode::Check && !plan.changes.is_empty());
    show::outcome(&Outcome { mode, plan, declined, backups, sightings }, site, output)?;
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

/// What each host makes of the skills that changed, and which of the others it exposes.
fn sightings(site: &Site, applied: &[Change], unchanged: &[String]) -> Vec<Sighting> {
    let applied: Vec<&str> = applied.iter().map(|change| change.name.as_str()).collect();
    let unchanged: Vec<&str> = unchanged.iter().map(String::as_str).collect();
    let mut sightings = site.confirm(&applied);
    sightings.extend(site.confirm(&unchanged).into_iter().filter(Sighting::is_exposed));
    sightings.sort_by_key(|sighting| sighting.host);
    sightings
}
