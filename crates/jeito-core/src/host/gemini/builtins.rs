//! The names and sizes of what comes with Gemini CLI.

/// Each skill with the characters of its description, in the listing's order.
pub(super) const SKILLS: [(&str, usize); 2] = [("skill-creator", 230), ("antigravity-support", 273)];

/// The slash commands of a default session.
#[rustfmt::skip]
pub(super) const COMMANDS: &[&str] = &[
    "about", "agents", "auth", "bug", "bug-memory", "chat", "clear", "commands", "compress", "copy", "corgi",
    "directory", "docs", "editor", "export-session", "extensions", "footer", "help", "hooks", "ide", "init",
    "mcp", "memory", "model", "permissions", "plan", "policies", "privacy", "quit", "resume", "rewind",
    "settings", "setup-github", "shortcuts", "skills", "stats", "tasks", "terminal-setup", "theme", "tools",
    "vim",
];

pub(super) fn position(name: &str) -> Option<usize> {
    SKILLS.iter().position(|&(built_in, _)| built_in == name)
}
