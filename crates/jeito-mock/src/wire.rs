//! An answer as the server-sent events of each API.

use serde_json::{Value, json};

use crate::{Answer, CACHE_READ_TOKENS, CACHE_WRITE_TOKENS, Ending, INPUT_TOKENS, MODEL, OUTPUT_TOKENS};

pub(crate) fn claude(answer: &Answer, number: usize) -> Vec<String> {
    let usage = json!({
        "input_tokens": INPUT_TOKENS,
        "output_tokens": 1,
        "cache_read_input_tokens": CACHE_READ_TOKENS,
        "cache_creation_input_tokens": CACHE_WRITE_TOKENS,
    });
    let message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": MODEL,
        "content": [], "stop_reason": null, "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in claude_blocks(answer, number).into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        for delta in deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    match answer.ending {
        Ending::Complete => {
            let delta = json!({"stop_reason": stop_reason(answer)});
            events.push(
                json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}),
            );
            events.push(json!({"type": "message_stop"}));
        }
        Ending::Overloaded => {
            events.push(
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
            );
        }
        Ending::Broken | Ending::Early | Ending::Stalled => {}
    }
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    events.iter().map(frame).collect()
}

/// Each block as it starts, with the deltas that fill it.
fn claude_blocks(answer: &Answer, number: usize) -> Vec<(Value, Vec<Value>)> {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        pieces(text).iter().map(|piece| json!({"type": kind, field: piece})).collect()
    };
    let mut blocks = Vec::new();
    if !answer.thinking.is_empty() {
        let mut thinking = deltas("thinking_delta", "thinking", &answer.thinking);
        thinking.push(json!({"type": "signature_delta", "signature": format!("signature-{number}")}));
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), thinking));
    }
    if !answer.text.is_empty() {
        blocks.push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", &answer.text)));
    }
    for (index, (name, arguments)) in answer.calls.iter().enumerate() {
        let block =
            json!({"type": "tool_use", "id": format!("toolu_{number}_{index}"), "name": name, "input": {}});
        blocks.push((block, deltas("input_json_delta", "partial_json", arguments)));
    }
    blocks
}

pub(crate) fn openai(answer: &Answer, number: usize) -> Vec<String> {
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    deltas.extend(pieces(&answer.thinking).iter().map(|piece| json!({"reasoning_content": piece})));
    deltas.extend(pieces(&answer.text).iter().map(|piece| json!({"content": piece})));
    for (index, (name, arguments)) in answer.calls.iter().enumerate() {
        let (id, function) = (format!("call_{number}_{index}"), json!({"name": name, "arguments": ""}));
        deltas.push(
            json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}),
        );
        for piece in pieces(arguments) {
            deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}));
        }
    }

    let chunk = |choices: Value, usage: Value| {
        let id = format!("chatcmpl-{number}");
        json!({"id": id, "object": "chat.completion.chunk", "model": MODEL, "choices": choices, "usage": usage})
            .to_string()
    };
    let choice = |delta: Value, finish_reason: Option<&str>| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]), Value::Null)
    };
    let mut events: Vec<String> = deltas.into_iter().map(|delta| choice(delta, None)).collect();
    match answer.ending {
        Ending::Complete => {
            let usage = json!({
                "prompt_tokens": INPUT_TOKENS + CACHE_READ_TOKENS + CACHE_WRITE_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "prompt_tokens_details": {"cached_tokens": CACHE_READ_TOKENS, "cache_write_tokens": CACHE_WRITE_TOKENS},
            });
            events.extend([
                choice(json!({}), Some(finish_reason(answer))),
                chunk(json!([]), usage),
                "[DONE]".into(),
            ]);
        }
        Ending::Overloaded => {
            events.push(json!({"error": {"type": "server_error", "message": "Overloaded"}}).to_string());
        }
        Ending::Broken | Ending::Early | Ending::Stalled => {}
    }
    events.iter().map(|data| format!("data: {data}\n\n")).collect()
}

fn stop_reason(answer: &Answer) -> &str {
    answer.stop.as_deref().unwrap_or(if answer.calls.is_empty() { "end_turn" } else { "tool_use" })
}

fn finish_reason(answer: &Answer) -> &str {
    match stop_reason(answer) {
        "end_turn" | "stop_sequence" => "stop",
        "tool_use" => "tool_calls",
        "max_tokens" => "length",
        "refusal" => "content_filter",
        other => other,
    }
}

/// `text` in up to three pieces.
fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(characters.len().div_ceil(3).max(1)).map(String::from_iter).collect()
}
