//! The body of `POST /chat/completions`.

use serde_json::{Value, json};

use crate::conversation::{ToolResult, Turn};
use crate::dialect::Dialect;
use crate::reply::Original;
use crate::{Reply, Request, Tool};

pub(crate) fn body(request: &Request, dialect: Dialect) -> Value {
    let mut body = json!({"model": request.model, "stream": true});
    if dialect.takes_stream_options {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(limit) = request.max_tokens {
        body[dialect.limit_name] = limit.into();
    }
    if let Some(effort) = dialect.effort(request) {
        body["reasoning_effort"] = effort.into();
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(function).collect();
    }
    body["messages"] = messages(request, dialect).into();
    body
}

fn function(tool: &Tool) -> Value {
    let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
    json!({"type": "function", "function": function})
}

/// Content is always one string, and there is one system message: many chat templates take nothing else.
fn messages(request: &Request, dialect: Dialect) -> Vec<Value> {
    let joined = |role: &str, texts: &[&str]| {
        (!texts.is_empty()).then(|| json!({"role": role, "content": texts.join("\n\n")}))
    };
    let mut messages = Vec::from_iter(joined("system", &request.system_texts().collect::<Vec<_>>()));
    for turn in request.turns() {
        match turn {
            Turn::User { results, texts } => {
                messages.extend(results.iter().map(result_message).chain(joined("user", &texts)));
            }
            Turn::Assistant(reply) => messages.push(reply_message(reply, request.model, dialect)),
        }
    }
    messages
}

fn result_message(result: &ToolResult) -> Value {
    // This API has no flag for a failure.
    let prefix = if result.is_error { "Error: " } else { "" };
    json!({"role": "tool", "tool_call_id": result.id, "content": format!("{prefix}{}", result.text)})
}

fn reply_message(reply: &Reply, model: &str, dialect: Dialect) -> Value {
    let (reasoning, extras) = match reply.original_for(model) {
        Some(Original::OpenAi { reasoning, extras }) => (reasoning.as_str(), extras.as_slice()),
        _ => Default::default(),
    };
    let mut message = json!({"role": "assistant", "content": reply.text});
    if dialect.takes_reasoning && !reasoning.is_empty() {
        message["reasoning_content"] = reasoning.into();
    }
    let calls = reply.calls.iter().enumerate().map(|(index, call)| {
        let function = json!({"name": call.name, "arguments": call.valid_input().to_string()});
        let mut call = json!({"id": call.id, "type": "function", "function": function});
        if let Some(extra) = extras.get(index).filter(|extra| !extra.is_null()) {
            call["extra_content"] = extra.clone();
        }
        call
    });
    if !reply.calls.is_empty() {
        message["tool_calls"] = calls.collect();
    }
    message
}
