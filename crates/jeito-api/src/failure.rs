//! How one try can fail, and the error that it becomes if it is the last.

use std::io;

use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::json::text;
use crate::secrets::Secrets;
use crate::stream::{LARGEST_REPLY, MOST_CALLS};
use crate::{Error, ErrorKind};

/// It may hold a key that the server echoed, so it leaves the crate only through [`Failure::explain`].
#[derive(Debug)]
pub(crate) enum Failure {
    /// No response arrived.
    Connection(ureq::Error),
    /// The server gave an error, as a status or in the stream.
    Refused {
        status: u16,
        in_stream: bool,
        body: String,
    },
    /// The body could not be read to its end.
    Broken(io::Error),
    /// The body ended before the reply did.
    EndedEarly,
    /// The body, given here, is not of this API.
    Foreign(String),
    TooLarge,
    TooManyCalls,
}

impl Failure {
    /// The error that an event or a body of status 200 carries, if any.
    pub(crate) fn carried_by(event: &Value) -> Option<Self> {
        let error = if event["object"] == "error" { event } else { event.get("error")? };
        if !error.is_object() && text(error).is_empty() {
            return None;
        }
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = code.filter(|code| (400..600).contains(code)).unwrap_or(match text(&error["type"]) {
            "invalid_request_error" => 400,
            "authentication_error" => 401,
            "billing_error" | "insufficient_quota" => 402,
            "permission_error" => 403,
            "not_found_error" => 404,
            "request_too_large" => 413,
            "rate_limit_error" => 429,
            _ => 500,
        });
        Some(Self::Refused { status, in_stream: true, body: event.to_string() })
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Connection(error) if is_tls(error) => ErrorKind::NotSetUp,
            Self::Refused { status, body, .. } => match status {
                413 => ErrorKind::ContextFull,
                400 | 422 | 500 if is_about_context(body) => ErrorKind::ContextFull,
                429 if is_about_credit(body) => ErrorKind::Rejected,
                408 | 409 | 429 | 500.. => ErrorKind::Unavailable,
                _ => ErrorKind::Rejected,
            },
            Self::Connection(_) | Self::Broken(_) | Self::EndedEarly => ErrorKind::Unavailable,
            Self::Foreign(_) | Self::TooLarge | Self::TooManyCalls => ErrorKind::BadReply,
        }
    }

    /// What the server said, if it may be about a parameter. Servers built on a chat template say it with a 500.
    pub(crate) fn complaint(&self) -> Option<String> {
        match self {
            Self::Refused { status: 400 | 422 | 500, body, .. } if self.kind() != ErrorKind::ContextFull => {
                let json: Value = serde_json::from_str(body).unwrap_or_default();
                Some(format!("{} {}", summary(body), text(&json["error"]["param"])))
            }
            _ => None,
        }
    }

    pub(crate) fn explain(&self, endpoint: &Endpoint, secrets: &Secrets) -> Error {
        let server = &endpoint.base;
        let said = |words: &str| match secrets.quote(words) {
            quoted if quoted.is_empty() => quoted,
            quoted => format!(": {quoted}"),
        };
        let message = match self {
            Self::Connection(ureq::Error::Timeout(_)) => format!("{server} did not answer in time"),
            Self::Connection(ureq::Error::Io(error)) => {
                format!("cannot reach {server}{}", said(&error.to_string()))
            }
            Self::Connection(error) => format!("cannot reach {server}{}", said(&error.to_string())),
            Self::Refused { in_stream: true, body, .. } => {
                format!("{server} gave an error{}", said(&summary(body)))
            }
            Self::Refused { status, body, .. } => {
                format!("{server} answered {status}{}", said(&summary(body)))
            }
            Self::Broken(error) if is_timeout(error) => format!("the reply from {server} stalled"),
            Self::Broken(error) => format!("the reply from {server} broke off{}", said(&error.to_string())),
            Self::EndedEarly => format!("the reply from {server} ended before it was complete"),
            Self::Foreign(body) => {
                format!("{server} did not answer as a model API does{}", said(&summary(body)))
            }
            Self::TooLarge => format!("the reply from {server} is over {} MiB", LARGEST_REPLY >> 20),
            Self::TooManyCalls => format!("the reply from {server} has over {MOST_CALLS} tool calls"),
        };
        Error::new(self.kind(), secrets.mask(&message), self.hint(endpoint))
    }

    fn hint(&self, endpoint: &Endpoint) -> String {
        let url = endpoint.protocol.url_variable();
        match self {
            _ if self.kind() == ErrorKind::ContextFull => {
                "shorten the prompt, or use a model or a server setting with a larger context window".into()
            }
            Self::Connection(error) if is_tls(error) => format!(
                "add the server's certificate authority to the system's, or start {url} with http:// if it has no TLS"
            ),
            Self::Connection(_) if endpoint.is_provider() => {
                "check the network, and HTTPS_PROXY if you need one".into()
            }
            Self::Connection(_) => format!("check that the server is running, and that {url} is its address"),
            Self::Refused { status, body, .. } => match status {
                300..=399 => {
                    format!("a redirect is never followed with a key: set {url} to the final address")
                }
                401 | 403 => endpoint.key_hint(),
                _ if *status == 402 || is_about_credit(body) => {
                    "check the account's credit and billing".into()
                }
                404 | 405 => format!("check the model's name, and the path in {url} if that is set"),
                429 => "wait for the rate limit to pass, and try again".into(),
                408 | 409 | 500.. => "try again later, or see the server's log or status page".into(),
                _ => "check that the model exists and can call tools, or choose another with --model".into(),
            },
            Self::Broken(_) | Self::EndedEarly => {
                "try again, and check any proxy or gateway on the way".into()
            }
            Self::Foreign(_) => format!("check that {url} is the address of the API, and not of a web page"),
            Self::TooLarge => "limit the length of a reply with --max-tokens".into(),
            Self::TooManyCalls => "ask for the work in smaller steps, or choose another --model".into(),
        }
    }
}

/// The message in an error's JSON, the title of an HTML page, or else the body itself.
fn summary(body: &str) -> String {
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        let places = ["/error/message", "/0/error/message", "/message", "/detail", "/error"];
        return places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).to_owned();
    }
    if !body.trim_start().starts_with('<') {
        return body.to_owned();
    }
    match body.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")) {
        Some((title, _)) => format!("a web page titled \"{}\"", title.trim()),
        None => "a web page".to_owned(),
    }
}

fn is_about_context(body: &str) -> bool {
    let phrases = [
        "prompt is too long",
        "context_length",
        "context length",
        "context window",
        "context size",
        "context limit",
    ];
    let body = body.to_lowercase();
    phrases.iter().any(|phrase| body.contains(phrase))
}

fn is_about_credit(body: &str) -> bool {
    body.contains("insufficient_quota") || body.contains("credit balance")
}

fn is_tls(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Tls(_) | ureq::Error::Rustls(_) => true,
        // This is how rustls reports a failed handshake.
        ureq::Error::Io(error) => error.kind() == io::ErrorKind::InvalidData,
        _ => false,
    }
}

fn is_timeout(error: &io::Error) -> bool {
    let inner = error.get_ref().and_then(|inner| inner.downcast_ref());
    error.kind() == io::ErrorKind::TimedOut || matches!(inner, Some(ureq::Error::Timeout(_)))
}
