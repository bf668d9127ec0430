//! The `SKILL.md` of an upload: which keys it has, and whether it still means the same.

use std::ops::Range;
use std::path::Path;

use jeito_check::{Finding, Severity, Standard, upload};
use jeito_core::{Document, Entry, Host, Mapping, Node, Rule, Value, strict_frontmatter};

use crate::package::SKILL_FILE;
use crate::rewrite::{KEYS, last_of_each_key, rewrite};
use crate::yaml;

/// The skill's name and its file's new text, unless the frontmatter is past mending.
pub(crate) fn for_upload(
    path: &Path,
    source: &[u8],
    document: &Document,
    findings: &mut Vec<Finding>,
) -> Option<(String, String)> {
    let mut remarks = Remarks { path, text: &document.text, findings };
    if let Some(problem) = &document.refusal {
        remarks.refuse(problem.span.clone(), &problem.reason.message, &problem.reason.hint);
        return None;
    }
    for problem in &document.problems {
        let (span, reason) = (problem.span.clone(), &problem.reason);
        if reason.rule == Rule::NotUtf8 && document.text[span.start..].starts_with('\u{fffd}') {
            remarks.refuse(
                span,
                "some bytes are not UTF-8, and what they stand for is unknown",
                &reason.hint,
            );
        } else {
            remarks.note(span, &format!("mended in the upload: {}", reason.message), &reason.hint);
        }
    }
    if source.starts_with("\u{feff}".as_bytes()) {
        remarks.note(0..0, "the upload leaves out the byte order mark", "save the file without one");
    }
    if !path.ends_with(SKILL_FILE) {
        remarks.note(0..0, "in the upload, the file is called SKILL.md", "rename it");
    }

    let mut kept = Mapping::default();
    let mut extra = Vec::new();
    for entry in last_of_each_key(&document.frontmatter) {
        if KEYS.contains(&entry.key.as_str()) { kept.entries.push(entry.clone()) } else { extra.push(entry) }
    }
    let name = settle_name(&mut kept, document, &mut remarks);
    let moved = under_metadata(&kept, &extra, &mut remarks)?;
    let text = rewrite(document, &kept, &moved);
    // Under `metadata`, a moved `disallowed-tools` would read as misplaced, so the meaning is compared without it.
    let is_faithful = is_strict(&text) && says_the_same(&rewrite(document, &kept, &[]), document, &name);
    if !is_faithful && remarks.findings.iter().all(|finding| finding.rule != "spec-name") {
        let message = "the frontmatter cannot be written as strict YAML with the same meaning";
        remarks.refuse(0..0, message, "put one `key: \"value\"` on each line");
    }
    Some((name, text))
}

struct Remarks<'a> {
    path: &'a Path,
    text: &'a str,
    findings: &'a mut Vec<Finding>,
}

impl Remarks<'_> {
    fn refuse(&mut self, span: Range<usize>, message: &str, hint: &str) {
        let finding = Finding::of(&upload::FRONTMATTER, Severity::Error, self.path, message, hint);
        self.findings.push(finding.at(self.text, span));
    }

    fn note(&mut self, span: Range<usize>, message: &str, hint: &str) {
        let finding = Finding::of(&upload::CHANGE, Severity::Advice, self.path, message, hint);
        self.findings.push(finding.at(self.text, span));
    }
}

/// Gives `kept` a name if it has none, and holds it to the specification.
fn settle_name(kept: &mut Mapping, document: &Document, remarks: &mut Remarks) -> String {
    let folder = remarks.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    if kept.entry("name").is_none() {
        let node = Node { value: Value::Text(folder.to_string()), span: 0..0 };
        kept.entries.insert(0, Entry { key: "name".to_owned(), key_span: 0..0, node });
        remarks.note(
            0..0,
            &format!("there is no `name`, so the upload takes the folder's, `{folder}`"),
            "add it",
        );
    }
    let (name, span) = kept
        .entry("name")
        .map(|entry| (yaml::as_text(&entry.node, &document.text), entry.key_span.clone()))
        .unwrap_or_default();
    if name != folder {
        remarks.note(
            span.clone(),
            &format!("the upload's folder is `{name}`, not `{folder}`"),
            "make them the same",
        );
    }
    let verdict =
        Standard::Upload.judge(&remarks.path.with_file_name(SKILL_FILE), &document.text, kept.clone());
    let is_name_refused = verdict.iter().any(|finding| finding.rule == "spec-name");
    // The specification trims and normalizes a name first, but this one becomes a path as it is.
    if !is_name_refused && !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        remarks.refuse(span, "the name has white space or look-alike letters", "type it again in ASCII");
    }
    remarks.findings.extend(verdict.into_iter().filter(|finding| finding.severity == Severity::Error));
    name
}

/// The keys and texts to add to `metadata`.
fn under_metadata<'a>(
    kept: &Mapping,
    extra: &[&'a Entry],
    remarks: &mut Remarks,
) -> Option<Vec<(&'a str, String)>> {
    let Some(first) = extra.first() else { return Some(Vec::new()) };
    let keys: Vec<String> = extra.iter().map(|entry| format!("`{}`", entry.key)).collect();
    let keys = keys.join(", ");
    let metadata = kept.entry("metadata").filter(|entry| entry.node.value != Value::Null);
    if let Some(entry) = metadata.filter(|entry| entry.node.value.as_mapping().is_none()) {
        let message = format!("`metadata` is not a mapping, so {keys} cannot move under it");
        remarks.refuse(entry.key_span.clone(), &message, "give it keys and values");
        return None;
    }
    let message = format!("in the upload, {keys} would move under `metadata`");
    remarks.note(first.key_span.clone(), &message, "nothing is needed: the source stays as it is");
    let mut moved = Vec::new();
    for entry in extra {
        let text = yaml::as_text(&entry.node, remarks.text);
        match metadata.and_then(|metadata| metadata.node.value.as_mapping()?.entry(&entry.key)) {
            None => moved.push((entry.key.as_str(), text)),
            Some(twin) if yaml::as_text(&twin.node, remarks.text) == text => {}
            Some(_) => {
                let message =
                    format!("`{}` cannot move under `metadata`, where it has another value", entry.key);
                remarks.refuse(entry.key_span.clone(), &message, "keep one of the two");
            }
        }
    }
    Some(moved)
}

fn is_strict(text: &str) -> bool {
    let block = text.find('\n').zip(text.find("\n---")).map(|(opening, closing)| opening + 1..closing + 1);
    block
        .and_then(|block| strict_frontmatter(text, block).ok())
        .is_some_and(|read| read.entries.iter().all(|entry| KEYS.contains(&entry.key.as_str())))
}

/// Reads the result back, so that a slip above becomes a refusal and never a wrong upload.
fn says_the_same(text: &str, meant: &Document, name: &str) -> bool {
    let read = Host::Jeito.parse(text.as_bytes());
    read.fields.name.as_deref() == Some(name)
        && read.fields.description == meant.fields.description
        && read.fields.allowed_tools == meant.fields.allowed_tools
        && read.body().ends_with(meant.body().trim_start())
}
