//! What a model answers, whatever the protocol.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use serde::Serialize;
use serde_json::{Value, json};

use crate::Request;

/// A complete reply. It remembers its wire form, so that its thinking goes back to the same model and to no other.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// All of its text, without the thinking.
    pub text: String,
    /// The tools that it calls. Each needs a result in the next message, whatever the reason to stop.
    pub calls: Vec<ToolCall>,
    /// Why it ended.
    pub stop: Stop,
    /// Its tokens, or zeros if the server gave no count.
    pub usage: Usage,
    model: String,
    original: Original,
}

/// The parts of a reply that only its own model can use.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Original {
    /// Every content block. The nth `tool_use` is the nth call.
    Claude { blocks: Vec<Value> },
    /// The reasoning, and each call's `extra_content`, where Gemini signs its thoughts.
    OpenAi { reasoning: String, extras: Vec<Value> },
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    /// Unique in the conversation, even if the server's was missing or repeated.
    pub id: String,
    /// The tool's name, which may be one that was never offered.
    pub name: String,
    /// A JSON object, or what is wrong with the arguments, in words that the model can be given.
    pub input: Result<Value, String>,
}

/// Why a reply ended.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Stop {
    /// The model has finished.
    EndTurn,
    /// It waits for the results of its calls, of which there is at least one.
    ToolUse,
    /// It was cut off at the limit for a reply.
    MaxTokens,
    /// The server paused a long turn. Send the conversation again, ending in this reply.
    Paused,
    /// The model or a filter declined.
    Refusal,
    /// It was cut off at the end of the context window.
    ContextFull,
    /// Another reason, as the server named it.
    Other(String),
}

/// Counts of tokens. The three kinds of input do not overlap.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
pub struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub input: u64,
    /// Output, thinking included.
    pub output: u64,
    /// Input read from the cache.
    pub cache_read: u64,
    /// Input written to the cache.
    pub cache_write: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

/// A reply as the server gave it, before its faults are mended.
pub(crate) struct Draft {
    pub(crate) text: String,
    pub(crate) calls: Vec<DraftCall>,
    pub(crate) stop: Stop,
    pub(crate) usage: Usage,
    pub(crate) original: Original,
}

#[derive(Default)]
pub(crate) struct DraftCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
}

impl Draft {
    pub(crate) fn into_reply(self, request: &Request) -> Reply {
        let Self { text, calls, stop, usage, original } = self;
        // Servers disagree on the reason that goes with a call, so the calls decide.
        let stop = match stop {
            Stop::EndTurn | Stop::ToolUse if calls.is_empty() => Stop::EndTurn,
            Stop::EndTurn | Stop::ToolUse => Stop::ToolUse,
            other => other,
        };
        let cut_off = matches!(stop, Stop::MaxTokens | Stop::ContextFull);
        let mut taken: BTreeSet<String> = request.call_ids().map(str::to_owned).collect();
        let calls = calls.into_iter().map(|call| ToolCall {
            id: unique_id(call.id, &mut taken),
            // The APIs reject a history with a nameless call.
            name: if call.name.is_empty() { "unnamed".to_owned() } else { call.name },
            input: parse_arguments(&call.arguments, cut_off),
        });
        Reply { text, calls: calls.collect(), stop, usage, model: request.model.to_owned(), original }
    }
}

impl Reply {
    /// The wire form, if `model` is the one that was asked.
    pub(crate) fn original_for(&self, model: &str) -> Option<&Original> {
        (self.model == model).then_some(&self.original)
    }
}

impl ToolCall {
    /// The input for the history, where only an object is valid.
    pub(crate) fn valid_input(&self) -> Value {
        self.input.clone().unwrap_or_else(|_| json!({}))
    }
}

fn unique_id(mut id: String, taken: &mut BTreeSet<String>) -> String {
    let mut number = taken.len();
    while id.is_empty() || !taken.insert(id.clone()) {
        // Nine letters and digits: the one form that Mistral's templates accept too.
        id = format!("call{number:05}");
        number += 1;
    }
    id
}

fn parse_arguments(arguments: &str, cut_off: bool) -> Result<Value, String> {
    match serde_json::from_str(arguments) {
        Ok(input @ Value::Object(_)) => Ok(input),
        Ok(_) => Err("the arguments are not a JSON object".to_owned()),
        Err(_) if cut_off => Err("the reply was cut off before the arguments were complete".to_owned()),
        Err(_) if arguments.trim().is_empty() => Ok(json!({})),
        Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
    }
}
