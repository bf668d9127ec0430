//! Findings as JSON. Advice is always included.

use std::io;

use jeito_check::{Finding, Report, Safety, Severity};
use jeito_core::Host;
use serde::Serialize;

use crate::output::{JsonPath, Output};

#[derive(Serialize)]
pub(crate) struct JsonFinding<'a> {
    rule: &'a str,
    severity: Severity,
    path: JsonPath<'a>,
    line: usize,
    message: String,
    hosts: &'a [Host],
    hint: &'a str,
    fix: Option<Safety>,
    also: Vec<JsonPath<'a>>,
}

impl<'a> From<&'a Finding> for JsonFinding<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            rule: finding.rule,
            severity: finding.severity,
            path: JsonPath(&finding.path),
            line: finding.line,
            message: super::sentence(finding),
            hosts: &finding.hosts,
            hint: &finding.hint,
            fix: finding.fix(),
            also: finding.also.iter().map(|path| JsonPath(path)).collect(),
        }
    }
}

#[derive(Serialize)]
struct Suppressed<'a> {
    #[serde(flatten)]
    finding: JsonFinding<'a>,
    reason: &'a str,
}

#[derive(Serialize)]
struct Json<'a> {
    findings: Vec<JsonFinding<'a>>,
    suppressed: Vec<Suppressed<'a>>,
    hosts: &'a [Host],
    skills: usize,
}

pub(super) fn write(report: &Report, hosts: &[Host], output: &mut Output) -> io::Result<()> {
    let suppressed = report
        .suppressed
        .iter()
        .map(|(finding, reason)| Suppressed { finding: finding.into(), reason })
        .collect();
    output.json(&Json {
        findings: report.findings.iter().map(Into::into).collect(),
        suppressed,
        hosts,
        skills: report.skills,
    })
}
