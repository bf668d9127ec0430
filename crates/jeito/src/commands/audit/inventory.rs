//! One skill's powers and findings, short enough to decide on.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;

use jeito_audit::{Audit, Finding, Kind, Severity};
use serde_json::json;

use crate::output::remark::Remark;
use crate::output::text::{counted, grouped, one_line, some_of};
use crate::output::{DIM, Output, WARN};

/// The lines shown of one kind of power. What runs unasked is never left out.
const MOST: usize = 6;

/// Prints the inventory of the skill in `dir`. Unless it `is_whole`, low findings and long lists are only counted.
pub(crate) fn write(dir: &Path, audit: &Audit, is_whole: bool, output: &mut Output) -> io::Result<()> {
    let most = if is_whole { usize::MAX } else { MOST };
    for &kind in Kind::ALL {
        let powers = || audit.powers.iter().filter(move |power| power.kind == kind);
        let unasked: HashSet<&String> =
            powers().filter(|power| power.unasked).map(|power| &power.detail).collect();
        let telling = powers().filter(|power| power.unasked || !unasked.contains(&power.detail));
        let mut facts = groups(telling, |power| &power.detail);
        // What the skill itself and its scripts do comes before what its reference pages show.
        let is_page =
            |path: &str| path != "SKILL.md" && Path::new(path).extension().is_some_and(|end| end == "md");
        facts.sort_by_key(|powers| (!powers[0].unasked, powers.iter().all(|power| is_page(&power.path))));
        let unasked = facts.iter().filter(|powers| powers[0].unasked).count();
        let shown = if kind == Kind::Grant || facts.len() - 1.min(facts.len()) <= most {
            facts.len()
        } else {
            most.max(unasked)
        };
        for (index, powers) in facts[..shown].iter().enumerate() {
            let first = powers.iter().find(|power| !is_page(&power.path)).unwrap_or(&powers[0]);
            let is_surprise = first.unasked && !matches!(kind, Kind::Hook | Kind::InlineCommand);
            let fact = format!(
                "{}{}",
                one_line(&first.detail),
                output.paint.with(WARN, if is_surprise { ", unasked" } else { "" })
            );
            let others = if powers.len() > 1 { format!(" +{}", powers.len() - 1) } else { String::new() };
            row(
                if index == 0 { kind.name() } else { "" },
                &fact,
                &format!("{}:{}{others}", first.path, first.line),
                output,
            )?;
        }
        if shown < facts.len() {
            row(
                "",
                &format!("and {} more", grouped(facts.len() - shown)),
                "`jeito audit --all` shows them",
                output,
            )?;
        }
    }
    for (index, files) in groups(&audit.unread, |unread| &unread.reason).iter().enumerate() {
        let paths = some_of(files.iter().map(|unread| unread.path.as_str()), if is_whole { most } else { 3 });
        row(if index == 0 { "not read" } else { "" }, &one_line(&paths), &files[0].reason, output)?;
    }
    let (shown, low): (Vec<&Finding>, Vec<&Finding>) =
        audit.findings.iter().partition(|finding| is_whole || finding.severity > Severity::Low);
    if !low.is_empty() {
        row("low", &counted(low.len(), "finding"), "`jeito audit --all` shows them", output)?;
    }
    writeln!(output.stdout)?;
    let mut alike = groups(shown, |finding| {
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

fn row(label: &str, fact: &str, aside: &str, output: &mut Output) -> io::Result<()> {
    writeln!(
        output.stdout,
        "  {label:20}{fact}  {}",
        output.paint.with(DIM, format_args!("({})", one_line(aside)))
    )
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
