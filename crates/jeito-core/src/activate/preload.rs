//! The skills that an agent file's `skills:` puts into a subagent's starting context.

use std::path::PathBuf;

use super::{Activation, Call, Caller, Conversation, Effects};
use crate::{Document, Library, Reason, Rule, Skill, Value, discover};

/// A subagent's starting context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preload {
    /// The agent's name.
    pub name: String,
    /// The agent's file.
    pub path: PathBuf,
    /// The line of its `skills:`.
    pub line: usize,
    /// What the agent is for.
    pub description: String,
    /// The names of the only tools that it has. `None` if it has them all.
    pub tools: Option<Vec<String>>,
    /// The tool rules that it is refused, and its model, effort and hooks. An agent's file grants nothing.
    pub effects: Effects,
    /// What its file asks for and does not get.
    pub left_out: Vec<Reason>,
    /// The agent's own instructions.
    pub prompt: String,
    /// The whole body of each skill that could be loaded, in the order named.
    pub skills: Vec<Activation>,
    /// Each other name under `skills:`, with the reason.
    pub skipped: Vec<(String, Reason)>,
}

impl Library {
    /// The names of the subagents that agent files define.
    pub fn agents(&self) -> Vec<String> {
        self.profile.agents(&self.environment).iter().map(|file| self.agent_name(file)).collect()
    }

    /// Loads the skills that the agent called `agent` names, into that subagent's `conversation`.
    pub fn preload(&self, conversation: &mut Conversation, agent: &str) -> Result<Preload, Reason> {
        let files = self.profile.agents(&self.environment);
        let Some(file) = files.iter().find(|file| self.agent_name(file) == agent) else {
            let hint = match self.agents().join(", ") {
                others if others.is_empty() => "add one to the host's folder of agents".to_owned(),
                others => format!("choose from {others}"),
            };
            return Err(Reason::new(
                Rule::UnknownAgent,
                format!("{} finds no agent `{agent}`", self.host()),
                hint,
            ));
        };
        self.preload_file(conversation, file)
    }

    /// The starting context of every subagent whose file can be read.
    pub fn preloads(&self) -> Vec<Preload> {
        let files = self.profile.agents(&self.environment);
        files.iter().filter_map(|file| self.preload_file(&mut Conversation::default(), file).ok()).collect()
    }

    fn agent_name(&self, file: &Skill) -> String {
        let bytes = discover::read_whole(&*self.profile, file).unwrap_or_default();
        let name = self.profile.parse(&bytes).fields.name.unwrap_or_else(|| file.name.clone());
        file.plugin.as_ref().map_or_else(|| name.clone(), |plugin| format!("{}:{name}", plugin.name))
    }

    fn preload_file(&self, conversation: &mut Conversation, file: &Skill) -> Result<Preload, Reason> {
        let bytes = discover::read_whole(&*self.profile, file)?;
        let document = self.profile.parse(&bytes);
        match document.refusal {
            Some(problem) => Err(problem.reason),
            None => Ok(self.preload_from(conversation, file, &document)),
        }
    }

    fn preload_from(&self, conversation: &mut Conversation, file: &Skill, document: &Document) -> Preload {
        let fields = &document.fields;
        let mut left_out = Vec::new();
        let is_trusted =
            fields.hooks.is_none() || self.profile.trusts(file, document, &self.skills, &self.environment);
        if !is_trusted {
            let message = format!(
                "the project is not trusted, so the hooks of {} are not applied",
                file.path.display()
            );
            left_out.push(Reason::new(
                Rule::UntrustedProject,
                message,
                "review it with `jeito trust --list`, then run `jeito trust`",
            ));
        }
        for key in ["permissionMode", "mcpServers", "memory", "isolation", "background", "maxTurns"] {
            if document.frontmatter.get(key).is_some() {
                let message = format!("`{key}` in {} is not applied", file.path.display());
                left_out.push(Reason::new(
                    Rule::NotApplied,
                    message,
                    "a subagent works under its parent's permissions and limits",
                ));
            }
        }
        let tools = document.frontmatter.get("tools").filter(|tools| **tools != Value::Null);
        let tools = tools
            .map(|tools| crate::parse::tool_rules::split(&tools.strings()))
            .filter(|tools| *tools != ["*"]);
        for rule in tools.iter().flatten().filter(|tool| tool.contains('(')) {
            let message = format!(
                "`{rule}` under `tools` in {} is not a tool's name, and gives it nothing",
                file.path.display()
            );
            left_out.push(Reason::new(
                Rule::NotApplied,
                message,
                "name the whole tool, and narrow it with `disallowedTools`",
            ));
        }
        let mut preload = Preload {
            name: self.agent_name(file),
            description: fields.description.clone().unwrap_or_default(),
            tools,
            effects: Effects {
                disallowed_tools: fields.disallowed_tools.clone(),
                model: fields.model.clone(),
                effort: fields.effort,
                hooks: fields.hooks.clone().filter(|_| is_trusted),
                ..Effects::default()
            },
            left_out,
            path: file.path.clone(),
            line: crate::reason::line_of(
                &document.text,
                document.frontmatter.entry("skills").map_or(0, |entry| entry.key_span.start),
            ),
            prompt: document.body().to_owned(),
            skills: Vec::new(),
            skipped: Vec::new(),
        };
        let lists = document.frontmatter.get("skills").map(Value::strings).unwrap_or_default();
        let mut seen = std::collections::HashSet::new();
        let names = lists.iter().flat_map(|list| list.split([',', ' '])).map(str::trim);
        for name in names.filter(|name| !name.is_empty() && seen.insert(*name)) {
            let activation = self
                .preloadable_name(name, file)
                .and_then(|name| self.activate(conversation, Call::by_model(&name)));
            match activation {
                Ok(activation) if activation.is_repeat => {}
                Ok(activation) => preload.skills.push(as_preloaded(activation)),
                Err(reason) => preload.skipped.push((name.to_owned(), reason)),
            }
        }
        preload
    }

    /// Here a plugin's skill may go without its namespace: first the agent's own plugin, then any.
    fn preloadable_name(&self, name: &str, agent: &Skill) -> Result<String, Reason> {
        if name.starts_with('/') {
            return Err(Reason::new(
                Rule::UnknownSkill,
                format!("`{name}` is not a skill's name"),
                "remove the slash",
            ));
        }
        let in_plugin = |skill: &&Skill| {
            skill.standing.is_loaded()
                && skill.name.strip_suffix(name).is_some_and(|start| start.ends_with(':'))
        };
        self.find(name, Caller::Model).map(|_| name.to_owned()).or_else(|reason| {
            let candidates = self.skills.iter().filter(in_plugin);
            candidates
                .min_by_key(|skill| skill.plugin != agent.plugin)
                .map(|skill| skill.name.clone())
                .ok_or(reason)
        })
    }
}

/// A preloaded skill is only text: the agent's file sets the subagent's tools and model.
fn as_preloaded(mut activation: Activation) -> Activation {
    if std::mem::take(&mut activation.effects) != Effects::default() {
        let message = format!(
            "`{}` is preloaded as text, without its tool rules, model, effort, hooks or fork",
            activation.name
        );
        activation.left_out.push(Reason::new(
            Rule::NotApplied,
            message,
            "set what the subagent needs in the agent's file",
        ));
    }
    activation
}
