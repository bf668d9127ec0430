//! Gemini CLI, as observed from outside. The rules are held to the cases in `tests/hosts/gemini`.

mod builtins;
mod calls;
mod folders;
mod line_reader;
mod listing;
mod names;
mod reading;
mod settings;
mod tree;
mod trust;

use self::settings::Settings;
use super::{Facts, Profile};
use crate::activate::{Rendered, Request};
use crate::catalog::Listing;
use crate::{Document, Environment, Note, Reason, Skill};

const FIELDS: [&str; 2] = ["name", "description"];

pub(super) const FACTS: Facts = Facts {
    id: "gemini",
    title: "Gemini CLI",
    version: "0.72.0",
    own_folders: &[".gemini"],
    fields: &FIELDS,
    user_only_hint: "decline when it asks to activate the skill, or switch it off with `gemini skills disable NAME`",
    user_only_file: None,
    reads_category_folders: false,
    protected_names: &[".gemini"],
    installation: settings::installation,
    tool_description_limit: None,
    skills_folder: ".agents/skills",
    parse: reading::parse,
    profile: |environment, notes| Box::new(Gemini { settings: Settings::read(environment, notes) }),
};

struct Gemini {
    settings: Settings,
}

impl Profile for Gemini {
    fn find(&self, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(environment, &self.settings, notes)
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes)
    }

    fn resolve(&self, skills: &mut Vec<Skill>, _: &Environment, notes: &mut Vec<Note>) {
        skills.iter_mut().for_each(names::adopt);
        names::settle(skills);
        self.settings.switch_off(skills, notes);
        names::remark_on_case(skills);
    }

    fn has_built_in(&self, name: &str) -> bool {
        builtins::position(name).is_some() || builtins::COMMANDS.contains(&name)
    }

    fn listing(&self, offered: &[&Skill], _: &Environment, _: bool) -> Listing {
        listing::list(offered, &self.settings)
    }

    fn user_call(&self, name: &str) -> Option<String> {
        Some(calls::command(name))
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        names::check_against_built_ins(&request.skill.name, request.library)
    }

    fn render(&self, request: &Request, _: &Environment) -> Rendered {
        calls::render(request)
    }
}
