//! Both clients against the `llama-server` that `tools/test-real-model` starts.

use std::{env, slice};

use jeito_api::{Client, Error, ErrorKind, Message, Part, Progress, Reply, Request, Stop, Tool};
use serde_json::json;

fn clients_with_key(key: &str) -> [Client; 2] {
    let url = env::var("JEITO_MODEL_URL").expect("run this through tools/test-real-model");
    ["ANTHROPIC", "OPENAI"].map(|prefix| {
        let variables =
            [(format!("{prefix}_BASE_URL"), url.clone()), (format!("{prefix}_API_KEY"), key.to_owned())];
        Client::from_variables(&variables.into(), None).unwrap()
    })
}

fn clients() -> [Client; 2] {
    clients_with_key(&env::var("JEITO_MODEL_KEY").expect("run this through tools/test-real-model"))
}

fn user(text: &str) -> Message {
    Message::User(vec![Part::Text(text.to_owned())])
}

/// Also holds that the first try succeeds, and that the streamed pieces make up the text.
fn ask(client: &Client, tools: &[Tool], messages: &[Message], max_tokens: u32) -> Result<Reply, Error> {
    let system = ["You are a helpful assistant.".to_owned()];
    let request = Request {
        model: "smol",
        effort: Some("low"),
        system: &system,
        tools,
        messages,
        max_tokens: Some(max_tokens),
    };
    let mut streamed = String::new();
    let reply = client.send(&request, &mut |progress| match progress {
        Progress::Text(text) => streamed.push_str(text),
        Progress::Retry { cause, .. } => panic!("{client:?} retried: {cause}"),
    })?;
    assert_eq!(streamed, reply.text);
    Ok(reply)
}

#[test]
fn the_only_model_is_the_default() {
    assert_eq!(clients()[1].default_model().unwrap(), "smol");
}

#[test]
fn text_streams_up_to_the_limit_and_a_repeated_prompt_is_cached() {
    for client in clients() {
        let messages = [user("What is the capital of France?")];
        let first = ask(&client, &[], &messages, 6).unwrap();
        assert!(first.text.contains("Paris"), "{first:?}");
        assert_eq!((&first.stop, first.usage.output), (&Stop::MaxTokens, 6));

        let again = ask(&client, &[], &messages, 1).unwrap().usage;
        assert!(again.cache_read > again.input, "{again:?}");
        assert_eq!(again.input + again.cache_read, first.usage.input + first.usage.cache_read);
    }
}

#[test]
fn a_tool_call_streams_and_its_result_goes_back() {
    let city = json!({"type": "string", "enum": ["Lisbon"]});
    let schema = json!({"type": "object", "properties": {"city": city}, "required": ["city"]});
    let tools = [Tool { name: "weather".into(), description: "Gives a city's weather.".into(), schema }];
    for client in clients() {
        // The test's chat template forces a call after these last three words.
        let question = user("How warm is it in Lisbon? Call a tool.");
        let reply = ask(&client, &tools, slice::from_ref(&question), 80).unwrap();
        let [call] = reply.calls.as_slice() else { panic!("{reply:?}") };
        assert_eq!((call.name.as_str(), &call.input), ("weather", &Ok(json!({"city": "Lisbon"}))));
        assert_eq!(reply.stop, Stop::ToolUse);

        // What the model makes of a result is beside the point. The size of its prompt shows that it arrived.
        let prompt_tokens = |text: &str| {
            let result = Part::ToolResult { id: call.id.clone(), text: text.into(), is_error: false };
            let messages = [question.clone(), Message::Assistant(reply.clone()), Message::User(vec![result])];
            let usage = ask(&client, &tools, &messages, 4).unwrap().usage;
            usage.input + usage.cache_read
        };
        assert_eq!(prompt_tokens("warm and dry"), prompt_tokens("warm") + 2);
    }
}

#[test]
fn a_prompt_beyond_the_window_is_named_as_such() {
    for client in clients() {
        let error = ask(&client, &[], &[user(&"word ".repeat(5000))], 1).unwrap_err();
        assert_eq!(error.kind, ErrorKind::ContextFull, "{error:?}");
    }
}

#[test]
fn a_wrong_key_is_named_as_such() {
    for client in clients_with_key("another-made-up-key") {
        let error = ask(&client, &[], &[user("Hello.")], 1).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Rejected, "{error:?}");
        assert!(error.hint.contains("_API_KEY"), "{error:?}");
    }
}
