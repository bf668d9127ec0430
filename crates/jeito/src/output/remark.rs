//! A finding of `check` or `audit`, in the one form that their formats are written from.

use std::io::{self, Write};
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::ValueEnum;
use jeito_check::{Excerpt, Severity};
use serde_json::Value;

use super::text::{inert, wrapped};
use super::{DIM, Output};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

pub(crate) struct Remark<'a> {
    pub(crate) rule: &'static str,
    /// How loud it is, and the command's own word for that.
    pub(crate) level: Severity,
    pub(crate) label: &'static str,
    pub(crate) path: PathBuf,
    pub(crate) line: usize,
    pub(crate) excerpt: Option<&'a Excerpt>,
    pub(crate) message: &'a str,
    pub(crate) hint: &'a str,
    /// The user's reason for setting it aside.
    pub(crate) suppression: Option<&'a str>,
    /// What else SARIF is to carry.
    pub(crate) properties: Value,
}

impl Remark<'_> {
    /// For the formats that have no place for a hint.
    pub(crate) fn sentence(&self) -> String {
        format!("{}. Fix: {}", self.message, self.hint)
    }

    /// Prints it in a compiler's form, with a named `note` and with `more` after the hint.
    pub(crate) fn write(
        &self,
        note: Option<(&str, &str)>,
        more: &str,
        output: &mut Output,
    ) -> io::Result<()> {
        if let Some(reason) = self.suppression {
            let place = output.place(&self.path, Some(self.line));
            let line = format!("suppressed[{}]: {place}: {}", self.rule, output.brief(reason));
            return writeln!(output.stdout, "{}", output.paint.with(DIM, line));
        }
        let level = match self.level {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Advice => Level::INFO,
        };
        let path = output.place(&self.path, None);
        // The renderer indents each further line to where the first one's text starts.
        let fitted = |label: &str, text: &str| {
            let room = Output::columns()
                .map_or(usize::MAX, |columns| columns.saturating_sub(label.len() + 2).max(20));
            wrapped(text, room).join("\n")
        };
        let heading = format!("{}[{}]", self.label, self.rule);
        let title = level.with_name(self.label).primary_title(fitted(&heading, &output.brief(self.message)));
        let mut group = Group::with_title(title.id(self.rule));
        let line = self.excerpt.map(|excerpt| (inert(&excerpt.text), excerpt.span.clone()));
        group = match &line {
            Some((text, span)) => group.element(
                Snippet::source(text.as_str())
                    .line_start(self.line)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            None if self.line > 1 => group.element(Origin::path(path).line(self.line)),
            None => group.element(Origin::path(path)),
        };
        group = group
            .elements(note.map(|(name, text)| {
                Level::NOTE.with_name(name).message(fitted(&format!("    = {name}"), text))
            }))
            .element(
                Level::HELP.message(fitted("    = help", &format!("{}{more}", output.brief(self.hint)))),
            );
        let renderer = if output.paint.has_colour { Renderer::styled() } else { Renderer::plain() };
        writeln!(
            output.stdout,
            "{}\n",
            renderer.term_width(Output::columns().unwrap_or(140).max(40)).render(&[group])
        )
    }
}
