//! The frontmatter's fields, as typed values.

use std::fmt;

use serde::Serialize;

use super::{Mapping, Value, is_space, tool_rules, trim};

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Effort {
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Effort {
    /// The level with this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let levels = [Self::Low, Self::Medium, Self::High, Self::XHigh, Self::Max];
        let short = name.eq_ignore_ascii_case("med").then_some(Self::Medium);
        levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name)).or(short)
    }

    /// The name used in frontmatter.
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a skill declares about itself. Each member is the field of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fields {
    /// The name that the skill gives itself, which not every host goes by.
    pub name: Option<String>,
    /// What the skill does and when to use it, trimmed. `None` if blank.
    pub description: Option<String>,
    /// More on when to use it.
    pub when_to_use: Option<String>,
    /// The licence.
    pub license: Option<String>,
    /// What the skill needs from its environment.
    pub compatibility: Option<String>,
    /// Free-form data.
    pub metadata: Option<Value>,
    /// Tool rules that need no approval while the skill is active. They restrict nothing.
    pub allowed_tools: Vec<String>,
    /// Tool rules that are refused while the skill is active.
    pub disallowed_tools: Vec<String>,
    /// The model to switch to. `None` for `inherit`.
    pub model: Option<String>,
    /// The effort to switch to.
    pub effort: Option<Effort>,
    /// `disable-model-invocation` is true: the model may not call the skill.
    pub user_only: bool,
    /// `user-invocable` is false: the user may not call the skill.
    pub model_only: bool,
    /// What a menu shows after the name.
    pub argument_hint: Option<String>,
    /// Names for the positional arguments.
    pub arguments: Vec<String>,
    /// Patterns of the files that the skill waits for. Empty if it does not wait.
    pub paths: Vec<String>,
    /// `context` is `fork`: the body is a subagent's task.
    pub fork: bool,
    /// The kind of subagent for `fork`.
    pub agent: Option<String>,
    /// Hooks, by event.
    pub hooks: Option<Value>,
    /// Every other key.
    pub unknown: Mapping,
}

pub(crate) const USER_ONLY_KEY: &str = "disable-model-invocation";
pub(crate) const USER_INVOCABLE_KEY: &str = "user-invocable";

/// The key of a field, and a test of whether two readings agree on it.
type Field = (&'static str, fn(&Fields, &Fields) -> bool);

const FIELDS: [Field; 18] = [
    ("name", |a, b| a.name == b.name),
    ("description", |a, b| a.description == b.description),
    ("when_to_use", |a, b| a.when_to_use == b.when_to_use),
    ("license", |a, b| a.license == b.license),
    ("compatibility", |a, b| a.compatibility == b.compatibility),
    ("metadata", |a, b| a.metadata.is_some() == b.metadata.is_some()),
    ("allowed-tools", |a, b| a.allowed_tools == b.allowed_tools),
    ("disallowed-tools", |a, b| a.disallowed_tools == b.disallowed_tools),
    ("model", |a, b| a.model == b.model),
    ("effort", |a, b| a.effort == b.effort),
    (USER_ONLY_KEY, |a, b| a.user_only == b.user_only),
    (USER_INVOCABLE_KEY, |a, b| a.model_only == b.model_only),
    ("argument-hint", |a, b| a.argument_hint == b.argument_hint),
    ("arguments", |a, b| a.arguments == b.arguments),
    ("paths", |a, b| a.paths == b.paths),
    ("context", |a, b| a.fork == b.fork),
    ("agent", |a, b| a.agent == b.agent),
    ("hooks", |a, b| a.hooks == b.hooks),
];

/// The keys of all fields.
pub(crate) const KEYS: [&str; FIELDS.len()] = {
    let (mut keys, mut index) = ([""; FIELDS.len()], 0);
    while index < keys.len() {
        keys[index] = FIELDS[index].0;
        index += 1;
    }
    keys
};

pub(crate) fn keys() -> impl Iterator<Item = &'static str> {
    KEYS.into_iter()
}

/// Whether the field `key` changes nothing in how a skill is called or what it does.
pub fn is_only_information(key: &str) -> bool {
    matches!(key, "license" | "compatibility" | "metadata")
}

impl Fields {
    /// Reads the fields `keys`, exactly spelt. A host that forgives more mends the mapping first.
    pub(crate) fn read(frontmatter: &Mapping, keys: &[&str]) -> Self {
        let written = |key| frontmatter.get(key).filter(|_| keys.contains(&key));
        let value = |key| written(key).filter(|value| **value != Value::Null);
        let text = |key| value(key).map(|value| value.coerced().into_owned()).filter(|text| !text.is_empty());
        let tools = |key| value(key).map(|rules| tool_rules::split(&rules.strings()));
        let description =
            value("description").filter(|value| !matches!(value, Value::List(_) | Value::Map(_)));
        let in_camel_case = || {
            let rules = frontmatter.get("disallowedTools").filter(|_| keys.contains(&"disallowed-tools"));
            rules.map(|rules| tool_rules::split(&rules.strings()))
        };
        Self {
            name: text("name"),
            description: description
                .map(|value| trim(&value.coerced()).to_owned())
                .filter(|text| !text.is_empty()),
            when_to_use: text("when_to_use"),
            license: text("license"),
            compatibility: text("compatibility"),
            metadata: value("metadata").cloned(),
            allowed_tools: tools("allowed-tools").unwrap_or_default(),
            disallowed_tools: tools("disallowed-tools").or_else(in_camel_case).unwrap_or_default(),
            model: text("model").map(|model| trim(&model).to_owned()).filter(|model| model != "inherit"),
            effort: text("effort").as_deref().and_then(Effort::from_name),
            user_only: value(USER_ONLY_KEY).and_then(flag) == Some(true),
            model_only: written(USER_INVOCABLE_KEY).is_some_and(|value| flag(value) != Some(true)),
            argument_hint: value("argument-hint").map(hint),
            arguments: value("arguments").map(argument_names).unwrap_or_default(),
            paths: value("paths").map(patterns).unwrap_or_default(),
            fork: value("context").and_then(Value::as_text) == Some("fork"),
            agent: text("agent"),
            hooks: value("hooks").filter(|hooks| matches!(hooks, Value::Map(_))).cloned(),
            unknown: Mapping {
                entries: frontmatter
                    .entries
                    .iter()
                    .filter(|entry| !keys.contains(&entry.key.as_str()))
                    .cloned()
                    .collect(),
            },
        }
    }

    /// The keys of the fields whose values differ.
    pub(crate) fn differences(&self, other: &Self) -> Vec<&'static str> {
        FIELDS.iter().filter(|(_, agree)| !agree(self, other)).map(|&(key, _)| key).collect()
    }
}

/// A yes or a no, or `None` for anything else.
pub(crate) fn flag(value: &Value) -> Option<bool> {
    if matches!(value, Value::List(_) | Value::Map(_)) {
        return None;
    }
    match trim(&value.coerced()).to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn hint(value: &Value) -> String {
    match value {
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| item.value.coerced()).collect::<Vec<_>>().join(", "))
        }
        value => value.coerced().into_owned(),
    }
}

fn argument_names(value: &Value) -> Vec<String> {
    let names = match value {
        Value::Text(names) => names.split(is_space).collect(),
        list => list.strings(),
    };
    // A numeric name would compete with `$1`.
    let is_usable = |name: &&str| !trim(name).is_empty() && !name.bytes().all(|byte| byte.is_ascii_digit());
    names.into_iter().filter(is_usable).map(str::to_owned).collect()
}

/// Splits at the commas outside braces. Patterns that match everything are the same as none.
fn patterns(value: &Value) -> Vec<String> {
    let (mut patterns, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        if let Value::List(items) = value {
            pending.extend(items.iter().rev().map(|item| &item.value));
        }
        let Some(list) = value.as_text() else { continue };
        let mut depth = 0_usize;
        let parts = list.split(|character| {
            match character {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            character == ',' && depth == 0
        });
        let parts = parts.map(trim).map(|pattern| pattern.strip_suffix("/**").unwrap_or(pattern));
        patterns.extend(parts.filter(|pattern| !pattern.is_empty()).map(str::to_owned));
    }
    if patterns.iter().all(|pattern| pattern.split(['{', ',', '}']).all(|part| matches!(part, "" | "**"))) {
        patterns.clear();
    }
    patterns
}
