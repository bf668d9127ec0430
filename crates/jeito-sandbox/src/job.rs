//! What to run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

/// A script or a shell line, with its input.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) program: Program,
    pub(crate) input: Input,
    pub(crate) merges_errors: bool,
    pub(crate) listener: Option<Sender<(Stream, Vec<u8>)>>,
}

/// One of a job's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Out,
    /// Standard error.
    Errors,
}

#[derive(Clone, Debug)]
pub(crate) enum Program {
    Script { path: PathBuf, arguments: Vec<OsString> },
    Shell(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Bytes(Vec<u8>),
    Inherited,
}

impl Job {
    /// Runs a file with the interpreter that its `#!` line names, or else its extension. A script needs no
    /// execute bit; a binary does. The policy must let the file be read.
    pub fn script(path: &Path, arguments: &[OsString]) -> Self {
        Self::new(Program::Script { path: path.into(), arguments: arguments.into() })
    }

    /// Runs a line with `bash -c`, without any start-up file.
    pub fn shell(line: &str) -> Self {
        Self::new(Program::Shell(line.into()))
    }

    fn new(program: Program) -> Self {
        Self { program, input: Input::Bytes(Vec::new()), merges_errors: false, listener: None }
    }

    /// Gives the job these bytes as its standard input, which is otherwise empty.
    #[must_use]
    pub fn with_input(self, bytes: Vec<u8>) -> Self {
        Self { input: Input::Bytes(bytes), ..self }
    }

    /// Passes on this process's standard input. The job sees a pipe, never the terminal or file behind it.
    #[must_use]
    pub fn with_inherited_input(self) -> Self {
        Self { input: Input::Inherited, ..self }
    }

    /// Also sends the start of each stream as it is written, as far as that is sure to be in the outcome.
    #[must_use]
    pub fn with_listener(self, listener: Sender<(Stream, Vec<u8>)>) -> Self {
        Self { listener: Some(listener), ..self }
    }

    /// Sends standard error into standard output, in the order written.
    #[must_use]
    pub fn with_merged_output(self) -> Self {
        Self { merges_errors: true, ..self }
    }
}
