//! The body of `POST /v1/messages`.

use serde_json::{Value, json};

use crate::conversation::{ToolResult, Turn, is_blank};
use crate::dialect::Dialect;
use crate::json::text;
use crate::reply::Original;
use crate::{Reply, Request, ToolCall};

/// The API demands a limit. This one leaves room to think, and every current model accepts it.
const DEFAULT_MAX_TOKENS: u32 = 32_000;

pub(crate) fn body(request: &Request, dialect: Dialect) -> Value {
    let max_tokens = request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
    let mut body = json!({"model": request.model, "max_tokens": max_tokens, "stream": true});
    if let Some(effort) = dialect.effort(request) {
        body["output_config"] = json!({"effort": effort});
    }
    let tools = request
        .tools
        .iter()
        .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}));
    let system = request.system_texts().map(text_block);
    for (name, mut blocks) in [("tools", tools.collect::<Vec<_>>()), ("system", system.collect())] {
        if !blocks.is_empty() {
            cache_up_to_end(&mut blocks);
            body[name] = blocks.into();
        }
    }
    body["messages"] = messages(request).into();
    body
}

fn messages(request: &Request) -> Vec<Value> {
    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    for turn in request.turns() {
        messages.push(match turn {
            Turn::User { results, texts } => {
                ("user", results.iter().map(result_block).chain(texts.into_iter().map(text_block)).collect())
            }
            Turn::Assistant(reply) => ("assistant", reply_blocks(reply, request.model)),
        });
    }
    // The last of the four breakpoints writes the cache. The one before reads what the previous request wrote,
    // which the API's look-back of 20 blocks would miss after a reply with many calls.
    for (_, blocks) in messages.iter_mut().rev().filter(|(role, _)| *role == "user").take(2) {
        cache_up_to_end(blocks);
    }
    // A reply that is to be continued may not end in white space.
    if let Some(("assistant", blocks)) = messages.last_mut()
        && let Some(Value::String(text)) = blocks.last_mut().and_then(|block| block.get_mut("text"))
    {
        text.truncate(text.trim_end().len());
    }
    messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect()
}

fn reply_blocks(reply: &Reply, model: &str) -> Vec<Value> {
    let mut calls = reply.calls.iter().map(call_block);
    let mut blocks: Vec<Value> = match reply.original_for(model) {
        Some(Original::Claude { blocks }) => blocks
            .iter()
            .filter_map(|block| if block["type"] == "tool_use" { calls.next() } else { Some(block.clone()) })
            .collect(),
        _ => vec![text_block(&reply.text)],
    };
    blocks.extend(calls);
    blocks.retain(|block| match text(&block["type"]) {
        "text" => !is_blank(text(&block["text"])),
        // Thinking that was cut off has no signature.
        "thinking" => !text(&block["signature"]).is_empty(),
        _ => true,
    });
    blocks
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call_block(call: &ToolCall) -> Value {
    json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.valid_input()})
}

fn result_block(result: &ToolResult) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": result.id, "content": result.text});
    if result.is_error {
        block["is_error"] = true.into();
    }
    block
}

fn cache_up_to_end(blocks: &mut [Value]) {
    if let Some(last) = blocks.last_mut() {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
}
