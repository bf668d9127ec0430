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
    /// The result could not be written. Status 2, unless the reader has simply had enough.
    Write(io::Error),
}

impl Failure {
    pub(crate) fn unusable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unusable { message: message.into(), hint: hint.into() }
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
