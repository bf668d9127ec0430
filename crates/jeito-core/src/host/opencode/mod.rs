//! OpenCode, as observed from outside. The cases are in `tests/hosts/opencode`.

mod dialect;
mod folders;
mod listing;
mod reading;
mod render;
mod settings;

use std::collections::HashMap;
use std::ops::Range;

use self::settings::Settings;
use super::{Facts, Profile};
use crate::activate::{Rendered, Request};
use crate::catalog::Listing;
use crate::discover::collate::sort_by_name;
use crate::discover::contest::{as_copy_of, namesake_hint};
use crate::parse::faults;
use crate::{Caller, Document, Environment, Note, Reason, Rule, Scope, Skill, Standing};

pub(super) const FACTS: Facts = Facts {
    id: "opencode",
    title: "OpenCode",
    version: "1.19.5",
    own_folders: &[".opencode", ".config/opencode"],
    fields: &reading::FIELDS,
    user_only_hint: r#"set `"permission": {"skill": {"NAME": "deny"}}` in opencode.json"#,
    user_only_file: None,
    reads_category_folders: true,
    protected_names: &[".opencode", ".config/opencode", "opencode.json", "opencode.jsonc"],
    installation: settings::installation,
    tool_description_limit: None,
    skills_folder: ".agents/skills",
    parse: reading::parse,
    profile: |environment, notes| Box::new(OpenCode { settings: Settings::read(environment, notes) }),
};

/// These keep their `/name` from a skill, which only the model can then call.
const BUILT_IN_COMMANDS: [&str; 2] = ["init", "review"];

struct OpenCode {
    settings: Settings,
}

impl Profile for OpenCode {
    fn find(&self, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(environment, &self.settings, notes)
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes)
    }

    fn resolve(&self, skills: &mut Vec<Skill>, _: &Environment, _: &mut Vec<Note>) {
        for skill in skills.iter_mut() {
            if let Some(name) = &skill.fields.name {
                skill.name.clone_from(name);
            }
        }
        settle_namesakes(skills);
        for skill in skills.iter_mut().filter(|skill| skill.standing.is_loaded()) {
            if let Some(reason) = self.settings.denial(&skill.name).or_else(|| undescribed(skill)) {
                skill.standing = Standing::Hidden(reason);
            }
            if let Some(reason) = taken_command(&skill.name) {
                skill.remark(reason, "name");
            }
        }
        sort_by_name(skills, |skill| skill.name.as_bytes());
    }

    fn has_built_in(&self, name: &str) -> bool {
        name == listing::BUILT_IN_SKILL || BUILT_IN_COMMANDS.contains(&name)
    }

    fn listing(&self, offered: &[&Skill], _: &Environment, _: bool) -> Listing {
        listing::list(offered, &self.settings)
    }

    fn user_call(&self, name: &str) -> Option<String> {
        (!BUILT_IN_COMMANDS.contains(&name)).then(|| format!("/{name}"))
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        let name = &request.skill.name;
        let refusal = if request.call.caller == Caller::User {
            taken_command(name)
        } else {
            self.settings.denial(name)
        };
        refusal.map_or(Ok(()), Err)
    }

    fn numbered_placeholders(&self, document: &Document) -> Vec<(Range<usize>, usize)> {
        render::numbered_in(document)
    }

    fn render(&self, request: &Request, _: &Environment) -> Rendered {
        render::render(request, &self.settings)
    }
}

/// All files are read at once, and the last to finish takes the name. The first in `skills` stands for it.
fn settle_namesakes(skills: &mut [Skill]) {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::with_capacity(skills.len());
    for (index, skill) in skills.iter().enumerate() {
        if skill.standing.is_loaded() && skill.scope != Scope::Given {
            by_name.entry(&skill.name).or_default().push(index);
        }
    }
    let clashes: Vec<Vec<usize>> = by_name.into_values().filter(|rivals| rivals.len() > 1).collect();
    let clash_with = |rival: &Skill, own: &Skill| {
        let message = format!(
            "the {} skill {} has the same name, and which one loads is unpredictable",
            rival.scope,
            rival.path.display()
        );
        Reason::new(Rule::DuplicateName, message, namesake_hint(rival, own))
    };
    for rivals in clashes {
        let copies: Option<Vec<Reason>> =
            rivals[1..].iter().map(|&other| as_copy_of(&skills[rivals[0]], &skills[other])).collect();
        let for_others = copies.and_then(|mut reasons| reasons.pop()).unwrap_or_else(|| {
            let for_kept = clash_with(&skills[rivals[1]], &skills[rivals[0]]);
            skills[rivals[0]].remark(for_kept, "name");
            clash_with(&skills[rivals[0]], &skills[rivals[1]])
        });
        for &other in &rivals[1..] {
            skills[other].standing = Standing::Shadowed(for_others.clone());
        }
    }
}

/// Why a skill without a description is not listed: the fault that cost it the field, if there is one.
fn undescribed(skill: &Skill) -> Option<Reason> {
    skill.fields.description.is_none().then(|| {
        let cause = skill.problems.iter().find(|problem| problem.lost.contains(&"description"));
        cause.map_or_else(faults::no_description, |cause| cause.reason.clone())
    })
}

fn taken_command(name: &str) -> Option<Reason> {
    BUILT_IN_COMMANDS.contains(&name).then(|| {
        let message = format!("`/{name}` runs a built-in command, and not this skill");
        Reason::new(Rule::BuiltInName, message, "rename the skill")
    })
}
