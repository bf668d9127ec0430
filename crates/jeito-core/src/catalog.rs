//! Level 1: the names and descriptions that the model always sees, and what did not fit.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use crate::{Environment, Library, Reason, Rule, Skill, Standing};

/// What the model sees of a skill before anyone calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Its name and whole description.
    Listed,
    /// Its name and the start of its description.
    Shortened,
    /// Its name.
    NameOnly,
    /// Nothing, although it is loaded.
    Hidden,
    /// Nothing: another skill answers to its name.
    Shadowed,
    /// Nothing: it is not loaded.
    Skipped,
}

/// The catalog's room, in the unit that the host counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// `characters` or `bytes`. Claude Code counts a wide character twice.
    pub unit: &'static str,
    /// The room there is. `None` if the host has no budget.
    pub limit: Option<usize>,
    /// What the host's built-in entries take. They are not part of [`Catalog::text`].
    pub built_in: usize,
    /// What [`Catalog::text`] takes.
    pub used: usize,
    /// The limit at which nothing would be dropped for lack of room.
    pub needed: usize,
    /// The model that the limit was worked out for, if one is known.
    pub model: Option<String>,
}

impl Budget {
    /// Whether something is dropped for lack of room.
    pub fn is_exceeded(&self) -> bool {
        self.limit.is_some_and(|limit| self.needed > limit)
    }
}

/// The catalog, with an account of every skill.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Catalog<'a> {
    /// What the model receives: a line per skill, each ending in a newline.
    pub text: String,
    /// Every skill and near miss, whether or not it is in `text`.
    pub entries: Vec<CatalogEntry<'a>>,
    /// The room, and how it was spent.
    pub budget: Budget,
}

/// What became of one skill.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CatalogEntry<'a> {
    /// The skill.
    pub skill: &'a Skill,
    /// What the model sees of it.
    pub state: State,
    /// Why that is less than its author wrote.
    pub reason: Option<Cow<'a, Reason>>,
    /// Its part of [`Catalog::text`], without the newline. Empty if it has none.
    pub span: Range<usize>,
    description: Range<usize>,
    /// The size of its whole entry, in the budget's unit. Zero if it is not offered.
    pub needed: usize,
}

impl CatalogEntry<'_> {
    /// Whether the budget or the limit on one entry took some of it.
    pub fn is_cut(&self) -> bool {
        self.reason
            .as_ref()
            .is_some_and(|reason| matches!(reason.rule, Rule::OverBudget | Rule::EntryTooLong))
    }
}

/// A profile's catalog: a line for each skill that it was offered, in the same order.
pub(crate) struct Listing {
    pub(crate) lines: Vec<Line>,
    /// A last line for the model, saying that something was cut.
    pub(crate) notice: Option<&'static str>,
    pub(crate) budget: Budget,
}

/// What a profile writes for one skill.
pub(crate) struct Line {
    /// Empty if the skill is left out.
    pub(crate) text: String,
    /// The part of `text` that is the description.
    pub(crate) description: Range<usize>,
    /// What parts it from the next: a newline, unless the two share a line.
    pub(crate) ending: &'static str,
    pub(crate) state: State,
    pub(crate) cut: Option<Rule>,
    pub(crate) needed: usize,
}

impl Line {
    /// A whole entry: its description between what stands `before` and `after` it.
    pub(crate) fn new(before: impl Into<String>, description: &str, after: &str) -> Self {
        let mut text = before.into();
        let span = text.len()..text.len() + description.len();
        text.extend([description, after]);
        Self { text, description: span, ending: "\n", state: State::Listed, cut: None, needed: 0 }
    }

    /// The same entry, for a host that counts characters.
    pub(crate) fn counted(self) -> Self {
        Self { needed: self.text.chars().count(), ..self }
    }
}

impl<'a> Catalog<'a> {
    /// The catalog of `skills`, which are all of the library's or those that have just appeared, under the budget of
    /// `environment`.
    pub(crate) fn new(
        library: &Library,
        environment: &Environment,
        skills: Vec<&'a Skill>,
        is_first: bool,
    ) -> Self {
        let offered: Vec<&Skill> =
            skills.iter().copied().filter(|skill| skill.standing.is_offered()).collect();
        let listing = library.profile.listing(&offered, environment, is_first);
        let (mut text, mut lines) = (String::new(), listing.lines.into_iter());
        let entries = skills.into_iter().map(|skill| {
            let line = if skill.standing.is_offered() { lines.next() } else { None };
            let start = text.len();
            let Some(line) = line else {
                let state = match skill.standing {
                    Standing::Shadowed(_) => State::Shadowed,
                    Standing::Skipped(_) => State::Skipped,
                    _ => State::Hidden,
                };
                return CatalogEntry {
                    skill,
                    state,
                    reason: skill.standing.reason().map(Cow::Borrowed),
                    span: start..start,
                    description: start..start,
                    needed: 0,
                };
            };
            if !line.text.is_empty() {
                text.extend([line.text.as_str(), line.ending]);
            }
            let misread =
                skill.problems.iter().find(|problem| !problem.lost.is_empty()).map(|problem| &problem.reason);
            let cut = line.cut.map(|rule| Cow::Owned(cut_reason(rule, line.state)));
            // What holds for every skill of the host must not hide a fault of this one.
            let own = skill.standing.reason().filter(|reason| reason.rule != Rule::DescriptionsOmitted);
            let reason = cut.or_else(|| own.or(misread).or(skill.standing.reason()).map(Cow::Borrowed));
            CatalogEntry {
                skill,
                state: line.state,
                reason,
                span: start..start + line.text.len(),
                description: start + line.description.start..start + line.description.end,
                needed: line.needed,
            }
        });
        let entries = entries.collect();
        if let Some(notice) = listing.notice {
            text.push_str(notice);
            text.push('\n');
        }
        Self { text, entries, budget: listing.budget }
    }

    /// The line that the model sees for `entry`. Empty if there is none.
    pub fn line(&self, entry: &CatalogEntry) -> &str {
        &self.text[entry.span.clone()]
    }

    /// As much of the description of `entry` as the model sees, escaped as the host escapes it.
    pub fn description(&self, entry: &CatalogEntry) -> &str {
        &self.text[entry.description.clone()]
    }

    /// The entries that were shortened, reduced to a name or left out to fit.
    pub fn cut(&self) -> impl Iterator<Item = &CatalogEntry<'a>> {
        self.entries.iter().filter(|entry| entry.is_cut())
    }
}

fn cut_reason(rule: Rule, state: State) -> Reason {
    if rule == Rule::EntryTooLong {
        return Reason::new(
            rule,
            "the end of the description is cut off",
            "shorten it, and say first when to use the skill",
        );
    }
    let message = match state {
        State::Shortened => "the catalog has room for only part of the description",
        State::NameOnly => "the catalog has no room for the description",
        _ => "the catalog has no room even for the name",
    };
    Reason::new(rule, message, "shorten descriptions, or switch off skills that you do not use")
}
