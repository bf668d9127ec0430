//! Turns fixes into changes on disk. Each edit is tried in memory first, and kept only if it works.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jeito_core::{Document, Fields, Host, Mapping};
use rayon::prelude::*;

use crate::fix::Change;
use crate::subject::{Sighting, Subject};
use crate::{Finding, Lint, Policy, Safety, Survey, rules};

/// More edits than any file that people write needs.
const MOST_EDITS: usize = 64;

/// One change to one file.
#[derive(Clone, Debug)]
pub enum Repair {
    /// New content.
    Rewrite {
        /// The file.
        path: PathBuf,
        /// Its bytes when it was checked.
        before: Vec<u8>,
        /// Its text afterwards.
        after: String,
        /// The rule of each finding that this removes.
        rules: Vec<&'static str>,
    },
    /// A new name.
    Move {
        /// The file.
        path: PathBuf,
        /// Where it goes.
        to: PathBuf,
        /// The rule of the finding that this removes.
        rule: &'static str,
    },
    /// A new file.
    Create {
        /// The file.
        path: PathBuf,
        /// Its text.
        text: &'static str,
        /// The rule of the finding that this removes.
        rule: &'static str,
    },
}

impl Survey {
    /// The repairs for all fixes up to `most`, in the order in which to apply them.
    pub fn repairs(&self, policy: &Policy, most: Safety) -> Vec<Repair> {
        self.with_sightings(false, |sightings| {
            sightings.par_iter().flat_map_iter(|sighting| repairs_of(sighting, policy, most)).collect()
        })
    }
}

/// The findings in one file, with only those fixes that work.
pub(crate) fn findings_of(sighting: &Sighting) -> Vec<Finding> {
    let bytes = sighting.bytes();
    let subject = Subject::new(sighting, bytes.as_deref());
    let mut findings = rules::run(&subject);
    let edits = |finding: &&mut Finding| {
        finding.fix.as_ref().is_some_and(|fix| matches!(fix.change, Change::Edits(_)))
    };
    for finding in findings.iter_mut().filter(edits).take(MOST_EDITS) {
        if tried(sighting, &subject, finding).is_none() {
            finding.fix = None;
        }
    }
    findings
}

fn repairs_of(sighting: &Sighting, policy: &Policy, most: Safety) -> Vec<Repair> {
    let Some(before) = sighting.bytes() else { return Vec::new() };
    let fixable = |subject: &Subject| {
        let mut findings = policy.apply(rules::run(subject), 1).findings;
        findings.retain(|finding| finding.fix().is_some_and(|safety| safety <= most));
        findings
    };
    let (findings, path) = (fixable(&Subject::new(sighting, Some(&before))), &sighting.skill().path);
    let (mut after, mut rules) = (None::<String>, Vec::new());
    while !findings.is_empty() && rules.len() < MOST_EDITS {
        let subject =
            Subject::of_text(sighting, Some(after.as_ref().map_or(&before, |after| after.as_bytes())));
        let current = fixable(&subject);
        let Some((rule, text)) =
            current.iter().find_map(|finding| Some((finding.rule, tried(sighting, &subject, finding)?)))
        else {
            break;
        };
        rules.push(rule);
        after = Some(text);
    }
    let rewrite = after.map(|after| Repair::Rewrite { path: path.clone(), before, after, rules });
    let others = findings.into_iter().filter_map(|Finding { rule, path, fix, .. }| match fix?.change {
        Change::Edits(_) => None,
        Change::Move(to) => Some(Repair::Move { path, to, rule }),
        Change::Create(path, text) => Some(Repair::Create { path, text, rule }),
    });
    rewrite.into_iter().chain(others).collect()
}

/// The text with the finding's edits, if they remove it, lose no host and, for a safe fix, leave the meaning as it was.
fn tried(sighting: &Sighting, subject: &Subject, finding: &Finding) -> Option<String> {
    let fix = finding.fix.as_ref()?;
    let Change::Edits(edits) = &fix.change else { return None };
    // Text that was decoded with losses cannot be written back.
    if matches!(subject.meant.text, std::borrow::Cow::Owned(_))
        && subject.text().contains(char::REPLACEMENT_CHARACTER)
    {
        return None;
    }
    let text = edited(subject.text(), edits)?;
    let fixed = Subject::of_text(sighting, Some(text.as_bytes()));
    let is_same_fault = |other: &Finding| {
        other.rule == finding.rule
            && other.line == finding.line
            && other.excerpt.as_ref().map(|excerpt| &excerpt.text)
                == finding.excerpt.as_ref().map(|excerpt| &excerpt.text)
    };
    let is_gone = !Lint::named(finding.rule)?.run(&fixed).iter().any(is_same_fault);
    let is_faithful = fix.safety == Safety::Unsafe || means_the_same(&subject.meant, &fixed.meant);
    let loses_host =
        fixed.dropping_hosts().any(|host| host.parse(subject.text().as_bytes()).refusal.is_none());
    (is_gone && is_faithful && !loses_host && fixed.meant.refusal.is_none()).then_some(text)
}

fn edited(text: &str, edits: &[(Range<usize>, String)]) -> Option<String> {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        result.push_str(text.get(copied..span.start)?);
        result.push_str(replacement);
        copied = span.end;
    }
    Some(result + text.get(copied..)?)
}

fn means_the_same(before: &Document, after: &Document) -> bool {
    // A missing name may be filled in, and a title may have moved down into the body.
    let comparable = |fields: &Fields| {
        let mut fields = fields.clone();
        (fields.name, fields.unknown) =
            (fields.name.filter(|_| before.fields.name.is_some()), Mapping::default());
        fields
    };
    let lines = |document: &Document| document.body().replace("\r\n", "\n").replace('\r', "\n");
    comparable(&before.fields) == comparable(&after.fields) && lines(after).ends_with(&lines(before))
}

impl Repair {
    /// The file concerned.
    pub fn path(&self) -> &Path {
        let (Self::Rewrite { path, .. } | Self::Move { path, .. } | Self::Create { path, .. }) = self;
        path
    }

    /// The rule of each finding that this removes.
    pub fn rules(&self) -> &[&'static str] {
        match self {
            Self::Rewrite { rules, .. } => rules,
            Self::Move { rule, .. } | Self::Create { rule, .. } => std::slice::from_ref(rule),
        }
    }

    /// The text before and after, for a diff.
    pub fn texts(&self) -> (String, &str) {
        match self {
            Self::Rewrite { before, after, .. } => (Host::Jeito.parse(before).text.into_owned(), after),
            Self::Move { .. } => (String::new(), ""),
            Self::Create { text, .. } => (String::new(), text),
        }
    }

    /// Makes the change, wholly or not at all. It never replaces a file that has changed or appeared meanwhile.
    pub fn apply(&self) -> io::Result<()> {
        match self {
            Self::Rewrite { path, before, after, .. } => {
                if fs::read(path)? != *before {
                    return Err(io::Error::other("it has changed since it was checked"));
                }
                jeito_core::replace_file(path, after.as_bytes())
            }
            Self::Move { path, to, .. } => {
                let dir = to.parent().unwrap_or(to);
                fs::create_dir_all(dir)?;
                // Where case is ignored, `skill.md` makes `SKILL.md` seem to exist; the listing tells the truth.
                if dir.read_dir()?.flatten().any(|entry| Some(&*entry.file_name()) == to.file_name()) {
                    return Err(io::Error::other(format!("{} exists already", to.display())));
                }
                fs::rename(path, to)
            }
            Self::Create { path, text, .. } => {
                fs::create_dir_all(path.parent().unwrap_or(path))?;
                if path.symlink_metadata().is_ok() {
                    return Err(io::ErrorKind::AlreadyExists.into());
                }
                jeito_core::replace_file(path, text.as_bytes())
            }
        }
    }
}
