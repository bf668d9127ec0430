//! Codex's listing: descriptions are cut evenly to fit, and then whole entries are left out.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::folders::{Root, SHARED};
use super::settings::Settings;
use super::{builtins, models, real};
use crate::catalog::{Line, Listing};
use crate::discover::walk::SKILL_FILE;
use crate::environment::join_parts;
use crate::{Budget, Environment, Rule, Scope, Skill, State};

const BYTES_PER_TOKEN: usize = 4;
const MAX_DESCRIPTION: usize = 1024;

/// The bytes of the text above the entries, when they have whole paths and when they have short ones.
const PREAMBLE: usize = 451;
const PREAMBLE_WITH_ROOTS: usize = 310;

struct Entry<'a> {
    name: &'a str,
    description: Cow<'a, str>,
    /// Its place among the roots, and its path from there.
    root: usize,
    file: String,
}

/// One way to write all the entries.
struct Draft<'a> {
    entries: &'a [Entry<'a>],
    paths: Vec<String>,
    /// The tokens that the table of roots adds.
    table: usize,
    /// The bytes of each description that fit. `None` if the entry is left out.
    kept: Vec<Option<usize>>,
}

pub(super) fn fit(
    offered: &[&Skill],
    roots: &[Root],
    environment: &Environment,
    settings: &Settings,
) -> Listing {
    let model = environment.model.as_deref().or(settings.model.as_deref()).unwrap_or(models::DEFAULT);
    let limit =
        environment.budget.map_or_else(|| models::budget(model, settings), |bytes| bytes / BYTES_PER_TOKEN);
    let entries = entries(offered, roots, environment, settings);
    let built_in = entries.len() - offered.len();

    // Codex writes the list both ways, and sends the one that loses less.
    let real_roots: Vec<PathBuf> = roots.iter().map(|root| real(&root.path)).collect();
    let whole = Draft::with_whole_paths(&entries, &real_roots).fitted(limit);
    let short = Draft::with_short_paths(&entries, &real_roots).fitted(limit);
    let needed = whole.needed().min(short.needed());
    let draft = if short.table < limit && short.loss() < whole.loss() { short } else { whole };

    let lines = offered.iter().zip(built_in..).map(|(skill, index)| {
        let description = &entries[index].description;
        let (state, cut) = match draft.kept[index] {
            None => (State::Hidden, Some(Rule::OverBudget)),
            Some(_) if description.is_empty() => (State::NameOnly, None),
            Some(0) => (State::NameOnly, Some(Rule::OverBudget)),
            Some(kept) if kept < description.len() => (State::Shortened, Some(Rule::OverBudget)),
            Some(_) if *description != skill.description => (State::Shortened, Some(Rule::EntryTooLong)),
            Some(_) => (State::Listed, None),
        };
        let needed = draft.cost(index, description.len()) * BYTES_PER_TOKEN;
        Line { state, cut, needed, ..draft.line(index) }
    });
    let budget = Budget {
        unit: "bytes",
        limit: Some(limit * BYTES_PER_TOKEN),
        built_in: (draft.table + draft.spent(0..built_in)) * BYTES_PER_TOKEN,
        used: draft.spent(built_in..entries.len()) * BYTES_PER_TOKEN,
        needed: needed * BYTES_PER_TOKEN,
        model: Some(model.to_owned()),
    };
    Listing { lines: lines.collect(), notice: None, budget }
}

/// The built-in entries, with filler for their descriptions, and then those of `offered`.
fn entries<'a>(
    offered: &[&'a Skill],
    roots: &[Root],
    environment: &Environment,
    settings: &Settings,
) -> Vec<Entry<'a>> {
    let entry = |name, description, path: &Path| {
        let inside =
            roots.iter().enumerate().filter_map(|(at, root)| Some((at, path.strip_prefix(&root.path).ok()?)));
        let (root, file) = inside.min_by_key(|(_, file)| file.as_os_str().len()).unwrap_or((0, path));
        let description = if settings.omits_descriptions { Cow::from("") } else { description };
        Entry { name, description, root, file: join_parts(file, "/") }
    };
    let built_in = builtins::enabled(settings).filter(|_| settings.lists_skills).filter_map(|skill| {
        let path = settings.home.join(builtins::FOLDER).join(skill.name).join(SKILL_FILE);
        Some(entry(skill.name, "x".repeat(skill.listed?).into(), &path))
    });
    let own = offered.iter().map(|skill| {
        let description = if skill.description.chars().count() > MAX_DESCRIPTION {
            let start: String = skill.description.chars().take(MAX_DESCRIPTION - "...".len()).collect();
            Cow::from(start + "...")
        } else {
            Cow::from(&skill.description)
        };
        if skill.scope == Scope::Given {
            let installed = environment.working_dir.join(SHARED).join(skill.folder_name());
            return entry(&skill.name, description, &installed.join(SKILL_FILE));
        }
        entry(&skill.name, description, &skill.path)
    });
    built_in.chain(own).collect()
}

fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

impl<'a> Draft<'a> {
    fn with_whole_paths(entries: &'a [Entry], roots: &[PathBuf]) -> Self {
        let paths = entries.iter().map(|entry| format!("{}/{}", roots[entry.root].display(), entry.file));
        Self { entries, paths: paths.collect(), table: 0, kept: Vec::new() }
    }

    fn with_short_paths(entries: &'a [Entry], roots: &[PathBuf]) -> Self {
        let used = Vec::from_iter(entries.iter().map(|entry| entry.root).collect::<BTreeSet<_>>());
        let rows = used
            .iter()
            .enumerate()
            .map(|(alias, &root)| format!("- `r{alias}` = `{}`\n", roots[root].display()));
        let preamble = PREAMBLE_WITH_ROOTS + rows.map(|row| row.len()).sum::<usize>();
        let paths = entries
            .iter()
            .map(|entry| format!("r{}/{}", used.partition_point(|&root| root < entry.root), entry.file));
        let table = tokens(preamble).saturating_sub(tokens(PREAMBLE));
        Self { entries, paths: paths.collect(), table, kept: Vec::new() }
    }

    fn fitted(self, limit: usize) -> Self {
        let (mut room, all) = (limit.saturating_sub(self.table), 0..self.entries.len());
        let least: usize = all.clone().map(|index| self.cost(index, 0)).sum();
        let kept = if let Some(spare) = room.checked_sub(least) {
            self.share(spare).into_iter().map(Some).collect()
        } else {
            let take = |index| {
                room = room.checked_sub(self.cost(index, 0))?;
                Some(0)
            };
            all.map(take).collect()
        };
        Self { kept, ..self }
    }

    /// Gives each description a character in turn, until `spare` tokens are spent.
    fn share(&self, mut spare: usize) -> Vec<usize> {
        let mut kept = vec![0; self.entries.len()];
        let mut growing: Vec<usize> = (0..kept.len()).collect();
        while !growing.is_empty() {
            growing.retain(|&index| {
                let Some(next) = self.entries[index].description[kept[index]..].chars().next() else {
                    return false;
                };
                let longer = kept[index] + next.len_utf8();
                let rest = spare.checked_sub(self.cost(index, longer) - self.cost(index, kept[index]));
                if let Some(rest) = rest {
                    (spare, kept[index]) = (rest, longer);
                }
                rest.is_some()
            });
        }
        kept
    }

    /// The tokens of an entry's line with `description` bytes of its description.
    fn cost(&self, index: usize, description: usize) -> usize {
        let fixed = "- : (file: )\n".len() + self.entries[index].name.len() + self.paths[index].len();
        tokens(fixed + description + usize::from(description > 0))
    }

    fn line(&self, index: usize) -> Line {
        let (Entry { name, description, .. }, path) = (&self.entries[index], &self.paths[index]);
        match self.kept[index] {
            None => Line::new("", "", ""),
            Some(0) => Line::new(format!("- {name}: (file: {path})"), "", ""),
            Some(kept) => Line::new(format!("- {name}: "), &description[..kept], &format!(" (file: {path})")),
        }
    }

    fn spent(&self, entries: std::ops::Range<usize>) -> usize {
        entries.filter_map(|index| Some(self.cost(index, self.kept[index]?))).sum()
    }

    fn needed(&self) -> usize {
        let whole =
            self.entries.iter().enumerate().map(|(index, entry)| self.cost(index, entry.description.len()));
        self.table + whole.sum::<usize>()
    }

    /// Entries count before characters, and those before the size.
    fn loss(&self) -> impl Ord {
        let cut = self
            .entries
            .iter()
            .zip(&self.kept)
            .map(|(entry, kept)| entry.description[kept.unwrap_or(0)..].chars().count());
        let listed = self.kept.iter().flatten().count();
        (Reverse(listed), cut.sum::<usize>(), self.table + self.spent(0..self.entries.len()))
    }
}
