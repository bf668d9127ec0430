//! Jeito's own runtime. It reads Claude Code's folders and syntax, and departs from Claude Code where
//! that one loses something in silence or lets a skill do more than was agreed.

mod agents;
pub(super) mod commands;
mod instructions;
mod links;
mod listing;
mod names;
mod powers;
mod render;

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::claude_code::folders::{self, Reach};
use super::claude_code::models::Model;
use super::claude_code::settings::{Layer, Settings, Strictness};
use super::claude_code::{self, calls, permissions, placeholders, reading, switches, touched};
use super::{Facts, Profile};
use crate::activate::{AgentFile, Rendered, Request, Resend, Seen};
use crate::catalog::Listing;
use crate::discover::contest;
use crate::discover::walk::{self, SEARCH_DEPTH, SKILL_FILE};
use crate::environment::file_name;
use crate::parse::intent;
use crate::permit::Manner;
use crate::records::{self, UsageRecord};
use crate::skill::Form;
use crate::trust::Accepted;
use crate::{
    Caller, Claim, Document, Effort, Environment, Instructions, Library, ModelChoice, Note, Permissions,
    Problem, Reason, Rule, Skill, Standing,
};

pub(super) const FACTS: Facts = Facts {
    id: "jeito",
    title: "Jeito",
    version: env!("CARGO_PKG_VERSION"),
    own_folders: &[],
    reads_category_folders: true,
    protected_names: &[".agents", "jeito.toml"],
    installation: |_, _| super::Installation::default(),
    tool_description_limit: None,
    skills_folder: ".claude/skills",
    user_only_file: None,
    fields: &crate::parse::fields::KEYS,
    user_only_hint: "set `disable-model-invocation: true`",
    parse: intent::read,
    profile: |environment, notes| {
        let settings = Settings::read(environment, Strictness::OneValue, notes);
        let known = Model::chosen(environment, &settings).filter(Model::is_known);
        let accepted = Accepted::read(environment).map_err(|reason| notes.push(Note { reason, path: None }));
        Box::new(Jeito {
            model: known.unwrap_or_else(|| Model::modest(&settings)),
            settings,
            accepted: accepted.unwrap_or_else(|()| Accepted::nothing()),
            is_unchanged: OnceLock::new(),
        })
    },
};

const REACH: Reach = Reach {
    shared_folder: Some(".agents/skills"),
    depth: SEARCH_DEPTH,
    any_case: true,
    counts_files: true,
    project_plugins_need_trust: false,
};

struct Jeito {
    settings: Settings,
    model: Model,
    accepted: Accepted,
    /// Whether the project still asks for what was accepted. Finding out reads all its skills.
    is_unchanged: OnceLock<bool>,
}

const MANNER: Manner = Manner { is_wary: true, asks_to_load: false };

/// `./src` means `/src`.
fn pattern_as_meant(pattern: &str) -> &str {
    pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern)
}

impl Profile for Jeito {
    fn find(&self, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(environment, &self.settings, REACH, notes)
    }

    fn check_link(&self, path: &Path) -> Result<(), Reason> {
        links::require_markdown(path)
    }

    fn takes_any_case(&self) -> bool {
        REACH.any_case
    }

    fn has_built_in(&self, _: &str) -> bool {
        false
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        intent::read(bytes)
    }

    fn fallback_description(&self, skill: &Skill, body: &str) -> String {
        reading::fallback_description(skill, body)
    }

    fn resolve(&self, skills: &mut Vec<Skill>, environment: &Environment, notes: &mut Vec<Note>) {
        claude_code::names::check(skills);
        if !environment.trusted {
            links::refuse_borrowed_files(skills, environment);
        }
        switches::apply(skills, &self.settings, notes);
        touched::hold_back(skills, environment, pattern_as_meant);
        claude_code::names::qualify(skills, |_| false);
        contest::first_wins(skills, |_, _| true);
        claude_code::names::grant_aliases(skills, |_| false);
        names::name_twins_by_path(skills, environment);
        self.settings.fill_usage(skills);
        match records::read(environment) {
            Ok(record) => add_own_usage(skills, &record),
            Err(reason) => notes.push(Note { reason, path: None }),
        }
        for skill in skills.iter_mut().filter(|skill| skill.standing.is_loaded() && skill.form == Form::Skill)
        {
            if !skill.path.ends_with(SKILL_FILE) {
                let reason = walk::wrong_file_name(&file_name(&skill.path));
                skill.problems.push(Problem { reason, span: 0..0, line: 1, field: None, lost: Vec::new() });
            }
            if let Standing::Hidden(reason) = &mut skill.standing
                && skill.fields.user_only
                && skill.fields.model_only
            {
                reason.message = "with both invocation flags, only a skill that names it can call it".into();
            }
        }
    }

    fn is_woken_by(&self, skills: &[Skill], environment: &Environment, file: &Path) -> bool {
        touched::wakes(skills, environment, file, REACH, pattern_as_meant)
    }

    fn listing(&self, offered: &[&Skill], environment: &Environment, _is_first: bool) -> Listing {
        let mut listing = listing::fit(
            offered,
            self.model.budget(environment, &self.settings),
            self.settings.max_description(),
        );
        listing.budget.model = self.model.is_known().then(|| self.model.id.clone());
        listing
    }

    fn bytes_per_token(&self) -> u64 {
        self.model.characters_per_token
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        let (skill, mut active) = (request.skill, request.conversation.active());
        if let Caller::Skill(caller) = request.call.caller
            && !active.any(|(name, _)| name == caller)
        {
            let message = format!("`{caller}` is not active, so it cannot call `{}`", skill.name);
            return Err(Reason::new(Rule::UnknownSkill, message, "load it first"));
        }
        let is_named_by_active_skill = || {
            let is_caller = |name: &str| {
                name != skill.name
                    && (request.call.caller == Caller::Model || request.call.caller == Caller::Skill(name))
            };
            let mut bodies = request.conversation.active().filter(|(name, _)| is_caller(name));
            bodies.any(|(_, body)| {
                std::iter::once(&skill.name).chain(&skill.aliases).any(|name| names::mentions(body, name))
            })
        };
        calls::permit(request, &self.settings, MANNER, || {
            request.document.fields.model_only && is_named_by_active_skill()
        })
    }

    fn render(&self, request: &Request, environment: &Environment) -> Rendered {
        let is_trusted = || self.trusts(request.skill, request.document, request.library, environment);
        render::render(request, environment, &self.settings, &self.model, is_trusted)
    }

    fn permissions(&self, skills: &[Skill], environment: &Environment) -> Option<Permissions> {
        let is_accepted = |layer: &Layer| {
            self.claim_of_settings(&layer.path, environment, &self.accepted)
                .is_some_and(|claim| claim.is_accepted)
        };
        Some(permissions::read(
            &self.settings,
            environment,
            MANNER,
            &|| self.trusts_project(skills, environment),
            &is_accepted,
        ))
    }

    fn claims(&self, skills: &[Skill], environment: &Environment, accepted: &Accepted) -> Option<Vec<Claim>> {
        Some(self.all_claims(&skills.iter().collect::<Vec<_>>(), environment, accepted))
    }

    fn trusts(&self, file: &Skill, document: &Document, skills: &[Skill], environment: &Environment) -> bool {
        // The file is judged again as it was just read, since it may have changed since the project was.
        let is_as_accepted = || {
            powers::claim_of(file, document, environment, &self.accepted)
                .is_none_or(|claim| claim.is_accepted)
        };
        !file.needs_trust()
            || environment.trusted
            || (self.trusts_project(skills, environment) && is_as_accepted())
    }

    fn instructions(&self, environment: &Environment) -> Instructions {
        instructions::read(&self.settings, environment)
    }

    fn model(
        &self,
        name: Option<&str>,
        effort: Option<Effort>,
        environment: &Environment,
    ) -> Option<ModelChoice> {
        Some(Model::to_call(name, effort, environment, &self.settings))
    }

    fn numbered_placeholders(&self, document: &Document) -> Vec<(Range<usize>, usize)> {
        if render::takes_numbers(&document.fields) { placeholders::numbered_in(document) } else { Vec::new() }
    }

    fn inline_commands(&self, document: &Document) -> Vec<Range<usize>> {
        commands::find(document.body()).0.into_iter().map(|inline| document.in_text(inline.whole)).collect()
    }

    fn resend(&self, request: &Request, rendered: &Rendered, seen: Seen) -> Resend {
        if seen.is_compacted || !seen.is_same_body {
            return Resend::Everything;
        }
        let appended = &rendered.text[rendered.body_len..];
        Resend::Note(format!(
            "The skill {} is already loaded; its instructions above still apply.{appended}",
            request.skill.name
        ))
    }

    fn enforces_bundle_limits(&self) -> bool {
        true
    }

    fn inputs(&self, environment: &Environment) -> crate::Inputs {
        let mut inputs = folders::inputs(environment, &self.settings, REACH);
        inputs.settings.extend(
            records::folder(environment).map(|dir| dir.join(<records::TrustRecord as records::Record>::FILE)),
        );
        inputs
    }

    fn agents(&self, environment: &Environment) -> Vec<Skill> {
        folders::agents(environment, &self.settings, REACH)
    }

    fn agent_file(&self, file: &Skill, document: &Document, library: &Library) -> Option<AgentFile> {
        let is_trusted = || self.trusts(file, document, library.skills(), library.environment());
        Some(agents::read(file, document, library, is_trusted))
    }
}

/// Adds the calls that Jeito has counted to Claude Code's.
fn add_own_usage(skills: &mut [Skill], record: &UsageRecord) {
    for skill in skills {
        if let Some(used) = record.skills.get(&skill.name) {
            skill.usage.count = skill.usage.count.saturating_add(used.count);
            skill.usage.last_used = skill.usage.last_used.max(used.last_used);
        }
    }
}
