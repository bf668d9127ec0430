//! What is sent to a model, whatever the protocol.

use serde_json::Value;

use crate::Reply;

/// One request for a reply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The model's id at the server.
    pub model: &'a str,
    /// `low`, `medium`, `high`, `xhigh` or `max`. Without it the model uses its default.
    pub effort: Option<&'a str>,
    /// The parts of the system prompt. Keep them and the tools the same throughout, so that they stay cached.
    pub system: &'a [String],
    /// The tools that the model may call.
    pub tools: &'a [Tool],
    /// The conversation so far.
    pub messages: &'a [Message],
    /// The longest reply, thinking included. The default is 32,000 for Claude, and otherwise the server's own.
    pub max_tokens: Option<u32>,
}

/// A tool as the model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    /// Up to 64 letters, digits, hyphens and underscores.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its input, which is an object.
    pub schema: Value,
}

/// One side's turn in a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// What the user and the tools said.
    User(Vec<Part>),
    /// An earlier reply.
    Assistant(Reply),
}

/// A piece of a user's message.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Part {
    /// Plain text.
    Text(String),
    /// The outcome of a call in the reply just before.
    ToolResult {
        /// The call's [`id`](crate::ToolCall::id).
        id: String,
        /// The tool's output.
        text: String,
        /// Whether the tool failed or was refused.
        is_error: bool,
    },
}

/// A message as the APIs accept it: not blank, with results apart from text since they must come first.
pub(crate) enum Turn<'a> {
    User { results: Vec<ToolResult<'a>>, texts: Vec<&'a str> },
    Assistant(&'a Reply),
}

pub(crate) struct ToolResult<'a> {
    pub(crate) id: &'a str,
    pub(crate) text: &'a str,
    pub(crate) is_error: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn system_texts(&self) -> impl Iterator<Item = &'a str> {
        self.system.iter().map(String::as_str).filter(|text| !is_blank(text))
    }

    /// The messages without blank ones. A user's messages that then touch are joined, as chat templates demand.
    pub(crate) fn turns(&self) -> Vec<Turn<'a>> {
        let mut turns = Vec::new();
        for message in self.messages {
            match message {
                Message::User(parts) => parts.iter().for_each(|part| add_part(&mut turns, part)),
                Message::Assistant(reply) if is_blank(&reply.text) && reply.calls.is_empty() => {}
                Message::Assistant(reply) => turns.push(Turn::Assistant(reply)),
            }
        }
        turns
    }

    pub(crate) fn call_ids(&self) -> impl Iterator<Item = &'a str> {
        let calls = self.messages.iter().flat_map(|message| match message {
            Message::User(_) => &[][..],
            Message::Assistant(reply) => &reply.calls,
        });
        calls.map(|call| call.id.as_str())
    }
}

fn add_part<'a>(turns: &mut Vec<Turn<'a>>, part: &'a Part) {
    if matches!(part, Part::Text(text) if is_blank(text)) {
        return;
    }
    let (mut results, mut texts) = match turns.pop_if(|turn| matches!(turn, Turn::User { .. })) {
        Some(Turn::User { results, texts }) => (results, texts),
        _ => Default::default(),
    };
    match part {
        Part::Text(text) => texts.push(text),
        Part::ToolResult { id, text, is_error } => {
            let text = if is_blank(text) { "(no output)" } else { text };
            results.push(ToolResult { id, text, is_error: *is_error });
        }
    }
    turns.push(Turn::User { results, texts });
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
