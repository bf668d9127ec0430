//! `jeito test`: whether skills fire on their labelled prompts.

mod junit;
mod text;

use std::collections::HashSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use jeito_agent::{Client, ErrorKind, Protocol};
use jeito_core::{Host, Reason, Rule, hold_folder};
use jeito_trigger::{Baseline, Case, Live, Plan, Selection, Source};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::some_of;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct Arguments {
    /// Names or paths [default: every skill of the project that has prompts]
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Take the prompts from FILE, in place of those beside the skill
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Write these verdicts to the baseline, which later runs must not fall below
    #[arg(long)]
    accept: bool,
    /// The baseline's file [default: jeito-baseline.json at the project's root]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also fail where the proxy is confident and disagrees with the label, and on a stale recording
    #[arg(long)]
    strict: bool,
    /// Show every prompt, and not only those that need a look
    #[arg(long)]
    all: bool,
    /// The form of the report
    #[arg(long, default_value = "text", conflicts_with = "json")]
    format: Format,
    /// Ask a real model and record its verdicts; with none set up, require fresh recordings
    #[arg(long, help_heading = "With a model")]
    live: bool,
    /// Runs for each prompt
    #[arg(long, value_name = "N", default_value_t = 3, requires = "live", help_heading = "With a model", value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// Runs at once
    #[arg(long, value_name = "N", default_value_t = 8, requires = "live", help_heading = "With a model", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// The most requests in all
    #[arg(long, value_name = "N", default_value_t = 500, requires = "live", help_heading = "With a model")]
    max_requests: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

/// A finished run, for one of the formats to show.
struct Report<'a> {
    plan: &'a Plan,
    cases: &'a [Case],
    arguments: &'a Arguments,
    has_baseline: bool,
    /// Whether every verdict must be a model's, from a recording.
    is_replay: bool,
}

impl Report<'_> {
    fn fails(&self, case: &Case) -> bool {
        let lacks_recording = self.is_replay && case.source == Source::Proxy && case.reason.is_none();
        case.status.fails()
            || lacks_recording
            || (self.arguments.strict && (case.is_stale || (case.source == Source::Proxy && case.is_wrong())))
    }
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let environment = &context.environment;
    let selection = Selection { skills: arguments.skills.clone(), queries: arguments.queries.clone() };
    let file = arguments
        .baseline
        .as_ref()
        .map_or_else(|| environment.project_root().join(Baseline::FILE), |file| environment.resolve(file));
    if arguments.baseline.is_some() && !file.exists() && !arguments.accept && !arguments.live {
        return Err(Failure::unusable(
            format!("there is no baseline {}", file.display()),
            "check the path, or write it with --accept",
        ));
    }
    let _turn = (file.parent().filter(|dir| dir.is_dir() && (arguments.accept || arguments.live)))
        .map(hold_folder)
        .transpose()
        .map_err(Failure::from_reason)?;
    let before = Baseline::read(&file).map_err(Failure::from_reason)?;
    let hosts = context.judged_hosts_with(|| before.hosts())?;
    let mut plan = Plan::new(environment, &hosts, &selection).map_err(Failure::from_reason)?;
    let mut cases = plan.predict();
    if arguments.queries.is_some()
        && cases.iter().any(|case| case.skill != cases[0].skill && case.host == cases[0].host)
    {
        return Err(Failure::unusable(
            "the prompts of --queries are for one skill, and there are several",
            "name that skill",
        ));
    }
    if cases.is_empty() && plan.faults.is_empty() {
        return Err(Failure::unusable(
            "no skill of the project has prompts to test",
            r#"beside a skill, write evals/eval_queries.json as [{"query": "…", "should_trigger": true}, …]"#,
        ));
    }
    let mut baseline = before.clone();
    let named = || context.discover(Host::Jeito).model(None, None).map(|model| model.id);
    let model = environment.model.as_ref().and_then(|_| named());
    let mut is_replay = false;
    match arguments.live.then(|| Client::from_variables(&environment.variables, environment.model.as_deref()))
    {
        Some(Ok(client)) => {
            let own =
                model.clone().or_else(|| if client.protocol() == Protocol::Claude { named() } else { None });
            let model = own
                .map_or_else(|| client.default_model(), Ok)
                .map_err(|error| Failure::unusable(error.message, error.hint))?;
            ask(
                &plan,
                &mut cases,
                &Live {
                    client,
                    model,
                    runs: arguments.runs,
                    jobs: arguments.jobs.into(),
                    max_requests: arguments.max_requests,
                },
            )?;
            baseline.record(&cases);
        }
        Some(Err(error)) => {
            baseline.judge(&mut cases, model.as_deref());
            is_replay = error.kind == ErrorKind::NotSetUp
                && cases.iter().any(|case| case.is_stale || case.source == Source::Recorded);
            is_replay.then_some(()).ok_or_else(|| Failure::unusable(error.message, error.hint))?;
        }
        None => {}
    }
    baseline.judge(&mut cases, model.as_deref());
    if arguments.accept {
        baseline.accept(&cases, arguments.queries.is_none());
        baseline.judge(&mut cases, model.as_deref());
    }
    account_for_untested(arguments, context, &hosts, &cases, &mut baseline, &mut plan);
    if baseline != before {
        let unwritable = |error| {
            Failure::unusable(
                format!("cannot write {}: {error}", file.display()),
                "give --baseline a place that you may write to",
            )
        };
        baseline.write(&file).map_err(unwritable)?;
    }

    let report =
        Report { plan: &plan, cases: &cases, arguments, has_baseline: baseline.has_accepted(), is_replay };
    let passed = plan.faults.is_empty() && !cases.iter().any(|case| report.fails(case));
    match arguments.format {
        Format::Junit if !output.is_json => junit::write(&report, output)?,
        Format::Text if !output.is_json => text::write(&report, output)?,
        _ => output.json(&json!({ "cases": cases, "passed": passed, "faults": plan.faults, "remarks": plan.remarks, "note": text::caveat(&cases) }))?,
    }
    plan.remarks.iter().try_for_each(|remark| output.warning(None, remark))?;
    plan.faults.iter().try_for_each(|fault| output.error(&fault.message, &fault.hint))?;
    if baseline != before {
        output.fact("wrote", &format!("{}; commit it", output.place(&file, None)))?;
    }
    if passed { Ok(()) } else { Err(Failure::Reported) }
}

/// A baseline guards nothing that is no longer tested, so that must not happen in silence.
fn account_for_untested(
    arguments: &Arguments,
    context: &Context,
    hosts: &[Host],
    cases: &[Case],
    baseline: &mut Baseline,
    plan: &mut Plan,
) {
    let tested: HashSet<&str> = cases.iter().map(|case| case.skill.as_str()).collect();
    let (is_whole, mut others) = (arguments.skills.is_empty() && arguments.queries.is_none(), Vec::new());
    for (host, skill) in baseline.untested(cases) {
        let is_judged = hosts.iter().any(|judged| judged.id() == host);
        let has_left_host = is_judged && tested.contains(skill.as_str());
        if arguments.accept && (has_left_host || (is_judged && is_whole)) {
            baseline.forget(&host, &skill);
        } else if has_left_host {
            let message = format!("`{skill}` is in the baseline for {host}, which no longer has it");
            plan.faults.push(Reason::new(
                Rule::Drift,
                message,
                "link it again with `jeito sync`, or run with --accept",
            ));
        } else if is_whole && (is_judged || context.chosen_hosts.is_empty()) {
            others.push(format!("{skill} on {host}"));
        }
    }
    if !others.is_empty() {
        let message =
            format!("in the baseline, and not tested: {}", some_of(others.iter().map(String::as_str), 5));
        let hint =
            "add its host to `hosts` in jeito.toml; if the skill or its prompts are gone, run with --accept";
        plan.remarks.push(Reason::new(Rule::Drift, message, hint));
    }
}

fn ask(plan: &Plan, cases: &mut [Case], live: &Live) -> Result<(), Failure> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {eta} left")
        .expect("the template is valid");
    let bar = ProgressBar::new(live.runs_for(cases) as u64).with_style(style);
    let outcome = plan.ask(cases, live, || bar.inc(1));
    bar.finish_and_clear();
    outcome.map_err(Failure::from_reason)
}
