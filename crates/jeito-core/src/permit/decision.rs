//! A tool call, and the answer to it.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::rule::{self, ToolRule};

/// What becomes of a call, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It runs.
    Allow,
    /// It runs if the user approves.
    Ask,
    /// It is refused.
    Deny,
}

impl Verdict {
    /// The name used in output, and for a list of rules in a settings file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// What the model wants to do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolCall<'a> {
    /// `Bash`, `Read`, `Grep`, `Glob`, `Edit`, `Write`, `Skill`, `Agent`, or a tool of your own.
    pub tool: &'a str,
    /// The command, path or name.
    pub input: &'a str,
    /// The variables that a command may use, besides `HOME`.
    pub variables: &'a [(String, String)],
}

impl<'a> ToolCall<'a> {
    /// A call of `tool`.
    pub fn new(tool: &'a str, input: &'a str) -> Self {
        Self { tool, input, variables: &[] }
    }

    /// The same call, for a command that runs with these variables set.
    #[must_use]
    pub fn with_variables(self, variables: &'a [(String, String)]) -> Self {
        Self { variables, ..self }
    }

    /// Reads `Tool(input)` or `Tool`.
    pub fn parse(text: &'a str) -> Option<Self> {
        rule::split(text).map(|(tool, input)| Self::new(tool, input.unwrap_or_default()))
    }
}

/// Where a rule or a hook comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A settings file or an agent's file.
    File(PathBuf),
    /// The active skill with this name.
    Skill(String),
    /// The embedding program, under the label that it gave.
    Program(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Skill(name) => write!(f, "the skill `{name}`"),
            Self::Program(label) => f.write_str(label),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The answer to a [`ToolCall`], with the rule that gave it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// What becomes of the call.
    #[serde(rename = "decision")]
    pub verdict: Verdict,
    /// The rule as written, such as `Bash(git:*)`, or the name of a built-in one, such as `read-only-command`.
    pub rule: String,
    /// Where the rule is written. `None` for a built-in one.
    pub source: Option<Source>,
    /// The cause, in words. It quotes the call, so escape it for wherever it is shown.
    pub message: String,
    /// The real paths outside the ordinary that a command reads. Open them to it if the call goes ahead.
    #[serde(skip)]
    pub reads: Vec<PathBuf>,
}

impl Decision {
    pub(super) const READ_ONLY: &'static str = "read-only-command";

    /// A decision by a built-in rule, or by one of your own.
    pub fn new(verdict: Verdict, rule: &str, message: impl Into<String>) -> Self {
        Self { verdict, rule: rule.to_owned(), source: None, message: message.into(), reads: Vec::new() }
    }

    pub(super) fn by(rule: &ToolRule, subject: &str) -> Self {
        let effect = match rule.verdict {
            Verdict::Allow => "pre-approves",
            Verdict::Ask => "asks about",
            Verdict::Deny => "refuses",
        };
        let list = match (&rule.source, rule.verdict) {
            (Source::Skill(_), Verdict::Allow) => "`allowed-tools` of ".to_owned(),
            (Source::Skill(_), _) => "`disallowed-tools` of ".to_owned(),
            (Source::File(_), verdict) => format!("the {} list of ", verdict.name()),
            (Source::Program(_), _) => String::new(),
        };
        let message = format!("{list}{} {effect} `{subject}`", rule.source);
        Self {
            verdict: rule.verdict,
            rule: rule.text.clone(),
            source: Some(rule.source.clone()),
            message,
            reads: Vec::new(),
        }
    }

    /// Whether the call is held back only because no rule speaks of it.
    pub fn lacks_rule(&self) -> bool {
        self.source.is_none() && self.rule == "no-rule"
    }

    /// Whether a command was allowed only because it reads, so that it need not be able to write.
    pub fn is_read_only(&self) -> bool {
        self.source.is_none() && self.rule == Self::READ_ONLY
    }

    /// The stricter of two. Between equals, a written rule says more than a built-in one.
    pub(super) fn and(self, other: Self) -> Self {
        let rank = |decision: &Self| (decision.verdict, decision.source.is_some(), !decision.is_read_only());
        let (mut stricter, mut milder) =
            if rank(&other) > rank(&self) { (other, self) } else { (self, other) };
        stricter.reads.append(&mut milder.reads);
        stricter
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.verdict.name(), self.rule, self.message)
    }
}
