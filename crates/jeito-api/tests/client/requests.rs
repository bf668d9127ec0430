//! What goes out, and what a well-behaved server's answer becomes.

use std::sync::Barrier;
use std::thread;

use jeito_api::{Message, Part, Request, Stop, Tool, Usage};
use jeito_mock::{Api, Mock, Turn};
use serde_json::{Value, json};

use crate::{answered, connect, greet, last_body, play, request, send, user};

/// The second request of a conversation in which the model thinks, speaks and calls a tool that fails.
fn second_request(api: Api, model: &str) -> Value {
    let call = Turn::call("Read", json!({"path": "a"})).saying("Looking.").thinking("Hmm, a file.");
    let mock = Mock::new([call, Turn::say("Done.")]);
    let client = connect(&mock, api);
    let mut messages = vec![user("Hello.")];
    messages.extend(answered(greet(&client).result.unwrap(), "no such file", true));
    let tools =
        [Tool { name: "Read".into(), description: "Reads.".into(), schema: json!({"type": "object"}) }];
    let system = ["Rules.".into(), String::new(), "Catalog.".into()];
    let request = Request {
        model,
        effort: Some("max"),
        system: &system,
        tools: &tools,
        messages: &messages,
        max_tokens: Some(9),
    };
    send(&client, &request).result.unwrap();
    last_body(&mock)
}

#[test]
fn a_request_to_claude() {
    let cache = json!({"type": "ephemeral"});
    let expected = json!({
        "model": "m", "max_tokens": 9, "stream": true, "output_config": {"effort": "max"},
        "tools": [{"name": "Read", "description": "Reads.", "input_schema": {"type": "object"}, "cache_control": cache}],
        "system": [{"type": "text", "text": "Rules."}, {"type": "text", "text": "Catalog.", "cache_control": cache}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Hello.", "cache_control": cache}]},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hmm, a file.", "signature": "signature-1"},
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "toolu_1_0", "name": "Read", "input": {"path": "a"}},
            ]},
            {"role": "user", "content": [{
                "type": "tool_result", "tool_use_id": "toolu_1_0", "content": "no such file", "is_error": true,
                "cache_control": cache,
            }]},
        ],
    });
    assert_eq!(second_request(Api::Claude, "m"), expected);
}

#[test]
fn a_request_to_a_compatible_server() {
    let function = json!({"name": "Read", "description": "Reads.", "parameters": {"type": "object"}});
    let expected = json!({
        "model": "m", "max_tokens": 9, "stream": true, "stream_options": {"include_usage": true},
        "reasoning_effort": "max", "tools": [{"type": "function", "function": function}],
        "messages": [
            {"role": "system", "content": "Rules.\n\nCatalog."},
            {"role": "user", "content": "Hello."},
            {"role": "assistant", "content": "Looking.", "reasoning_content": "Hmm, a file.", "tool_calls": [
                {"id": "call_1_0", "type": "function", "function": {"name": "Read", "arguments": r#"{"path":"a"}"#}},
            ]},
            {"role": "tool", "tool_call_id": "call_1_0", "content": "Error: no such file"},
        ],
    });
    assert_eq!(second_request(Api::OpenAi, "m"), expected);
}

#[test]
fn thinking_does_not_go_to_another_model() {
    for api in Api::ALL {
        let body = second_request(api, "other").to_string();
        assert!(!body.contains("Hmm") && body.contains("Looking."), "{body}");
    }
}

#[test]
fn what_is_not_given_is_not_sent() {
    for (api, expected) in [(Api::Claude, "max_tokens"), (Api::OpenAi, "stream_options")] {
        let mock = Mock::new([Turn::say("Hi.")]);
        greet(&connect(&mock, api)).result.unwrap();
        let mut body = last_body(&mock);
        body.as_object_mut()
            .unwrap()
            .retain(|name, _| !["model", "stream", "messages"].contains(&name.as_str()));
        assert_eq!(body.as_object().unwrap().keys().collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn the_cache_breakpoints_move_with_the_conversation() {
    let mock = Mock::answering(|_| Turn::call("Read", json!({})));
    let client = connect(&mock, Api::Claude);
    let mut messages = vec![user("Hello.")];
    for _ in 0..4 {
        let reply = send(&client, &request(&messages)).result.unwrap();
        messages.extend(answered(reply, "ok", false));
    }
    let body = last_body(&mock);
    let marked = (0..7).filter(|&index| body["messages"][index].to_string().contains("cache_control"));
    assert_eq!(marked.collect::<Vec<_>>(), [4, 6]);
}

#[test]
fn a_reply_has_its_text_calls_and_usage() {
    for api in Api::ALL {
        let turn = Turn::calls([("Read", json!({"path": "é"})), ("Glob", json!({}))])
            .saying("Olá 🌍")
            .thinking("Hmm.");
        let outcome = play(api, [turn]);
        let reply = outcome.result.unwrap();
        assert_eq!((reply.text.as_str(), outcome.streamed.as_str()), ("Olá 🌍", "Olá 🌍"));
        let calls = reply
            .calls
            .iter()
            .map(|call| (call.name.as_str(), call.input.clone().unwrap()))
            .collect::<Vec<_>>();
        assert_eq!(calls, [("Read", json!({"path": "é"})), ("Glob", json!({}))]);
        assert_eq!(reply.stop, Stop::ToolUse);
        assert_eq!(reply.usage, Usage { input: 100, output: 20, cache_read: 30, cache_write: 10 });
    }
}

#[test]
fn each_reason_to_stop() {
    for api in Api::ALL {
        for (reason, stop) in [
            ("stop_sequence", Stop::EndTurn),
            ("tool_use", Stop::EndTurn),
            ("max_tokens", Stop::MaxTokens),
            ("refusal", Stop::Refusal),
            ("model_context_window_exceeded", Stop::ContextFull),
            ("novel", Stop::Other("novel".into())),
        ] {
            assert_eq!(play(api, [Turn::stop(reason)]).result.unwrap().stop, stop);
        }
        assert_eq!(
            play(api, [Turn::call("Read", json!({})).stopping("end_turn")]).result.unwrap().stop,
            Stop::ToolUse
        );
    }
}

#[test]
fn a_paused_reply_goes_back_to_be_continued() {
    let mock = Mock::new([Turn::say("So far \n").stopping("pause_turn"), Turn::say("so good.")]);
    let client = connect(&mock, Api::Claude);
    let reply = greet(&client).result.unwrap();
    assert_eq!(reply.stop, Stop::Paused);
    send(&client, &request(&[user("Hello."), Message::Assistant(reply)])).result.unwrap();
    assert_eq!(last_body(&mock)["messages"][1]["content"], json!([{"type": "text", "text": "So far"}]));
}

#[test]
fn odd_replies_and_blank_results_leave_the_history_valid() {
    for api in Api::ALL {
        for (turn, bad_inputs) in [
            (Turn::say(""), 0),
            (Turn::say(" \n").thinking("Hmm."), 0),
            (Turn::call("Read", json!({})).saying("\n\n"), 0),
            (Turn::malformed_call("", ""), 0),
            (Turn::malformed_call("Read", "{path"), 1),
            (Turn::malformed_call("Read", "[1]"), 1),
            (Turn::malformed_call("Read", "").stopping("max_tokens"), 1),
        ] {
            let mock = Mock::new([turn, Turn::say("Done.")]);
            let client = connect(&mock, api);
            let reply = greet(&client).result.unwrap();
            assert_eq!(reply.calls.iter().filter(|call| call.input.is_err()).count(), bad_inputs);
            let [reply, results] = answered(reply, "", true);
            let early = Message::User(vec![Part::Text(" ".into()), Part::Text("Go on.".into())]);
            send(&client, &request(&[user("Hello."), reply, early, results])).result.unwrap();
        }
    }
}

#[test]
fn the_mock_rejects_a_call_without_its_result() {
    for api in Api::ALL {
        let mock = Mock::answering(|_| Turn::call("Read", json!({})));
        let client = connect(&mock, api);
        let messages = [user("Hello."), Message::Assistant(greet(&client).result.unwrap()), user("Go on.")];
        let error = send(&client, &request(&messages)).result.unwrap_err();
        assert!(error.message.contains("the real API would reject"), "{error}");
    }
}

#[test]
fn one_client_serves_several_threads_at_once() {
    let all_arrived = Barrier::new(3);
    let mock = Mock::answering(move |_| {
        all_arrived.wait();
        Turn::say("Hi.")
    });
    let client = connect(&mock, Api::Claude);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| greet(&client).result.unwrap());
        }
    });
}
