//! Claude Code's own skills and commands: their names and sizes, none of their text.

use super::settings::Settings;
use crate::name::is_among;
use crate::skill::Form;
use crate::{Reason, Rule, Scope, Skill};

/// An entry that Claude Code adds to the listing.
pub(super) struct Entry {
    pub(super) name: &'static str,
    /// The description's length. Each character is one column wide, newlines aside.
    length: usize,
    /// Where the description has newlines, which take no columns.
    newlines: &'static [usize],
    /// Whether it keeps its description whatever the budget.
    pub(super) is_protected: bool,
}

const fn protected(name: &'static str, length: usize) -> Entry {
    Entry { name, length, newlines: &[], is_protected: true }
}

const ENTRIES: [Entry; 13] = [
    protected("dataviz", 1436),
    protected("update-config", 690),
    protected("keybindings-help", 228),
    protected("code-review", 1060),
    protected("simplify", 176),
    protected("fewer-permission-prompts", 163),
    protected("loop", 336),
    Entry { newlines: &[104, 817], ..protected("claude-api", 1172) },
    protected("workflow-authoring", 230),
    protected("run", 361),
    protected("plugin-authoring", 255),
    Entry { is_protected: false, ..protected("init", 59) },
    Entry { is_protected: false, ..protected("security-review", 71) },
];

/// Names that a skill's `name` field cannot take, and that `disableBundledSkills` sets free.
const BUNDLED: &str = "batch code-review dataviz debug deep-research fewer-permission-prompts keybindings-help loop run \
    run-skill-generator simplify update-config verify";

/// The bundled skills that stay even then.
const ALWAYS_BUNDLED: &str = "claude-api doctor plugin-authoring workflow-authoring";

/// The built-in commands, whose names a `name` field can never take.
const COMMANDS: &str = "\
    __remote-workflow add-dir agents auto-mode-setup autocompact background branch btw bug cd clear \
    color compact config context copy diff effort exit export fast feedback focus fork goal heapdump \
    help hooks ide init insights keybindings list-agents login logout mcp memory mobile model \
    output-style passes permissions plan plugin powerup radio recap release-notes reload-plugins \
    reload-skills rename resume rewind sandbox scroll-speed security-review setup-bedrock setup-vertex \
    skills status statusline stickers subtask tasks team-onboarding terminal-setup theme tui usage \
    workflow-launch-exec workflows";

/// Built-in commands that are switched off without an account, and so hold no name.
const DORMANT_COMMANDS: &str = "\
    access advisor artifacts autofix-pr brief buddy chrome desktop extra-usage import install-github-app \
    install-slack-app privacy-settings rate-limit-options remote-control remote-env restart schedule \
    session stop teleport ultrareview upgrade usage-credits vim voice web-setup wellbeing";

/// Names that only a personal or an enterprise skill may have.
const KEPT_FROM_PROJECTS: [&str; 2] = ["claude-api", "workflow-authoring"];

/// More names that a skill from an added folder may not have.
const KEPT_FROM_ADDED: [&str; 9] = [
    "auto-mode-setup",
    "clear",
    "loop",
    "marketplace",
    "mcp",
    "plugin",
    "plugins",
    "proactive",
    "reload-plugins",
];

impl Entry {
    /// The columns of the description, cut to `limit` characters.
    pub(super) fn description_width(&self, limit: usize) -> usize {
        let kept = if self.length > limit { limit - 1 } else { self.length };
        self.length.min(limit) - self.newlines.iter().filter(|&&at| at < kept).count()
    }
}

fn has_bundled(settings: &Settings) -> bool {
    !settings.is_on("disableBundledSkills") && !settings.is_variable_on("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
}

pub(super) fn entries(settings: &Settings) -> impl Iterator<Item = &'static Entry> {
    let (has_bundled, has_cron) =
        (has_bundled(settings), !settings.is_variable_on("CLAUDE_CODE_DISABLE_CRON"));
    ENTRIES.iter().filter(move |entry| {
        (has_bundled || entry.name == "plugin-authoring") && (has_cron || entry.name != "loop")
    })
}

/// Whether a built-in answers to `name`.
pub(super) fn holds_name(name: &str, settings: &Settings) -> bool {
    is_among(COMMANDS, name)
        || is_among(ALWAYS_BUNDLED, name)
        || (is_among(BUNDLED, name) && has_bundled(settings))
}

/// Whether a command is called `name`, dormant or not.
pub(super) fn is_command(name: &str) -> bool {
    is_among(COMMANDS, name) || is_among(DORMANT_COMMANDS, name)
}

pub(super) fn keeps_name_from_added(name: &str) -> bool {
    KEPT_FROM_ADDED.contains(&name)
}

/// Skips the skills whose name Claude Code does not let them have.
pub(super) fn refuse_reserved(skills: &mut [Skill]) {
    for skill in skills.iter_mut().filter(|skill| skill.plugin.is_none()) {
        let declared = skill.fields.name.as_deref().filter(|_| skill.form == Form::Skill);
        if declared.is_some_and(super::names::is_in_reserved_namespace) {
            let message = "its `name` is reserved for skills synced from claude.ai";
            skill.skip(Reason::new(Rule::InvalidName, message, "change the field"));
            continue;
        }
        if !matches!(skill.scope, Scope::Project | Scope::Added) {
            continue;
        }
        let is_taken = |kept: &&str| {
            std::iter::once(&*skill.name).chain(declared).any(|name| name.eq_ignore_ascii_case(kept))
        };
        let from_added =
            KEPT_FROM_ADDED.into_iter().find(|kept| skill.scope == Scope::Added && *kept == skill.name);
        if let Some(name) = KEPT_FROM_PROJECTS.into_iter().find(is_taken).or(from_added) {
            let message = format!("Claude Code keeps the name `{name}` for a built-in");
            skill.skip(Reason::new(
                Rule::BuiltInName,
                message,
                "rename the skill, or install it as a personal one",
            ));
        }
    }
}
