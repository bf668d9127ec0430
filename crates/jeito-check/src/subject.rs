//! One file, as its author meant it and as each chosen host sees it.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use jeito_core::{CatalogEntry, Document, Entry, Host, Library, Rule, Skill};

use crate::cause::{Cause, Causes};
use crate::markdown::Outline;
use crate::{Finding, Severity};

/// One host's account of a file.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) library: &'a Library,
    pub(crate) entry: &'a CatalogEntry<'a>,
    /// What the model sees of it.
    pub(crate) line: &'a str,
    /// The room that the host's catalog has to spare, and the room that it lacks.
    pub(crate) spare: usize,
    pub(crate) lacking: usize,
    pub(crate) unit: &'static str,
    pub(crate) model: Option<&'a str>,
}

impl View<'_> {
    pub(crate) fn host(&self) -> Host {
        self.library.host()
    }

    pub(crate) fn rule(&self) -> Option<Rule> {
        self.entry.reason.as_ref().map(|reason| reason.rule)
    }

    /// Whether the file is meant for this host, as opposed to lying in another agent's folder.
    pub(crate) fn is_reader(&self) -> bool {
        self.rule() != Some(Rule::OtherAgentsFolder)
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.entry.skill.standing.is_loaded()
    }

    /// How much must be freed in the catalog for this entry to be whole.
    pub(crate) fn shortfall(&self) -> usize {
        let missing = self.entry.needed.saturating_sub(self.line.chars().count() + self.spare);
        // A host that shortens descriptions shares the loss among them, so only room for all saves one.
        if self.entry.state == jeito_core::State::NameOnly {
            missing.clamp(1, self.lacking.max(1))
        } else {
            self.lacking
        }
    }
}

/// A file and its views, before its text is read.
pub(crate) struct Sighting<'a> {
    pub(crate) views: Vec<View<'a>>,
}

impl<'a> Sighting<'a> {
    /// The view whose path and name stand for the file: one that reads it, and not through a link.
    pub(crate) fn skill(&self) -> &'a Skill {
        let is_linked = |view: &View| {
            self.views.len() > 1 && view.entry.skill.path.parent().is_some_and(Path::is_symlink)
        };
        let best = self.views.iter().min_by_key(|view| (!view.is_reader(), is_linked(view)));
        best.unwrap_or(&self.views[0]).entry.skill
    }

    /// The file's bytes, if any host can open it.
    pub(crate) fn bytes(&self) -> Option<Vec<u8>> {
        self.views.iter().find_map(|view| view.library.source(view.entry.skill).ok())
    }
}

pub(crate) struct Subject<'a> {
    pub(crate) skill: &'a Skill,
    pub(crate) path: &'a Path,
    pub(crate) views: &'a [View<'a>],
    /// Empty if no host can open the file.
    pub(crate) meant: Document<'a>,
    pub(crate) is_readable: bool,
    causes: Vec<Cause>,
    outline: OnceCell<Outline>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(sighting: &'a Sighting<'a>, bytes: Option<&'a [u8]>) -> Self {
        let mut subject = Self::of_text(sighting, bytes);
        let mut causes = Causes(std::mem::take(&mut subject.causes));
        sighting.views.iter().for_each(|view| causes.add_from(view));
        Self { causes: causes.0, ..subject }
    }

    /// The subject with only the causes that lie in `bytes`, which need not be what is on disk.
    pub(crate) fn of_text(sighting: &'a Sighting<'a>, bytes: Option<&'a [u8]>) -> Self {
        let (skill, meant) = (sighting.skill(), Host::Jeito.parse(bytes.unwrap_or_default()));
        let readers: Vec<Host> =
            sighting.views.iter().filter(|view| view.is_reader()).map(View::host).collect();
        let causes = bytes
            .map(|bytes| Causes::of_text(bytes, &meant, &readers, skill.dir().is_some()))
            .unwrap_or_default()
            .0;
        let is_readable = bytes.is_some() && meant.refusal.is_none();
        Self {
            skill,
            path: &skill.path,
            views: &sighting.views,
            meant,
            is_readable,
            causes,
            outline: OnceCell::new(),
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.meant.text
    }

    /// The line ending that the file uses.
    pub(crate) fn newline(&self) -> &'static str {
        if self.text().contains("\r\n") { "\r\n" } else { "\n" }
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.meant))
    }

    pub(crate) fn causes(&self, rule: Rule) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(move |cause| cause.reason.rule == rule)
    }

    /// The findings for `rule` just as the hosts report it.
    pub(crate) fn reported(&self, rule: Rule) -> Vec<Finding> {
        self.causes(rule).map(|cause| cause.finding(self)).collect()
    }

    /// The chosen hosts that the file is meant for, and of which `is_included` holds.
    pub(crate) fn hosts_where(&self, is_included: impl Fn(&View) -> bool) -> Vec<Host> {
        self.views.iter().filter(|view| view.is_reader() && is_included(view)).map(View::host).collect()
    }

    pub(crate) fn hosts(&self) -> Vec<Host> {
        self.hosts_where(|_| true)
    }

    /// The entry whose key starts on the line of `span`.
    pub(crate) fn entry_at(&self, span: &Range<usize>) -> Option<&Entry> {
        self.meant.frontmatter.entries.iter().rfind(|entry| entry.key_span.start <= span.start)
    }

    pub(crate) fn finding(
        &self,
        severity: Severity,
        span: Range<usize>,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Finding {
        Finding::new(severity, self.path, message, hint).at(self.text(), span).on(self.hosts())
    }

    /// A finding at the field `key`, or at the top of the file if it has none.
    pub(crate) fn finding_in(
        &self,
        severity: Severity,
        key: &str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Finding {
        let span = self
            .meant
            .frontmatter
            .entry(key)
            .map_or(0..0, |entry| entry.key_span.start..entry.node.span.end.max(entry.key_span.end));
        self.finding(severity, span, message, hint)
    }

    /// What the model goes by, if this is a skill that it is meant to choose by its description.
    pub(crate) fn pitch(&self) -> Option<String> {
        let fields = &self.meant.fields;
        let description =
            fields.description.as_ref().filter(|_| !fields.user_only && self.skill.dir().is_some())?;
        Some(
            fields
                .when_to_use
                .as_ref()
                .map_or_else(|| description.clone(), |when| format!("{description} Use when {when}")),
        )
    }

    /// The values with no effect that the hosts report under `rule`.
    pub(crate) fn dead_values(&self, rule: Rule) -> Vec<Finding> {
        let of_view = |view: &View| {
            let (host, dead) = (view.host(), view.library.dead_values(&self.meant.fields).into_iter());
            dead.filter(move |(_, reason)| reason.rule == rule).map(move |(key, reason)| {
                self.finding_in(Severity::Warning, key, reason.message, reason.hint).on([host])
            })
        };
        self.views.iter().filter(|view| view.is_reader()).flat_map(of_view).collect()
    }

    /// The hosts that fill `$0`, `$1`… in this body, and where the first of them does.
    pub(crate) fn numbered_placeholders(&self) -> (Vec<Host>, Vec<(Range<usize>, usize)>) {
        let (mut hosts, mut first) = (Vec::new(), None);
        for view in self.views.iter().filter(|view| view.is_reader() && self.is_readable) {
            let found = view.library.numbered_placeholders(&self.meant);
            if !found.is_empty() {
                hosts.push(view.host());
                first.get_or_insert(found);
            }
        }
        (hosts, first.unwrap_or_default())
    }

    pub(crate) fn folder_name(&self) -> Option<&str> {
        self.skill.dir()?.file_name()?.to_str()
    }
}
