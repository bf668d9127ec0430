//! `jeito audit`: what skills can do to this machine, and what in them deserves a look.

mod chosen;
pub(crate) mod inventory;
mod json;
mod row;
pub(crate) mod suppress;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jeito_audit::{Audit, Finding, Severity};
use rayon::prelude::*;

use self::chosen::Chosen;
use self::suppress::Suppressions;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::remark::Format;
use crate::output::text::{counted, grouped, one_line, some_of, width};
use crate::output::{BOLD, DIM, Output, github, sarif};

#[derive(Args)]
pub(crate) struct Arguments {
    /// Audit the skills at any depth under these, or the installed ones of these names [default: all installed]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on a finding of this severity or above
    #[arg(long, value_name = "LEVEL", default_value = "high", value_parser = level_parser())]
    fail_on: Threshold,
    /// Show only what is new since the version at PATH, and fail on a new power too
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Show every power and the low findings, which are otherwise only counted
    #[arg(long)]
    all: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

/// `None` never fails.
#[derive(Clone, Copy)]
struct Threshold(Option<Severity>);

fn level_parser() -> impl TypedValueParser<Value = Threshold> {
    PossibleValuesParser::new(Severity::ALL.iter().map(|level| level.name()).chain(["never"]))
        .map(|name| Threshold(Severity::ALL.iter().copied().find(|level| level.name() == name)))
}

struct Audited {
    skill: Chosen,
    audit: Audit,
    /// With the user's reason for each.
    suppressed: Vec<(Finding, String)>,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let skills = chosen::find(&arguments.paths, context)?;
    let older = arguments
        .against
        .as_ref()
        .map(|path| chosen::find(std::slice::from_ref(path), context))
        .transpose()?;
    let namesakes = chosen::by_folder(older.as_deref().unwrap_or_default());
    let given = arguments.paths.iter().map(|path| context.environment.resolve(path));
    let audited: Vec<PathBuf> = given.chain(skills.iter().map(|skill| skill.root.clone())).collect();
    let suppressions = Suppressions::in_force(context, &audited, output)?;
    let is_alone = skills.len() == 1;
    let audit_one = |skill: Chosen| {
        let mut audit = jeito_audit::audit(&skill.root);
        let earlier = match older.as_deref() {
            Some([only]) if is_alone => Some(only),
            _ => skill.counterpart(&namesakes),
        };
        if let Some(earlier) = earlier.map(|earlier| jeito_audit::audit(&earlier.root)) {
            let powers = audit.new_powers(&earlier).into_iter().cloned().collect();
            let findings = audit.new_findings(&earlier).into_iter().cloned().collect();
            audit = Audit { powers, findings, ..audit };
        }
        let suppressed = suppressions.take_from(&mut audit, skill.dir());
        Audited { skill, audit, suppressed }
    };
    let results: Vec<Audited> = skills.into_par_iter().map(audit_one).collect();

    // What makes the command fail is always shown.
    let shows_low = arguments.all || arguments.fail_on.0 == Some(Severity::Low);
    let least = if shows_low { Severity::Low } else { Severity::Medium };
    let remarks = || {
        let of_all = results.iter().flat_map(|Audited { skill, audit, suppressed }| {
            let set_aside = suppressed.iter().map(|(finding, reason)| (finding, Some(reason.as_str())));
            let all = audit.findings.iter().map(|finding| (finding, None)).chain(set_aside);
            all.filter(|(finding, _)| finding.severity >= least)
                .map(|(finding, reason)| inventory::remark(skill.dir(), finding, reason))
        });
        of_all.collect::<Vec<_>>()
    };
    let root = context.environment.project_root();
    match if output.is_json { Format::Json } else { arguments.format } {
        Format::Text => text(&results, arguments.against.as_deref(), shows_low, output)?,
        Format::Json => json::write(&results, output)?,
        Format::Sarif => sarif::write(&remarks(), &root, output)?,
        Format::Github => github::write(&remarks(), &root, output)?,
    }
    let fails = |level| {
        results.iter().any(|Audited { audit, .. }| {
            audit.findings.iter().any(|finding| finding.severity >= level)
                || (older.is_some() && !audit.powers.is_empty())
        })
    };
    if arguments.fail_on.0.is_some_and(fails) { Err(Failure::Reported) } else { Ok(()) }
}

fn text(results: &[Audited], against: Option<&Path>, is_whole: bool, output: &mut Output) -> io::Result<()> {
    let paint = output.paint;
    let is_empty = |result: &&Audited| result.audit == Audit::default() && result.suppressed.is_empty();
    for Audited { skill, audit, suppressed } in results.iter().filter(|result| !is_empty(result)) {
        let place = output.place(&skill.root, None);
        let name = one_line(&skill.name);
        let fits = Output::columns().is_none_or(|columns| width(&name) + 2 + width(&place) <= columns);
        writeln!(
            output.stdout,
            "{}{}{}",
            paint.with(BOLD, name),
            if fits { "  " } else { "\n" },
            paint.with(DIM, place)
        )?;
        inventory::write(skill.dir(), audit, is_whole, output)?;
        for (finding, reason) in suppressed {
            inventory::remark(skill.dir(), finding, Some(reason)).write(None, "", output)?;
        }
    }
    summary(results, against, output)
}

fn summary(results: &[Audited], against: Option<&Path>, output: &mut Output) -> io::Result<()> {
    let findings = || results.iter().flat_map(|result| &result.audit.findings);
    let counts: Vec<String> = Severity::ALL
        .iter()
        .rev()
        .map(|&level| (findings().filter(|finding| finding.severity == level).count(), level.name()))
        .filter(|(count, _)| *count > 0)
        .map(|(count, level)| format!("{} {level}", grouped(count)))
        .collect();
    let new = if against.is_some() { "new " } else { "" };
    let verdict = if counts.is_empty() {
        format!("no {new}findings")
    } else {
        format!("{} ({})", counted(findings().count(), &format!("{new}finding")), counts.join(", "))
    };
    let powers =
        counted(results.iter().map(|result| result.audit.powers.len()).sum(), &format!("{new}power"));
    let unread = match results.iter().map(|result| result.audit.unread.len()).sum() {
        0 => String::new(),
        count => format!(", {} not read in full", counted(count, "file")),
    };
    let since = against.map(|path| format!(" against {}", output.place(path, None))).unwrap_or_default();
    output
        .paragraph(0, &format!("{}{since}: {powers}, {verdict}{unread}", counted(results.len(), "skill")))?;
    let is_grave = |result: &&Audited| result.audit.findings.iter().any(|it| it.severity >= Severity::High);
    let grave = some_of(results.iter().filter(is_grave).map(|result| result.skill.name.as_str()), 5);
    if results.len() > 1 && !grave.is_empty() {
        output.paragraph(0, &format!("Look first at {grave}."))?;
    }
    let more = findings()
        .max_by_key(|finding| finding.severity)
        .map(|worst| format!(" For more on a rule: jeito explain {}", worst.rule));
    output.paragraph(
        0,
        &format!("An audit lists what it recognises, and can miss things.{}", more.unwrap_or_default()),
    )
}
