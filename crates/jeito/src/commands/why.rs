//! `jeito why`: one skill's way from the disk to each host's model.

use std::io::{self, Write};

use clap::Args;
use jeito_check::{Answer, Diagnosis, Finding, Forecast, Journey, Outcome, Safety, Severity, Step, Survey};
use jeito_core::Rule;
use jeito_route::Verdict;
use serde_json::{Value, json};

use super::check::json::JsonFinding;
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{one_line, some_of, wrapped};
use crate::output::{BAD, BOLD, DIM, GOOD, JsonPath, Output, WARN};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's name or path
    skill: String,
    /// Also predict whether it fires on this request
    prompt: Vec<String>,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let survey = Survey::new(&context.environment, &context.judged_hosts()?, &[]);
    let answer = survey.why(&arguments.skill, &Config::find(&context.environment)?.policy);
    if let Some(reason) = answer.as_ref().err().filter(|_| output.is_json) {
        output.json(&json!({ "did_you_mean": null, "skills": [], "error": reason }))?;
    }
    let mut answer = answer?;
    if !arguments.prompt.is_empty() {
        survey.forecast(&mut answer, &arguments.prompt.join(" "));
    }
    if output.is_json {
        output.json(&json(&answer))?;
    } else {
        if let Some(name) = &answer.corrected {
            output
                .paragraph(0, &format!("No skill is called `{}`. Did you mean `{name}`?", arguments.skill))?;
        }
        for (index, diagnosis) in answer.diagnoses.iter().enumerate() {
            if index > 0 || answer.corrected.is_some() {
                writeln!(output.stdout)?;
            }
            write(diagnosis, output)?;
        }
    }
    if answer.corrected.is_some() { Err(Failure::Reported) } else { Ok(()) }
}

fn write(diagnosis: &Diagnosis, output: &mut Output) -> io::Result<()> {
    let (paint, place) = (output.paint, output.place(&diagnosis.path, None));
    writeln!(
        output.stdout,
        "{}  {place}  {}",
        paint.with(BOLD, one_line(&diagnosis.name)),
        paint.with(DIM, diagnosis.scope)
    )?;
    for journey in &diagnosis.journeys {
        let omits = |finding: &Finding| {
            finding.rule == Rule::DescriptionsOmitted.name() && finding.hosts.contains(&journey.host)
        };
        write_journey(journey, diagnosis.other_findings.iter().any(omits), output)?;
    }
    if !diagnosis.other_findings.is_empty() {
        writeln!(output.stdout, "\n{}", paint.with(BOLD, "also"))?;
    }
    for finding in &diagnosis.other_findings {
        writeln!(
            output.stdout,
            "  {}",
            paint
                .with(if finding.severity == Severity::Advice { DIM } else { WARN }, finding.severity.name())
        )?;
        write_finding(finding, output)?;
    }
    Ok(())
}

fn write_journey(journey: &Journey, is_name_only: bool, output: &mut Output) -> io::Result<()> {
    let paint = output.paint;
    let first =
        |outcome| journey.steps.iter().find(|step| step.outcome == outcome).map(|step| step.stage.title());
    let (style, verdict) = match (first(Outcome::Stopped), first(Outcome::Flawed)) {
        (Some(stage), _) => (BAD, format!("stops at \"{stage}\"")),
        (None, Some(_)) => (WARN, "reaches the model, but not as meant".to_owned()),
        (None, None) if is_name_only => {
            (WARN, "reaches the model by name only: this host sends no descriptions".to_owned())
        }
        (None, None) => (GOOD, "reaches the model".to_owned()),
    };
    writeln!(output.stdout, "\n{}: {}", paint.with(BOLD, journey.host), paint.with(style, verdict))?;
    // Steps with nothing to say share a line.
    for steps in journey.steps.chunk_by(|a, b| a.findings.is_empty() && a.outcome == b.outcome) {
        let (style, mark) = match steps[0].outcome {
            Outcome::Passed => (GOOD, "✓"),
            Outcome::Flawed => (WARN, "!"),
            Outcome::Stopped => (BAD, "✗"),
            Outcome::NotReached => (DIM, "-"),
        };
        let titles: Vec<&str> = steps.iter().map(|step| step.stage.title()).collect();
        let room = Output::columns().map_or(usize::MAX, |columns| columns.saturating_sub(4));
        writeln!(
            output.stdout,
            "  {} {}",
            paint.with(style, mark),
            wrapped(&titles.join(", "), room).join("\n    ")
        )?;
        steps[0].findings.iter().try_for_each(|finding| write_finding(finding, output))?;
    }
    writeln!(
        output.stdout,
        "  {}",
        paint.with(
            DIM,
            if journey.line.is_empty() { "the model sees nothing of it" } else { "the model sees:" }
        )
    )?;
    for line in journey.line.lines() {
        writeln!(output.stdout, "    {}", one_line(line))?;
    }
    let call = match &journey.user_call {
        Ok(call) if first(Outcome::Stopped).is_some() => format!("{call} still works"),
        Ok(call) => format!(
            "{call} works: if that gives a good result, the body is fine and only activation is at fault"
        ),
        Err(why_not) => why_not.clone(),
    };
    output.paragraph(2, &call)?;
    journey.forecast.iter().try_for_each(|forecast| write_forecast(forecast, output))
}

fn write_forecast(forecast: &Forecast, output: &mut Output) -> io::Result<()> {
    let (paint, verdict) = (output.paint, forecast.verdict);
    let style = match verdict {
        Verdict::Fires => GOOD,
        Verdict::Unsure => WARN,
        Verdict::Silent => BAD,
    };
    let caveat = format!("({:.2}; a proxy that goes by words, not a model)", forecast.probability);
    writeln!(
        output.stdout,
        "  on this prompt: {} {}",
        paint.with(style, verdict.name()),
        paint.with(DIM, caveat)
    )?;
    let words = |label: &str, words: &[String]| {
        (!words.is_empty()).then(|| format!("{label} {}", some_of(words.iter().map(String::as_str), 8)))
    };
    let lines = [
        forecast.rival.as_ref().map(|rival| format!("`{rival}` takes it")),
        words("it matches on", &forecast.matched),
        words("the description lacks", &forecast.missing).filter(|_| verdict != Verdict::Fires),
    ];
    lines.iter().flatten().try_for_each(|line| output.paragraph(4, line))
}

fn write_finding(finding: &Finding, output: &mut Output) -> io::Result<()> {
    let line = finding.excerpt.as_ref().map(|_| format!("line {}: ", finding.line)).unwrap_or_default();
    output.paragraph(4, &format!("{line}{} [{}]", finding.message, finding.rule))?;
    let fix = if finding.fix() == Some(Safety::Safe) { " (`jeito check --fix` does it)" } else { "" };
    output.paragraph(4, &format!("help: {}{fix}", finding.hint))
}

fn json(answer: &Answer) -> Value {
    let findings = |findings: &[Finding]| json!(findings.iter().map(JsonFinding::from).collect::<Vec<_>>());
    let step = |step: &Step| json!({ "step": step.stage, "outcome": step.outcome, "findings": findings(&step.findings) });
    let journey = |journey: &Journey| {
        json!({
            "host": journey.host,
            "stops_at": journey.steps.iter().find(|step| step.outcome == Outcome::Stopped).map(|step| step.stage),
            "steps": journey.steps.iter().map(step).collect::<Vec<_>>(),
            "line": journey.line,
            "prompt": journey.forecast,
            "user_call": journey.user_call.as_ref().ok(),
            "user_call_refusal": journey.user_call.as_ref().err(),
        })
    };
    let skills = answer.diagnoses.iter().map(|diagnosis| {
        json!({
            "name": diagnosis.name,
            "path": JsonPath(&diagnosis.path),
            "scope": diagnosis.scope,
            "hosts": diagnosis.journeys.iter().map(journey).collect::<Vec<_>>(),
            "findings": findings(&diagnosis.other_findings),
        })
    });
    json!({ "did_you_mean": answer.corrected, "skills": skills.collect::<Vec<_>>() })
}
