//! The ways in which compatible servers depart from the protocols.

use std::collections::BTreeSet;

use jeito_api::{Reply, Stop, Usage};
use jeito_mock::{Api, Mock, Turn};
use serde_json::{Value, json};

use crate::{answered, connect, greet, last_body, play, request, send, user};

fn events(body: &str) -> Turn {
    Turn::http(200, "text/event-stream", body)
}

/// A piece of a call. An empty id or name is left out.
fn piece(index: Option<u64>, id: &str, name: &str, arguments: &str) -> Value {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    json!({"index": index, "id": given(id), "function": {"name": given(name), "arguments": arguments}})
}

fn streaming(pieces: &[Value]) -> Turn {
    let chunk = |piece| format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [piece]}}]}));
    events(&pieces.iter().map(chunk).chain(["data: [DONE]".to_owned()]).collect::<String>())
}

fn calls(reply: &Reply) -> Vec<String> {
    reply.calls.iter().map(|call| format!("{}{}", call.name, call.input.as_ref().unwrap())).collect()
}

#[test]
fn calls_are_told_apart_however_they_are_numbered() {
    let (zero, one) = (Some(0), Some(1));
    let (start, end, second) = (r#"{"n":"#, "1}", r#"{"n":2}"#);
    for pieces in [
        [piece(zero, "a", "f", start), piece(one, "b", "f", second), piece(zero, "", "", end)],
        [piece(zero, "", "f", start), piece(zero, "", "", end), piece(one, "", "f", second)],
        [piece(zero, "a", "f", start), piece(zero, "", "", end), piece(zero, "b", "f", second)],
        [piece(zero, "a", "f", start), piece(zero, "a", "f", end), piece(one, "a", "f", second)],
        [piece(zero, "a", "f", start), piece(zero, "x", "", end), piece(one, "b", "f", second)],
        [piece(zero, "a", "f", start), piece(zero, "a", "f", end), piece(zero, "a", "f", second)],
        [piece(None, "a", "f", start), piece(None, "b", "f", second), piece(None, "a", "", end)],
        [piece(None, "", "f", start), piece(None, "", "", end), piece(None, "", "f", second)],
    ] {
        let reply = play(Api::OpenAi, [streaming(&pieces)]).result.unwrap();
        assert_eq!(calls(&reply), [r#"f{"n":1}"#, r#"f{"n":2}"#], "{pieces:?}");
        assert_ne!(reply.calls[0].id, reply.calls[1].id);
        assert_eq!((reply.stop, reply.usage), (Stop::ToolUse, Usage::default()));
    }
}

#[test]
fn an_id_that_returns_in_each_reply_is_replaced() {
    let mock = Mock::answering(|_| streaming(&[piece(Some(0), "call_0", "f", "{}")]));
    let client = connect(&mock, Api::OpenAi);
    let (mut messages, mut ids) = (vec![user("Hello.")], BTreeSet::new());
    for _ in 0..3 {
        let reply = send(&client, &request(&messages)).result.unwrap();
        assert!(ids.insert(reply.calls[0].id.clone()));
        messages.extend(answered(reply, "ok", false));
    }
}

#[test]
fn a_plain_json_reply_is_read() {
    let claude = json!({
        "content": [{"type": "text", "text": "Hi."}, {"type": "tool_use", "id": "a", "name": "f", "input": {"n": 1}}],
        "stop_reason": "tool_use", "usage": {"input_tokens": 3, "output_tokens": 2},
    });
    let message =
        json!({"content": "Hi.", "tool_calls": [{"function": {"name": "f", "arguments": {"n": 1}}}]});
    let openai = json!({
        "choices": [{"message": message, "finish_reason": "stop"}], "error": null,
        "usage": {"prompt_tokens": 3, "completion_tokens": 2, "prompt_tokens_details": null},
    });
    for (api, body) in [(Api::Claude, claude), (Api::OpenAi, openai)] {
        let outcome = play(api, [events(&format!("\n {body:#}"))]);
        let reply = outcome.result.unwrap();
        assert_eq!((outcome.streamed.as_str(), calls(&reply)), ("Hi.", vec![r#"f{"n":1}"#.to_owned()]));
        assert_eq!(
            (reply.stop, reply.usage),
            (Stop::ToolUse, Usage { input: 3, output: 2, ..Usage::default() })
        );
    }
}

#[test]
fn a_stream_may_be_loosely_framed() {
    let body = "\u{feff}: waiting\r\n\r\nretry: 5\r\ndata: ping\r\n\r\ndata:{\"choices\":\r\n\
        data: [{\"delta\":{\"content\":\" a \"}}]}\r\n\r\ndata: {\"choices\":[{\"finish_reason\":\"length\"}]}";
    let reply = play(Api::OpenAi, [events(body)]).result.unwrap();
    assert_eq!((reply.text.as_str(), reply.stop), (" a ", Stop::MaxTokens));
}

#[test]
fn a_refusal_in_its_own_field_is_text() {
    let body = "data: {\"choices\":[{\"delta\":{\"refusal\":\"No.\"},\"finish_reason\":\"stop\"}]}\n\n";
    let reply = play(Api::OpenAi, [events(body)]).result.unwrap();
    assert_eq!((reply.text.as_str(), reply.stop), ("No.", Stop::Refusal));
}

#[test]
fn what_only_the_model_understands_goes_back_to_it() {
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let claude = json!({"content": [redacted, {"type": "tool_use", "id": "a", "name": "f", "input": {}}]});
    let signed = json!({"id": "a", "function": {"name": "f"}, "extra_content": {"signature": "opaque"}});
    for (api, turn) in [(Api::Claude, events(&claude.to_string())), (Api::OpenAi, streaming(&[signed]))] {
        let mock = Mock::new([turn, Turn::say("Done.")]);
        let client = connect(&mock, api);
        let [reply, results] = answered(greet(&client).result.unwrap(), "ok", false);
        send(&client, &request(&[user("Hello."), reply, results])).result.unwrap();
        assert!(last_body(&mock).to_string().contains("opaque"));
    }
}

#[test]
fn reasoning_is_left_out_for_a_server_that_rejects_it() {
    let thinking = Turn::call("f", json!({})).thinking("Hmm.");
    let mock =
        Mock::new([thinking, Turn::error(400, "reasoning_content is not allowed"), Turn::say("Done.")]);
    let client = connect(&mock, Api::OpenAi);
    let [reply, results] = answered(greet(&client).result.unwrap(), "ok", false);
    send(&client, &request(&[user("Hello."), reply, results])).result.unwrap();
    assert!(!last_body(&mock).to_string().contains("Hmm."));
}
