//! The stages that all hosts share: walking folders, reading heads, and counting one file once.

pub(crate) mod collate;
pub(crate) mod contest;
pub(crate) mod given;
pub(crate) mod misplaced;
mod reading;
mod repeats;
pub(crate) mod walk;

use std::collections::HashSet;

use rayon::prelude::*;

pub(crate) use self::reading::{read_body_start, read_whole};
use crate::host::Profile;
use crate::limits::LIBRARY_SKILLS;
use crate::{Environment, Library, Note, Reason, Rule, Skill};

/// Gives each of `libraries` its skills: found, read and resolved. A file that several hosts find is opened once.
pub(crate) fn run(libraries: &mut [Library]) {
    libraries.par_iter_mut().for_each(|Library { profile, environment, skills, notes, .. }| {
        *skills = find(&**profile, environment, notes);
    });
    let is_shared = libraries.len() > 1;
    let unread = libraries.iter_mut().flat_map(|Library { profile, skills, .. }| {
        skills.iter_mut().take(LIBRARY_SKILLS).map(|skill| (&**profile, skill))
    });
    let mut unread: Vec<(&dyn Profile, &mut Skill)> = unread.collect();
    if is_shared {
        unread.par_sort_by(|(_, a), (_, b)| a.path.as_os_str().cmp(b.path.as_os_str()));
    }
    unread
        .par_chunk_by_mut(|(_, a), (_, b)| a.path.as_os_str() == b.path.as_os_str())
        .for_each(reading::read_heads);
    libraries.par_iter_mut().for_each(|Library { profile, environment, skills, notes, .. }| {
        // A README beside the skills was never meant to be one.
        skills.retain(|skill| {
            skill.standing.reason().is_none_or(|reason| reason.rule != Rule::LooseFile)
                || walk::is_meant_as_skill(skill)
        });
        repeats::count_once(skills);
        profile.resolve(skills, environment, notes);
        given::replace_namesakes(skills);
    });
}

fn find(profile: &dyn Profile, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
    let mut skills =
        if environment.skill_dirs.is_empty() { profile.find(environment, notes) } else { Vec::new() };
    if !environment.candidates.is_empty() {
        // An installed file that is also a candidate counts as the candidate.
        let candidates: HashSet<_> =
            environment.candidates.iter().map(|path| environment.resolve(path)).collect();
        skills.retain(|skill| !candidates.contains(&skill.path));
    }
    skills.extend(given::skills(environment, profile.takes_any_case()));
    for skill in skills.iter_mut().skip(LIBRARY_SKILLS) {
        let hint = "split the library, or move unused skills out of it";
        skill.skip(Reason::new(Rule::LibraryLimit, "the library is over the limit of 200,000 skills", hint));
    }
    skills
}
