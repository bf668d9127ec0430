//! The faults for which the real APIs reject a request.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Api;

const MOST_BREAKPOINTS: usize = 4;

pub(crate) fn check(api: Api, body: &Value) -> Result<(), String> {
    require(!text(&body["model"]).is_empty(), "model is required")?;
    require(!items(&body["messages"]).is_empty(), "at least one message is required")?;
    match api {
        Api::Claude => claude(body),
        Api::OpenAi => openai(body),
    }
}

fn claude(body: &Value) -> Result<(), String> {
    require(body["max_tokens"].is_u64(), "max_tokens is required")?;
    tool_names(items(&body["tools"]).iter())?;
    let messages = items(&body["messages"]);
    let content = messages.iter().flat_map(|message| items(&message["content"]));
    let blocks: Vec<&Value> =
        items(&body["tools"]).iter().chain(items(&body["system"])).chain(content).collect();
    blocks.iter().try_for_each(|block| claude_block(block))?;
    let breakpoints = blocks.iter().filter(|block| block.get("cache_control").is_some()).count();
    require(breakpoints <= MOST_BREAKPOINTS, "at most 4 blocks may have cache_control")?;

    let mut used = BTreeSet::new();
    let mut unanswered = BTreeSet::new();
    for message in messages {
        let blocks = items(&message["content"]);
        let has_text = !text(&message["content"]).trim().is_empty();
        require(has_text || !blocks.is_empty(), "a message must have content")?;
        let results = blocks.iter().take_while(|block| block["type"] == "tool_result").count();
        for result in &blocks[..results] {
            require(
                unanswered.remove(text(&result["tool_use_id"])),
                "a tool_result has no tool_use before it",
            )?;
        }
        require(
            unanswered.is_empty(),
            "each tool_use needs its tool_result at the start of the next message",
        )?;
        for block in &blocks[results..] {
            require(block["type"] != "tool_result", "a tool_result must come before other content")?;
            if block["type"] == "tool_use" {
                require(used.insert(text(&block["id"])), "tool_use ids must be unique")?;
                unanswered.insert(text(&block["id"]));
            }
        }
    }
    require(unanswered.is_empty(), "each tool_use needs its tool_result at the start of the next message")
}

fn claude_block(block: &Value) -> Result<(), String> {
    match text(&block["type"]) {
        "text" => require(!text(&block["text"]).trim().is_empty(), "a text block must not be blank"),
        "tool_use" => require(block["input"].is_object(), "the input of a tool_use must be an object"),
        "tool_result" => require(
            block["is_error"] != true || block["content"] != "",
            "a failed tool_result must have content",
        ),
        "thinking" => {
            require(!text(&block["signature"]).is_empty(), "a thinking block needs its signature")?;
            require(block.get("cache_control").is_none(), "a thinking block cannot have cache_control")
        }
        _ => Ok(()),
    }
}

fn openai(body: &Value) -> Result<(), String> {
    require(body.get("tools").is_none_or(|tools| !items(tools).is_empty()), "tools must not be empty")?;
    tool_names(items(&body["tools"]).iter().map(|tool| &tool["function"]))?;
    let mut unanswered = BTreeSet::new();
    for message in items(&body["messages"]) {
        if message["role"] == "tool" {
            require(
                unanswered.remove(text(&message["tool_call_id"])),
                "a tool message answers no tool call",
            )?;
        } else {
            require(unanswered.is_empty(), "each tool call needs its tool message next")?;
        }
        let calls = items(&message["tool_calls"]);
        require(message.get("tool_calls").is_none() || !calls.is_empty(), "tool_calls must not be empty")?;
        require(!message["content"].is_null() || !calls.is_empty(), "a message needs content or tool calls")?;
        for call in calls {
            let id = text(&call["id"]);
            require(!id.is_empty() && unanswered.insert(id), "each tool call needs an id of its own")?;
            // Servers that apply a chat template parse the arguments in the history.
            let arguments = serde_json::from_str::<Value>(text(&call["function"]["arguments"]));
            require(arguments.is_ok(), "the arguments of a tool call must be JSON")?;
        }
    }
    require(unanswered.is_empty(), "each tool call needs its tool message next")
}

fn tool_names<'a>(tools: impl Iterator<Item = &'a Value>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in tools.map(|tool| text(&tool["name"])) {
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        require(plain && (1..=64).contains(&name.len()), "a tool's name must match [a-zA-Z0-9_-]{1,64}")?;
        require(seen.insert(name), "tool names must be unique")?;
    }
    Ok(())
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("the real API would reject this request: {rule}")) }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
