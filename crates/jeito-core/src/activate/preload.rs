//! The skills that an agent file's `skills:` puts into a subagent's starting context.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Activation, Call, Conversation, Effects};
use crate::{Library, Plugin, Reason, Rule};

/// A subagent's starting context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preload {
    /// The agent's name.
    pub name: String,
    /// The agent's file.
    pub path: PathBuf,
    /// The plugin that it came with.
    pub plugin: Option<Arc<Plugin>>,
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

/// A profile's reading of an agent file.
pub(crate) struct AgentFile {
    /// Still without its skills.
    pub(crate) preload: Preload,
    /// Each name under `skills:`, and the name of the skill that it means.
    pub(crate) wanted: Vec<(String, Result<String, Reason>)>,
}

impl Library {
    /// Loads the skills that the agent called `agent` names, into that subagent's `conversation`.
    pub fn preload(&self, conversation: &mut Conversation, agent: &str) -> Result<Preload, Reason> {
        let mut others = Vec::new();
        for (name, file) in self.agent_files() {
            if name == agent {
                return Ok(self.with_skills(file?, conversation));
            }
            others.push(name);
        }
        let hint = if others.is_empty() {
            "add one to the host's folder of agents".to_owned()
        } else {
            format!("choose from {}", others.join(", "))
        };
        Err(Reason::new(Rule::UnknownAgent, format!("{} finds no agent `{agent}`", self.host()), hint))
    }

    /// The starting context of every subagent whose file can be read.
    pub fn preloads(&self) -> Vec<Preload> {
        let files = self.agent_files().filter_map(|(_, file)| file.ok());
        files.map(|file| self.with_skills(file, &mut Conversation::default())).collect()
    }

    /// The names of the subagents that agent files define, readable or not.
    pub fn agents(&self) -> Vec<String> {
        self.agent_files().map(|(name, _)| name).collect()
    }

    fn agent_files(&self) -> impl Iterator<Item = (String, Result<AgentFile, Reason>)> {
        self.profile.agents(&self.environment).into_iter().filter_map(|file| {
            let bytes = self.source(&file);
            let document = self.profile.parse(bytes.as_deref().unwrap_or_default());
            let agent = self.profile.agent_file(&file, &document, self)?;
            let fault = bytes.as_ref().err().or(document.refusal.as_ref().map(|problem| &problem.reason));
            Some((agent.preload.name.clone(), fault.cloned().map_or(Ok(agent), Err)))
        })
    }

    fn with_skills(
        &self,
        AgentFile { mut preload, wanted }: AgentFile,
        conversation: &mut Conversation,
    ) -> Preload {
        for (written, name) in wanted {
            match name.and_then(|name| self.activate(conversation, Call::by_model(&name))) {
                Ok(activation) if activation.is_repeat => {}
                Ok(activation) => preload.skills.push(as_preloaded(activation)),
                Err(reason) => preload.skipped.push((written, reason)),
            }
        }
        preload
    }
}

/// A preloaded skill is only text: the agent's file sets the subagent's tools and model.
fn as_preloaded(mut activation: Activation) -> Activation {
    activation.withheld = std::mem::take(&mut activation.effects);
    if activation.withheld != Effects::default() {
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
