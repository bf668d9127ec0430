//! Trigger tests for people: a line per skill, and under it the prompts that need a look.

use std::io::{self, Write};

use jeito_trigger::{Case, Source, Status, Verdict};

use super::Report;
use crate::output::text::{clip, counted, one_line, some_of};
use crate::output::{BAD, BOLD, DIM, GOOD, Output, WARN};

/// How many prompts of one skill are shown as advice, without `--all`.
const MOST_ADVICE: usize = 5;

pub(super) fn caveat(cases: &[Case]) -> Option<&'static str> {
    let text = "Offline verdicts are a proxy: they go by words, not by meaning. `--live` asks a real model.";
    cases.iter().any(|case| case.source == Source::Proxy).then_some(text)
}

/// What happened to a prompt, and why.
pub(super) fn account(case: &Case, report: &Report) -> String {
    let wanted = if case.should_trigger { "should fire" } else { "should stay silent" };
    let mut parts = vec![match (&case.tally, case.probability, &case.reason) {
        (_, None, Some(reason)) => return format!("no verdict: {reason}"),
        (None, _, Some(reason)) => return format!("{wanted}; the model cannot see the skill: {reason}"),
        (Some(tally), ..) => {
            let failed =
                if tally.errors > 0 { format!(" ({} more failed)", tally.errors) } else { String::new() };
            format!(
                "{wanted}; fired in {} of {}{failed}",
                tally.triggered,
                counted(tally.runs as usize, "run")
            )
        }
        (None, probability, None) => {
            let before = case
                .baseline
                .filter(|_| case.status == Status::Regression)
                .map(|before| format!(", was {before:.2}"));
            format!(
                "{wanted}; {} ({:.2}{})",
                case.verdict.name(),
                probability.unwrap_or_default(),
                before.unwrap_or_default()
            )
        }
    }];
    if !case.is_right() || case.status == Status::Regression {
        let (label, words) = if case.should_trigger {
            (
                if case.is_name_only {
                    "the model sees only the name, which lacks"
                } else {
                    "the description lacks"
                },
                &case.missing,
            )
        } else {
            ("it matches on", &case.matched)
        };
        parts.extend(
            case.rival.as_ref().filter(|_| case.should_trigger).map(|rival| format!("`{rival}` takes it")),
        );
        parts.extend(
            (!words.is_empty()).then(|| format!("{label} {}", some_of(words.iter().map(String::as_str), 6))),
        );
    }
    if case.source == Source::Proxy && report.fails(case) && (case.is_stale || report.is_replay) {
        parts.push(if case.is_stale { "its recording is stale" } else { "it has no recording" }.to_owned());
    }
    parts.join("; ")
}

pub(super) fn write(report: &Report, output: &mut Output) -> io::Result<()> {
    for cases in report.cases.chunk_by(|a, b| a.host == b.host && a.path == b.path) {
        write_skill(cases, report, output)?;
    }
    let count = |test: &dyn Fn(&Case) -> bool| report.cases.iter().filter(|case| test(case)).count();
    let failures = [
        (Status::Regression, "regressed"),
        (Status::Miss, "missed by the model"),
        (Status::Unseen, "for a skill that the model cannot see"),
    ];
    let failures = failures.map(|(status, words)| (count(&|case| case.status == status), words));
    let failures: Vec<String> = failures
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, words)| format!("{count} {words}"))
        .collect();
    if !report.cases.is_empty() {
        let failed = if failures.is_empty() { String::new() } else { format!("; {}", failures.join(", ")) };
        let (prompts, failed) = (counted(report.cases.len(), "prompt"), output.paint.with(BAD, failed));
        output.summary(&format!("\n{prompts}: {}{failed}.", scores(report.cases)))?;
    }
    let (stale, recorded) = (count(&|case| case.is_stale), count(&|case| case.source == Source::Recorded));
    let new = count(&|case| case.source == Source::Proxy && case.baseline.is_none() && case.reason.is_none());
    let notes = [
        caveat(report.cases).map(str::to_owned),
        (recorded > 0)
            .then(|| format!("{} replayed from a model's recorded runs.", counted(recorded, "verdict"))),
        (stale > 0).then(|| {
            format!(
                "{} stale, since the catalog or the model has changed: record again with `--live`.",
                counted(stale, "recorded verdict")
            )
        }),
        (new > 0 && report.has_baseline)
            .then(|| format!("{} not in the baseline: add them with `--accept`.", counted(new, "prompt"))),
        (new > 0 && !report.has_baseline).then(|| {
            "There is no baseline, so nothing can regress: write one with `--accept`, and commit it."
                .to_owned()
        }),
        (count(&|case| matches!(case.status, Status::Regression | Status::Miss)) > 0)
            .then(|| "Reword the descriptions, or if this is meant, run with `--accept`.".to_owned()),
    ];
    notes.iter().flatten().try_for_each(|note| output.paragraph(0, note))
}

fn scores(cases: &[Case]) -> String {
    let count = |test: fn(&Case) -> bool| cases.iter().filter(|case| test(case)).count();
    let others = [
        (count(|case| case.verdict == Verdict::Unsure), "unsure"),
        (count(Case::is_wrong), "not"),
        (count(|case| case.verdict == Verdict::Error), "without a verdict"),
    ];
    let others =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!(", {count} {words}"));
    others.fold(format!("{} as labelled", count(Case::is_right)), |text, more| text + &more)
}

/// How often a model called the skill, on the prompts with this label.
fn rate(cases: &[Case], should_trigger: bool) -> Option<u32> {
    let tallies = cases
        .iter()
        .filter(|case| case.should_trigger == should_trigger && case.probability.is_some())
        .filter_map(|case| case.tally.as_ref());
    let (triggered, runs) = tallies.fold((0_u32, 0_u32), |(triggered, runs), tally| {
        (triggered.saturating_add(tally.triggered), runs.saturating_add(tally.runs))
    });
    triggered.saturating_mul(100).checked_div(runs)
}

fn write_skill(cases: &[Case], report: &Report, output: &mut Output) -> io::Result<()> {
    let (paint, first) = (output.paint, &cases[0]);
    let rates = [(true, "where it should"), (false, "where it should not")]
        .map(|(label, words)| Some(format!("{}% {words}", rate(cases, label)?)));
    let rates =
        Some(rates.into_iter().flatten().collect::<Vec<_>>().join(" and ")).filter(|rates| !rates.is_empty());
    let rates = rates.map(|rates| format!("; fires {rates}")).unwrap_or_default();
    let skill = paint.with(BOLD, one_line(&first.skill));
    output.summary(&format!("{skill} on {}: {}{rates}", first.host, scores(cases)))?;
    if let Some(reason) =
        cases.iter().find(|case| case.status == Status::Unseen).and_then(|case| case.reason.as_ref())
    {
        writeln!(
            output.stdout,
            "  {} the model cannot see {}",
            paint.with(BAD, "✗"),
            output.place(&first.path, None)
        )?;
        output.paragraph(4, &format!("{} [{}]", reason.message, reason.rule))?;
        return output.paragraph(4, &format!("help: {}", reason.hint));
    }
    let mut shown: Vec<&Case> = cases
        .iter()
        .filter(|case| {
            // An unsure verdict that was accepted is no news.
            let is_news = case.status != Status::Pass && (case.baseline.is_none() || case.is_wrong());
            report.arguments.all || report.fails(case) || is_news
        })
        .collect();
    shown.sort_by_key(|case| (!report.fails(case), !case.is_wrong(), case.is_right()));
    let room = if report.arguments.all {
        shown.len()
    } else {
        shown.iter().filter(|case| report.fails(case)).count() + MOST_ADVICE
    };
    for case in shown.iter().take(room) {
        let (style, mark) = match case.status {
            _ if report.fails(case) => (BAD, "✗"),
            Status::Pass => (GOOD, "✓"),
            _ if case.is_wrong() => (WARN, "!"),
            _ => (DIM, "?"),
        };
        let width = Output::columns().map_or(200, |columns| columns.saturating_sub(4).max(20));
        writeln!(output.stdout, "  {} {}", paint.with(style, mark), clip(&one_line(&case.query), width))?;
        output.paragraph(4, &account(case, report))?;
    }
    if shown.len() > room {
        writeln!(
            output.stdout,
            "  {}",
            paint.with(DIM, format_args!("and {} more; `--all` shows them", shown.len() - room))
        )?;
    }
    Ok(())
}
