//! How much each destination takes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use jeito_check::{Finding, Severity, upload};
use jeito_core::{BundledFile, Document};

use crate::Destination;

const BYTES: u64 = 30_000_000;
const CLAUDE_AI_FILES: usize = 200;
/// By its help centre. The platform's documentation says 1,024.
const CLAUDE_AI_DESCRIPTION: usize = 200;

/// The limits that `files` and the skill's own file at `path` are past.
pub(crate) fn exceeded(path: &Path, files: &[BundledFile], destination: Destination) -> Vec<Finding> {
    let mut findings = Vec::new();
    let count = files.len() + 1;
    if destination == Destination::ClaudeAi && count > CLAUDE_AI_FILES {
        let (folder, most) = largest(files, |_| 1);
        let message = format!("the skill has {count} files, over claude.ai's limit of {CLAUDE_AI_FILES}");
        let hint = format!("merge or remove some: the largest folder is {folder}, with {most}");
        findings.push(Finding::of(&upload::LIMIT, Severity::Error, path, message, hint));
    }
    let bytes =
        files.iter().map(|file| file.bytes).sum::<u64>() + path.metadata().map_or(0, |file| file.len());
    if bytes >= BYTES {
        let (folder, most) = largest(files, |file| file.bytes);
        let severity = if destination == Destination::Api { Severity::Error } else { Severity::Warning };
        let message = format!("the skill has {}, and the API takes under 30 MB", megabytes(bytes));
        let hint = format!("remove some: the largest folder is {folder}, with {}", megabytes(most));
        findings.push(Finding::of(&upload::LIMIT, severity, path, message, hint));
    }
    findings
}

pub(crate) fn long_description(path: &Path, document: &Document) -> Option<Finding> {
    let length = document.fields.description.as_ref()?.chars().count();
    let span = document.frontmatter.entry("description")?.key_span.clone();
    (length > CLAUDE_AI_DESCRIPTION).then(|| {
        let message = format!(
            "the description has {length} characters, and claude.ai's help centre allows {CLAUDE_AI_DESCRIPTION}"
        );
        let hint = "shorten it if the upload is rejected";
        Finding::of(&upload::LIMIT, Severity::Advice, path, message, hint).at(&document.text, span)
    })
}

/// The top-level folder with the most `weight`, and that weight.
fn largest(files: &[BundledFile], weight: fn(&BundledFile) -> u64) -> (&str, u64) {
    let mut folders = BTreeMap::new();
    for file in files {
        *folders.entry(file.path.split_once('/').map_or("the skill's own", |(top, _)| top)).or_default() +=
            weight(file);
    }
    folders.into_iter().min_by_key(|&(_, total)| Reverse(total)).unwrap_or_default()
}

fn megabytes(bytes: u64) -> String {
    format!("{}.{} MB", bytes / 1_000_000, bytes / 100_000 % 10)
}
