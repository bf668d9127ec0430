//! One skill's powers and findings, short enough to decide on.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;

use jeito_audit::{Audit, Finding, Kind, Power, Severity};
use serde_json::json;

use super::row::Row;
use crate::output::Output;
use crate::output::remark::Remark;
use crate::output::text::{counted, grouped, one_line, some_of};

/// The rows shown of one kind of power. What runs unasked is never left out.
const MOST_ROWS: usize = 6;
/// The packages named in the row that they share.
const MOST_PACKAGES: usize = 12;
const SHOWS_MORE: &str = "`jeito audit --all` shows them";

/// Prints the inventory of the skill in `dir`. Unless it `is_whole`, low findings and long lists are only counted.
pub(crate) fn write(dir: &Path, audit: &Audit, is_whole: bool, output: &mut Output) -> io::Result<()> {
    for &kind in Kind::ALL {
        let powers = audit.powers.iter().filter(|power| power.kind == kind);
        write_rows(kind.name(), power_rows(kind, powers, is_whole), output)?;
    }
    let unread = groups(&audit.unread, |unread| &unread.reason).into_iter().map(|files| {
        let paths = files.iter().map(|unread| unread.path.as_str());
        Row::new(&some_of(paths, if is_whole { usize::MAX } else { 3 }), &files[0].reason)
    });
    write_rows("not read", unread, output)?;
    let (shown, low): (Vec<&Finding>, Vec<&Finding>) =
        audit.findings.iter().partition(|finding| is_whole || finding.severity > Severity::Low);
    write_rows(
        "low",
        (!low.is_empty()).then(|| Row::new(&counted(low.len(), "finding"), SHOWS_MORE)),
        output,
    )?;
    writeln!(output.stdout)?;
    write_findings(dir, shown, is_whole, output)
}

fn write_rows(label: &str, rows: impl IntoIterator<Item = Row>, output: &mut Output) -> io::Result<()> {
    for (index, row) in rows.into_iter().enumerate() {
        let text = row.laid_out(if index == 0 { label } else { "" }, Output::columns(), output.paint);
        writeln!(output.stdout, "{text}")?;
    }
    Ok(())
}

/// A fact is the powers that have one detail, the most telling first.
fn power_rows<'a>(kind: Kind, powers: impl Iterator<Item = &'a Power>, is_whole: bool) -> Vec<Row> {
    // What the skill itself and its scripts do comes before what its reference pages show.
    let is_page =
        |path: &str| path != "SKILL.md" && Path::new(path).extension().is_some_and(|end| end == "md");
    let mut powers: Vec<&Power> = powers.collect();
    powers.sort_by_key(|power| (!power.unasked, is_page(&power.path)));
    let facts = groups(powers, |power| &power.detail);
    let (unasked, others) = facts.split_at(facts.partition_point(|fact| fact[0].unasked));
    let row = |fact: &Vec<&Power>| {
        let row = Row::new(&fact[0].detail, &places(fact.iter().copied()));
        if fact[0].unasked && !matches!(kind, Kind::Hook | Kind::InlineCommand) { row.unasked() } else { row }
    };
    let mut rows: Vec<Row> = unasked.iter().map(row).collect();
    let room = MOST_ROWS.saturating_sub(rows.len());
    if !is_whole && others.len() > 1 && matches!(kind, Kind::Grant | Kind::Install) {
        let details: Vec<&str> = others.iter().map(|fact| fact[0].detail.as_str()).collect();
        let list = if kind == Kind::Grant { details.join(", ") } else { packages(&details) };
        rows.push(Row::new(&list, &places(others.iter().flatten().copied())));
    } else if !is_whole && others.len() > room + 1 {
        rows.extend(others[..room].iter().map(row));
        rows.push(Row::new(&format!("and {} more", grouped(others.len() - room)), SHOWS_MORE));
    } else {
        rows.extend(others.iter().map(row));
    }
    rows
}

/// The first place, and how many others there are.
fn places<'a>(powers: impl Iterator<Item = &'a Power>) -> String {
    let lines = groups(powers, |power| (&power.path, power.line));
    let others = if lines.len() > 1 { format!(" +{}", grouped(lines.len() - 1)) } else { String::new() };
    format!("{}:{}{others}", lines[0][0].path, lines[0][0].line)
}

/// Says the remark in brackets, such as "not pinned", once for all the packages that end in it.
fn packages(details: &[&str]) -> String {
    let split: Vec<(&str, &str)> =
        details.iter().map(|detail| detail.split_at(detail.rfind(" (").unwrap_or(detail.len()))).collect();
    let lists = groups(&split, |(_, remark)| remark).into_iter().map(|alike| {
        format!("{}{}", some_of(alike.iter().map(|(package, _)| *package), MOST_PACKAGES), alike[0].1)
    });
    lists.collect::<Vec<_>>().join("; ")
}

fn write_findings(
    dir: &Path,
    findings: Vec<&Finding>,
    is_whole: bool,
    output: &mut Output,
) -> io::Result<()> {
    let mut alike = groups(findings, |finding| {
        (finding.severity, &finding.message, is_whole.then_some((&finding.path, finding.line)))
    });
    alike.sort_by_key(|findings| Reverse(findings[0].severity));
    for findings in alike {
        let others: Vec<String> = findings[1..]
            .iter()
            .map(|finding| format!("{}:{}", one_line(&finding.path), finding.line))
            .collect();
        let also = if others.is_empty() {
            String::new()
        } else {
            format!("; also at {}", some_of(others.iter().map(String::as_str), 3))
        };
        let note =
            format!("{}; fingerprint {}{also}", findings[0].confidence.name(), findings[0].fingerprint);
        remark(dir, findings[0], None).write(Some(("confidence", &note)), "", output)?;
    }
    Ok(())
}

pub(super) fn remark<'a>(dir: &Path, finding: &'a Finding, suppression: Option<&'a str>) -> Remark<'a> {
    Remark {
        rule: finding.rule,
        level: match finding.severity {
            Severity::Critical | Severity::High => jeito_check::Severity::Error,
            Severity::Medium => jeito_check::Severity::Warning,
            Severity::Low => jeito_check::Severity::Advice,
        },
        label: finding.severity.name(),
        path: dir.join(&finding.path),
        line: finding.line,
        // The line itself may hold a secret.
        excerpt: None,
        message: &finding.message,
        hint: finding.hint,
        suppression,
        properties: json!({ "severity": finding.severity, "confidence": finding.confidence, "fingerprint": finding.fingerprint }),
    }
}

/// `items` gathered by `key`, in the order of each group's first.
fn groups<'a, T, K: Hash + Eq>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
) -> Vec<Vec<&'a T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<&T>>::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
