//! One file, as its author meant it and as each chosen host sees it.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use jeito_core::{Caller, Catalog, CatalogEntry, Document, Entry, Host, Library, Rule, Skill};

use crate::cause::{Cause, Causes};
use crate::markdown::{Outline, line_around};
use crate::{Finding, Severity};

/// One host's account of a file.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) library: &'a Library,
    pub(crate) catalog: &'a Catalog<'a>,
    pub(crate) entry: &'a CatalogEntry<'a>,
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

    pub(crate) fn is_offered(&self) -> bool {
        self.entry.skill.standing.is_offered()
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.entry.skill.standing.is_loaded()
    }

    /// What the model sees of it.
    pub(crate) fn line(&self) -> &str {
        let (text, span) = (&self.catalog.text, &self.entry.span);
        if span.is_empty() {
            ""
        } else {
            &text[line_around(text, span.start).start..line_around(text, span.end).end]
        }
    }

    /// Whether the user's call of its name loads `text`, from this file or from an identical copy.
    pub(crate) fn name_leads_to(&self, text: &str) -> bool {
        let winner = self.library.find(&self.entry.skill.name, Caller::User);
        let bytes = winner.and_then(|winner| self.library.source(winner));
        bytes.is_ok_and(|bytes| str::from_utf8(&bytes).is_ok_and(|own| own.lines().eq(text.lines())))
    }
}

/// A file and its views, before its text is read.
pub(crate) struct Sighting<'a> {
    pub(crate) views: Vec<View<'a>>,
    leader: OnceLock<usize>,
}

impl<'a> Sighting<'a> {
    pub(crate) fn new(view: View<'a>) -> Self {
        Self { views: vec![view], leader: OnceLock::new() }
    }

    /// The view whose path and name stand for the file: one that reads it, and not through a link.
    pub(crate) fn skill(&self) -> &'a Skill {
        let leader = self.leader.get_or_init(|| {
            let first = &self.views[0];
            let has_other_path =
                self.views.iter().any(|view| view.entry.skill.path.as_os_str() != first.entry.skill.path);
            let is_linked =
                |view: &View| has_other_path && view.entry.skill.path.parent().is_some_and(Path::is_symlink);
            (0..self.views.len())
                .min_by_key(|&at| (!self.views[at].is_reader(), is_linked(&self.views[at])))
                .unwrap_or(0)
        });
        self.views[*leader].entry.skill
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
    causes: Causes,
    outline: OnceCell<Outline>,
}

impl<'a> Subject<'a> {
    /// The file as it is on disk, with its place among the others.
    pub(crate) fn new(sighting: &'a Sighting<'a>, bytes: Option<&'a [u8]>) -> Self {
        let has_read_it_cleanly = |host| {
            let is_clean = |skill: &Skill| skill.problems.is_empty() && skill.fields.description.is_some();
            sighting.views.iter().any(|view| view.host() == host && is_clean(view.entry.skill))
        };
        let mut subject = Self::judged_by(sighting, bytes, has_read_it_cleanly);
        sighting.views.iter().for_each(|view| subject.causes.add_from(view));
        subject
    }

    /// The subject with only the causes that lie in `bytes`, which need not be what is on disk.
    pub(crate) fn of_text(sighting: &'a Sighting<'a>, bytes: Option<&'a [u8]>) -> Self {
        Self::judged_by(sighting, bytes, |_| false)
    }

    /// A host that `has_read_it_cleanly` during discovery is not asked again, unless the rest of the file is at fault.
    fn judged_by(
        sighting: &'a Sighting<'a>,
        bytes: Option<&'a [u8]>,
        has_read_it_cleanly: impl Fn(Host) -> bool,
    ) -> Self {
        let (skill, meant) = (sighting.skill(), Host::Jeito.parse(bytes.unwrap_or_default()));
        let mut causes = Causes::default();
        if let Some(bytes) = bytes {
            let is_clean = causes.add_meant(&meant);
            for &host in Host::ALL.iter().filter(|&&host| !(is_clean && has_read_it_cleanly(host))) {
                let is_reader = sighting.views.iter().any(|view| view.host() == host && view.is_reader());
                // What other agents would make of it matters only for a skill that could be given to them.
                if is_reader || (host.is_predicted() && skill.dir().is_some()) {
                    causes.add_reading(&host.parse(bytes), host, is_reader);
                }
            }
        }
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
        self.causes.0.iter().filter(move |cause| cause.reason.rule == rule)
    }

    /// The chosen hosts that do not load the skill.
    pub(crate) fn dropping_hosts(&self) -> impl Iterator<Item = Host> {
        self.causes.0.iter().flat_map(|cause| &cause.drops).copied()
    }

    /// The findings for `rule` just as the hosts report it.
    pub(crate) fn reported(&self, rule: Rule) -> Vec<Finding> {
        self.causes(rule).map(|cause| cause.finding(self)).collect()
    }

    /// The chosen hosts that the file is meant for, and of which `is_included` holds.
    pub(crate) fn hosts_where(&self, is_included: impl Fn(&View<'a>) -> bool) -> Vec<Host> {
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

    /// Each `$0`, `$1`… that a host fills, with the position of the argument that it takes.
    pub(crate) fn numbered_placeholders(&self) -> impl Iterator<Item = (Host, Vec<(Range<usize>, usize)>)> {
        let readers = self.views.iter().filter(|view| view.is_reader() && self.is_readable);
        readers.map(|view| (view.host(), view.library.numbered_placeholders(&self.meant)))
    }

    pub(crate) fn folder_name(&self) -> Option<&str> {
        self.skill.dir()?.file_name()?.to_str()
    }
}
