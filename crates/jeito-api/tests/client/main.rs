//! The clients against a scripted server on loopback.

mod compatible;
mod failures;
mod keys;
mod requests;
mod setup;

use std::collections::BTreeMap;
use std::time::Duration;

use jeito_api::{Client, Error, Limits, Message, Part, Progress, Reply, Request};
use jeito_mock::{Api, Mock, Turn};
use serde_json::Value;

/// What one call of `send` gave.
struct Outcome {
    result: Result<Reply, Error>,
    /// The text since the last retry.
    streamed: String,
    retries: Vec<(Duration, String)>,
}

fn quick() -> Limits {
    Limits { first_wait: Duration::from_millis(1), ..Limits::default() }
}

fn connect(mock: &Mock, api: Api) -> Client {
    Client::from_variables(&mock.variables(api).into_iter().collect(), None).unwrap().with_limits(quick())
}

fn variables(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn client_from(pairs: &[(&str, &str)]) -> Client {
    Client::from_variables(&variables(pairs), None).unwrap().with_limits(quick())
}

fn user(text: &str) -> Message {
    Message::User(vec![Part::Text(text.to_owned())])
}

/// `reply`, and a message that gives `text` as the result of each of its calls.
fn answered(reply: Reply, text: &str, is_error: bool) -> [Message; 2] {
    let results =
        reply.calls.iter().map(|call| Part::ToolResult { id: call.id.clone(), text: text.into(), is_error });
    let results = Message::User(results.collect());
    [Message::Assistant(reply), results]
}

fn request(messages: &[Message]) -> Request<'_> {
    Request { model: "m", messages, ..Request::default() }
}

fn send(client: &Client, request: &Request) -> Outcome {
    let (mut streamed, mut retries) = (String::new(), Vec::new());
    let result = client.send(request, &mut |progress| match progress {
        Progress::Text(text) => streamed.push_str(text),
        Progress::Retry { attempt, wait, cause } => {
            streamed.clear();
            retries.push((wait, cause.to_owned()));
            assert_eq!(attempt as usize, retries.len());
        }
    });
    Outcome { result, streamed, retries }
}

fn greet(client: &Client) -> Outcome {
    send(client, &request(&[user("Hello.")]))
}

fn play(api: Api, script: impl IntoIterator<Item = Turn>) -> Outcome {
    greet(&connect(&Mock::new(script), api))
}

fn last_body(mock: &Mock) -> Value {
    mock.requests().pop().unwrap().body
}
