//! What stands under the overview: each surprise, with its place, its hosts and its fix.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use jeito_core::{CatalogEntry, Host, Reason, Rule};

use super::View;
use crate::output::text::{consequence, counted};
use crate::output::{BOLD, DIM, Output, WARN};

/// How many are explained without `--all`.
const SHOWN: usize = 5;

/// Whether the rule stands for something that the user asked for.
fn is_deliberate(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::UserOnly
            | Rule::WaitingForPaths
            | Rule::SwitchedOff
            | Rule::NameOnlySetting
            | Rule::SameFile
            | Rule::IdenticalCopy
            | Rule::OtherAgentsFolder
            | Rule::DescriptionsOmitted
    )
}

/// Whether the host does something with the skill that its author would not expect.
pub(crate) fn is_needed(entry: &CatalogEntry) -> bool {
    entry.reason.as_ref().is_some_and(|reason| !is_deliberate(reason.rule))
        || (entry.skill.standing.is_loaded()
            && entry.skill.problems.iter().any(|problem| !problem.lost.is_empty()))
}

struct Item<'a> {
    path: Option<&'a Path>,
    line: Option<usize>,
    reason: &'a Reason,
    lost: &'a [&'static str],
    /// Whether the hosts cope.
    is_harmless: bool,
    hosts: Vec<Host>,
}

fn items_of(view: &View) -> Vec<Item<'_>> {
    let item = |path, reason| Item {
        path,
        line: None,
        reason,
        lost: &[],
        is_harmless: false,
        hosts: vec![view.library.host()],
    };
    let mut items: Vec<Item> =
        view.library.notes().iter().map(|note| item(note.path.as_deref(), &note.reason)).collect();
    for (position, entry) in view.catalog.entries.iter().enumerate() {
        let (skill, stop) = (entry.skill, entry.reason.as_deref());
        let problems = skill
            .problems
            .iter()
            .filter(|problem| skill.standing.is_loaded() || stop == Some(&problem.reason));
        items.extend(problems.map(|problem| Item {
            line: Some(problem.line),
            lost: &problem.lost,
            is_harmless: problem.lost.is_empty()
                && stop != Some(&problem.reason)
                && problem.reason.rule != Rule::MissingDescription,
            ..item(Some(&skill.path), &problem.reason)
        }));
        let is_new = |reason: &&Reason| {
            reason.rule != Rule::OverBudget && skill.problems.iter().all(|problem| problem.reason != **reason)
        };
        let bundle = view.files.get(position).and_then(|files| files.as_ref().err());
        let others = stop.filter(is_new).into_iter().chain(bundle);
        items.extend(others.map(|reason| Item {
            is_harmless: is_deliberate(reason.rule),
            ..item(Some(&skill.path), reason)
        }));
    }
    items
}

pub(super) fn write(views: &[View], shows_all: bool, output: &mut Output) -> io::Result<()> {
    let (mut items, mut known) = (Vec::<Item>::new(), HashMap::new());
    for item in views.iter().flat_map(items_of) {
        let key =
            (item.path.map(Path::as_os_str), item.line, &item.reason.message, item.lost, item.is_harmless);
        let index = *known.entry(key).or_insert(items.len());
        match items.get_mut(index) {
            Some(same) if same.hosts.ends_with(&item.hosts) => {}
            Some(same) => same.hosts.extend(item.hosts),
            None => items.push(item),
        }
    }
    // What was asked for needs no explaining, nor does it help that one host forgives what breaks another.
    let harmful: HashSet<_> =
        items.iter().filter(|item| !item.is_harmless).map(|item| (item.path, item.reason.rule)).collect();
    items.retain(|item| {
        shows_all
            || !item.is_harmless
            || !(is_deliberate(item.reason.rule) || harmful.contains(&(item.path, item.reason.rule)))
    });
    items.sort_by_key(|item| item.is_harmless);
    let (paint, shown) = (output.paint, if shows_all { items.len() } else { SHOWN });
    for item in items.iter().take(shown) {
        let hosts = item.hosts.iter().map(|host| host.id()).collect::<Vec<_>>().join(", ");
        let place = item.path.map(|path| format!("{}: ", output.place(path, item.line))).unwrap_or_default();
        let (style, verdict) = if item.is_harmless && !is_deliberate(item.reason.rule) {
            (DIM, "forgiven by")
        } else {
            (WARN, "on")
        };
        writeln!(
            output.stdout,
            "\n{}{} {verdict} {hosts}",
            paint.with(BOLD, place),
            paint.with(style, item.reason.rule)
        )?;
        output.paragraph(2, &format!("{}{}", item.reason.message, consequence(item.lost)))?;
        output.paragraph(2, &format!("help: {}", item.reason.hint))?;
    }
    if items.len() > shown {
        writeln!(output.stdout, "\n… and {}: jeito check", counted(items.len() - shown, "more fault"))?;
    }
    let needy = views.iter().flat_map(|view| &view.catalog.entries).filter(|entry| is_needed(entry));
    let (mut files, mut first) = (HashSet::new(), None);
    for entry in needy {
        files.insert(entry.skill.file_id());
        first.get_or_insert(&entry.skill.name);
    }
    if let Some(name) = first {
        let is_word = name.chars().all(|letter| letter.is_alphanumeric() || "-_.:/".contains(letter));
        let name = if is_word { name.clone() } else { format!("'{}'", name.replace('\'', r"'\''")) };
        let verb = if files.len() == 1 { "needs" } else { "need" };
        writeln!(output.stdout)?;
        output
            .paragraph(0, &format!("{} {verb} attention: jeito why {name}", counted(files.len(), "skill")))?;
    }
    Ok(())
}
