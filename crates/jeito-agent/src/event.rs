//! What happens during a turn, and who is told.

use jeito_core::{Decision, Effort, Reason};
use serde::Serialize;
use serde_json::Value;

/// One step of a turn. Its texts come from a model, a skill or a script, so escape them to show them.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Event<'a> {
    /// The model is asked for a reply.
    Request { model: &'a str, effort: Option<Effort> },
    /// The next piece of the reply.
    Text { text: &'a str },
    /// The request is made again after `seconds`. The reply's text so far is void.
    Retry { cause: &'a str, seconds: f64 },
    /// A skill's body, of an estimated `tokens`, goes to the model. The `caller` is `user`, `model` or `preload`.
    Skill { name: &'a str, caller: &'a str, tokens: u64 },
    /// A call of the tool `name` was decided, and runs if `is_approved`. `subject` is its command, path or name.
    Tool {
        name: &'a str,
        subject: &'a str,
        input: &'a Value,
        #[serde(flatten)]
        decision: &'a Decision,
        is_approved: bool,
    },
    /// What the model gets back from the tool `name`.
    Result { name: &'a str, text: &'a str, is_error: bool },
    /// The events up to the matching [`Self::SubagentEnd`] are this subagent's. With `is_answer`, it runs the
    /// user's own call, so its reply is the turn's.
    SubagentStart { name: &'a str, is_answer: bool },
    /// The subagent has ended.
    SubagentEnd { name: &'a str },
    /// The conversation outgrew the model, and its oldest tool results were dropped.
    Compacted,
    /// Something was asked for and not applied, or the sandbox blocked it.
    Warning(&'a Reason),
}

/// A call that waits for the user's approval.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The tool.
    pub tool: &'a str,
    /// Its command, path or name.
    pub subject: &'a str,
    /// All of its input, such as the text that it would write.
    pub input: &'a Value,
    /// Why it asks.
    pub decision: &'a Decision,
}

/// The user's side of a turn.
pub trait Frontend {
    /// Is told of each step as it happens.
    fn event(&mut self, event: Event);

    /// Whether the call may run. By default, nobody is there to ask.
    fn approve(&mut self, _question: Question) -> bool {
        false
    }

    /// Whether to end the turn before its next request, as when nobody reads the reply any more.
    fn has_left(&self) -> bool {
        false
    }
}

impl<F: FnMut(Event)> Frontend for F {
    fn event(&mut self, event: Event) {
        self(event);
    }
}

pub(crate) fn warn<'a>(frontend: &mut dyn Frontend, reasons: impl IntoIterator<Item = &'a Reason>) {
    for reason in reasons {
        frontend.event(Event::Warning(reason));
    }
}
