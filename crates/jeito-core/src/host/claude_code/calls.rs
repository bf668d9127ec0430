//! Who may call a skill, and what a call sets in motion.

use serde_json::Value;

use super::placeholders::Variables;
use super::settings::Settings;
use super::switches;
use crate::activate::Request;
use crate::host::common::reasons;
use crate::permit::Manner;
use crate::permit::rule::name_matches;
use crate::{Caller, Effects, Reason, Rule, Scope};

/// Refuses a call under the two invocation flags and the deny rules.
///
/// `is_unlocked` says whether the model may call this user-only skill all the same.
pub(in crate::host) fn permit(
    request: &Request,
    settings: &Settings,
    manner: Manner,
    is_unlocked: impl Fn() -> bool,
) -> Result<(), Reason> {
    let (skill, fields) = (request.skill, &request.document.fields);
    let name = &skill.name;
    let is_set_user_only = !skill.fields.user_only
        && skill.standing.reason().is_some_and(|reason| reason.rule == Rule::UserOnly);
    if request.call.caller == Caller::User {
        return if fields.model_only { Err(reasons::model_only(name)) } else { Ok(()) };
    }
    if is_set_user_only || (fields.user_only && !is_unlocked()) {
        return Err(if fields.model_only {
            Reason::new(
                Rule::UserOnly,
                format!("`{name}` is closed to both the user and the model"),
                "it is a part of other skills",
            )
        } else {
            reasons::user_only(name)
        });
    }
    let names = || std::iter::once(name).chain(&skill.aliases);
    if let Some((path, rule)) =
        switches::denials(settings).find(|(_, rule)| names().any(|name| denies(rule, name, manner)))
    {
        let message = format!("the deny rule `{rule}` in {} keeps the model from `{name}`", path.display());
        return Err(Reason::new(Rule::SwitchedOff, message, format!("the user can run it with /{name}")));
    }
    switches::without_skill_tool(settings).map_or(Ok(()), Err)
}

fn denies(rule: &str, name: &str, manner: Manner) -> bool {
    let pattern = rule.strip_prefix("Skill(").and_then(|rest| rest.strip_suffix(')'));
    pattern.is_some_and(|pattern| name_matches(pattern, name, manner.is_wary))
}

/// The effects that the skill declares, less what an administrator forbids.
pub(in crate::host) fn effects(
    request: &Request,
    settings: &Settings,
    variables: &Variables,
    left_out: &mut Vec<Reason>,
) -> Effects {
    let fields = &request.document.fields;
    let expand = |rules: &[String]| rules.iter().map(|rule| variables.expand(rule)).collect::<Vec<_>>();
    let mut effects = Effects {
        allowed_tools: expand(&fields.allowed_tools),
        disallowed_tools: expand(&fields.disallowed_tools),
        model: fields.model.clone(),
        effort: fields.effort,
        hooks: fields.hooks.clone(),
        fork: fields.fork,
        agent: fields.agent.clone().filter(|_| fields.fork),
    };
    if fields.agent.is_some() && !fields.fork {
        left_out.push(Reason::new(
            Rule::NotApplied,
            "`agent` has no effect without `context: fork`",
            "add that field, or remove `agent`",
        ));
    }
    let is_locked = settings.managed("allowManagedPermissionRulesOnly") == Some(&Value::Bool(true));
    if is_locked
        && request.skill.scope != Scope::Enterprise
        && !std::mem::take(&mut effects.allowed_tools).is_empty()
    {
        let message =
            "`allowed-tools` grants nothing under an administrator's `allowManagedPermissionRulesOnly`";
        left_out.push(Reason::new(Rule::NotApplied, message, "approve the tools when asked"));
    }
    effects
}

/// The reason that inline commands are not run when `disableSkillShellExecution` is on.
pub(in crate::host) fn shell_disabled() -> Reason {
    Reason::new(
        Rule::NotApplied,
        "`disableSkillShellExecution` keeps the inline commands from running",
        "remove that setting to run them",
    )
}

/// The line that tells the model where the bundled files are.
pub(in crate::host) fn base_directory_line(dir: Option<&std::path::Path>) -> String {
    dir.map(|dir| format!("Base directory for this skill: {}\n\n", dir.display())).unwrap_or_default()
}
