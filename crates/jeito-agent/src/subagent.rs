//! Subagents: a fresh context for one task, under the permissions of the one that starts it.

use jeito_core::{Activation, Conversation, Preload, Reason, Rule};

use crate::event::warn;
use crate::session::Session;
use crate::thread::Thread;
use crate::{Error, Event, Frontend, Gate, Stop, prompt};

pub(crate) const GENERAL: &str = "general-purpose";
pub(crate) const EXPLORERS: [&str; 2] = ["Explore", "Plan"];
/// A subagent cannot start another, but it can call a skill that forks.
const DEEPEST: u8 = 2;

impl Session {
    pub(crate) fn knows_agent(&self, name: &str) -> bool {
        name == GENERAL || EXPLORERS.contains(&name) || self.defines(name)
    }

    /// A file that cannot be read counts too: falling back would drop its limits on tools.
    fn defines(&self, name: &str) -> bool {
        self.library.agents().iter().any(|own| own == name)
    }

    /// Gives `task` to the subagent `name`, which starts from a copy of `gate`.
    pub(crate) fn delegate(
        &mut self,
        parent: &Thread,
        name: &str,
        task: String,
        frontend: &mut dyn Frontend,
    ) -> Result<(Stop, String), Error> {
        self.within(name, false, frontend, |session, frontend| {
            let mut thread = session.subagent(parent, parent.gate.clone(), name, task, frontend)?;
            session.converse(&mut thread, frontend)
        })
    }

    /// Runs a skill with `context: fork`. `gate` has its grants, and none of them returns to `parent`.
    pub(crate) fn fork(
        &mut self,
        parent: &Thread,
        gate: Gate,
        skill: &Activation,
        task: String,
        is_answer: bool,
        frontend: &mut dyn Frontend,
    ) -> Result<(Stop, String), Error> {
        let wanted = skill.effects.agent.as_deref().unwrap_or(GENERAL);
        let in_plugin = skill.name.split_once(':').map(|(plugin, _)| format!("{plugin}:{wanted}"));
        let known = in_plugin.into_iter().chain([wanted.to_owned()]).find(|name| self.knows_agent(name));
        let name = known.unwrap_or_else(|| {
            let message = format!("there is no agent `{wanted}`, so `{}` runs in a general one", skill.name);
            warn(
                frontend,
                [&Reason::new(Rule::UnknownAgent, message, "add it to .claude/agents, or remove `agent`")],
            );
            GENERAL.to_owned()
        });
        self.within(&name, is_answer, frontend, |session, frontend| {
            let mut thread = session.subagent(parent, gate, &name, task, frontend)?;
            session.steer(&mut thread, skill, frontend);
            session.converse(&mut thread, frontend)
        })
    }

    fn within<T>(
        &mut self,
        name: &str,
        is_answer: bool,
        frontend: &mut dyn Frontend,
        work: impl FnOnce(&mut Self, &mut dyn Frontend) -> T,
    ) -> T {
        frontend.event(Event::SubagentStart { name, is_answer });
        let outcome = work(self, frontend);
        frontend.event(Event::SubagentEnd { name });
        outcome
    }

    fn subagent(
        &mut self,
        parent: &Thread,
        mut gate: Gate,
        name: &str,
        task: String,
        frontend: &mut dyn Frontend,
    ) -> Result<Thread, Reason> {
        if parent.depth >= DEEPEST {
            return Err(Reason::new(
                Rule::NotPermitted,
                "subagents nest at most two deep",
                "do the task here",
            ));
        }
        gate.conversation = Conversation::new(parent.gate.conversation.id());
        let is_defined = self.defines(name);
        let preload = is_defined
            .then(|| self.library.preload(&mut gate.conversation, name))
            .transpose()
            .map_err(|reason| {
                Reason::new(
                    reason.rule,
                    format!("the file of the agent `{name}` cannot be read: {}", reason.message),
                    reason.hint,
                )
            })?;
        // A subagent never has a tool that its parent lacks.
        let inherits = |tool: &str| tool != "Agent" && parent.tools.iter().any(|own| own.name == tool);
        let mut thread = match &preload {
            Some(agent) => {
                self.thread(gate, &agent.prompt, true, |tool| inherits(tool) && has_tool(agent, tool))
            }
            None if name == GENERAL => self.thread(gate, prompt::GENERAL, true, inherits),
            None => self.thread(gate, prompt::EXPLORER, false, |tool| {
                inherits(tool) && !matches!(tool, "Edit" | "Write")
            }),
        };
        thread.gate.is_read_only |= !is_defined && name != GENERAL;
        (thread.depth, thread.steering) = (parent.depth + 1, parent.steering.clone());
        thread.say(task);
        if let Some(agent) = preload {
            self.equip(&mut thread, agent, frontend)?;
        }
        Ok(thread)
    }

    fn equip(
        &mut self,
        thread: &mut Thread,
        mut agent: Preload,
        frontend: &mut dyn Frontend,
    ) -> Result<(), Reason> {
        thread.gate.permissions.enter(&agent);
        self.follow(thread, &agent.effects, frontend);
        warn(frontend, agent.left_out.iter().chain(&std::mem::take(&mut thread.gate.permissions.left_out)));
        for (name, reason) in &agent.skipped {
            let message = format!("`{name}` is not preloaded into `{}`: {}", agent.name, reason.message);
            warn(frontend, [&Reason::new(reason.rule, message, reason.hint.clone())]);
        }
        for skill in &mut agent.skills {
            thread.gate.fill(&self.library, skill, frontend)?;
            let body = self.announce(skill, "preload", frontend);
            thread.say(format!("The skill {} is loaded for this task:\n\n{body}", skill.name));
        }
        Ok(())
    }
}

fn has_tool(agent: &Preload, tool: &str) -> bool {
    let tool = match tool {
        "RunScript" => "Bash",
        other => other,
    };
    agent.tools.as_ref().is_none_or(|tools| tools.iter().any(|own| own.eq_ignore_ascii_case(tool)))
}
