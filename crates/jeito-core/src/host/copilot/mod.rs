//! Copilot CLI, as observed from outside. The rules here are held to the cases in `tests/hosts/copilot`.

mod calls;
mod folders;
mod libyaml;
mod listing;
mod names;
mod reading;
mod related;
mod settings;

use std::ops::Range;

use self::folders::Root;
use self::settings::Settings;
use super::{Facts, Profile};
use crate::activate::{Rendered, Request};
use crate::catalog::Listing;
use crate::discover::{contest, read_whole};
use crate::skill::Form;
use crate::{Document, Environment, Note, Reason, Rule, Skill, Standing};

pub(super) const FACTS: Facts = Facts {
    id: "copilot",
    title: "Copilot CLI",
    version: "1.0.102",
    own_folders: &[".github/skills", ".copilot"],
    fields: &reading::FIELDS,
    user_only_hint: "set `disable-model-invocation: true`",
    user_only_file: None,
    protected_names: &[".copilot", ".github/skills", ".github/agents", ".github/hooks", ".github/copilot"],
    installation: |_, _| super::Installation::default(),
    tool_description_limit: None,
    skills_folder: ".agents/skills",
    reads_category_folders: true,
    parse: |bytes| reading::parse(bytes, &Form::Skill),
    profile: |environment, notes| {
        let settings = Settings::read(environment, notes);
        Box::new(Copilot { roots: folders::roots(environment, &settings), settings })
    },
};

struct Copilot {
    settings: Settings,
    roots: Vec<Root>,
}

impl Profile for Copilot {
    fn find(&self, environment: &Environment, _: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(&self.roots, environment, &self.settings)
    }

    fn max_file_bytes(&self, _: &Skill) -> u64 {
        1 << 20
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes, &Form::Skill)
    }

    fn parse_for<'a>(&self, skill: &Skill, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes, &skill.form)
    }

    fn fallback_description(&self, skill: &Skill, body: &str) -> String {
        // `body` may be only the start, and the lines that count can lie far down.
        match read_whole(self, skill) {
            Ok(bytes) => reading::fallback_description(self.parse_for(skill, &bytes).body()),
            Err(_) => reading::fallback_description(body),
        }
    }

    fn resolve(&self, skills: &mut Vec<Skill>, _: &Environment, _: &mut Vec<Note>) {
        skills.iter_mut().for_each(names::assign);
        // A skill that is switched off or user-only still keeps its name from the others.
        contest::first_wins(skills, |_, _| true);
        folders::sort_runs(skills, &self.roots);
        for skill in skills.iter_mut().filter(|skill| skill.standing.is_loaded()) {
            if let Some(reason) = self.settings.switched_off(&skill.name) {
                skill.skip(reason);
            } else if skill.form == Form::Command && self.has_built_in(&skill.name) {
                let message = format!("a built-in skill is called `{}`", skill.name);
                skill.skip(Reason::new(Rule::BuiltInName, message, "rename the command"));
            } else if skill.fields.user_only {
                let hint = "remove `disable-model-invocation` to offer it to the model";
                skill.standing =
                    Standing::Hidden(Reason::new(Rule::UserOnly, "the skill is user-only", hint));
            }
        }
    }

    fn has_built_in(&self, name: &str) -> bool {
        listing::built_ins(&self.settings).any(|(built_in, _)| built_in == name)
    }

    fn listing(&self, offered: &[&Skill], environment: &Environment, _: bool) -> Listing {
        listing::fit(offered, &self.roots, environment, &self.settings)
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        calls::permit(request)
    }

    fn numbered_placeholders(&self, document: &Document) -> Vec<(Range<usize>, usize)> {
        calls::numbered_in(document)
    }

    fn render(&self, request: &Request, _: &Environment) -> Rendered {
        calls::render(request)
    }
}

/// Copilot counts text in UTF-16 units, so an emoji is two.
fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}
