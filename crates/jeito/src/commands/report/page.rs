//! What the report shows, gathered from `list`, `check` and `audit`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jeito_audit::Audit;
use jeito_check::{Finding, Severity, Survey};
use jeito_core::{Budget, Host, Scope, State};
use rayon::prelude::*;
use serde::Serialize;

use crate::commands::audit::suppress::Suppressions;
use crate::commands::overview::{Row, View, rows};
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::one_line;

/// How many skills get their own part of a budget's bar.
const LARGEST: usize = 6;

#[derive(Default, Serialize)]
pub(super) struct Page {
    project: String,
    version: &'static str,
    hosts: Vec<HostBudget>,
    pub(super) skills: Vec<SkillRow>,
    /// The skills from outside the project that are not named.
    others: usize,
    rivals: Vec<Note>,
    findings: Vec<Note>,
    powers: Vec<Note>,
    unread: Vec<Note>,
}

#[derive(Serialize)]
struct HostBudget {
    host: Host,
    budget: Budget,
    cut: usize,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    label: String,
    size: usize,
    is_skill: bool,
}

#[derive(Serialize)]
pub(super) struct SkillRow {
    name: String,
    path: String,
    scope: Scope,
    description: String,
    states: Vec<Option<Cell>>,
    catalog: u64,
    body: u64,
    files: u64,
    used: u64,
}

#[derive(Serialize)]
struct Cell {
    state: State,
    label: &'static str,
    reason: Option<String>,
    needs_attention: bool,
}

/// A finding, a power, or a file that was not read.
#[derive(Default, Serialize)]
struct Note {
    skill: String,
    place: String,
    kind: &'static str,
    severity: &'static str,
    /// For sorting and colour: from 0 for advice to 4 for a critical finding.
    rank: u8,
    text: String,
    hint: String,
}

/// Writes paths from the project or from home, since the page goes to other people.
struct Words {
    root: PathBuf,
    home: Option<PathBuf>,
}

impl Words {
    fn of(&self, text: &str) -> String {
        let places = [(Some(&self.root), ""), (self.home.as_ref(), "~/")];
        let places = places
            .into_iter()
            .filter_map(|(dir, short)| Some((dir.filter(|dir| dir.parent().is_some())?, short)));
        places.fold(one_line(text).into_owned(), |text, (dir, short)| {
            text.replace(&format!("{}/", dir.display()), short)
        })
    }

    fn place(&self, path: &Path, line: Option<usize>) -> String {
        self.of(&format!("{}{}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default()))
    }
}

impl Page {
    pub(super) fn new(context: &Context, shows_all: bool, output: &mut Output) -> Result<Self, Failure> {
        let (environment, hosts) = (&context.environment, context.judged_hosts()?);
        let words = Words { root: environment.project_root(), home: environment.home() };
        let views: Vec<View> =
            context.discover_each(&hosts).iter().map(|library| View::new(library, true)).collect();
        let is_shown = |skill: &jeito_core::Skill| shows_all || skill.needs_trust();
        let (shown, others): (Vec<Row>, Vec<Row>) =
            rows(&views).into_iter().partition(|row| row.skill(&views).is_some_and(is_shown));
        let mut page = Self {
            project: one_line(&words.root.file_name().unwrap_or_default().to_string_lossy()).into_owned(),
            version: env!("CARGO_PKG_VERSION"),
            hosts: views.iter().map(|view| budget(view, is_shown)).collect(),
            skills: shown.iter().filter_map(|row| skill_row(row, &views, &words)).collect(),
            others: others.len(),
            ..Self::default()
        };
        let paths = shown.iter().flat_map(|row| {
            row.cells(&views).map(|(view, at)| (&*view.catalog.entries[at].skill.path, &*row.name))
        });
        let check = Survey::new(environment, &hosts, &[]).check(&Config::find(environment)?.policy);
        page.add_check(check.findings, &paths.collect(), shows_all, &words);
        let skills: Vec<_> = shown.iter().filter_map(|row| Some((&*row.name, row.skill(&views)?))).collect();
        let roots: Vec<PathBuf> =
            skills.iter().map(|(_, skill)| skill.dir().unwrap_or(&skill.path).to_owned()).collect();
        let suppressions = Suppressions::in_force(context, &roots, output)?;
        let audits: Vec<Audit> = roots.par_iter().map(|root| jeito_audit::audit(root)).collect();
        for ((name, skill), mut audit) in skills.into_iter().zip(audits) {
            let dir = skill.path.parent().unwrap_or(&skill.path);
            let suppressed = suppressions.take_from(&mut audit, dir);
            page.add_audit(name, dir, &audit, &suppressed, &words);
        }
        page.findings.sort_by_key(|note| Reverse(note.rank));
        Ok(page)
    }

    /// `names` are those of the skills that are shown, by their files.
    fn add_check(
        &mut self,
        findings: Vec<Finding>,
        names: &HashMap<&Path, &str>,
        shows_all: bool,
        words: &Words,
    ) {
        for finding in findings {
            let name = names.get(&*finding.path).copied();
            if name.is_none() && !shows_all && !finding.path.starts_with(&words.root) {
                continue;
            }
            let list = if finding.rule == "competing-skills" { &mut self.rivals } else { &mut self.findings };
            list.push(Note {
                skill: name.unwrap_or_default().to_owned(),
                place: words.place(&finding.path, Some(finding.line)),
                kind: finding.rule,
                severity: finding.severity.name(),
                rank: match finding.severity {
                    Severity::Advice => 0,
                    Severity::Warning => 2,
                    Severity::Error => 3,
                },
                text: words.of(&finding.message),
                hint: words.of(&finding.hint),
            });
        }
    }

    fn add_audit(
        &mut self,
        name: &str,
        dir: &Path,
        audit: &Audit,
        suppressed: &[(jeito_audit::Finding, String)],
        words: &Words,
    ) {
        let note = |path: &str, line, kind, text: &str| Note {
            skill: name.to_owned(),
            place: words.place(&dir.join(path), line),
            kind,
            text: words.of(text),
            ..Note::default()
        };
        self.powers.extend(audit.powers.iter().map(|power| {
            let text = format!("{}{}", power.detail, if power.unasked { ", unasked" } else { "" });
            note(&power.path, Some(power.line), power.kind.name(), &text)
        }));
        self.unread
            .extend(audit.unread.iter().map(|unread| note(&unread.path, None, "unread", &unread.reason)));
        self.findings.extend(audit.findings.iter().map(|finding| Note {
            severity: finding.severity.name(),
            rank: finding.severity as u8 + 1,
            hint: finding.hint.to_owned(),
            ..note(&finding.path, Some(finding.line), finding.rule, &finding.message)
        }));
        self.findings.extend(suppressed.iter().map(|(finding, reason)| {
            let text = format!("{}. The project's reason: {reason}", finding.message);
            Note { severity: "suppressed", ..note(&finding.path, Some(finding.line), finding.rule, &text) }
        }));
    }
}

fn budget(view: &View, is_shown: impl Fn(&jeito_core::Skill) -> bool) -> HostBudget {
    let (mut own, others): (Vec<_>, Vec<_>) =
        view.catalog.entries.iter().filter(|entry| entry.needed > 0).partition(|entry| is_shown(entry.skill));
    own.sort_by_key(|entry| Reverse(entry.needed));
    let rest = own.split_off(own.len().min(LARGEST));
    let group = |label: String, size| Part { label, size, is_skill: false };
    let mut parts = vec![
        group("built-in".to_owned(), view.catalog.budget.built_in),
        group("from outside the project".to_owned(), others.iter().map(|entry| entry.needed).sum()),
    ];
    parts.extend(own.iter().map(|entry| Part {
        label: one_line(&entry.skill.name).into_owned(),
        size: entry.needed,
        is_skill: true,
    }));
    parts.push(Part {
        label: format!("{} more", rest.len()),
        size: rest.iter().map(|entry| entry.needed).sum(),
        is_skill: true,
    });
    parts.retain(|part| part.size > 0);
    HostBudget {
        host: view.library.host(),
        budget: view.catalog.budget.clone(),
        cut: view.catalog.cut().count(),
        parts,
    }
}

fn skill_row(row: &Row, views: &[View], words: &Words) -> Option<SkillRow> {
    let (view, at) = row.leader(views)?;
    let entry = &view.catalog.entries[at];
    let cell = |(view, at): (&View, &Option<usize>)| {
        let entry = &view.catalog.entries[(*at)?];
        let reason = entry.reason.as_ref().map(|reason| words.of(&reason.message));
        let (label, mark, _) = crate::commands::list::state(entry);
        Some(Cell { state: entry.state, label, reason, needs_attention: !mark.is_empty() })
    };
    Some(SkillRow {
        name: row.name.to_string(),
        path: words.of(&entry.skill.path.to_string_lossy()),
        scope: entry.skill.scope,
        description: words.of(&entry.skill.description.split_whitespace().collect::<Vec<_>>().join(" ")),
        states: views.iter().zip(&row.positions).map(cell).collect(),
        catalog: view.catalog_tokens(entry),
        body: view.body_tokens(entry),
        files: view.files[at].clone().unwrap_or_default(),
        used: row.uses(views),
    })
}
