//! Claude Code's models: their context windows, and the effort that each runs at.

use serde_json::Value;

use super::settings::{Origin, Settings, whole};
use crate::{Effort, Environment, ModelChoice, Note, Reason, Rule, did_you_mean};

const SMALL_WINDOW: u32 = 200_000;
const LARGE_WINDOW: u32 = 1_000_000;

/// Each alias, the variable that redirects it, and the model that it means otherwise.
const ALIASES: [(&str, &str, &str); 6] = [
    ("opus", "ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-opus-5-6"),
    ("best", "ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-opus-5-6"),
    ("sonnet", "ANTHROPIC_DEFAULT_SONNET_MODEL", "claude-sonnet-5-6"),
    ("opusplan", "ANTHROPIC_DEFAULT_SONNET_MODEL", "claude-sonnet-5-6"),
    ("haiku", "ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-haiku-5-5"),
    ("fable", "ANTHROPIC_DEFAULT_FABLE_MODEL", "claude-fable-5-2"),
];

/// Retired models, which Claude Code replaces with the current Opus.
const RETIRED: [&str; 4] =
    ["claude-opus-4-0", "claude-opus-4-1", "claude-opus-4-1-20250805", "claude-opus-4-20250514"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Generation {
    /// A small window, and no choice of effort.
    Early,
    /// A small window, and efforts up to `high`.
    Opus45,
    /// A small window, and every effort but `xhigh`.
    Version46,
    /// A large window, every effort, and this one by default.
    Large(Effort),
    Unknown,
}

#[derive(Clone)]
pub(in crate::host) struct Model {
    pub(in crate::host) id: String,
    window: usize,
    pub(in crate::host) characters_per_token: u64,
    generation: Generation,
}

impl Model {
    /// The model that the user chose, if any.
    pub(in crate::host) fn chosen(environment: &Environment, settings: &Settings) -> Option<Self> {
        chosen_name(environment, settings).map(|name| Self::named(name, settings))
    }

    /// The model to ask an API for. Unlike Claude Code, this keeps an id as it is written.
    pub(in crate::host) fn to_call(
        name: Option<&str>,
        wanted: Option<Effort>,
        environment: &Environment,
        settings: &Settings,
    ) -> ModelChoice {
        let name = name.or_else(|| chosen_name(environment, settings)).unwrap_or("opus").trim();
        let bare = name.trim_end_matches("[1m]");
        let alias = ALIASES.iter().find(|(alias, ..)| alias.eq_ignore_ascii_case(bare));
        let redirected = alias.and_then(|(_, variable, _)| settings.variable(variable));
        let id = redirected.or(alias.map(|&(.., id)| id)).unwrap_or(bare).trim_end_matches("[1m]");
        let model = Self { generation: generation(&id.to_ascii_lowercase()), ..Self::named(name, settings) };
        let set = [
            settings.variable("CLAUDE_CODE_EFFORT_LEVEL"),
            settings.get("effortLevel").and_then(Value::as_str),
        ];
        let effort = wanted.or_else(|| set.into_iter().flatten().find_map(Effort::from_name));
        ModelChoice {
            id: id.to_owned(),
            is_claude_alias: alias.is_some() && redirected.is_none(),
            effort: effort
                .filter(|_| model.generation != Generation::Early)
                .map(|effort| model.within_reach(effort)),
            usual_effort: model.is_known().then(|| model.effort(None, settings)),
        }
    }

    pub(super) fn of_session(environment: &Environment, settings: &Settings) -> Self {
        Self::chosen(environment, settings).unwrap_or_else(|| Self::named("opus[1m]", settings))
    }

    /// What to assume of a model that nothing is known about.
    pub(in crate::host) fn modest(settings: &Settings) -> Self {
        let window =
            settings.number_variable("CLAUDE_CODE_MAX_CONTEXT_TOKENS").unwrap_or(SMALL_WINDOW as usize);
        Self { id: String::new(), window, characters_per_token: 4, generation: Generation::Unknown }
    }

    pub(super) fn named(name: &str, settings: &Settings) -> Self {
        let lower = name.trim().to_ascii_lowercase();
        let bare = lower.trim_end_matches("[1m]");
        let bare = if RETIRED.contains(&bare) { "opus" } else { bare };
        let target = ALIASES.iter().find(|(alias, ..)| *alias == bare);
        let id = target
            .map_or(bare, |&(_, variable, id)| settings.variable(variable).unwrap_or(id))
            .to_ascii_lowercase();
        let is_marked = lower.ends_with("[1m]") || id.ends_with("[1m]");
        let generation = generation(&id);
        let is_recent = matches!(generation, Generation::Large(_) | Generation::Unknown);
        let may_be_large = !settings.is_variable_on("CLAUDE_CODE_DISABLE_1M_CONTEXT");
        let takes_override = settings.is_variable_on("DISABLE_COMPACT")
            || (generation == Generation::Unknown && !(is_marked && may_be_large));
        let usual = if may_be_large && (is_marked || is_recent) { LARGE_WINDOW } else { SMALL_WINDOW };
        Self {
            id: id.trim_end_matches("[1m]").to_owned(),
            window: settings
                .number_variable("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
                .filter(|_| takes_override)
                .unwrap_or(usual as usize),
            characters_per_token: if is_recent { 3 } else { 4 },
            generation,
        }
    }

    pub(super) fn is_alias(name: &str) -> bool {
        ALIASES.iter().any(|(alias, ..)| name.to_ascii_lowercase().trim_end_matches("[1m]") == *alias)
    }

    /// Claude Code takes any name for a model, so a slip for an alias would change the budget in silence.
    pub(super) fn slip(name: &str) -> Option<Note> {
        let hint = did_you_mean(name, ALIASES.map(|(alias, ..)| alias)).filter(|_| !Self::is_alias(name))?;
        let message =
            format!("`{name}` is no model that Claude Code knows, so it assumes the largest window");
        Some(Note { reason: Reason::new(Rule::InvalidSettings, message, hint), path: None })
    }

    pub(in crate::host) fn is_known(&self) -> bool {
        self.generation != Generation::Unknown
    }

    /// The size of the catalog.
    pub(in crate::host) fn budget(&self, environment: &Environment, settings: &Settings) -> usize {
        let fraction = settings.get("skillListingBudgetFraction").and_then(Value::as_f64).unwrap_or(0.01);
        #[expect(clippy::cast_precision_loss, reason = "windows are far below 2^53")]
        let characters = self.window as f64 * self.characters_per_token as f64;
        let set = environment.budget.or_else(|| settings.number_variable("SLASH_COMMAND_TOOL_CHAR_BUDGET"));
        set.unwrap_or_else(|| whole(characters * fraction))
    }

    /// The effort that this model runs at when a skill asks for `wanted`.
    pub(in crate::host) fn effort(&self, wanted: Option<Effort>, settings: &Settings) -> Effort {
        let default = if let Generation::Large(effort) = self.generation { effort } else { Effort::High };
        let forced = settings.variable("CLAUDE_CODE_EFFORT_LEVEL").and_then(Effort::from_name);
        // The newest models ignore the level in the user's own settings file.
        let mut levels = settings
            .all("effortLevel")
            .filter(|(layer, _)| layer.origin != Origin::User || default != Effort::Medium);
        let set = levels
            .find_map(|(_, level)| Effort::from_name(level.as_str()?).filter(|&level| level != Effort::Max));
        self.within_reach(forced.or(wanted).or(set).unwrap_or(default))
    }

    fn within_reach(&self, effort: Effort) -> Effort {
        match (self.generation, effort) {
            (Generation::Early, _)
            | (Generation::Opus45, Effort::XHigh | Effort::Max)
            | (Generation::Version46, Effort::XHigh) => Effort::High,
            (_, effort) => effort,
        }
    }
}

fn chosen_name<'a>(environment: &'a Environment, settings: &'a Settings) -> Option<&'a str> {
    let name = environment.model.as_deref().or_else(|| settings.variable("ANTHROPIC_MODEL"));
    let name = name.or_else(|| settings.get("model").and_then(Value::as_str));
    let name = name.filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("default"));
    name.or_else(|| settings.variable("ANTHROPIC_DEFAULT_MODEL"))
}

/// Recognises a model also inside a provider's longer id, such as `us.anthropic.claude-sonnet-4-5-20250929-v1:0`.
fn generation(id: &str) -> Generation {
    let Some((_, rest)) = id.split_once("claude-") else { return Generation::Unknown };
    let mut parts = rest.split('-');
    let family = parts.next().unwrap_or_default();
    // A date is not a minor version.
    let mut version = parts.map(|part| {
        part.split(|digit: char| !digit.is_ascii_digit())
            .next()
            .filter(|digits| digits.len() <= 2)?
            .parse()
            .ok()
    });
    let (major, minor): (Option<u8>, u8) = (version.next().flatten(), version.next().flatten().unwrap_or(0));
    match (family, major, minor) {
        ("3", ..) | ("opus", Some(4), 0 | 1) | ("sonnet", Some(4), 0 | 5) | ("haiku", Some(4), 5) => {
            Generation::Early
        }
        ("opus", Some(4), 5) => Generation::Opus45,
        ("opus" | "sonnet", Some(4), 6) => Generation::Version46,
        ("opus", Some(4), 7) => Generation::Large(Effort::XHigh),
        ("opus", Some(4), 8) | ("opus" | "sonnet" | "fable" | "mythos", Some(5), 0) => {
            Generation::Large(Effort::High)
        }
        ("opus" | "sonnet", Some(5), 5 | 6) | ("haiku", Some(5), 5) | ("fable", Some(5), 2) => {
            Generation::Large(Effort::Medium)
        }
        _ => Generation::Unknown,
    }
}
