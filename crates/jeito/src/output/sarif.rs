//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use jeito_check::{Lint, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::Output;
use super::remark::Remark;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn write(findings: &[Remark], root: &Path, output: &mut Output) -> io::Result<()> {
    let names: BTreeSet<&str> = findings.iter().map(|finding| finding.rule).collect();
    let rules = names.into_iter().filter_map(|name| {
        let of_check = Lint::named(name).map(|lint| (lint.summary, lint.explanation));
        let (summary, explanation) = of_check.or_else(|| jeito_audit::Rule::named(name).map(|rule| (rule.summary, rule.explanation)))?;
        Some(json!({ "id": name, "shortDescription": { "text": summary }, "fullDescription": { "text": explanation } }))
    });
    let driver =
        json!({ "name": "jeito", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    let results: Vec<Value> = findings.iter().map(|finding| result(finding, root, output)).collect();
    output.json(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": results }],
    }))
}

fn result(finding: &Remark, root: &Path, output: &Output) -> Value {
    let encoded = |path: &Path| percent_encode(path.as_os_str().as_encoded_bytes(), IN_PATH).to_string();
    let inside = finding.path.strip_prefix(root).ok().filter(|path| !path.as_os_str().is_empty());
    let uri = inside.map_or_else(|| format!("file://{}", encoded(&finding.path)), encoded);
    let level = match finding.level {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "note",
    };
    // In a message, square brackets would make a link.
    let text = output.brief(&finding.sentence()).replace("](", "]\\(");
    let suppressions = Vec::from_iter(
        finding.suppression.map(|reason| json!({ "kind": "external", "justification": reason })),
    );
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": finding.line } } }],
        "suppressions": suppressions,
        "properties": finding.properties,
    })
}
