//! Skills against hosts, for `list` and `report` to show.

use std::borrow::Cow;
use std::collections::HashMap;

use jeito_core::{Catalog, CatalogEntry, FileId, Library, Reason, Skill};

use crate::output::text::one_line;

/// One host's answer.
pub(crate) struct View {
    pub(crate) library: &'static Library,
    pub(crate) catalog: Catalog<'static>,
    /// With `--files`, for each entry: the tokens in its bundled files.
    pub(crate) files: Vec<Result<u64, Reason>>,
}

impl View {
    pub(crate) fn new(library: &'static Library, counts_files: bool) -> Self {
        let catalog = library.catalog();
        let files = catalog.entries.iter().filter(|_| counts_files).map(|entry| {
            let bundle =
                if entry.skill.standing.is_loaded() { entry.skill.bundle()?.files } else { Vec::new() };
            Ok(library.estimate_tokens(bundle.iter().map(|file| file.bytes).sum()))
        });
        Self { library, files: files.collect(), catalog }
    }

    pub(crate) fn catalog_tokens(&self, entry: &CatalogEntry) -> u64 {
        self.library.estimate_tokens(entry.span.len() as u64)
    }

    pub(crate) fn body_tokens(&self, entry: &CatalogEntry) -> u64 {
        self.library.estimate_tokens(entry.skill.body_bytes)
    }
}

/// One file, and its position in each host's catalog.
pub(crate) struct Row<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) positions: Vec<Option<usize>>,
}

impl Row<'_> {
    pub(crate) fn cells<'a>(&self, views: &'a [View]) -> impl Iterator<Item = (&'a View, usize)> {
        views.iter().zip(&self.positions).filter_map(|(view, position)| Some((view, (*position)?)))
    }

    pub(crate) fn uses(&self, views: &[View]) -> u64 {
        self.cells(views)
            .map(|(view, position)| view.catalog.entries[position].skill.usage.count)
            .max()
            .unwrap_or_default()
    }

    pub(crate) fn skill(&self, views: &[View]) -> Option<&'static Skill> {
        self.leader(views).map(|(view, position)| view.catalog.entries[position].skill)
    }

    /// The host whose figures stand for the row: the first that loads the skill.
    pub(crate) fn leader<'a>(&self, views: &'a [View]) -> Option<(&'a View, usize)> {
        self.cells(views).min_by_key(|(view, position)| {
            let entry = &view.catalog.entries[*position];
            (!entry.skill.standing.is_loaded(), entry.state != jeito_core::State::Listed)
        })
    }
}

pub(crate) fn rows(views: &[View]) -> Vec<Row<'_>> {
    let (mut rows, mut by_file) = (Vec::<Row>::new(), HashMap::<FileId, usize>::new());
    for (column, view) in views.iter().enumerate() {
        for (position, entry) in view.catalog.entries.iter().enumerate() {
            let file = entry.skill.file_id();
            let known = by_file.get(&file).copied().filter(|&row| rows[row].positions[column].is_none());
            let row = known.unwrap_or_else(|| {
                rows.push(Row { name: one_line(&entry.skill.name), positions: vec![None; views.len()] });
                rows.len() - 1
            });
            rows[row].positions[column] = Some(position);
            if column + 1 < views.len() {
                by_file.entry(file).or_insert(row);
            }
        }
    }
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    rows
}
