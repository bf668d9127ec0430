//! A home and a project, and short ways to ask about them.

use std::path::PathBuf;

use jeito_core::{Activation, Call, Conversation, Environment, Host, Library, Reason, Rule, Skill, State};
use serde_json::{Value, json};

use crate::case::Case;

/// The hosts that read `.claude` in full.
pub(crate) const CLAUDE_AND_JEITO: [Host; 2] = [Host::ClaudeCode, Host::Jeito];

pub(crate) struct Fixture {
    case: Case,
    pub(crate) environment: Environment,
}

/// A `SKILL.md` with a description, `more` frontmatter lines, and `body`.
pub(crate) fn skill_file(more: &str, body: &str) -> String {
    format!("---\ndescription: Does a thing.\n{more}\n---\n{body}")
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::from_case(json!({ "git": ["project"] }))
    }

    pub(crate) fn from_case(case: Value) -> Self {
        let case = Case::new(case);
        Self { environment: case.environment(), case }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.case.localize(&format!("/case/{name}")).into()
    }

    pub(crate) fn file(&self, name: &str, content: impl Into<Value>) -> &Self {
        self.case.write(name, &content.into());
        self
    }

    pub(crate) fn link(&self, name: &str, target: &str) -> &Self {
        self.file(name, json!({ "symlink": target }))
    }

    pub(crate) fn project_skill(&self, name: &str, more: &str, body: &str) -> &Self {
        self.file(&format!("project/.claude/skills/{name}/SKILL.md"), skill_file(more, body))
    }

    pub(crate) fn personal_skill(&self, name: &str, more: &str, body: &str) -> &Self {
        self.file(&format!("home/.claude/skills/{name}/SKILL.md"), skill_file(more, body))
    }

    pub(crate) fn library(&self, host: Host) -> Library {
        Library::discover(host, &self.environment)
    }

    pub(crate) fn jeito(&self) -> Library {
        self.library(Host::Jeito)
    }

    /// One call in a fresh conversation, on the `jeito` host.
    pub(crate) fn call(&self, call: Call) -> Result<Activation, Reason> {
        self.jeito().activate(&mut Conversation::default(), call)
    }

    /// What the user's call sends, from the body on.
    pub(crate) fn body(&self, name: &str, arguments: &str) -> String {
        body_of(&self.call(Call::by_user(name).with_arguments(arguments)).unwrap().text).to_owned()
    }
}

pub(crate) fn body_of(text: &str) -> &str {
    text.strip_prefix("Base directory for this skill: ").and_then(|rest| rest.split_once("\n\n")).unwrap().1
}

pub(crate) fn named<'a>(library: &'a Library, name: &str) -> &'a Skill {
    library
        .skills()
        .iter()
        .find(|skill| skill.name == name)
        .unwrap_or_else(|| panic!("no {name} in {library:#?}"))
}

/// The state and the reason's rule of each skill called `name`.
pub(crate) fn states(library: &Library, name: &str) -> Vec<(State, Option<Rule>)> {
    let catalog = library.catalog();
    let entries = catalog.entries.iter().filter(|entry| entry.skill.name == name);
    entries.map(|entry| (entry.state, entry.reason.as_ref().map(|reason| reason.rule))).collect()
}

pub(crate) fn skipped(rule: Rule) -> [(State, Option<Rule>); 1] {
    [(State::Skipped, Some(rule))]
}

pub(crate) const LISTED: [(State, Option<Rule>); 1] = [(State::Listed, None)];

pub(crate) fn rules(reasons: &[Reason]) -> Vec<Rule> {
    reasons.iter().map(|reason| reason.rule).collect()
}
