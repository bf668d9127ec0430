//! Claude Code, as recorded from outside. Every rule here is held to a case in `tests/claude_code/cases`.
//!
//! The `jeito` host follows Claude Code wherever that is safe, so it builds on the modules marked
//! `pub(super)`.

pub(super) mod agents;
mod builtins;
pub(super) mod calls;
pub(super) mod dead_values;
pub(super) mod folders;
pub(super) mod inline;
mod listing;
pub(super) mod models;
pub(super) mod names;
pub(super) mod permissions;
pub(super) mod placeholders;
mod places;
mod plugin_contents;
mod plugins;
pub(super) mod reading;
mod render;
mod schema;
pub(super) mod settings;
pub(super) mod switches;
pub(super) mod text;
pub(super) mod touched;
mod width;
pub(super) mod words;

use std::ops::Range;
use std::path::Path;

use self::folders::Reach;
use self::models::Model;
use self::settings::{Settings, Strictness};
use super::{Facts, Profile};
use crate::activate::{AgentFile, Rendered, Request, Resend, Seen};
use crate::catalog::Listing;
use crate::discover::contest;
use crate::{Caller, Document, Environment, Fields, Library, Note, Permissions, Reason, Rule, Skill};

pub(super) const FACTS: Facts = Facts {
    id: "claude-code",
    title: "Claude Code",
    version: "2.1.358",
    own_folders: &[".claude"],
    reads_category_folders: false,
    protected_names: &[".claude", ".claude.json", ".claude-plugin", ".mcp.json"],
    installation: |environment, root| {
        let own = root.map(|root| root.join(".claude")).or_else(|| places::Places::new(environment).config);
        super::Installation { folder: own.map(|dir| dir.join("skills")), user_only: None }
    },
    tool_description_limit: Some(4_096),
    skills_folder: ".claude/skills",
    user_only_file: None,
    fields: &crate::parse::fields::KEYS,
    user_only_hint: "set `disable-model-invocation: true`",
    parse: reading::parse,
    profile: |environment, notes| {
        let settings = Settings::read(environment, Strictness::WholeFile, notes);
        notes.extend(environment.model.as_deref().and_then(Model::slip));
        Box::new(ClaudeCode { model: Model::of_session(environment, &settings), settings })
    },
};

const REACH: Reach = Reach {
    shared_folder: None,
    depth: 1,
    any_case: false,
    counts_files: false,
    project_plugins_need_trust: true,
};

struct ClaudeCode {
    settings: Settings,
    model: Model,
}

impl Profile for ClaudeCode {
    fn find(&self, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
        folders::find(environment, &self.settings, REACH, notes)
    }

    fn max_file_bytes(&self, skill: &Skill) -> u64 {
        if skill.plugin.is_some() { 1 << 20 } else { 1_000_000 }
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a> {
        reading::parse(bytes)
    }

    fn fallback_description(&self, skill: &Skill, body: &str) -> String {
        reading::fallback_description(skill, body)
    }

    fn resolve(&self, skills: &mut Vec<Skill>, environment: &Environment, notes: &mut Vec<Note>) {
        names::check(skills);
        builtins::refuse_reserved(skills);
        let woken = touched::hold_back(skills, environment, |pattern| pattern);
        switches::apply(skills, &self.settings, notes);
        names::order_late_arrivals(skills, &woken);
        names::qualify(skills, builtins::keeps_name_from_added);
        names::order_renamed(skills);
        contest::first_wins(skills, names::shadows);
        names::grant_aliases(skills, |name| builtins::holds_name(name, &self.settings));
        self.settings.fill_usage(skills);
    }

    fn is_woken_by(&self, skills: &[Skill], environment: &Environment, file: &Path) -> bool {
        touched::wakes(skills, environment, file, REACH, |pattern| pattern)
    }

    fn listing(&self, offered: &[&Skill], environment: &Environment, is_first: bool) -> Listing {
        listing::fit(offered, environment, &self.settings, &self.model, is_first)
    }

    fn bytes_per_token(&self) -> u64 {
        self.model.characters_per_token
    }

    fn permit(&self, request: &Request) -> Result<(), Reason> {
        if let Some(waiting) =
            request.skill.standing.reason().filter(|reason| reason.rule == Rule::WaitingForPaths)
        {
            let message =
                format!("Claude Code does not know `{}` yet: {}", request.skill.name, waiting.message);
            return Err(Reason { message: message.into(), ..waiting.clone() });
        }
        let is_mentioned = || {
            let mut words = request.conversation.prompt().split(crate::parse::is_space);
            words.any(|word| word.strip_prefix('/') == Some(&request.skill.name))
        };
        calls::permit(request, &self.settings, permissions::MANNER, is_mentioned)
    }

    fn render(&self, request: &Request, environment: &Environment) -> Rendered {
        render::render(request, environment, &self.settings, &self.model)
    }

    fn numbered_placeholders(&self, document: &Document) -> Vec<(Range<usize>, usize)> {
        placeholders::numbered_in(document)
    }

    fn inline_commands(&self, document: &Document) -> Vec<Range<usize>> {
        inline::find(document.body()).into_iter().map(|inline| document.in_text(inline.whole)).collect()
    }

    fn dead_values(&self, fields: &Fields) -> Vec<(&'static str, Reason)> {
        dead_values::find(fields).into_iter().chain(dead_values::in_hooks(fields)).collect()
    }

    fn resend(&self, request: &Request, _: &Rendered, seen: Seen) -> Resend {
        // After compaction Claude Code has already put the body back by itself.
        if seen.is_same_text && request.call.caller != Caller::User {
            Resend::Note(format!(
                "Skill /{} is already loaded above; instructions unchanged.",
                request.call.skill.trim().trim_start_matches('/')
            ))
        } else {
            Resend::Everything
        }
    }

    fn permissions(&self, _: &[Skill], environment: &Environment) -> Option<Permissions> {
        let is_trusted = || environment.trusted || self.settings.trusts(&environment.working_dir);
        Some(permissions::read(&self.settings, environment, permissions::MANNER, &is_trusted, &|_| false))
    }

    fn has_built_in(&self, name: &str) -> bool {
        builtins::holds_name(name, &self.settings)
    }

    fn agents(&self, environment: &Environment) -> Vec<Skill> {
        folders::agents(environment, &self.settings, REACH)
    }

    fn agent_file(&self, file: &Skill, document: &Document, library: &Library) -> Option<AgentFile> {
        Some(agents::read(file, document, library))
    }
}
