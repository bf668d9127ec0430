//! What comes back.

use std::fmt;
use std::path::PathBuf;

/// The result of a job that started.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Standard output. Past the limit it keeps its start and end, around a line that counts the bytes cut.
    pub stdout: Vec<u8>,
    /// Standard error, cut in the same way. Empty if the job's output was merged.
    pub stderr: Vec<u8>,
    /// Whether either stream was cut.
    pub is_cut: bool,
    /// How the job ended.
    pub end: End,
    /// What the sandbox kept from the job, as far as can be told. A job may succeed in spite of it.
    pub blocked: Vec<Blocked>,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// With this status.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
    /// It was killed at the time limit.
    TimedOut,
    /// It was killed at the memory limit.
    OutOfMemory,
    /// It was killed at the limit on processes and threads.
    TooManyTasks,
}

impl End {
    /// The status as a shell gives it: 128 plus the signal, 124 for a time-out, and 137 for another limit.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(signal) => 128 + signal,
            Self::TimedOut => 124,
            Self::OutOfMemory | Self::TooManyTasks => 137,
        }
    }
}

/// Something that the sandbox kept from a job. The job chooses the paths, so escape them before showing them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blocked {
    /// The network.
    Network,
    /// A file or folder that exists, but is not readable.
    Read(PathBuf),
    /// A folder that is not writable.
    Write(PathBuf),
    /// One of the caller's variables.
    Variable(String),
    /// A protected or hidden path, which no flag opens.
    Protected(PathBuf),
    /// A new git repository or worktree, by the path that would have made it one.
    Repository(PathBuf),
}

impl Blocked {
    /// What the user can do about it. A flag is quoted for a shell.
    pub fn remedy(&self) -> String {
        match self {
            Self::Network => "allow it with --net".into(),
            Self::Read(path) => format!("allow it with --read {}", shell_word(&path.to_string_lossy())),
            Self::Write(path) => format!("allow it with --write {}", shell_word(&path.to_string_lossy())),
            Self::Variable(name) => format!("allow it with --env {name}"),
            Self::Protected(_) => "open it only with --no-sandbox".into(),
            Self::Repository(_) => {
                "run that git command beforehand, have it work under $TMPDIR, or pass --no-sandbox".into()
            }
        }
    }
}

/// `text` as one word of a shell line.
pub fn shell_word(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+@:,".contains(letter);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

impl fmt::Display for Blocked {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Network => write!(formatter, "the network"),
            Self::Read(path) => write!(formatter, "reading {}", path.display()),
            Self::Write(path) => write!(formatter, "writing in {}", path.display()),
            Self::Variable(name) => write!(formatter, "the variable {name}"),
            Self::Protected(path) => write!(formatter, "the protected path {}", path.display()),
            Self::Repository(path) => write!(
                formatter,
                "making {}, since git would later run the hooks and settings of a new repository outside the sandbox",
                path.display()
            ),
        }
    }
}

/// The job could not start, or its confinement could not be proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }

    /// For calls that fail only when the machine runs short, such as making a pipe.
    #[cfg(unix)]
    #[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
    pub(crate) fn exhausted(error: std::io::Error) -> Self {
        Self::new(
            format!("cannot start a process: {error}"),
            "check the limits on open files and processes, and the free memory and disk space",
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
