//! Logs what a snapshot does not serve, or not in every way.

use std::collections::HashMap;
use std::path::PathBuf;

use jeito_core::{Reason, Rule, Skill};

use crate::extension;
use crate::snapshot::Snapshot;
use crate::stamp::Stamp;

/// Logs what concerns the library as a whole. It reads no file.
pub(crate) fn library(snapshot: &Snapshot) {
    let log = &snapshot.log;
    for note in snapshot.library.notes() {
        log.say(note.path.as_deref(), &note.reason);
    }
    if let Some(fault) = &snapshot.permissions.fault {
        let message = format!("the model is served no skill: {}", fault.message).into();
        log.say(None, &Reason { message, ..fault.clone() });
    }
    if snapshot.after(None).next().is_none() {
        let environment = snapshot.library.environment();
        let given: Vec<String> =
            environment.skill_dirs.iter().map(|dir| environment.resolve(dir).display().to_string()).collect();
        let message = if given.is_empty() {
            format!("there is no skill to serve from {}", environment.working_dir.display())
        } else {
            format!("there is no skill to serve under {}", given.join(", "))
        };
        let hint = "give --skills a folder of skills, or make one with `jeito new NAME`";
        log.say(None, &Reason::new(Rule::UnknownSkill, message, hint));
    }
}

/// The skills' files as they were at the last look.
#[derive(Default)]
pub(crate) struct Survey(HashMap<PathBuf, Option<Stamp>>);

impl Survey {
    /// Only the skills that have changed are read.
    pub(crate) fn update(&mut self, snapshot: &Snapshot) {
        library(snapshot);
        let before = std::mem::take(&mut self.0);
        for skill in snapshot.library.skills() {
            let stamp = Stamp::of(&skill.path);
            if let Some((outcome, reason)) = shortfall(skill, stamp) {
                snapshot.log.explain(&skill.path, outcome, &reason);
            }
            if before.get(&skill.path) != Some(&stamp)
                && let Some(opened) = snapshot.open(skill)
            {
                extension::survey(opened);
            }
            self.0.insert(skill.path.clone(), stamp);
        }
    }
}

fn shortfall(skill: &Skill, stamp: Option<Stamp>) -> Option<(&'static str, Reason)> {
    if skill.standing.is_loaded() && stamp.is_some_and(|stamp| stamp.bytes == 0) {
        let reason =
            Reason::new(Rule::MissingFrontmatter, "the file is empty", "write the skill, or remove it");
        return Some(("not served to the model", reason));
    }
    let reason = skill.standing.reason()?.clone();
    match reason.rule {
        Rule::SameFile | Rule::IdenticalCopy => None,
        _ if !skill.standing.is_loaded() || (skill.fields.user_only && skill.fields.model_only) => {
            Some(("not served", reason))
        }
        Rule::UserOnly | Rule::NameOnlySetting => None,
        Rule::WaitingForPaths => {
            let hint = "a server sees no file being opened, so name one with --touch".into();
            Some(("not in the tools' catalog", Reason { hint, ..reason }))
        }
        _ => Some(("not in the tools' catalog", reason)),
    }
}
