//! The open specification (agentskills.io), the stricter rules for uploads, and the reference catalog.

use std::ops::Range;
use std::path::Path;

use icu_normalizer::ComposingNormalizerBorrowed;
use jeito_core::{Entry, Library, Mapping, Skill, Value, strict_frontmatter};
use rayon::prelude::*;

use crate::rules::Check;
use crate::subject::Sighting;
use crate::{Finding, Lint, Policy, Report, Severity, Survey};
use jeito_core::portable_name;

pub(crate) const NAME_LIMIT: usize = jeito_core::limits::NAME_CHARACTERS;
pub(crate) const DESCRIPTION_LIMIT: usize = 1024;

/// What to hold a skill to, in place of any agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// The open specification.
    Specification,
    /// That, and what claude.ai and the Claude API ask of an upload's frontmatter.
    Upload,
}

/// A skill as the specification reads it: with no repair.
pub(crate) struct Submission<'a> {
    pub(crate) standard: Standard,
    pub(crate) path: &'a Path,
    pub(crate) text: &'a str,
    /// The frontmatter, or why there is none.
    pub(crate) frontmatter: Result<Mapping, Finding>,
}

impl Submission<'_> {
    fn findings(&self) -> Vec<Finding> {
        let of_one = |lint: &'static Lint| {
            let findings = if let Check::Standard(check) = lint.check { check(self) } else { Vec::new() };
            findings.into_iter().map(|finding| Finding { rule: lint.name, ..finding })
        };
        Lint::ALL.iter().flat_map(of_one).collect()
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.frontmatter.as_ref().ok()?.entry(key)
    }

    /// A scalar's text, whatever type YAML gives it.
    pub(crate) fn scalar<'a>(&'a self, entry: &'a Entry) -> Option<&'a str> {
        match &entry.node.value {
            Value::Text(text) => Some(text),
            Value::Null => Some(""),
            Value::Bool(_) | Value::Number(_) => Some(&self.text[entry.node.span.clone()]),
            Value::List(_) | Value::Map(_) => None,
        }
    }

    pub(crate) fn error(
        &self,
        entry: Option<&Entry>,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Finding {
        let span =
            entry.map_or(0..0, |entry| entry.key_span.start..entry.node.span.end.max(entry.key_span.end));
        Finding::new(Severity::Error, self.path, message, hint).at(self.text, span)
    }

    /// The text of a required field, or the finding that it has none. `None` if there is no frontmatter at all.
    pub(crate) fn required(&self, key: &str) -> Option<Result<(&Entry, &str), Finding>> {
        let entry = self.frontmatter.as_ref().ok()?.entry(key);
        let found =
            entry.and_then(|entry| Some((entry, self.scalar(entry).filter(|text| !text.trim().is_empty())?)));
        let fault = if entry.is_some() { "must be text, and not empty" } else { "is required" };
        Some(found.ok_or_else(|| self.error(entry, format!("`{key}` {fault}"), format!("write `{key}: …`"))))
    }
}

impl Standard {
    /// The verdict on `frontmatter`, whose spans are in `text`, if it stood in the file `path`.
    pub fn judge(self, path: &Path, text: &str, frontmatter: Mapping) -> Vec<Finding> {
        Submission { standard: self, path, text, frontmatter: Ok(frontmatter) }.findings()
    }
}

impl Survey {
    /// Gives the verdict of `standard` on each skill: an error means that it does not conform.
    pub fn conform(&self, standard: Standard, policy: &Policy) -> Report {
        let verdicts = self.map_sightings(|sighting| verdict(sighting, standard));
        policy.apply(verdicts.concat(), verdicts.len())
    }

    /// What `look` makes of each skill and near miss, given the first host's library. Commands are left out.
    pub fn map_skills<T: Send>(&self, look: impl Fn(&Library, &Skill) -> T + Sync) -> Vec<T> {
        self.map_sightings(|sighting| look(sighting.views[0].library, sighting.skill()))
    }

    fn map_sightings<T: Send>(&self, look: impl Fn(&Sighting) -> T + Sync) -> Vec<T> {
        let is_command =
            |sighting: &Sighting| sighting.skill().dir().is_none() && sighting.skill().standing.is_loaded();
        self.with_sightings(false, |sightings| {
            sightings.par_iter().filter(|sighting| !is_command(sighting)).map(&look).collect()
        })
    }
}

fn verdict(sighting: &Sighting, standard: Standard) -> Vec<Finding> {
    let skill = sighting.skill();
    let bytes = sighting.bytes().filter(|_| skill.dir().is_some());
    let text = bytes.as_deref().and_then(|bytes| str::from_utf8(bytes).ok());
    let frontmatter = match (text, skill.standing.reason().filter(|_| bytes.is_none())) {
        (Some(text), _) => read(text).map_err(|(span, message, hint)| {
            Finding::new(Severity::Error, &skill.path, message, hint).at(text, span)
        }),
        (None, Some(reason)) => Err(Finding::from_reason(Severity::Error, &skill.path, reason)),
        (None, None) => {
            Err(Finding::new(Severity::Error, &skill.path, "the file is not UTF-8", "save it as UTF-8"))
        }
    };
    Submission { standard, path: &skill.path, text: text.unwrap_or_default(), frontmatter }.findings()
}

fn read(text: &str) -> Result<Mapping, (Range<usize>, String, String)> {
    let mut next = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        next += line.len();
        (next - line.len()..next, line.trim_end() == "---")
    });
    let Some((opening, true)) = lines.next() else {
        let cause = if text.starts_with('\u{feff}') { ", not with a byte order mark" } else { "" };
        return Err((
            0..0,
            format!("the file must start with a line of `---`{cause}"),
            "put the frontmatter first".into(),
        ));
    };
    let Some((closing, _)) = lines.find(|(_, is_delimiter)| *is_delimiter) else {
        return Err((
            opening,
            "the frontmatter is never closed".into(),
            "add a line of `---` after the last field".into(),
        ));
    };
    strict_frontmatter(text, opening.end..closing.start)
        .map_err(|problem| (problem.span, problem.reason.message.into(), problem.reason.hint.into()))
}

pub(crate) fn normalized(name: &str) -> String {
    ComposingNormalizerBorrowed::new_nfkc().normalize(name).into_owned()
}

/// How `name` breaks the naming rule, its length aside.
pub(crate) fn name_fault(name: &str) -> Option<&'static str> {
    if name != name.to_lowercase() {
        Some("has capital letters")
    } else if !name.chars().all(|character| character.is_alphanumeric() || character == '-') {
        Some("has characters other than letters, digits and hyphens")
    } else if name.starts_with('-') || name.ends_with('-') || name.contains("--") {
        Some("has a hyphen at an end, or two in a row")
    } else {
        None
    }
}

/// What to do about `name`.
pub(crate) fn renaming_hint(name: &str) -> String {
    portable_name(name).map_or_else(
        || "use lower-case ASCII letters, digits and hyphens".to_owned(),
        |name| format!("call the skill and its folder `{name}`"),
    )
}

/// The skills that `library` offers to the model, whole, in the form of the specification's reference tool.
pub fn reference_catalog(library: &Library) -> String {
    let escaped = |text: &str| {
        // XML has no way to write most control characters.
        let text = text
            .trim()
            .replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), " ");
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    };
    let quoted = |text: &str| escaped(text).replace('"', "&quot;").replace('\'', "&#x27;");

    let entries = library.skills().iter().filter(|skill| skill.standing.is_offered()).map(|skill| {
        let declared = skill.fields.name.as_ref().filter(|name| skill.aliases.contains(name) || skill.scope == jeito_core::Scope::Given);
        let dir = skill.path.parent().and_then(|dir| dir.canonicalize().ok());
        let path = dir.zip(skill.path.file_name()).map_or_else(|| skill.path.clone(), |(dir, file)| dir.join(file));
        let (name, description, location) = (quoted(declared.unwrap_or(&skill.name)), quoted(&skill.description), escaped(&path.to_string_lossy()));
        format!("<skill>\n<name>\n{name}\n</name>\n<description>\n{description}\n</description>\n<location>\n{location}\n</location>\n</skill>\n")
    });
    format!("<available_skills>\n{}</available_skills>\n", entries.collect::<Vec<_>>().concat())
}
