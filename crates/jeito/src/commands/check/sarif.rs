//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use jeito_check::{Finding, Lint, Report, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::output::Output;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn write(report: &Report, least: Severity, root: &Path, output: &mut Output) -> io::Result<()> {
    let suppressed = report.suppressed.iter().map(|(finding, reason)| (finding, Some(reason.as_str())));
    let all = report.findings.iter().map(|finding| (finding, None)).chain(suppressed);
    let findings: Vec<(&Finding, Option<&str>)> =
        all.filter(|(finding, _)| finding.severity >= least).collect();
    let names: BTreeSet<&str> = findings.iter().map(|(finding, _)| finding.rule).collect();
    let rules = names.into_iter().filter_map(Lint::named).map(|lint| {
        json!({ "id": lint.name, "shortDescription": { "text": lint.summary }, "fullDescription": { "text": lint.explanation } })
    });
    let driver =
        json!({ "name": "jeito", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    let results: Vec<Value> =
        findings.into_iter().map(|(finding, reason)| result(finding, reason, root, output)).collect();
    output.json(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": results }],
    }))
}

fn result(finding: &Finding, suppression: Option<&str>, root: &Path, output: &Output) -> Value {
    let encoded = |path: &Path| percent_encode(path.as_os_str().as_encoded_bytes(), IN_PATH).to_string();
    let inside = finding.path.strip_prefix(root).ok().filter(|path| !path.as_os_str().is_empty());
    let uri = inside.map_or_else(|| format!("file://{}", encoded(&finding.path)), encoded);
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "note",
    };
    // In a message, square brackets would make a link.
    let text = output.brief(&super::sentence(finding)).replace("](", "]\\(");
    let suppressions =
        Vec::from_iter(suppression.map(|reason| json!({ "kind": "external", "justification": reason })));
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": finding.line } } }],
        "suppressions": suppressions,
        "properties": { "hosts": finding.hosts },
    })
}
