//! Adding skills from an offer.

use jeito_core::{Host, Reason, Rule, portable_name};

use super::{Action, Change, Conflicts, Plan, adopt};
use crate::bases::Fetched;
use crate::lock::Entry;
use crate::source::Kind;
use crate::tree::{self, Tree};
use crate::{Offer, Site, Source, meaning, transaction};

/// How to install.
#[derive(Clone, Debug, Default)]
pub struct Addition {
    /// The hosts that should see the skills.
    pub hosts: Vec<Host>,
    /// Whether a host's own folder gets a copy, instead of a link.
    pub copies: bool,
    /// Another name for the one skill.
    pub name: Option<String>,
    /// Whether a skill of that name from another source is updated from this one, with the user's edits.
    pub replaces: bool,
}

impl Site {
    /// Plans to install the candidates at `positions`. One that is already installed from there is updated.
    pub fn plan_add(&self, offer: &mut Offer, positions: &[usize], addition: &Addition) -> Plan {
        let copies = addition.copies || self.lock.has_only_copies();
        let can_link = copies || transaction::can_link(&self.root);
        let (mut outcomes, mut names) = (Vec::new(), std::collections::HashSet::new());
        for &at in positions {
            let name = addition.name.clone().unwrap_or_else(|| offer.candidates[at].name.clone());
            let outcome = if !names.insert(name.clone()) {
                Err(Reason::new(
                    Rule::NameInUse,
                    "two of the chosen skills have this name",
                    "add the second by itself, with --as NAME",
                ))
            } else if addition.name.is_some() && portable_name(&name).as_ref() != Some(&name) {
                Err(Reason::new(
                    Rule::InvalidName,
                    "not every agent accepts this name",
                    "use lower-case letters, digits and hyphens",
                ))
            } else {
                self.addition(&name, offer, at, &Addition { copies: copies || !can_link, ..addition.clone() })
            };
            let noted = |mut change: Change| {
                change
                    .notes
                    .extend((!can_link).then(|| "links cannot be made here, so it is copied".to_owned()));
                change
            };
            outcomes.push((name, outcome.map(noted)));
        }
        self.plan(outcomes)
    }

    /// `entry` as it is for the candidate at `at`, and that candidate's files.
    pub(super) fn offered(
        &self,
        name: &str,
        mut entry: Entry,
        offer: &mut Offer,
        at: usize,
    ) -> Result<(Entry, Tree), Reason> {
        let (mut upstream, candidate) = (offer.tree(at)?, offer.candidates[at].clone());
        if cfg!(not(unix)) && offer.source.kind == Kind::Folder {
            // A folder has no such bit here, which is no reason to take it out of a shared lock.
            upstream = tree::with_executables(upstream, &entry.executables);
        }
        entry.origin = self.origin_of(&Source { path: candidate.path.clone(), ..offer.source.clone() });
        entry.commit = offer.commit(&candidate.path, &upstream);
        entry.renamed_from = (candidate.own_name != name).then_some(candidate.own_name);
        if entry.renamed_from.is_some()
            && Host::Jeito.parse(meaning::skill_file(&upstream)).text.contains(char::REPLACEMENT_CHARACTER)
        {
            return Err(Reason::new(
                Rule::NotUtf8,
                "its SKILL.md is not UTF-8, and renaming it would damage it",
                "install a copy that is saved as UTF-8",
            ));
        }
        entry.plugin = offer.marketplace.as_ref().and_then(|it| it.plugin.clone());
        entry.marketplace = offer.marketplace.as_ref().map(|it| self.origin_of(it));
        Ok((entry, upstream))
    }

    fn addition(
        &self,
        name: &str,
        offer: &mut Offer,
        at: usize,
        addition: &Addition,
    ) -> Result<Change, Reason> {
        let old = self.lock.skills.get(name).filter(|old| !old.is_own());
        let (mut entry, upstream) = self.offered(name, old.cloned().unwrap_or_default(), offer, at)?;
        entry.add_hosts(&addition.hosts);
        entry.copy |= addition.copies;
        let another_name = format!("install it under another name, such as --as {name}-2");
        if let Some(old) = old {
            // A folder may be named itself, or as a path within one above it.
            let place = |entry: &Entry| {
                let source = self.source_of(entry.marketplace.as_ref().unwrap_or(&entry.origin));
                let place = format!("{}/{}", source.identity(), source.path);
                (place.trim_end_matches('/').to_owned(), entry.plugin.clone())
            };
            if place(old) != place(&entry) && !addition.replaces {
                let (from, to) = (self.source_of(&old.origin).shown(), self.source_of(&entry.origin).shown());
                return Err(Reason::new(
                    Rule::NameInUse,
                    format!("it is already installed from {from}, and this one is from {to}"),
                    format!("{another_name}, or move it to this source with --replace"),
                ));
            }
            return self.upgrade(name, old, entry, upstream, Conflicts::Refuse, &mut Fetched::new());
        }
        if self.folder(name).symlink_metadata().is_ok() {
            return Err(Reason::new(
                Rule::NameInUse,
                format!("{} exists, and Jeito does not manage it", self.folder(name).display()),
                another_name,
            ));
        }
        let content = adopt(&mut entry, name, &upstream);
        let mut change = self.change(name, Action::Add, entry, content, &self.inspect(name)?);
        if String::from_utf8_lossy(meaning::skill_file(&change.content)).contains("CLAUDE_PLUGIN_") {
            change.notes.push("it refers to files of its plugin, which are not installed".to_owned());
        }
        change.bases.push(upstream.clone());
        change.to_review = Some((upstream, None));
        Ok(change)
    }
}
