//! A project's own grading of rules, and its suppressions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::{Finding, Severity};

/// What a project has decided about rules. The default leaves every finding as it is.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The severity for all findings of a rule; `None` turns it off.
    pub severities: BTreeMap<&'static str, Option<Severity>>,
    /// The findings to set aside.
    pub suppressions: Vec<Suppression>,
}

/// Sets aside one rule's findings under one path, for a stated reason.
#[derive(Clone, Debug)]
pub struct Suppression {
    rule: &'static str,
    root: PathBuf,
    pattern: GlobMatcher,
    reason: String,
}

impl Suppression {
    /// `pattern` is a path or a glob from `root`, with `/` on every platform. It covers all below what it matches.
    pub fn new(rule: &'static str, root: &Path, pattern: &str, reason: &str) -> Result<Self, String> {
        let pattern = pattern.replace('\\', "/");
        let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build();
        let pattern = glob.map_err(|error| error.to_string())?.compile_matcher();
        Ok(Self { rule, root: root.to_owned(), pattern, reason: reason.to_owned() })
    }

    /// Whether it is about `rule` in the file at `path`.
    pub fn covers(&self, rule: &str, path: &Path) -> bool {
        let path = path.strip_prefix(&self.root).unwrap_or(path);
        rule == self.rule && path.ancestors().any(|path| self.pattern.is_match(path))
    }

    /// Why the finding does not apply.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

/// The result of a check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// By path and line.
    pub findings: Vec<Finding>,
    /// The findings that the policy set aside, each with its reason.
    pub suppressed: Vec<(Finding, String)>,
    /// The number of skills looked at.
    pub skills: usize,
}

impl Report {
    /// The number of findings of `severity`.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

impl Policy {
    /// Sorts, regrades and suppresses the `findings` of so many `skills`.
    pub fn apply(&self, mut findings: Vec<Finding>, skills: usize) -> Report {
        findings.sort_by(|a, b| {
            (a.path.as_os_str(), a.line, b.severity).cmp(&(b.path.as_os_str(), b.line, a.severity))
        });
        let mut report = Report { findings: Vec::new(), suppressed: Vec::new(), skills };
        for finding in findings {
            let Some(severity) = self.severities.get(finding.rule).copied().unwrap_or(Some(finding.severity))
            else {
                continue;
            };
            match self.suppressions.iter().find(|suppression| suppression.covers(finding.rule, &finding.path))
            {
                Some(suppression) => {
                    report.suppressed.push((finding.graded(severity), suppression.reason.clone()));
                }
                None => report.findings.push(finding.graded(severity)),
            }
        }
        report
    }
}
