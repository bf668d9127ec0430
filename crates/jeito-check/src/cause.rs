//! One fault in a file, with what each host makes of it.

use std::ops::Range;

use jeito_core::{Document, Host, Problem, Reason, Rule, Standing, is_only_information};

use crate::subject::{Subject, View};
use crate::words::{quoted, they, titles};
use crate::{Finding, Severity};

pub(crate) struct Cause {
    pub(crate) reason: Reason,
    /// `None` for what concerns the whole file or its place.
    pub(crate) span: Option<Range<usize>>,
    line: usize,
    pub(crate) field: Option<&'static str>,
    /// The chosen hosts that do not load the skill because of it.
    pub(crate) drops: Vec<Host>,
    /// The chosen hosts that read the fields `lost` differently from what was written.
    misreads: Vec<Host>,
    lost: Vec<&'static str>,
    /// The chosen hosts that notice it and go on.
    notices: Vec<Host>,
    /// The hosts that were not chosen, or do not read this folder, and would drop or misread the skill.
    elsewhere: Vec<Host>,
}

impl Cause {
    /// The finding that the consequences call for: an error if a chosen host is harmed, else advice.
    pub(crate) fn finding(&self, subject: &Subject) -> Finding {
        let mut harmed = [self.drops.as_slice(), &self.misreads].concat();
        let severity = if harmed.is_empty() { Severity::Advice } else { Severity::Error };
        if harmed.is_empty() {
            harmed.clone_from(&self.notices);
        }
        harmed.sort();
        harmed.dedup();
        let message = [self.reason.message.to_string()]
            .into_iter()
            .chain(self.consequences())
            .collect::<Vec<_>>()
            .join("; ");
        let finding = Finding::new(severity, subject.path, message, self.reason.hint.clone()).on(harmed);
        match &self.span {
            Some(span) => finding.at(subject.text(), span.clone()),
            None => finding,
        }
    }

    fn consequences(&self) -> Vec<String> {
        let mut parts = Vec::new();
        if !self.drops.is_empty() {
            parts.push(format!("{} the skill", they(&self.drops, "skip")));
        }
        if !self.misreads.is_empty() {
            let what = if self.lost.contains(&"frontmatter") {
                "every field".to_owned()
            } else {
                quoted(&self.lost)
            };
            let is_opened = self.lost.contains(&"disable-model-invocation");
            let opened =
                if is_opened { ", so the flag has no effect and the model can invoke the skill" } else { "" };
            parts.push(format!("{} {what}{opened}", they(&self.misreads, "misread")));
        }
        if !self.elsewhere.is_empty() && parts.is_empty() {
            parts.push(format!("{} would skip or misread the skill", titles(&self.elsewhere)));
        }
        parts
    }

    /// The chosen hosts to which it applies at all.
    pub(crate) fn hosts(&self) -> Vec<Host> {
        let mut hosts = [self.drops.as_slice(), &self.misreads, &self.notices].concat();
        hosts.sort();
        hosts.dedup();
        hosts
    }
}

#[derive(Default)]
pub(crate) struct Causes(pub(crate) Vec<Cause>);

impl Causes {
    /// Adds the faults of the reading that the others are held to. Returns whether it has none.
    pub(crate) fn add_meant(&mut self, meant: &Document) -> bool {
        for problem in meant.problems.iter().chain(&meant.refusal) {
            self.of_problem(problem);
        }
        self.0.is_empty()
    }

    /// Adds what the parser of `host` made of the file.
    pub(crate) fn add_reading(&mut self, document: &Document, host: Host, is_reader: bool) {
        for problem in &document.problems {
            self.add(problem, host, is_reader, false);
        }
        if let Some(problem) = &document.refusal {
            self.add(problem, host, is_reader, true);
        }
    }

    /// Adds what shows only in a library: the skill's place, its rivals, the settings and the budget.
    pub(crate) fn add_from(&mut self, view: &View) {
        let (host, skill) = (view.host(), view.entry.skill);
        let is_known = |causes: &Self, rule: Rule| {
            causes.0.iter().any(|cause| cause.reason.rule == rule && cause.hosts().contains(&host))
        };
        let stop = skill.standing.reason().or(view.entry.reason.as_deref().filter(|_| view.entry.is_cut()));
        for problem in
            skill.problems.iter().filter(|problem| view.is_reader() && Some(&problem.reason) != stop)
        {
            if !is_known(self, problem.reason.rule) {
                // The skill is read as written; how much such a remark matters is for its lint to say.
                self.add(&Problem { lost: Vec::new(), ..problem.clone() }, host, true, false);
            }
        }
        if let Some(reason) = stop.filter(|reason| !is_known(self, reason.rule)) {
            let cause = self.find_or_add(reason, None, 0);
            let hosts = if matches!(skill.standing, Standing::Skipped(_) | Standing::Shadowed(_)) {
                &mut cause.drops
            } else {
                &mut cause.notices
            };
            hosts.push(host);
        }
    }

    fn add(&mut self, problem: &Problem, host: Host, is_reader: bool, is_dropped: bool) {
        let lost: Vec<&str> =
            problem.lost.iter().copied().filter(|field| !is_only_information(field)).collect();
        let cause = self.of_problem(problem);
        let hosts = match (is_reader, is_dropped, lost.is_empty()) {
            (false, false, true) => return,
            (false, ..) => &mut cause.elsewhere,
            (true, true, _) => &mut cause.drops,
            (true, false, false) => &mut cause.misreads,
            (true, false, true) => &mut cause.notices,
        };
        if !hosts.contains(&host) {
            hosts.push(host);
        }
        for field in lost.into_iter().filter(|_| is_reader) {
            if !cause.lost.contains(&field) {
                cause.lost.push(field);
            }
        }
    }

    fn of_problem(&mut self, problem: &Problem) -> &mut Cause {
        let cause = self.find_or_add(&problem.reason, Some(problem.span.clone()), problem.line);
        cause.field = cause.field.or(problem.field);
        cause
    }

    fn find_or_add(&mut self, reason: &Reason, span: Option<Range<usize>>, line: usize) -> &mut Cause {
        let known = self.0.iter().position(|cause| cause.reason.rule == reason.rule && cause.line == line);
        let index = known.unwrap_or(self.0.len());
        if known.is_none() {
            let [drops, misreads, notices, elsewhere] = Default::default();
            self.0.push(Cause {
                reason: reason.clone(),
                span,
                line,
                field: None,
                drops,
                misreads,
                lost: Vec::new(),
                notices,
                elsewhere,
            });
        }
        &mut self.0[index]
    }
}
