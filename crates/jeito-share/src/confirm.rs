//! Asking each host's profile what it makes of the installed skills.

use std::collections::HashMap;
use std::path::Path;

use jeito_core::{Host, Library, Reason, Rule, Skill, Standing};

use crate::Site;
use crate::site::STORE;
use crate::tree::SKILL_FILE;

/// What one host makes of an installed skill.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sighting {
    /// The skill.
    pub name: String,
    /// The host.
    pub host: Host,
    /// Whether the skill is installed for that host. Another host in use is asked only about user-only skills.
    pub is_chosen: bool,
    /// Why it is not as meant: the host does not load it, or offers a user-only skill to its model.
    pub fault: Option<Reason>,
}

impl Site {
    /// Asks the profile of each host that these skills are installed for.
    pub fn confirm(&self, names: &[&str]) -> Vec<Sighting> {
        let mut environment = self.environment.clone();
        (environment.working_dir, environment.skill_dirs) = (self.root.clone(), Vec::new());
        let is_user_only = |name: &str| {
            let bytes = std::fs::read(self.folder(name).join(SKILL_FILE));
            bytes.is_ok_and(|bytes| Host::Jeito.parse(&bytes).fields.user_only)
        };
        let skills: Vec<(&str, bool)> = names.iter().map(|&name| (name, is_user_only(name))).collect();
        let mut sightings = Vec::new();
        for &host in Host::ALL {
            let is_chosen =
                |name: &str| self.lock.skills.get(name).is_some_and(|entry| entry.hosts().contains(&host));
            let is_in_use = host.is_in_use(&environment);
            let mut asked = skills
                .iter()
                .filter(|&&(name, is_user_only)| is_chosen(name) || (is_in_use && is_user_only))
                .peekable();
            if asked.peek().is_none() {
                continue;
            }
            let library = Library::discover(host, &environment);
            let by_folder: HashMap<&Path, &Skill> =
                library.skills().iter().rev().filter_map(|skill| Some((skill.dir()?, skill))).collect();
            let place = self.installation(host).folder.unwrap_or_else(|| self.root.join(STORE));
            for &(name, is_user_only) in asked {
                let folder = place.join(name);
                let skill = by_folder.get(&*folder).copied().or_else(|| library.at_path(&folder));
                let fault = fault(host, skill, is_user_only);
                if is_chosen(name) {
                    sightings.push(Sighting { name: name.to_owned(), host, is_chosen: true, fault });
                } else if let Some(fault) = fault.filter(|fault| fault.rule == Rule::UserOnly) {
                    let scope = if self.is_personal { " -g" } else { "" };
                    let hint = format!("`jeito sync{scope} --host {host}` writes that host's switch").into();
                    let fault = Some(Reason { hint, ..fault });
                    sightings.push(Sighting { name: name.to_owned(), host, is_chosen: false, fault });
                }
            }
        }
        sightings
    }
}

impl Sighting {
    /// Whether the host's model is offered a skill that only the user should call.
    pub fn is_exposed(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.rule == Rule::UserOnly)
    }
}

fn fault(host: Host, skill: Option<&Skill>, is_user_only: bool) -> Option<Reason> {
    let Some(skill) = skill else {
        return Some(Reason::new(Rule::WrongFolder, "it does not find the skill", "ask `jeito why`"));
    };
    match &skill.standing {
        Standing::Offered | Standing::NameOnly(_) if is_user_only => Some(Reason::new(
            Rule::UserOnly,
            "its model is offered this user-only skill",
            host.user_only_hint().replace("NAME", &skill.name),
        )),
        Standing::Offered | Standing::NameOnly(_) => {
            let mut reasons = skill.problems.iter().map(|problem| &problem.reason);
            reasons.find(|reason| reason.rule == Rule::DuplicateName).cloned()
        }
        Standing::Shadowed(reason) if reason.rule == Rule::IdenticalCopy => None,
        // The skill's author has asked for these.
        Standing::Hidden(reason) if matches!(reason.rule, Rule::WaitingForPaths | Rule::UserOnly) => None,
        Standing::Hidden(reason) | Standing::Skipped(reason)
            if is_user_only && matches!(reason.rule, Rule::UserOnly | Rule::SwitchedOff) =>
        {
            None
        }
        Standing::Hidden(reason) | Standing::Skipped(reason) | Standing::Shadowed(reason) => {
            Some(reason.clone())
        }
    }
}
