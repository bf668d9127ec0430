//! Why a command ends with a status other than 0.

use std::io;

use jeito_core::Reason;

pub(crate) enum Failure {
    /// The host says no. Status 1.
    Refused(Reason),
    /// As `Refused`, with the reasons already shown.
    Reported,
    /// The command could not run. Status 2.
    Unusable { message: String, hint: String },
    /// A script ended with this status.
    Status(u8),
    /// The result could not be written. Status 2, unless the reader has simply had enough.
    Write(io::Error),
}

impl Failure {
    pub(crate) fn unusable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unusable { message: message.into(), hint: hint.into() }
    }

    /// A reason for which the command could not run at all.
    pub(crate) fn from_reason(reason: Reason) -> Self {
        Self::unusable(reason.message, reason.hint)
    }

    /// The cause and the next step, unless they have been shown.
    pub(crate) fn words(&self) -> Option<(&str, &str)> {
        match self {
            Self::Refused(reason) => Some((&reason.message, &reason.hint)),
            Self::Unusable { message, hint } => Some((message, hint)),
            _ => None,
        }
    }
}

impl From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}
