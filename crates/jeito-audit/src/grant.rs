//! How wide a rule of `allowed-tools` is.

/// Programs that run whatever they are handed, so that approving one approves everything.
const RUNS_ANYTHING: &str =
    "bash sh zsh python python3 node deno bun bunx npx uvx perl ruby php eval exec env xargs sudo pwsh";

/// The tool, and its pattern with `*` as the only wildcard.
fn parts(rule: &str) -> (&str, String) {
    let Some((tool, rest)) = rule.split_once('(') else { return (rule.trim(), "*".to_owned()) };
    let pattern = rest.strip_suffix(')').unwrap_or(rest).trim();
    let pattern =
        pattern.strip_suffix(":*").map_or_else(|| pattern.to_owned(), |prefix| format!("{prefix} *"));
    (tool.trim(), if pattern.is_empty() { "*".to_owned() } else { pattern })
}

/// Whether `rule` approves any program at all.
pub(crate) fn runs_anything(rule: &str) -> bool {
    let (tool, pattern) = parts(rule);
    let program = pattern.strip_suffix('*').map(|start| start.trim_end().trim_end_matches(" -c"));
    tool == "*"
        || (matches!(tool, "Bash" | "PowerShell")
            && program.is_some_and(|name| name.is_empty() || crate::text::is_among(RUNS_ANYTHING, name)))
}

/// `rule`, with its width in words where the rule does not show it.
pub(crate) fn describe(rule: &str) -> String {
    let (tool, pattern) = parts(rule);
    let width = match (tool, pattern.as_str()) {
        ("*", _) => "every tool",
        _ if runs_anything(rule) => "any command",
        ("Write" | "Edit" | "MultiEdit" | "Read", "*" | "**") => "any file",
        ("WebFetch", "*" | "domain:*") => "any site",
        _ => return rule.to_owned(),
    };
    format!("{rule}: {width}")
}

/// Whether `wider` approves all that `rule` does. In doubt it does not.
pub(crate) fn covers(wider: &str, rule: &str) -> bool {
    let ((wide_tool, wide), (tool, pattern)) = (parts(wider), parts(rule));
    let is_server = wide_tool.starts_with("mcp__")
        && tool.strip_prefix(wide_tool.trim_end_matches("__*")).is_some_and(|rest| rest.starts_with("__"));
    if wide_tool != tool && !is_server {
        return false;
    }
    if wide == "*" || wide == pattern {
        return true;
    }
    if tool == "Bash" {
        return wide
            .strip_suffix('*')
            .is_some_and(|start| pattern.starts_with(start) || pattern == start.trim_end());
    }
    // In a path, one star stops at a slash, and `..` climbs out again.
    let rest = |stars| {
        wide.strip_suffix(stars)
            .filter(|start| !start.is_empty())
            .and_then(|start| pattern.strip_prefix(start))
    };
    !pattern.contains("..")
        && (rest("**").is_some() || rest("*").is_some_and(|name| !name.contains('/') && !name.contains("**")))
}
