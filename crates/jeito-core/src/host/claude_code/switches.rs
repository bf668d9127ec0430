//! The flags, settings and variables that hide skills or turn them off.

use serde_json::Value;

use super::plugin_contents::plain_name;
use super::settings::Settings;
use crate::skill::Form;
use crate::{Note, Reason, Rule, Scope, Skill, Standing};

type Selector = fn(&Skill) -> bool;

/// Skips the skills of the scopes that are switched off as a whole.
pub(super) fn skip_scopes(skills: &mut [Skill], settings: &Settings) {
    let mut skip = |is_hit: Selector, reason: Reason| {
        skills.iter_mut().filter(|skill| is_hit(skill)).for_each(|skill| skill.skip(reason.clone()));
    };
    let variables: [(&str, Selector); 3] = [
        ("CLAUDE_CODE_SAFE_MODE", |_| true),
        ("CLAUDE_CODE_SIMPLE", |skill| skill.scope != Scope::Added),
        ("CLAUDE_CODE_DISABLE_POLICY_SKILLS", |skill| {
            skill.scope == Scope::Enterprise && skill.form == Form::Skill
        }),
    ];
    for (name, is_hit) in variables.into_iter().filter(|(name, _)| settings.is_variable_on(name)) {
        skip(is_hit, Reason::new(Rule::SwitchedOff, format!("{name} is set"), "unset it"));
    }
    let locks_skills = |value: &Value| {
        *value == true || value.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "skills"))
    };
    if settings.managed("strictPluginOnlyCustomization").is_some_and(locks_skills) {
        let message =
            "an administrator's `strictPluginOnlyCustomization` allows only enterprise skills and plugins";
        let is_hit = |skill: &Skill| {
            skill.scope != Scope::Plugin && !(skill.scope == Scope::Enterprise && skill.form == Form::Skill)
        };
        skip(
            is_hit,
            Reason::new(Rule::SwitchedOff, message, "ship the skill in a plugin, or ask the administrator"),
        );
    }
}

/// The rules under `permissions.deny`.
pub(super) fn denials(settings: &Settings) -> impl Iterator<Item = (&std::path::Path, &str)> {
    settings.all("permissions").flat_map(|(layer, permissions)| {
        let rules = permissions["deny"].as_array().into_iter().flatten().filter_map(Value::as_str);
        rules.map(|rule| (layer.path.as_path(), rule))
    })
}

/// Why the model has no tool for skills, if it has none.
pub(super) fn without_skill_tool(settings: &Settings) -> Option<Reason> {
    if settings.is_variable_on("CLAUDE_CODE_SIMPLE") {
        return Some(Reason::new(
            Rule::SwitchedOff,
            "CLAUDE_CODE_SIMPLE takes the Skill tool from the model",
            "unset it",
        ));
    }
    let (path, rule) =
        denials(settings).find(|(_, rule)| matches!(*rule, "*" | "Skill" | "Skill()" | "Skill(*)"))?;
    let message = format!("the deny rule `{rule}` in {} takes the Skill tool from the model", path.display());
    Some(Reason::new(Rule::SwitchedOff, message, "remove the rule"))
}

/// Why the model gets no listing at all, if it gets none.
pub(super) fn without_listing(settings: &Settings) -> Option<Reason> {
    let name = "CLAUDE_CODE_DISABLE_ATTACHMENTS";
    let unattached =
        || Reason::new(Rule::SwitchedOff, format!("{name} keeps the listing from the model"), "unset it");
    without_skill_tool(settings).or_else(|| settings.is_variable_on(name).then(unattached))
}

/// Applies each skill's own flag, and `skillOverrides`.
pub(in crate::host) fn apply(skills: &mut [Skill], settings: &Settings, notes: &mut Vec<Note>) {
    let unlisted = without_listing(settings);
    notes.extend(unlisted.clone().map(|reason| Note { reason, path: None }));
    for skill in skills {
        if let Some(plugin) = skill.plugin.as_ref().filter(|_| skill.name.is_empty()) {
            let declared =
                skill.fields.name.as_deref().map(|name| super::names::without_namespace(name, &plugin.name));
            skill.name = format!(
                "{}:{}",
                plugin.name,
                plain_name(&declared.map_or_else(|| skill.folder_name(), str::to_owned))
            );
        }

        if skill.standing.is_loaded() {
            apply_override(skill, settings);
        }
        if !skill.standing.is_offered() {
            continue;
        }
        if skill.fields.user_only {
            let hint = "remove the field to let the model call it";
            skill.standing = Standing::Hidden(Reason::new(
                Rule::UserOnly,
                "`disable-model-invocation` hides it from the model",
                hint,
            ));
        } else if skill.plugin.is_some()
            && skill.fields.description.is_none()
            && skill.fields.when_to_use.is_none()
        {
            let message = "a plugin's skill without a description is not listed";
            skill.standing = Standing::Hidden(Reason::new(
                Rule::MissingDescription,
                message,
                "give it a readable `description`",
            ));
        } else if let Some(reason) = &unlisted {
            skill.standing = Standing::Hidden(reason.clone());
        }
    }
}

fn apply_override(skill: &mut Skill, settings: &Settings) {
    let Some((path, value)) =
        settings.member("skillOverrides", &skill.name).filter(|(_, value)| *value != "on")
    else {
        return;
    };
    let reason = |rule| {
        Reason::new(
            rule,
            format!("`skillOverrides` in {} sets it to {value}", path.display()),
            "set it to \"on\" to undo that",
        )
    };
    match value.as_str() {
        _ if skill.plugin.is_some() => {
            let reason = Reason::new(
                Rule::NotApplied,
                "`skillOverrides` has no effect on a plugin's skill",
                "disable the plugin instead",
            );
            skill.remark(reason, "skillOverrides");
        }
        Some("off") => skill.standing = Standing::Skipped(reason(Rule::SwitchedOff)),
        Some("user-invocable-only") if skill.standing.is_offered() => {
            skill.standing = Standing::Hidden(reason(Rule::UserOnly));
        }
        Some("name-only") if skill.standing.is_offered() => {
            skill.standing = Standing::NameOnly(reason(Rule::NameOnlySetting));
        }
        _ => {}
    }
}
