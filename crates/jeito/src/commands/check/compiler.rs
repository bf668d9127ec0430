//! Findings in a compiler's form: where, what happens, on which hosts, and what to do.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use jeito_check::{Finding, Report, Safety, Severity};

use crate::output::text::{counted, grouped, inert};
use crate::output::{BOLD, DIM, Output};

pub(crate) fn finding(finding: &Finding, output: &mut Output) -> io::Result<()> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Advice => Level::INFO.with_name("advice"),
    };
    let path = output.place(&finding.path, None);
    let mut group = Group::with_title(level.primary_title(output.brief(&finding.message)).id(finding.rule));
    let line = finding.excerpt.as_ref().map(|excerpt| (inert(&excerpt.text), excerpt.span.clone()));
    group = match &line {
        Some((text, span)) => group.element(
            Snippet::source(text.as_str())
                .line_start(finding.line)
                .path(path)
                .annotation(AnnotationKind::Primary.span(span.clone())),
        ),
        None if finding.line > 1 => group.element(Origin::path(path).line(finding.line)),
        None => group.element(Origin::path(path)),
    };
    let hosts: Vec<&str> = finding.hosts.iter().map(|host| host.id()).collect();
    let fix = match finding.fix() {
        Some(Safety::Safe) => " (--fix does it)",
        Some(Safety::Unsafe) => " (--fix --unsafe-fixes does it)",
        None => "",
    };
    let notes = (!hosts.is_empty()).then(|| Level::NOTE.with_name("on").message(hosts.join(", ")));
    group =
        group.elements(notes).element(Level::HELP.message(format!("{}{fix}", output.brief(&finding.hint))));
    let renderer = if output.paint.has_colour { Renderer::styled() } else { Renderer::plain() };
    writeln!(
        output.stdout,
        "{}\n",
        renderer.term_width(Output::columns().unwrap_or(140).max(40)).render(&[group])
    )
}

pub(super) fn write(
    report: &Report,
    shown: &[&Finding],
    judges: &str,
    output: &mut Output,
) -> io::Result<()> {
    shown.iter().try_for_each(|shown| finding(shown, output))?;
    let paint = output.paint;
    for (finding, reason) in &report.suppressed {
        let line = format!(
            "suppressed[{}]: {}: {}",
            finding.rule,
            output.place(&finding.path, Some(finding.line)),
            output.brief(reason)
        );
        writeln!(output.stdout, "{}", paint.with(DIM, line))?;
    }
    let [errors, warnings, advice] =
        [Severity::Error, Severity::Warning, Severity::Advice].map(|severity| report.count(severity));
    let verdict = if errors + warnings == 0 {
        "no errors or warnings".to_owned()
    } else {
        format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"))
    };
    let advice = match advice {
        0 => String::new(),
        _ if shown.len() == report.findings.len() => format!("; {} of advice", counted(advice, "piece")),
        _ => format!("; {} of advice (--advice shows them)", counted(advice, "piece")),
    };
    writeln!(
        output.stdout,
        "{} for {judges}: {}{advice}",
        counted(report.skills, "skill"),
        paint.with(BOLD, verdict)
    )?;
    if let Some(first) = shown.first() {
        let fixable = shown.iter().filter(|finding| finding.fix() == Some(Safety::Safe)).count();
        let fix = if fixable > 0 {
            format!("`jeito check --fix` fixes {}. ", grouped(fixable))
        } else {
            String::new()
        };
        writeln!(output.stdout, "{fix}For more on a rule: jeito explain {}", first.rule)?;
    }
    Ok(())
}
