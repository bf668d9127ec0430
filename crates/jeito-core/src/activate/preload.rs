//! The skills that an agent file's `skills:` puts into a subagent's starting context.

use std::path::PathBuf;

use super::{Activation, Call, Caller, Conversation, Effects};
use crate::{Document, Library, Reason, Rule, Skill, Value, discover};

/// A subagent's starting context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preload {
    /// The agent's file.
    pub path: PathBuf,
    /// The agent's own instructions.
    pub prompt: String,
    /// The whole body of each skill that could be loaded, in the order named.
    pub skills: Vec<Activation>,
    /// Each other name under `skills:`, with the reason.
    pub skipped: Vec<(String, Reason)>,
}

impl Library {
    /// Loads the skills that the agent called `agent` names, into that subagent's `conversation`.
    pub fn preload(&self, conversation: &mut Conversation, agent: &str) -> Result<Preload, Reason> {
        let mut others = Vec::new();
        for file in self.profile.agents(&self.environment) {
            let bytes = discover::read_whole(&*self.profile, &file);
            let document = bytes.as_ref().map(|bytes| self.profile.parse(bytes));
            let declared = document.as_ref().ok().and_then(|document| document.fields.name.clone());
            let name = declared.unwrap_or_else(|| file.name.clone());
            let name =
                file.plugin.as_ref().map_or_else(|| name.clone(), |plugin| format!("{}:{name}", plugin.name));
            if name != agent {
                others.push(name);
                continue;
            }
            let document = document.map_err(Reason::clone)?;
            return match document.refusal {
                Some(problem) => Err(problem.reason),
                None => Ok(self.preload_from(conversation, &file, &document)),
            };
        }
        let hint = if others.is_empty() {
            "add one to the host's folder of agents".to_owned()
        } else {
            format!("choose from {}", others.join(", "))
        };
        Err(Reason::new(Rule::UnknownAgent, format!("{} finds no agent `{agent}`", self.host()), hint))
    }

    fn preload_from(&self, conversation: &mut Conversation, file: &Skill, document: &Document) -> Preload {
        let mut preload = Preload {
            path: file.path.clone(),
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
