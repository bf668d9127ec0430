//! The `SKILL.md` of an upload: the six keys in strict YAML, with every line kept that can be.

use std::ops::Range;
use std::path::Path;

use jeito_check::{Finding, Severity, Standard, upload};
use jeito_core::{Document, Entry, Host, Mapping, Node, Rule, Value, strict_frontmatter};

use crate::package::SKILL_FILE;
use crate::yaml;

const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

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

    let mut kept = Mapping::default();
    let mut extra = Vec::new();
    for entry in last_of_each_key(&document.frontmatter) {
        if KEYS.contains(&entry.key.as_str()) { kept.entries.push(entry.clone()) } else { extra.push(entry) }
    }
    let name = settle_name(&mut kept, document, &mut remarks);
    let moved = under_metadata(&kept, &extra, &mut remarks)?;
    let text = rewrite(document, &kept, &moved);
    if !says_the_same(&text, document, &name) {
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

fn last_of_each_key(mapping: &Mapping) -> impl Iterator<Item = &Entry> {
    mapping
        .entries
        .iter()
        .filter(|entry| mapping.entry(&entry.key).is_some_and(|last| std::ptr::eq(last, *entry)))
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
        Standard::Upload.judge(&Path::new(name.trim()).join(SKILL_FILE), &document.text, kept.clone());
    let is_name_refused = verdict.iter().any(|finding| finding.rule == "spec-name");
    // The specification trims and normalizes a name first, but this one becomes a path as it is.
    if !is_name_refused && !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        remarks.refuse(span, "the name has white space or look-alike letters", "type it again in ASCII");
    }
    for mut finding in verdict.into_iter().filter(|finding| finding.severity == Severity::Error) {
        remarks.path.clone_into(&mut finding.path);
        remarks.findings.push(finding);
    }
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

/// Where the parts of a file lie.
struct Layout<'a> {
    text: &'a str,
    /// A title or comment above the frontmatter.
    preamble: &'a str,
    /// Between the delimiters.
    block: Range<usize>,
    /// From the end of the closing delimiter.
    body: &'a str,
    /// The start of each key's line, ascending.
    starts: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn of(document: &'a Document) -> Self {
        let text = &*document.text;
        let entries = document.frontmatter.entries.iter();
        let mut starts: Vec<usize> = entries.map(|entry| line_start(text, entry.key_span.start)).collect();
        starts.sort_unstable();
        let end = text[..document.body_start].trim_end().len();
        let closing = line_start(text, end);
        let lines = text[..closing].split_inclusive('\n').scan(0, |next, line| {
            *next += line.len();
            Some((*next - line.len()..*next, line))
        });
        let mut openings = lines.filter(|(_, line)| without_mark(line).trim_start().starts_with("---"));
        let opening = openings.next().map_or(0..0, |(span, _)| span);
        let preamble = without_mark(&text[..opening.start]).trim();
        Self { text, preamble, block: opening.end..closing, body: &text[end..], starts }
    }

    /// From the line of the key to that of the next.
    fn lines_of(&self, entry: &Entry) -> &'a str {
        let start = line_start(self.text, entry.key_span.start);
        let end = self.starts.iter().copied().find(|&next| next > start).unwrap_or(self.block.end);
        self.text.get(start..end).unwrap_or_default()
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1)
}

fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn rewrite(document: &Document, kept: &Mapping, moved: &[(&str, String)]) -> String {
    let layout = Layout::of(document);
    let newline = if layout.text[..document.body_start].contains("\r\n") { "\r\n" } else { "\n" };
    let comments = |lines: &str| -> String {
        let comments = lines
            .lines()
            .filter(|line| line.starts_with('#') && !line.contains(yaml::is_unsafe) && !line.contains('\r'));
        comments.flat_map(|line| [line, newline]).collect()
    };
    let additions = |indent: &str| -> String {
        let lines = moved
            .iter()
            .map(|(key, text)| format!("{indent}{}: {}{newline}", yaml::key(key), yaml::string(text)));
        lines.collect::<Vec<_>>().concat()
    };
    let write = |entry: &Entry| {
        let lines = Some(layout.lines_of(entry))
            .filter(|lines| !entry.key_span.is_empty() && is_sound(lines, entry, document));
        if entry.key != "metadata" || moved.is_empty() {
            return lines.map_or_else(
                || format!("{}: {}{newline}", entry.key, value(entry, document)),
                str::to_owned,
            );
        }
        let own = entry.node.value.as_mapping().map_or(&[][..], |mapping| &mapping.entries);
        let indent = own
            .first()
            .map(|first| &layout.text[line_start(layout.text, first.key_span.start)..first.key_span.start]);
        match (lines, indent.filter(|indent| !indent.is_empty() && indent.trim().is_empty())) {
            (Some(lines), Some(indent)) if !lines.lines().next().is_some_and(|line| line.contains('{')) => {
                format!("{lines}{}", additions(indent))
            }
            _ => {
                let own = own.iter().map(|entry| {
                    format!("  {}: {}{newline}", yaml::key(&entry.key), yaml::flow(&entry.node, layout.text))
                });
                format!("metadata:{newline}{}{}", own.collect::<Vec<_>>().concat(), additions("  "))
            }
        }
    };

    let first = layout.starts.first().copied().unwrap_or(layout.block.end);
    let mut pieces = vec![
        format!("---{newline}"),
        comments(layout.text.get(layout.block.start..first).unwrap_or_default()),
    ];
    pieces.extend(kept.entries.iter().filter(|entry| entry.key_span.is_empty()).map(write));
    for entry in last_of_each_key(&document.frontmatter) {
        pieces.push(if KEYS.contains(&entry.key.as_str()) {
            write(entry)
        } else {
            comments(layout.lines_of(entry))
        });
    }
    if kept.entry("metadata").is_none() && !moved.is_empty() {
        pieces.push(format!("metadata:{newline}{}", additions("  ")));
    }
    pieces.push("---".to_owned());
    if !layout.preamble.is_empty() {
        pieces.push(format!("{newline}{}", layout.preamble));
    }
    let body = without_mark(layout.body).trim_start_matches([' ', '\t']);
    if !body.starts_with('\n') && !body.starts_with("\r\n") {
        pieces.push(newline.to_owned());
    }
    pieces.concat() + body
}

/// Whether any reader takes `lines`, on their own, for exactly `entry`.
fn is_sound(lines: &str, entry: &Entry, document: &Document) -> bool {
    let is_portable = lines.ends_with('\n')
        && lines.trim_start_matches(['"', '\'']).starts_with(&entry.key)
        && !lines.contains(yaml::is_unsafe)
        && !lines
            .lines()
            .any(|line| line.contains('\r') || line.starts_with("---") || line.starts_with("..."));
    let read = strict_frontmatter(lines, 0..lines.len()).unwrap_or_default();
    let [alone] = &read.entries[..] else { return false };
    is_portable
        && alone.key == entry.key
        && match (entry.key.as_str(), &alone.node.value) {
            // The engine turns every spelling of these into a list, so the values cannot be compared.
            ("allowed-tools", _) => {
                document.problems.iter().all(|problem| problem.field != Some("allowed-tools"))
            }
            ("metadata", _) => alone == entry,
            (_, Value::Text(text)) => {
                alone == entry && (!yaml::looks_typed(text) || lines.contains(['"', '\'']))
            }
            (_, Value::Bool(_) | Value::Number(_)) => false,
            _ => alone == entry,
        }
}

fn value(entry: &Entry, document: &Document) -> String {
    match (entry.key.as_str(), &entry.node.value) {
        ("allowed-tools", _) => yaml::string(&document.fields.allowed_tools.join(" ")),
        (_, Value::Bool(_) | Value::Number(_)) => yaml::string(&yaml::as_text(&entry.node, &document.text)),
        _ => yaml::flow(&entry.node, &document.text),
    }
}

/// Reads the result back, so that a slip above becomes a refusal and never a wrong upload.
fn says_the_same(text: &str, meant: &Document, name: &str) -> bool {
    let read = Host::Jeito.parse(text.as_bytes());
    let block = Layout::of(&read).block;
    strict_frontmatter(text, block)
        .is_ok_and(|strict| strict.entries.iter().all(|entry| KEYS.contains(&entry.key.as_str())))
        && read.fields.name.as_deref().unwrap_or_default() == name
        && read.fields.description == meant.fields.description
        && read.fields.allowed_tools == meant.fields.allowed_tools
        && read.body().ends_with(meant.body().trim_start())
}
