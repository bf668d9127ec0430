//! `add`, `update`, `sync` and `remove`. Each makes a plan; showing it, getting consent and applying it are shared.

pub(crate) mod add;
pub(crate) mod remove;
mod show;
pub(crate) mod sync;
pub(crate) mod update;

use clap::Args;
use jeito_core::{Reason, Rule};
use jeito_share::{Action, Change, Plan, Review, Site};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::counted;
use crate::output::{JsonPath, Output};

#[derive(Args)]
struct Scope {
    /// Your personal skills, in place of the project's
    #[arg(long, short)]
    global: bool,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// What `--yes` does not give.
#[derive(Args, Default)]
struct Consent {
    /// Install in spite of a high or critical finding
    #[arg(long)]
    accept_findings: bool,
    /// Update although that brings new powers
    #[arg(long)]
    accept_powers: bool,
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
}

impl Consent {
    fn given(&self, change: &Change, output: &mut Output) -> Result<Result<(), Reason>, Failure> {
        let needs = |test: fn(&Review) -> bool| change.review.as_ref().is_some_and(test);
        let questions = [
            (
                needs(Review::has_high_finding) && !self.accept_findings,
                "has a high finding",
                "--accept-findings",
            ),
            (
                needs(Review::has_new_powers) && !self.accept_powers,
                "would gain new powers",
                "--accept-powers",
            ),
        ];
        let mut withheld = Vec::new();
        for (_, cause, flag) in questions.into_iter().filter(|(is_needed, ..)| *is_needed) {
            let question = format!("`{}` {cause}. Install it all the same?", output.brief(&change.name));
            if !withheld.is_empty() || output.confirm(&question)? != Some(true) {
                withheld.push((cause, flag));
            }
        }
        let (causes, flags): (Vec<&str>, Vec<&str>) = withheld.into_iter().unzip();
        let fate = if change.action == Action::Add { "it is not installed" } else { "it is left as it is" };
        let refusal = || {
            Reason::new(
                Rule::NeedsConsent,
                format!("it {}, so {fate}", causes.join(" and ")),
                format!("read the above, and if you agree, pass {}", flags.join(" ")),
            )
        };
        Ok(if causes.is_empty() { Ok(()) } else { Err(refusal()) })
    }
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

fn carry_out(
    site: &mut Site,
    mut plan: Plan,
    consent: &Consent,
    mode: Mode,
    context: &Context,
    output: &mut Output,
) -> Result<(), Failure> {
    let applies = matches!(mode, Mode::Apply | Mode::Confirm);
    let (mut agreed, mut declined) = (Vec::new(), Vec::new());
    for change in std::mem::take(&mut plan.changes) {
        if !output.is_json {
            show::change(&change, applies, output)?;
        }
        match if applies { consent.given(&change, output)? } else { Ok(()) } {
            Ok(()) => agreed.push(change),
            Err(reason) => {
                plan.refused.push((change.name.clone(), reason));
                declined.push(change);
            }
        }
    }
    show::cost(&agreed, context, output)?;
    if mode == Mode::Confirm
        && !agreed.is_empty()
        && !context.says_yes
        && output.confirm(&format!("Install {}?", counted(agreed.len(), "skill")))? == Some(false)
    {
        output.fact("declined", "nothing was installed")?;
        return Err(Failure::Reported);
    }
    let backups = if applies { site.apply(&agreed).map_err(Failure::from_reason)? } else { Vec::new() };
    let names: Vec<&str> = agreed.iter().map(|change| change.name.as_str()).filter(|_| applies).collect();
    let names = if mode == Mode::Check { plan.unchanged.iter().map(String::as_str).collect() } else { names };
    let mut sightings = site.confirm(&names);
    // A check is about drift, and about what that would expose.
    sightings.retain(|it| {
        mode != Mode::Check || it.fault.as_ref().is_some_and(|fault| fault.rule == Rule::UserOnly)
    });
    if output.is_json {
        let refused = plan.refused.iter().map(|(name, reason)| json!({ "name": name, "rule": reason.rule, "message": reason.message, "hint": reason.hint }));
        let seen = sightings.iter().map(|it| json!({ "name": it.name, "host": it.host, "fault": it.fault }));
        output.json(&json!({
            "applied": applies && (!agreed.is_empty() || plan.refused.is_empty()),
            "lock": JsonPath(&site.lock_file()),
            "changes": agreed,
            "declined": declined,
            "unchanged": plan.unchanged,
            "notes": plan.notes,
            "refused": refused.collect::<Vec<_>>(),
            "backups": backups.iter().map(|path| JsonPath(path)).collect::<Vec<_>>(),
            "hosts": seen.collect::<Vec<_>>(),
        }))?;
    } else {
        show::outcome(&agreed, &plan, &sightings, mode, output)?;
    }
    plan.notes.iter().try_for_each(|note| output.fact("note", note))?;
    backups
        .iter()
        .try_for_each(|backup| output.fact("your earlier files are kept in", &output.place(backup, None)))?;
    for (sighting, fault) in
        sightings.iter().filter_map(|sighting| Some((sighting, sighting.fault.as_ref()?)))
    {
        output.warning(Some(format!("`{}` on {}", sighting.name, sighting.host)), fault)?;
    }
    for (name, reason) in &plan.refused {
        output.failure(&format!("`{name}`"), reason)?;
    }
    let is_exposed = sightings
        .iter()
        .filter(|sighting| sighting.is_chosen)
        .filter_map(|sighting| sighting.fault.as_ref())
        .any(|fault| fault.rule == Rule::UserOnly);
    if plan.refused.is_empty() && !is_exposed && (mode != Mode::Check || agreed.is_empty()) {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}
