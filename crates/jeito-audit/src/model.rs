//! What an audit reports.

use serde::{Serialize, Serializer};

/// What one skill can do, what in it deserves a look, and what could not be read.
///
/// Each list is sorted by path and line. Paths are relative to the skill's folder, with `/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Audit {
    /// Plain facts, with no verdict.
    pub powers: Vec<Power>,
    /// What deserves a look.
    pub findings: Vec<Finding>,
    /// What the other two do not cover.
    pub unread: Vec<Unread>,
}

/// One thing that a skill can do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Power {
    /// Which sort of thing.
    pub kind: Kind,
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// A short plain fact, with secrets masked.
    pub detail: String,
    /// Whether it happens without anyone being asked, as in a hook or an inline command.
    pub unasked: bool,
    /// What it concerns, whole and wherever it is written: a host, a rule, a package, a digest.
    #[serde(skip)]
    pub(crate) subject: String,
    /// Whether it is the wider of two forms: sending and not only fetching, or any version and not one.
    #[serde(skip)]
    pub(crate) is_wide: bool,
}

/// Something that deserves a look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of its [`Rule`](crate::Rule).
    pub rule: &'static str,
    /// How much harm it would do.
    pub severity: Severity,
    /// How sure the audit is to have read it rightly.
    pub confidence: Confidence,
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// What happens, with secrets masked.
    pub message: String,
    /// What to do.
    pub hint: &'static str,
    /// A digest of the rule, the grade and the content. Moving the line does not change it.
    pub fingerprint: String,
    /// A digest of what it concerns, however the line is worded: an address, a path, a command, a hidden text.
    #[serde(skip)]
    pub(crate) subject: String,
}

/// A file or folder that was not read, or not in full.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unread {
    /// The file or folder.
    pub path: String,
    /// Why.
    pub reason: String,
}

macro_rules! named {
    ($(#[$about:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type { $($(#[$doc])* $variant,)* }

        impl $type {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name used in output.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}

named! {
    /// A sort of power.
    Kind {
        /// Tools that are approved in advance.
        Grant = "grant",
        /// A command that runs on an event.
        Hook = "hook",
        /// A command that runs when the skill is loaded.
        InlineCommand = "inline-command",
        /// A host that is fetched from or sent to.
        Network = "network",
        /// Code that is downloaded and run.
        RemoteCode = "remote-code",
        /// Text that the model is told to fetch and follow.
        RemoteInstructions = "remote-instructions",
        /// A package that is installed.
        Install = "install",
        /// A variable or file with a secret that is read.
        Credentials = "credentials",
        /// A write to a shell profile, an agent's settings, another skill or the system.
        OutsideWrite = "outside-write",
        /// A file that cannot be read as text.
        Binary = "binary",
    }
}

named! {
    /// How much harm a finding would do.
    Severity {
        /// Ordinary, or only mentioned.
        Low = "low",
        /// Often has a good reason, which is worth knowing.
        Medium = "medium",
        /// Read it before the skill is used.
        High = "high",
        /// Harmful, and hidden or run unasked.
        Critical = "critical",
    }
}

impl Severity {
    pub(crate) fn higher(self) -> Self {
        match self {
            Self::Low => Self::Medium,
            Self::Medium => Self::High,
            Self::High | Self::Critical => Self::Critical,
        }
    }

    pub(crate) fn lower(self) -> Self {
        match self {
            Self::Low | Self::Medium => Self::Low,
            Self::High => Self::Medium,
            Self::Critical => Self::High,
        }
    }
}

named! {
    /// How sure the audit is of a finding.
    Confidence {
        /// It looks like an example or a warning, or only its parts were seen.
        Low = "low",
        /// It follows from wording, or from a guess at where a value goes.
        Medium = "medium",
        /// It follows from syntax or from exact bytes.
        High = "high",
    }
}
