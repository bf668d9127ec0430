//! `jeito check`: what is wrong with the skills, and the fixes.

pub(crate) mod compiler;
mod fixing;
pub(crate) mod json;

use std::path::PathBuf;

use clap::Args;
use jeito_check::{Finding, Safety, Severity, Standard, Survey};
use jeito_core::Host;
use jeito_publish::Destination;

use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::remark::{Format, Remark};
use crate::output::{Output, github, sarif};

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Arguments {
    /// Check the skills at any depth under these, or the installed ones of these names [default: all installed]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the safe fixes
    #[arg(long)]
    fix: bool,
    /// Print the fixes as a diff, and change nothing
    #[arg(long)]
    diff: bool,
    /// Also take the fixes that guess, or that let a skill do more
    #[arg(long = "unsafe-fixes", alias = "unsafe")]
    unsafe_fixes: bool,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Show the advice, which is otherwise only counted
    #[arg(long, alias = "all")]
    advice: bool,
    /// Give the verdict of the open specification, in place of the hosts'
    #[arg(long, conflicts_with_all = ["fix", "diff", "destination"])]
    spec: bool,
    /// Give the findings of `pack`, in place of the hosts'
    #[arg(long = "for", value_name = "DESTINATION", value_parser = super::pack::destinations(), conflicts_with_all = ["fix", "diff"])]
    destination: Option<Destination>,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
}

fn remark<'a>(finding: &'a Finding, suppression: Option<&'a str>) -> Remark<'a> {
    Remark {
        rule: finding.rule,
        level: finding.severity,
        label: finding.severity.name(),
        path: finding.path.clone(),
        line: finding.line,
        excerpt: finding.excerpt.as_ref(),
        message: &finding.message,
        hint: &finding.hint,
        suppression,
        properties: serde_json::json!({ "hosts": finding.hosts }),
    }
}

/// A finding as one sentence, for the formats that have no place for a hint.
pub(crate) fn sentence(finding: &Finding) -> String {
    remark(finding, None).sentence()
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let paths = context.existing(&arguments.paths)?;
    let standard =
        arguments.destination.map(|_| Standard::Upload).or(arguments.spec.then_some(Standard::Specification));
    // A standard cares for no host. Jeito's own finds the most.
    let hosts = if standard.is_some() { vec![Host::Jeito] } else { context.judged_hosts()? };
    let (policy, most) = (
        Config::find(&context.environment)?.policy,
        if arguments.unsafe_fixes { Safety::Unsafe } else { Safety::Safe },
    );
    let survey = || Survey::new(&context.environment, &hosts, &paths);
    if arguments.diff {
        return fixing::print_diff(&survey().repairs(&policy, most), context, output);
    }
    let (mut paths, mut has_failed) = (paths.clone(), false);
    if arguments.fix {
        has_failed = !fixing::apply(context, &hosts, &mut paths, &policy, most, output)?;
    }
    let survey = Box::leak(Box::new(Survey::new(&context.environment, &hosts, &paths)));
    let report = match (arguments.destination, standard) {
        (Some(destination), _) => jeito_publish::check(survey, destination, &policy),
        (None, Some(standard)) => survey.conform(standard, &policy),
        (None, None) => survey.check(&policy),
    };
    if report.skills == 0 && report.findings.is_empty() && !paths.is_empty() {
        let hint = "give a folder that has a SKILL.md at some depth";
        return Err(Failure::unusable(format!("there is no skill under {}", paths[0].display()), hint));
    }

    let judges = match standard {
        Some(Standard::Specification) => "the specification".to_owned(),
        Some(Standard::Upload) => "an upload".to_owned(),
        None => hosts.iter().map(|host| host.id()).collect::<Vec<_>>().join(", "),
    };
    let least = if arguments.advice { Severity::Advice } else { Severity::Warning };
    let shown: Vec<&Finding> = report.findings.iter().filter(|finding| finding.severity >= least).collect();
    let remarks = || -> Vec<Remark> {
        let suppressed = report.suppressed.iter().map(|(finding, reason)| remark(finding, Some(reason)));
        shown
            .iter()
            .map(|finding| remark(finding, None))
            .chain(suppressed.filter(|it| it.level >= least))
            .collect()
    };
    match if output.is_json { Format::Json } else { arguments.format } {
        Format::Text => compiler::write(&report, &shown, &judges, output)?,
        Format::Json => json::write(&report, if standard.is_some() { &[] } else { &hosts }, output)?,
        Format::Sarif => sarif::write(&remarks(), &context.environment.project_root(), output)?,
        Format::Github => github::write(&remarks(), &context.environment.project_root(), output)?,
    }
    let failing = if arguments.strict { Severity::Warning } else { Severity::Error };
    if has_failed {
        Err(Failure::unusable("some fixes could not be applied", "see the warnings above"))
    } else if report.findings.iter().any(|finding| finding.severity >= failing) {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}
