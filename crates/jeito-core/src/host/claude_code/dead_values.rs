//! Values that Claude Code accepts without a word, and that then do nothing.

use super::models::Model;

use crate::{Fields, Reason, Rule};

/// Tools that rules commonly name. The list is not complete, so only a slip for one of them is a fault.
const TOOLS: [&str; 13] = [
    "Agent",
    "AskUserQuestion",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "NotebookEdit",
    "Read",
    "Skill",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// Programs that people name as if they were tools.
const PROGRAMS: [&str; 12] =
    ["cargo", "curl", "docker", "gh", "git", "kubectl", "make", "node", "npm", "npx", "python", "python3"];

pub(in crate::host) fn find(fields: &Fields) -> Vec<(&'static str, Reason)> {
    let mut found = Vec::new();
    for (key, rules, verb) in [
        ("allowed-tools", &fields.allowed_tools, "grants"),
        ("disallowed-tools", &fields.disallowed_tools, "refuses"),
    ] {
        let (dead, meant): (Vec<&str>, Vec<String>) =
            rules.iter().filter_map(|rule| Some((rule.as_str(), respelt(rule)?))).unzip();
        if !dead.is_empty() {
            let message = format!("`{}` in `{key}` {verb} nothing", dead.join(", "));
            found.push((
                key,
                Reason::new(Rule::InvalidToolRule, message, format!("write `{}`", meant.join(", "))),
            ));
        }
    }
    // A full id may be newer than this profile, but none has a dot.
    if let Some(model) = fields.model.as_ref().filter(|model| {
        (!model.contains("claude-") || (model.starts_with("claude-") && model.contains('.')))
            && !model.starts_with("arn:")
            && !model.eq_ignore_ascii_case("default")
            && !Model::is_alias(model)
    }) {
        let message = format!("`{model}` is no Claude model, and is sent to the API as it is");
        found.push((
            "model",
            Reason::new(
                Rule::InvalidValue,
                message,
                "write `haiku`, `sonnet`, `opus`, `inherit` or a full model id",
            ),
        ));
    }
    found
}

/// That Claude Code leaves the skill's folder out of a hook's variables.
pub(super) fn in_hooks(fields: &Fields) -> Option<(&'static str, Reason)> {
    serde_json::to_string(fields.hooks.as_ref()?).ok().filter(|hooks| hooks.contains("CLAUDE_SKILL_DIR"))?;
    let hint =
        "write `${CLAUDE_PLUGIN_ROOT}`, which in a hook is the skill's folder, or the plugin's if it has one";
    Some(("hooks", Reason::new(Rule::NotApplied, "`${CLAUDE_SKILL_DIR}` is empty in a hook", hint)))
}

/// The rule that `rule` was meant to be, if as written it matches no call.
fn respelt(rule: &str) -> Option<String> {
    let (tool, pattern) = rule.split_at(rule.find('(').unwrap_or(rule.len()));
    if PROGRAMS.contains(&rule) {
        return Some(format!("Bash({rule} *)"));
    }
    match TOOLS.into_iter().find(|known| known.eq_ignore_ascii_case(tool))? {
        "Write" if !matches!(pattern, "" | "(*)") => Some(format!("Edit{pattern}")),
        "Bash" if pattern.contains(":*") && !pattern.ends_with(":*)") => {
            Some(format!("Bash{}", pattern.replace(":*", " *")))
        }
        known => (known != tool).then(|| format!("{known}{pattern}")),
    }
}
