//! Codex, as observed from outside. The rules here are held to the cases in `tests/hosts/codex`.

mod builtins;
mod calls;
mod folders;
mod listing;
mod models;
mod names;
mod policy;
mod reading;
mod settings;

use std::path::{Path, PathBuf};

use self::folders::Root;
use self::settings::Settings;
use super::{Facts, Profile};
use crate::activate::{Rendered, Request};
use crate::catalog::Listing;
use crate::{Document, Environment, Note, Reason, Rule, Scope, Skill};

pub(super) const FACTS: Facts = Facts {
    id: "codex",
    title: "Codex",
    version: "0.177.4",
    own_folders: &[".codex"],
    fields: &reading::FIELDS,
    user_only_hint: "add agents/openai.yaml to the skill, with `policy.allow_implicit_invocation` set to false",
    user_only_file: Some(("agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")),
    reads_category_folders: true,
    protected_names: &[".codex"],
    installation: |_, _| super::Installation::default(),
    tool_description_limit: None,
    skills_folder: ".agents/skills",
    parse: reading::parse,
    profile: |environment, notes| {
        let settings = Settings::read(environment, notes);
        Box::new(Codex { roots: folders::roots(environment, &settings), settings })
    },
};

struct Codex {
    settings: Settings,
    roots: Vec<Root>,
}

impl Profile for Codex {
    fn find(&self, environment: &Environment, _: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(&self.roots, environment)
    }

    fn check_link(&self, _: &Path) -> Result<(), Reason> {
        let hint = "link the skill's folder instead, or copy the file";
        Err(Reason::new(Rule::LinkedSkillFile, "SKILL.md is a symbolic link", hint))
    }

    fn judges_whole_file(&self) -> bool {
        true
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes)
    }

    fn resolve(&self, skills: &mut Vec<Skill>, _: &Environment, notes: &mut Vec<Note>) {
        names::assign(skills, notes);
        policy::apply(skills, &self.settings, notes);
        names::mark_namesakes(skills, |name| self.has_built_in(name));
        let rank = |skill: &Skill| match skill.scope {
            Scope::Enterprise => 0,
            // Given skills go last, as the pipeline expects.
            Scope::Given => 3,
            Scope::Personal => 2,
            _ => 1,
        };
        skills.sort_by(|a, b| {
            (rank(a), &a.name, a.path.as_os_str()).cmp(&(rank(b), &b.name, b.path.as_os_str()))
        });
    }

    fn has_built_in(&self, name: &str) -> bool {
        builtins::enabled(&self.settings).any(|skill| skill.name == name)
    }

    fn listing(&self, offered: &[&Skill], environment: &Environment, _: bool) -> Listing {
        listing::fit(offered, &self.roots, environment, &self.settings)
    }

    fn user_call(&self, name: &str) -> Option<String> {
        Some(format!("${name}"))
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        calls::permit(request)
    }

    fn render(&self, request: &Request, _: &Environment) -> Rendered {
        calls::render(request)
    }
}

/// The path with its links resolved, by which Codex knows a skill.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
