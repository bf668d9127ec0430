//! Names, clashes and the listing's order.

use std::collections::HashMap;

use super::{builtins, folders};
use crate::discover::contest;
use crate::parse::trim;
use crate::{Reason, Rule, Scope, Skill};

/// Names a skill after its `name` field.
pub(super) fn adopt(skill: &mut Skill) {
    // The parser left the description as it is sent, which `Skill::description` now holds.
    skill.fields.description = Some(trim(&skill.description).to_owned()).filter(|text| !text.is_empty());
    match skill.fields.name.clone() {
        Some(written) => {
            skill.name = accepted(&written);
            if skill.name != written {
                let message = format!("the name is changed to `{}`", skill.name);
                let hint = "use only lower-case letters, digits and hyphens";
                skill.remark(Reason::new(Rule::InvalidName, message, hint), "name");
            }
        }
        None if skill.standing.is_loaded() => {
            let hint = format!("write `name: {}`", std::mem::take(&mut skill.name));
            skill.remark(
                Reason::new(Rule::MissingName, "the skill is listed with an empty name", hint),
                "name",
            );
        }
        None => {}
    }
}

/// Takes `skills` from the order of precedence to that of the listing, with one skill for each name.
pub(super) fn settle(skills: &mut [Skill]) {
    remark_on_races(skills);
    // The weakest loads first, and a stronger namesake takes over its place, even a built-in skill's.
    let mut places = HashMap::with_capacity(skills.len());
    for (index, skill) in skills.iter().rev().filter(|skill| is_installed(skill)).enumerate() {
        let place = builtins::position(&skill.name).unwrap_or(builtins::SKILLS.len() + index);
        places.entry(skill.name.clone()).or_insert(place);
    }
    contest::first_wins(skills, |_, _| true);
    skills.sort_by_cached_key(|skill| {
        let place = places.get(&skill.name).filter(|_| is_installed(skill));
        (skill.scope == Scope::Given, place.copied().unwrap_or(usize::MAX))
    });
}

fn is_installed(skill: &Skill) -> bool {
    skill.standing.is_loaded() && skill.scope != Scope::Given
}

/// The files of one root are examined at the same time, and the last to finish wins.
fn remark_on_races(skills: &mut [Skill]) {
    let (mut strongest, mut rivals) = (HashMap::with_capacity(skills.len()), Vec::new());
    for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| is_installed(skill)) {
        let first = *strongest.entry(&skill.name).or_insert(index);
        if first != index && folders::root_of(&skills[first]) == folders::root_of(skill) {
            rivals.extend([first, index]);
        }
    }
    rivals.sort_unstable();
    rivals.dedup();
    for index in rivals {
        let message =
            "another skill in the same folder has this name, and which one loads can vary from run to run";
        skills[index]
            .remark(Reason::new(Rule::DuplicateName, message, "rename or remove one of them"), "name");
    }
}

/// Names that differ only in case are all listed, but a call reaches the first of them.
pub(super) fn remark_on_case(skills: &mut [Skill]) {
    let (mut first_by_name, mut remarks) = (HashMap::with_capacity(skills.len()), Vec::new());
    for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_loaded()) {
        if let Err(reason) = check_against_built_ins(&skill.name, skills) {
            remarks.push((index, reason));
        } else if skill.scope != Scope::Given {
            let first = *first_by_name.entry(skill.name.to_lowercase()).or_insert(index);
            remarks.extend((first != index).then(|| (index, answered_by(&skills[first]))));
        }
    }
    for (index, reason) in remarks {
        skills[index].remark(reason, "name");
    }
}

/// The other skill that answers a call for `skill`, if there is one.
pub(super) fn stand_in<'a>(skill: &Skill, library: &'a [Skill]) -> Option<&'a Skill> {
    let name = skill.name.to_lowercase();
    let first = library.iter().find(|other| is_installed(other) && other.name.to_lowercase() == name)?;
    (is_installed(skill) && first.name != skill.name).then_some(first)
}

pub(super) fn answered_by(other: &Skill) -> Reason {
    let message = format!("a call loads `{}` instead, whose name differs only in case", other.name);
    Reason::new(Rule::DuplicateName, message, "rename one of the two")
}

/// Refuses a name whose calls reach a built-in skill.
pub(super) fn check_against_built_ins(name: &str, library: &[Skill]) -> Result<(), Reason> {
    let is_replaced = |name| library.iter().any(|skill| skill.standing.is_loaded() && skill.name == name);
    match builtins::SKILLS.iter().find(|(built_in, _)| built_in.eq_ignore_ascii_case(name)) {
        Some(&(built_in, _)) if built_in != name && !is_replaced(built_in) => {
            let message =
                format!("a call loads the built-in `{built_in}` instead, whose name differs only in case");
            Err(Reason::new(Rule::BuiltInName, message, "rename the skill"))
        }
        _ => Ok(()),
    }
}

/// The name that `written` is loaded as.
pub(super) fn accepted(written: &str) -> String {
    written.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-")
}
