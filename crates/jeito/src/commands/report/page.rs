//! What the report shows, gathered from `list`, `check` and `audit`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jeito_check::{Severity, Survey};
use jeito_core::{Budget, Host, Scope, State};
use rayon::prelude::*;
use serde::Serialize;

use crate::commands::overview::{Row, View, rows};
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::one_line;

/// How many skills get their own part of a budget's bar.
const LARGEST: usize = 6;

#[derive(Serialize)]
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
#[derive(Serialize)]
struct Note {
    skill: String,
    place: String,
    kind: &'static str,
    severity: &'static str,
    /// For sorting: the higher, the worse.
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

    fn place(&self, path: &Path, line: usize) -> String {
        self.of(&format!("{}:{line}", path.display()))
    }
}

impl Page {
    pub(super) fn new(context: &Context, shows_all: bool) -> Result<Self, Failure> {
        let (environment, hosts) = (&context.environment, context.judged_hosts()?);
        let words = Words { root: environment.project_root(), home: environment.home() };
        let views: Vec<View> = hosts.iter().map(|&host| View::new(context.discover(host), true)).collect();
        let is_shown = |skill: &jeito_core::Skill| shows_all || skill.needs_trust();
        let (shown, others): (Vec<Row>, Vec<Row>) =
            rows(&views).into_iter().partition(|row| row.skill(&views).is_some_and(is_shown));
        let mut page = Self {
            project: one_line(&words.root.file_name().unwrap_or_default().to_string_lossy()).into_owned(),
            version: env!("CARGO_PKG_VERSION"),
            hosts: views.iter().map(|view| budget(view, is_shown)).collect(),
            skills: shown.iter().filter_map(|row| skill_row(row, &views, &words)).collect(),
            others: others.len(),
            rivals: Vec::new(),
            findings: Vec::new(),
            powers: Vec::new(),
            unread: Vec::new(),
        };
        let paths = shown.iter().flat_map(|row| {
            row.cells(&views).map(|(view, at)| (&*view.catalog.entries[at].skill.path, &*row.name))
        });
        let names: HashMap<&Path, &str> = paths.collect();
        for finding in
            Survey::new(environment, &hosts, &[]).check(&Config::find(environment)?.policy).findings
        {
            let Some(skill) = names
                .get(&*finding.path)
                .copied()
                .or((shows_all || finding.path.starts_with(&words.root)).then_some(""))
            else {
                continue;
            };
            let rank = match finding.severity {
                Severity::Advice => 0,
                Severity::Warning => 2,
                Severity::Error => 3,
            };
            let (place, text, hint) = (
                words.place(&finding.path, finding.line),
                words.of(&finding.message),
                words.of(&finding.hint),
            );
            let list = if finding.rule == "competing-skills" { &mut page.rivals } else { &mut page.findings };
            list.push(Note {
                skill: skill.to_owned(),
                place,
                kind: finding.rule,
                severity: finding.severity.name(),
                rank,
                text,
                hint,
            });
        }
        let skills: Vec<_> = shown.iter().filter_map(|row| Some((&*row.name, row.skill(&views)?))).collect();
        let audits: Vec<_> = skills
            .par_iter()
            .map(|(_, skill)| jeito_audit::audit(skill.dir().unwrap_or(&skill.path)))
            .collect();
        for ((name, skill), audit) in skills.into_iter().zip(audits) {
            let note = |path: &str, line, kind, text: &str| {
                let place = words.place(&skill.path.with_file_name(path), line);
                Note {
                    skill: name.to_owned(),
                    place,
                    kind,
                    severity: "",
                    rank: 0,
                    text: words.of(text),
                    hint: String::new(),
                }
            };
            page.powers
                .extend(audit.powers.iter().map(|it| note(&it.path, it.line, it.kind.name(), &it.detail)));
            page.unread.extend(audit.unread.iter().map(|it| note(&it.path, 1, "unread", &it.reason)));
            page.findings.extend(audit.findings.iter().map(|it| Note {
                severity: it.severity.name(),
                rank: it.severity as u8 + 1,
                hint: it.hint.to_owned(),
                ..note(&it.path, it.line, it.rule, &it.message)
            }));
        }
        page.findings.sort_by_key(|note| std::cmp::Reverse(note.rank));
        Ok(page)
    }
}

fn budget(view: &View, is_shown: impl Fn(&jeito_core::Skill) -> bool) -> HostBudget {
    let (mut own, others): (Vec<_>, Vec<_>) =
        view.catalog.entries.iter().filter(|entry| entry.needed > 0).partition(|entry| is_shown(entry.skill));
    own.sort_by_key(|entry| std::cmp::Reverse(entry.needed));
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
