//! What a script is made of.

use serde_json::{Value, json};

use crate::{Api, wire};

/// The answer to one request.
#[derive(Clone, Debug)]
pub enum Turn {
    /// A streamed reply of the model.
    Answer(Answer),
    /// A whole HTTP response.
    Http {
        /// Its status code.
        status: u16,
        /// Its headers, apart from the length.
        headers: Vec<(String, String)>,
        /// Its body.
        body: String,
    },
    /// Bytes for the socket, status line included. The connection then closes.
    Raw(Vec<u8>),
}

/// What the model says, in either wire form.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Its reasoning, which comes first.
    pub thinking: String,
    /// Its text.
    pub text: String,
    /// Its tool calls: a name, and the text of the arguments.
    pub calls: Vec<(String, String)>,
    /// The stop reason, by Claude's name for it. The default is `tool_use` or `end_turn`.
    pub stop: Option<String>,
    /// How the stream ends.
    pub ending: Ending,
}

/// What follows the content of a stream.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Ending {
    /// The stop reason and the usage.
    #[default]
    Complete,
    /// The connection closes inside the HTTP body.
    Broken,
    /// The HTTP body ends properly, with no stop reason.
    Early,
    /// Nothing, until the client hangs up.
    Stalled,
    /// An event that says that the server is overloaded.
    Overloaded,
}

impl Answer {
    /// The server-sent events of this answer. `number` keeps the ids of its calls apart from other answers'.
    pub fn events(&self, api: Api, number: usize) -> Vec<String> {
        match api {
            Api::Claude => wire::claude(self, number),
            Api::OpenAi => wire::openai(self, number),
        }
    }
}

impl Turn {
    /// Says `text` and ends the turn.
    pub fn say(text: impl Into<String>) -> Self {
        Self::ending(text, Ending::Complete)
    }

    /// Calls one tool.
    pub fn call(name: impl Into<String>, input: Value) -> Self {
        Self::calls([(name, input)])
    }

    /// Calls several tools at once.
    pub fn calls(calls: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        let calls = calls.into_iter().map(|(name, input)| (name.into(), input.to_string())).collect();
        Self::Answer(Answer { calls, ..Answer::default() })
    }

    /// Calls a tool with arguments that need not be JSON.
    pub fn malformed_call(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self::Answer(Answer { calls: vec![(name.into(), arguments.into())], ..Answer::default() })
    }

    /// Says nothing, and stops for `reason`: `max_tokens`, `refusal`, `pause_turn` and so on.
    pub fn stop(reason: impl Into<String>) -> Self {
        Self::say("").stopping(reason)
    }

    /// Starts to say `text`, and then the connection is cut.
    pub fn broken(text: impl Into<String>) -> Self {
        Self::ending(text, Ending::Broken)
    }

    /// Says `text`, and then the stream ends in this way.
    pub fn ending(text: impl Into<String>, ending: Ending) -> Self {
        Self::Answer(Answer { text: text.into(), ending, ..Answer::default() })
    }

    /// Fails with `status`, and asks for a wait of a millisecond so that tests stay quick.
    pub fn status(status: u16) -> Self {
        Self::error(status, "a scripted failure").with_header("retry-after-ms", "1")
    }

    /// Fails with `status` and `message`, in the JSON that the two APIs have in common.
    pub fn error(status: u16, message: &str) -> Self {
        let kind = match status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let body = json!({"type": "error", "error": {"type": kind, "message": message}});
        Self::http(status, "application/json", body.to_string())
    }

    /// Answers with this body, whatever the API.
    pub fn http(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self::Http { status, headers: Vec::new(), body: body.into() }
            .with_header("content-type", content_type)
    }

    /// Writes `bytes` to the socket and closes it.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Raw(bytes.into())
    }

    /// Adds a header to an HTTP response.
    ///
    /// # Panics
    /// If the turn is of another kind.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let Self::Http { headers, .. } = &mut self else { panic!("only an HTTP response takes headers") };
        headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets the text of an answer, which comes before its calls.
    #[must_use]
    pub fn saying(mut self, text: impl Into<String>) -> Self {
        self.answer().text = text.into();
        self
    }

    /// Sets the reasoning of an answer.
    #[must_use]
    pub fn thinking(mut self, text: impl Into<String>) -> Self {
        self.answer().thinking = text.into();
        self
    }

    /// Sets the stop reason of an answer, by Claude's name for it.
    #[must_use]
    pub fn stopping(mut self, reason: impl Into<String>) -> Self {
        self.answer().stop = Some(reason.into());
        self
    }

    fn answer(&mut self) -> &mut Answer {
        let Self::Answer(answer) = self else { panic!("this turn is not an answer of the model") };
        answer
    }
}
