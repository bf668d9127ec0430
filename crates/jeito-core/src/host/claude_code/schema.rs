//! The settings whose values Claude Code checks. It knows more keys; these are the recorded ones.

use serde_json::Value;

const OVERRIDES: [&str; 4] = ["on", "name-only", "user-invocable-only", "off"];
const PERMISSION_MODES: [&str; 7] =
    ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

/// What the value of `key` should be, if it is not that.
pub(super) fn expected(key: &str, value: &Value) -> Option<&'static str> {
    let (is_valid, expectation) = match key {
        "$schema" | "agent" | "apiKeyHelper" | "autoUpdatesChannel" | "language" | "model"
        | "outputStyle" | "plansDirectory" => (value.is_string(), "a string"),
        "allowManagedPermissionRulesOnly"
        | "alwaysThinkingEnabled"
        | "autoMemoryEnabled"
        | "disableAllHooks"
        | "disableBundledSkills"
        | "disableSkillShellExecution"
        | "enableAllProjectMcpServers"
        | "includeCoAuthoredBy"
        | "includeGitInstructions"
        | "respectGitignore"
        | "skipDangerousModePermissionPrompt"
        | "spinnerTipsEnabled" => (value.is_boolean(), "true or false"),
        "availableModels" | "companyAnnouncements" | "disabledMcpjsonServers" | "enabledMcpjsonServers" => {
            (value.is_array(), "a list")
        }
        "enabledPlugins" | "env" | "fileSuggestion" | "permissions" | "pluginConfigs" | "sandbox"
        | "skillOverrides" | "statusLine" | "worktree" => (value.is_object(), "an object"),
        "attribution" => (value.is_object() || value.is_boolean(), "an object, true or false"),
        "skillListingBudgetFraction" => (
            value.as_f64().is_some_and(|fraction| fraction > 0.0 && fraction <= 1.0),
            "a number above 0 and at most 1",
        ),
        "cleanupPeriodDays" | "skillListingMaxDescChars" => (
            value.as_f64().is_some_and(|count| count >= 1.0 && count.fract() == 0.0),
            "a whole number above 0",
        ),
        _ => return None,
    };
    (!is_valid).then_some(expectation)
}

/// What the `member` of the object under `key` should be, if it is not that.
pub(super) fn expected_member(key: &str, member: &str, value: &Value) -> Option<&'static str> {
    let is_one_of = |names: &[&str]| value.as_str().is_some_and(|name| names.contains(&name));
    let (is_valid, expectation) = match (key, member) {
        ("skillOverrides", _) => {
            (is_one_of(&OVERRIDES), r#""on", "name-only", "user-invocable-only" or "off""#)
        }
        ("enabledPlugins", _) => (value.is_boolean() || value.is_array(), "true or false"),
        ("permissions", "allow" | "ask" | "deny" | "additionalDirectories") => (value.is_array(), "a list"),
        ("hooks", "PreToolUse") => (value.is_array() || value.is_null(), "a list"),
        ("permissions", "defaultMode") => (is_one_of(&PERMISSION_MODES), "the name of a permission mode"),
        _ => return None,
    };
    (!is_valid).then_some(expectation)
}
