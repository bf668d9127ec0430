//! What each skill is called, and who wins when two want one name.

use std::collections::{HashMap, HashSet};

use super::text::is_visible;
use super::touched::is_in_sub_folder;
use crate::discover::collate::sort_by_name;
use crate::parse::is_space;
use crate::skill::Form;
use crate::{Reason, Rule, Scope, Skill, Standing};

/// Skips each skill or command whose folder or file name is not accepted. A plugin's names are made safe instead.
pub(in crate::host) fn check(skills: &mut [Skill]) {
    skills.iter_mut().filter(|skill| skill.plugin.is_none()).for_each(check_one);
}

fn check_one(skill: &mut Skill) {
    let name = &skill.name;
    let is_synced = skill.form == Form::Skill && name.trim_end_matches('.').eq_ignore_ascii_case("synced");
    let message = if is_synced || is_in_reserved_namespace(name) {
        "the name is reserved for skills synced from claude.ai"
    } else if name.starts_with(' ') || name.ends_with(' ') {
        "the name starts or ends with a space"
    } else if name.contains(['<', '>']) {
        "the name holds `<` or `>`"
    } else if !is_visible(name)
        || name.contains(|character| is_space(character) && character != ' ')
        || skill.path.to_str().is_none()
    {
        "the name holds an invisible character, or is not UTF-8"
    } else {
        return;
    };
    skill.skip(Reason::new(
        Rule::InvalidName,
        message,
        "rename the folder, using letters, digits and hyphens",
    ));
}

pub(super) fn is_in_reserved_namespace(name: &str) -> bool {
    name.split(':').next().is_some_and(|namespace| namespace.eq_ignore_ascii_case("anthropic-skills"))
}

pub(super) fn without_namespace<'a>(name: &'a str, namespace: &str) -> &'a str {
    name.strip_prefix(namespace).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name)
}

/// The area by which a skill had to be told from a namesake, and the name that they share.
pub(super) fn qualification(skill: &Skill) -> Option<(&str, &str)> {
    let area = skill.area.as_deref()?;
    Some((area, skill.name.strip_prefix(area)?.strip_prefix(':')?))
}

fn is_waiting(skill: &Skill) -> bool {
    skill.standing.reason().is_some_and(|reason| reason.rule == Rule::WaitingForPaths)
}

/// Moves the skills that appear during a conversation behind all others, in one order by name.
pub(super) fn order_late_arrivals(skills: &mut Vec<Skill>, woken: &[usize]) {
    let mut positions = 0..;
    let is_late = |skill: &mut Skill| {
        positions.next().is_some_and(|index| woken.binary_search(&index).is_ok()) || is_in_sub_folder(skill)
    };
    let (nested, mut late): (Vec<Skill>, Vec<Skill>) =
        skills.extract_if(.., is_late).partition(is_in_sub_folder);
    // Of two that wait for a path, the one found last replaces the other.
    late.reverse();
    late.extend(nested);
    sort_by_name(&mut late, |skill| skill.name.as_bytes());
    skills.extend(late);
}

/// Renames to `area:name` each skill of an added folder or a sub-folder whose name is in use.
pub(in crate::host) fn qualify(skills: &mut [Skill], is_built_in: impl Fn(&str) -> bool) {
    if skills.iter().all(|skill| skill.area.is_none()) {
        return;
    }
    let rivals =
        || skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_loaded() && !is_waiting(skill));
    // For each name, the first skill that goes by it or declares it, and how many do.
    let mut holders: HashMap<&str, (usize, usize)> = HashMap::new();
    for (index, skill) in rivals() {
        let declared = skill.fields.name.as_ref().filter(|&name| {
            *name != skill.name && skill.area.is_none() && skill.plugin.is_none() && skill.form == Form::Skill
        });
        for name in std::iter::once(&skill.name).chain(declared) {
            holders.entry(name).or_insert((index, 0)).1 += 1;
        }
    }
    let renamed = rivals().filter(|(_, skill)| skill.area.is_some()).filter_map(|(index, skill)| {
        let (first, count) = holders[skill.name.as_str()];
        let clashes =
            if is_in_sub_folder(skill) { count > 1 || is_built_in(&skill.name) } else { first != index };
        clashes.then(|| (index, is_built_in(&skill.name) || !is_in_sub_folder(&skills[first])))
    });
    for (index, has_unscoped_rival) in renamed.collect::<Vec<_>>() {
        let skill = &mut skills[index];
        skill.overrides = has_unscoped_rival.then(|| skill.name.as_str().into());
        skill.name = format!("{}:{}", skill.area.as_deref().unwrap_or_default(), skill.name);
    }
}

/// Moves the renamed skills of added folders to just before the first skill named like a built-in command.
pub(super) fn order_renamed(skills: &mut Vec<Skill>) {
    let moved: Vec<Skill> =
        skills.extract_if(.., |skill| skill.scope == Scope::Added && skill.overrides.is_some()).collect();
    if !moved.is_empty() {
        let is_next = |skill: &Skill| {
            is_in_sub_folder(skill)
                || (skill.standing.is_loaded()
                    && !is_waiting(skill)
                    && super::builtins::is_command(&skill.name))
        };
        let at = skills.iter().position(is_next).unwrap_or(skills.len());
        skills.splice(at..at, moved);
    }
}

/// Whether Claude Code takes a skill's name from all that come after it.
pub(super) fn shadows(winner: &Skill, rival: &Skill) -> bool {
    // The model's list is filtered before names are compared, so there a user-only skill shadows nothing.
    !is_waiting(winner) && (!winner.fields.user_only || rival.fields.user_only)
}

/// Lets each skill answer to its `name` field too, unless that name is in use.
pub(in crate::host) fn grant_aliases(skills: &mut [Skill], is_built_in: impl Fn(&str) -> bool) {
    let wishes: Vec<(usize, Vec<String>)> =
        skills.iter().map(wished_aliases).enumerate().filter(|(_, wishes)| !wishes.is_empty()).collect();
    if wishes.is_empty() {
        return;
    }
    let wanted: HashSet<&str> = wishes.iter().flat_map(|(_, names)| names).map(String::as_str).collect();
    let mut holders: HashMap<String, usize> = HashMap::new();
    for (index, skill) in
        skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_loaded() && !is_waiting(skill))
    {
        if wanted.contains(skill.name.as_str()) {
            holders.entry(skill.name.clone()).or_insert(index);
        }
    }
    // The listing is decided before shadowed skills are set aside, so one of those can keep an alias out of it.
    let mut shadowed: HashMap<String, usize> = HashMap::new();
    for (index, skill) in
        skills.iter().enumerate().filter(|(_, skill)| matches!(skill.standing, Standing::Shadowed(_)))
    {
        if let Some(name) = skill
            .fields
            .name
            .as_ref()
            .filter(|name| skill.form == Form::Skill && wanted.contains(name.as_str()))
        {
            shadowed.entry(name.clone()).or_insert(index);
        }
    }
    for (index, names) in wishes {
        for name in names {
            // A plugin's skill keeps its namespaced name, so to lose the bare one is no loss.
            let is_spare = skills[index].plugin.is_some() && !name.contains(':');
            let holder = match holders.get(&name) {
                Some(&holder) => skills[holder].path.display().to_string(),
                None if is_built_in(&name) || is_in_reserved_namespace(&name) => {
                    "a built-in command".to_owned()
                }
                None => {
                    if !is_waiting(&skills[index]) {
                        holders.insert(name.clone(), index);
                    }
                    skills[index].is_alias_unlisted |=
                        shadowed.get(&name).is_some_and(|&rival| rival < index);
                    skills[index].aliases.push(name);
                    continue;
                }
            };
            if !is_spare {
                let skill = &mut skills[index];
                let message = format!(
                    "the folder `{}` does not match its `name: {name}`, which already belongs to {holder}",
                    skill.folder_name()
                );
                skill.remark(
                    Reason::new(Rule::NameTaken, message, "make `name` the same as the folder"),
                    "name",
                );
            }
        }
    }
}

fn wished_aliases(skill: &Skill) -> Vec<String> {
    let Some(declared) =
        skill.fields.name.as_deref().filter(|_| skill.standing.is_loaded() && qualification(skill).is_none())
    else {
        return Vec::new();
    };
    let mut names = match &skill.plugin {
        Some(plugin) => vec![format!("{}:{}", plugin.name, without_namespace(declared, &plugin.name))],
        None if skill.form == Form::Skill && declared != skill.name => vec![declared.to_owned()],
        None => return Vec::new(),
    };
    if skill.plugin.is_some() && !declared.contains(':') {
        names.push(declared.to_owned());
    }
    names.retain(|name| *name != skill.name);
    names
}

/// The alias that a listing shows after the name.
pub(in crate::host) fn shown_alias(skill: &Skill) -> Option<&str> {
    let alias = skill.aliases.first().filter(|alias| skill.plugin.is_none() || alias.contains(':'))?;
    let is_plain = alias
        .chars()
        .all(|character| super::text::is_word_character(character) || "-_.:".contains(character));
    (!skill.is_alias_unlisted && is_plain && is_visible(alias) && alias.encode_utf16().count() <= 256)
        .then_some(alias)
}
