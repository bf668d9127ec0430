//! The error that callers see.

use std::fmt;

/// Why there is no reply, and what to do about it. It holds no key.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Error {
    /// What a program can act on.
    pub kind: ErrorKind,
    /// The cause, on one line.
    pub message: String,
    /// The next step.
    pub hint: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ErrorKind {
    /// A variable is missing or cannot be used, or no model is named.
    NotSetUp,
    /// The server refused the key or the request, and would do so again.
    Rejected,
    /// The conversation is too long for the model.
    ContextFull,
    /// The server could not be reached or kept failing. A later try may work.
    Unavailable,
    /// The answer is not a reply of this API, or is too large.
    BadReply,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }

    pub(crate) fn not_set_up(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotSetUp, message, hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
