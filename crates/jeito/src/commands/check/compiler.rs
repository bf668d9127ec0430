//! Findings in a compiler's form: where, what happens, on which hosts, and what to do.

use std::io;

use jeito_check::{Finding, Report, Safety, Severity};

use crate::output::text::{counted, grouped};
use crate::output::{BOLD, Output};

pub(crate) fn finding(finding: &Finding, output: &mut Output) -> io::Result<()> {
    let hosts: Vec<&str> = finding.hosts.iter().map(|host| host.id()).collect();
    let fix = match finding.fix() {
        Some(Safety::Safe) => " (--fix does it)",
        Some(Safety::Unsafe) => " (--fix --unsafe-fixes does it)",
        None => "",
    };
    let on = hosts.join(", ");
    super::remark(finding, None).write((!hosts.is_empty()).then_some(("on", &on)), fix, output)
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
        super::remark(finding, Some(reason)).write(None, "", output)?;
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
    let (skills, verdict) = (counted(report.skills, "skill"), paint.with(BOLD, verdict));
    output.summary(&format!("{skills} for {judges}: {verdict}{advice}"))?;
    if let Some(first) = shown.first() {
        let fixable = shown.iter().filter(|finding| finding.fix() == Some(Safety::Safe)).count();
        let fix = if fixable > 0 {
            format!("`jeito check --fix` fixes {}. ", grouped(fixable))
        } else {
            String::new()
        };
        output.summary(&format!("{fix}For more on a rule: jeito explain {}", first.rule))?;
    }
    Ok(())
}
