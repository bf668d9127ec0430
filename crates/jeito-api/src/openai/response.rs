//! A reply from the chunks of `POST /chat/completions`.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::json::{items, text};
use crate::reply::{Draft, DraftCall, Original};
use crate::stream::{Assembler, MOST_CALLS, OnText};
use crate::{Stop, Usage};

#[derive(Default)]
pub(crate) struct Completion {
    text: String,
    reasoning: String,
    calls: Vec<Call>,
    refused: bool,
    stop: Option<Stop>,
    usage: Usage,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    draft: DraftCall,
    extra: Value,
}

impl Assembler for Completion {
    fn add_event(&mut self, chunk: &Value, on_text: OnText) -> bool {
        let delta = &chunk["choices"][0]["delta"];
        self.add_text(delta, on_text);
        for piece in items(&delta["tool_calls"]) {
            self.add_to_call(self.call_continued_by(piece), piece);
            if self.calls.len() > MOST_CALLS {
                return true;
            }
        }
        self.add_ending(chunk);
        false
    }

    fn add_whole(&mut self, reply: &Value, on_text: OnText) -> bool {
        let message = &reply["choices"][0]["message"];
        self.add_text(message, on_text);
        for call in items(&message["tool_calls"]) {
            self.add_to_call(None, call);
        }
        self.add_ending(reply);
        message.is_object()
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self) -> Draft {
        let (calls, extras) = self.calls.into_iter().map(|call| (call.draft, call.extra)).unzip();
        let stop = if self.refused { Stop::Refusal } else { self.stop.unwrap_or(Stop::EndTurn) };
        let original = Original::OpenAi { reasoning: self.reasoning, extras };
        Draft { text: self.text, calls, stop, usage: self.usage, original }
    }
}

impl Completion {
    fn add_text(&mut self, message: &Value, on_text: OnText) {
        let (content, refusal) = (&message["content"], text(&message["refusal"]));
        let parts = items(content).iter().map(|part| text(&part["text"]));
        for piece in parts.chain([text(content), refusal]) {
            self.text.push_str(piece);
            on_text(piece);
        }
        self.refused |= !refusal.is_empty();
        self.reasoning.push_str(text(&message["reasoning_content"]));
    }

    /// Servers leave out indexes and ids, give all calls the same, or repeat them in every piece.
    fn call_continued_by(&self, piece: &Value) -> Option<usize> {
        let (index, id) = (piece["index"].as_u64(), text(&piece["id"]));
        let (name, arguments) = (text(&piece["function"]["name"]), arguments(piece));
        let has_index = |call: &Call| index.is_none() || call.index == index;
        let with_id =
            self.calls.iter().rposition(|call| has_index(call) && !id.is_empty() && call.draft.id == id);
        let position = with_id.or_else(|| self.calls.iter().rposition(has_index))?;
        let call = &self.calls[position].draft;
        if name.is_empty() || call.name.is_empty() {
            return Some(position);
        }
        let is_other = name != call.name || (!id.is_empty() && id != call.id);
        // With nothing else to go by, a name after complete arguments starts a second call of the same tool.
        let starts_again = (id.is_empty() || !arguments.is_empty())
            && call.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
        (!is_other && !starts_again).then_some(position)
    }

    fn add_to_call(&mut self, position: Option<usize>, piece: &Value) {
        let position = position.unwrap_or_else(|| {
            self.calls.push(Call { index: piece["index"].as_u64(), ..Call::default() });
            self.calls.len() - 1
        });
        let Call { draft, extra, .. } = &mut self.calls[position];
        for (field, value) in [(&mut draft.id, &piece["id"]), (&mut draft.name, &piece["function"]["name"])] {
            if field.is_empty() {
                field.push_str(text(value));
            }
        }
        draft.arguments.push_str(&arguments(piece));
        if extra.is_null() {
            extra.clone_from(&piece["extra_content"]);
        }
    }

    fn add_ending(&mut self, chunk: &Value) {
        match text(&chunk["choices"][0]["finish_reason"]) {
            "" => {}
            reason => self.stop = Some(stop(reason)),
        }
        let usage = &chunk["usage"];
        if usage.is_object() {
            let count = |value: &Value| value.as_u64().unwrap_or(0);
            let details = &usage["prompt_tokens_details"];
            let (cache_read, cache_write) =
                (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
            let input = count(&usage["prompt_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
            self.usage = Usage { input, output: count(&usage["completion_tokens"]), cache_read, cache_write };
        }
    }
}

/// Some servers give the object itself in place of its text.
fn arguments(piece: &Value) -> String {
    match &piece["function"]["arguments"] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => Stop::EndTurn,
        "tool_calls" | "function_call" => Stop::ToolUse,
        "length" => Stop::MaxTokens,
        "content_filter" => Stop::Refusal,
        "model_length" | "model_context_window_exceeded" => Stop::ContextFull,
        other => Stop::Other(other.to_owned()),
    }
}
