//! A reply from the events of `POST /v1/messages`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::json::{items, text};
use crate::reply::{Draft, DraftCall, Original};
use crate::stream::{Assembler, OnText};
use crate::{Stop, Usage};

#[derive(Default)]
pub(crate) struct Content {
    blocks: Vec<Block>,
    /// Where in `blocks` each of the server's indexes last started one.
    positions: BTreeMap<Option<u64>, usize>,
    text: String,
    stop: Option<Stop>,
    usage: Usage,
}

struct Block {
    fields: Map<String, Value>,
    partial_json: String,
}

impl Assembler for Content {
    fn add_event(&mut self, event: &Value, on_text: OnText) -> bool {
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.start(index, &event["content_block"], on_text),
            "content_block_delta" => self.extend(index, &event["delta"], on_text),
            "message_delta" => {
                self.stop = event["delta"]["stop_reason"].as_str().map(stop).or(self.stop.take());
                self.count(&event["usage"]);
            }
            "message_stop" => return true,
            _ => {}
        }
        false
    }

    fn add_whole(&mut self, reply: &Value, on_text: OnText) -> bool {
        for block in items(&reply["content"]) {
            self.start(None, block, on_text);
        }
        self.stop = reply["stop_reason"].as_str().map(stop);
        self.count(&reply["usage"]);
        reply["content"].is_array()
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self) -> Draft {
        let (mut blocks, mut calls) = (Vec::new(), Vec::new());
        for Block { fields, partial_json } in self.blocks {
            let mut block = Value::Object(fields);
            if block["type"] == "tool_use" {
                let has_input = block["input"].as_object().is_some_and(|input| !input.is_empty());
                calls.push(DraftCall {
                    id: text(&block["id"]).to_owned(),
                    name: text(&block["name"]).to_owned(),
                    arguments: if has_input && partial_json.is_empty() {
                        block["input"].to_string()
                    } else {
                        partial_json
                    },
                });
            } else if let Ok(input) = serde_json::from_str(&partial_json) {
                block["input"] = input;
            }
            blocks.push(block);
        }
        let stop = self.stop.unwrap_or(Stop::EndTurn);
        Draft { text: self.text, calls, stop, usage: self.usage, original: Original::Claude { blocks } }
    }
}

impl Content {
    fn start(&mut self, index: Option<u64>, block: &Value, on_text: OnText) {
        let Some(fields) = block.as_object() else { return };
        self.positions.insert(index, self.blocks.len());
        self.blocks.push(Block { fields: fields.clone(), partial_json: String::new() });
        if block["type"] == "text" {
            self.say(text(&block["text"]), on_text);
        }
    }

    fn extend(&mut self, index: Option<u64>, delta: &Value, on_text: OnText) {
        let field = match text(&delta["type"]) {
            "text_delta" => "text",
            "thinking_delta" => "thinking",
            "signature_delta" => "signature",
            "input_json_delta" => "partial_json",
            _ => return,
        };
        if field == "text" && !self.positions.contains_key(&index) {
            self.start(index, &serde_json::json!({"type": "text"}), on_text);
        }
        let Some(block) = self.positions.get(&index).map(|position| &mut self.blocks[*position]) else {
            return;
        };
        let piece = text(&delta[field]);
        if field == "partial_json" {
            block.partial_json.push_str(piece);
        } else {
            match block.fields.entry(field).or_insert(Value::Null) {
                Value::String(so_far) if field != "signature" => so_far.push_str(piece),
                value => *value = piece.into(),
            }
        }
        if field == "text" {
            self.say(piece, on_text);
        }
    }

    fn say(&mut self, piece: &str, on_text: OnText) {
        self.text.push_str(piece);
        on_text(piece);
    }

    /// Each count is a running total, and an event may give only some.
    fn count(&mut self, usage: &Value) {
        for (name, count) in [
            ("input_tokens", &mut self.usage.input),
            ("output_tokens", &mut self.usage.output),
            ("cache_read_input_tokens", &mut self.usage.cache_read),
            ("cache_creation_input_tokens", &mut self.usage.cache_write),
        ] {
            *count = usage[name].as_u64().unwrap_or(*count);
        }
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "end_turn" | "stop_sequence" => Stop::EndTurn,
        "tool_use" => Stop::ToolUse,
        "max_tokens" => Stop::MaxTokens,
        "pause_turn" => Stop::Paused,
        "refusal" => Stop::Refusal,
        "model_context_window_exceeded" => Stop::ContextFull,
        other => Stop::Other(other.to_owned()),
    }
}
