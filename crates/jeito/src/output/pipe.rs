//! Standard output that outlives its reader.

use std::io::{self, ErrorKind, StdoutLock, Write};

/// Discards what a closed pipe refuses, so that `jeito check | head` still does its work and gives its status.
pub(crate) struct Pipe {
    stdout: StdoutLock<'static>,
    pub(super) is_closed: bool,
}

impl Pipe {
    pub(super) fn new() -> Self {
        Self { stdout: io::stdout().lock(), is_closed: false }
    }

    fn attempt<T>(
        &mut self,
        if_closed: T,
        act: impl FnOnce(&mut StdoutLock) -> io::Result<T>,
    ) -> io::Result<T> {
        match act(&mut self.stdout) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.is_closed = true;
                Ok(if_closed)
            }
            outcome => outcome,
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(bytes.len(), |stdout| stdout.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt((), |stdout| stdout.flush())
    }
}
