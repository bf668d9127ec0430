//! What stands between a model and the machine, for one conversation.

mod hooks;
mod inline;
mod script;

use jeito_core::{
    Activation, Call, Conversation, Decision, Library, Permissions, Reason, Rule, ToolCall, Verdict,
};
use jeito_sandbox::{Job, Outcome, Policy};
use serde_json::Value;

pub(crate) use self::script::report;
use crate::{Event, Frontend, Question, confine};

/// The skill tools without a model: decisions, hooks, loading and scripts. Keep one per conversation.
#[derive(Clone, Debug)]
pub struct Gate {
    /// The rules in force. Add your own here.
    pub permissions: Permissions,
    /// The bodies that the model has.
    pub conversation: Conversation,
    /// What commands may touch, before the active skills' folders are added.
    pub sandbox: Policy,
    /// Whether not even an approved command may write in the working directory.
    pub(crate) is_read_only: bool,
}

/// A call that may run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Admission {
    /// Why it may.
    pub decision: Decision,
    /// What the hooks have to tell the model.
    pub context: Vec<String>,
}

impl Gate {
    /// A gate under the library's settings. What `sandbox` may read or write needs no approval to be read.
    pub fn new(library: &Library, conversation: Conversation, sandbox: Policy) -> Result<Self, Reason> {
        let mut permissions = library.permissions()?;
        for path in sandbox.read.iter().chain(&sandbox.write) {
            permissions.let_read(&sandbox.working_dir.join(path));
        }
        Ok(Self { permissions, conversation, sandbox, is_read_only: false })
    }

    /// Decides on a call, then asks the hooks and, if need be, the user. `input` is the call as hooks see it.
    ///
    /// The error is for the model.
    pub fn admit(
        &mut self,
        library: &Library,
        call: ToolCall,
        input: &Value,
        frontend: &mut dyn Frontend,
    ) -> Result<Admission, Reason> {
        let decision = library.decide(&self.permissions, &self.conversation, call);
        self.confirm(library, decision, call, input, frontend).map_err(|decision| refusal(&decision))
    }

    /// As [`Self::admit`], from the rules' `decision` on. The error is the decision that stopped the call.
    fn confirm(
        &mut self,
        library: &Library,
        decision: Decision,
        call: ToolCall,
        input: &Value,
        frontend: &mut dyn Frontend,
    ) -> Result<Admission, Box<Decision>> {
        let admission = self.ask_hooks(library, decision, call.tool, input, frontend);
        let (tool, subject, decision) = (call.tool, call.input, &admission.decision);
        let is_approved = match decision.verdict {
            Verdict::Ask => frontend.approve(Question { tool, subject, input, decision }),
            verdict => verdict == Verdict::Allow,
        };
        frontend.event(Event::Tool { name: tool, subject, input, decision, is_approved });
        if is_approved { Ok(admission) } else { Err(admission.decision.into()) }
    }

    /// Level 2: calls a skill, runs its inline commands, and applies its tool rules and hooks.
    ///
    /// If it fails, the skill has no effect. The model, effort and fork among its effects are the caller's to apply.
    pub fn load(
        &mut self,
        library: &Library,
        call: Call,
        frontend: &mut dyn Frontend,
    ) -> Result<Activation, Reason> {
        let mut next = self.clone();
        let mut activation = library.activate(&mut next.conversation, call)?;
        next.permissions.left_out.clear();
        next.permissions.activate(&activation);
        activation.left_out.append(&mut next.permissions.left_out);
        next.fill(library, &mut activation, frontend)?;
        *self = next;
        Ok(activation)
    }

    /// The sandbox for the next command: the active skills are readable, and what grants power is protected.
    pub fn policy(&self, library: &Library, may_write: bool) -> Policy {
        confine::under(&self.sandbox, library, &self.permissions, may_write && !self.is_read_only)
    }
}

fn refusal(decision: &Decision) -> Reason {
    let (outcome, hint) = match decision.verdict {
        Verdict::Ask => (
            "needs approval and did not get it",
            "tell the user, or use a plainer call if that is what is missing",
        ),
        _ => ("is refused", "do not try another way to the same end"),
    };
    Reason::new(
        Rule::NotPermitted,
        format!("the call {outcome} ({}): {}", decision.rule, decision.message),
        hint,
    )
}

fn run(policy: &Policy, job: &Job) -> Result<Outcome, Reason> {
    policy.run(job).map_err(|error| Reason::new(Rule::CommandFailed, error.message, error.hint))
}
