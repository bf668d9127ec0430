//! All printing. Results go to stdout and everything else to stderr; a skill's text stays text in both.

pub(crate) mod github;
mod json;
mod pipe;
pub(crate) mod remark;
pub(crate) mod sarif;
pub(crate) mod text;

use std::fmt::{self, Display};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use jeito_core::{Host, Note, Problem, Reason};
use jeito_sandbox::Stream;
use serde::Serialize;
use serde_json::json;

pub(crate) use self::json::{JsonNote, JsonPath};
use self::pipe::Pipe;
use self::text::{one_line, visible};
use crate::failure::Failure;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

/// Applies styles, or none where colour is unwanted.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub(crate) has_colour: bool,
}

impl Paint {
    pub(crate) fn with(self, style: Style, text: impl Display) -> impl Display {
        fmt::from_fn(move |f| if self.has_colour { write!(f, "{style}{text}{style:#}") } else { text.fmt(f) })
    }
}

pub(crate) struct Output {
    pub(crate) stdout: BufWriter<Pipe>,
    pub(crate) paint: Paint,
    pub(crate) is_json: bool,
    pub(crate) is_terminal: bool,
    /// Whether the result ended without a newline, so that a remark sharing its pipe would run into it.
    is_mid_line: bool,
    json_lines: usize,

    /// Paths are shown from here, so that they can be opened from the user's shell.
    shell_dir: Option<PathBuf>,
    home: Option<PathBuf>,
}

impl Output {
    pub(crate) fn new(is_json: bool) -> Self {
        let stdout = io::stdout();
        Self {
            paint: Paint { has_colour: AutoStream::choice(&stdout) != ColorChoice::Never },
            is_terminal: stdout.is_terminal(),
            stdout: BufWriter::with_capacity(64 << 10, Pipe::new()),
            is_json,
            is_mid_line: false,
            json_lines: 0,
            shell_dir: std::env::current_dir().ok().filter(|dir| dir.parent().is_some()),
            home: std::env::home_dir().filter(|dir| dir.parent().is_some()),
        }
    }

    /// The terminal's columns, if stdout is one.
    pub(crate) fn columns() -> Option<usize> {
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
    }

    /// Whether the reader has gone, as far as the last flush shows.
    pub(crate) fn is_closed(&self) -> bool {
        self.stdout.get_ref().is_closed
    }

    /// Prints what a model would receive: exactly into a pipe, and with controls made visible on a terminal.
    pub(crate) fn verbatim(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.is_terminal {
            self.is_mid_line = bytes.last().is_some_and(|&last| last != b'\n');
            return self.stdout.write_all(bytes);
        }
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        write!(self.stdout, "{}{ending}", visible(&text))
    }

    /// Prints the next piece of a reply at once. It fails once nobody reads, since each further piece costs money.
    pub(crate) fn stream(&mut self, text: &str) -> io::Result<()> {
        let text = if self.is_terminal { visible(text) } else { text.into() };
        self.stdout.write_all(text.as_bytes())?;
        self.stdout.flush()?;
        if self.is_closed() { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// Passes on at once what a script wrote, as [`Self::verbatim`] does.
    pub(crate) fn relay(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Out {
            self.verbatim(bytes)?;
            return self.stdout.flush();
        }
        let mut stderr = io::stderr();
        _ = if stderr.is_terminal() {
            stderr.write_all(visible(&String::from_utf8_lossy(bytes)).as_bytes())
        } else {
            stderr.write_all(bytes)
        };
        self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
        Ok(())
    }

    /// Asks for a yes or a no. `None` if there is no terminal to ask on.
    pub(crate) fn confirm(&mut self, question: &str) -> io::Result<Option<bool>> {
        let answer = self.ask(&format!("{question} {BOLD}[y/N]{BOLD:#}"))?;
        Ok(answer.map(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str())))
    }

    /// Says on a terminal what is being waited for. It does not spin, since git may ask for a password meanwhile.
    #[expect(clippy::unused_self, reason = "all printing goes through this type")]
    pub(crate) fn while_waiting<T>(&self, label: &'static str, work: impl FnOnce() -> T) -> T {
        let spinner = indicatif::ProgressBar::new_spinner().with_message(label);
        spinner.tick();
        let result = work();
        spinner.finish_and_clear();
        result
    }

    /// Prints a unified diff, with its controls spelt out.
    pub(crate) fn diff(&mut self, diff: &str) -> io::Result<()> {
        diff.lines().try_for_each(|line| {
            let style = match line.as_bytes().first() {
                Some(b'+') => GOOD,
                Some(b'-') => BAD,
                _ => DIM,
            };
            writeln!(self.stdout, "{}", self.paint.with(style, visible(line)))
        })
    }

    /// Asks for a line. `None` if there is no terminal to ask on.
    pub(crate) fn ask(&mut self, question: &str) -> io::Result<Option<String>> {
        self.stdout.flush()?;
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        if self.is_closed() {
            return Err(io::Error::other("the pipe closed before a question about it"));
        }
        // What was typed before the question was shown is no answer to it.
        #[cfg(unix)]
        rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
        write!(anstream::stderr(), "{question} ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(Some(answer.trim().to_owned()))
    }

    /// Prints `text` with its paths shortened, indented, and wrapped to the terminal if there is one.
    pub(crate) fn paragraph(&mut self, indent: usize, text: &str) -> io::Result<()> {
        self.styled_paragraph(indent, Style::new(), text)
    }

    pub(crate) fn styled_paragraph(&mut self, indent: usize, style: Style, text: &str) -> io::Result<()> {
        let width = Self::columns().map_or(usize::MAX, |columns| columns.saturating_sub(indent).max(20));
        text::wrapped(&self.brief(text), width)
            .iter()
            .try_for_each(|line| writeln!(self.stdout, "{:indent$}{}", "", self.paint.with(style, line)))
    }

    /// Prints text that is already escaped and styled, wrapped to the terminal if there is one.
    pub(crate) fn summary(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.stdout, "{}", text::wrapped(text, Self::columns().unwrap_or(usize::MAX)).join("\n"))
    }

    /// Prints one line of JSON.
    pub(crate) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.json_lines += 1;
        json::write(&mut self.stdout, value)
    }

    /// Separates the results of several hosts. In JSON each has its own line, which names the host.
    pub(crate) fn heading(&mut self, title: &str) -> io::Result<()> {
        if self.is_json {
            Ok(())
        } else {
            writeln!(self.stdout, "{}", self.paint.with(BOLD, format_args!("==> {title} <==")))
        }
    }

    /// `text` on one line, with its paths as short as the user would type them.
    pub(crate) fn brief(&self, text: &str) -> String {
        let mut text = one_line(text).into_owned();
        for (dir, short) in [(&self.shell_dir, ""), (&self.home, "~/")] {
            let Some(dir) = dir.as_ref().map(|dir| format!("{}/", dir.display())) else { continue };
            text = text.strip_prefix(&dir).map_or_else(|| text.clone(), |rest| format!("{short}{rest}"));
            text = text
                .replace(&format!(" {dir}"), &format!(" {short}"))
                .replace(&format!("({dir}"), &format!("({short}"));
        }
        text
    }

    pub(crate) fn place(&self, path: &Path, line: Option<usize>) -> String {
        let path = self.brief(&path.to_string_lossy());
        line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"))
    }

    /// A remark on stderr, after whatever stdout has been given so far.
    fn aside(&mut self, text: fmt::Arguments) -> io::Result<()> {
        let flushed = self.stdout.flush();
        // With stderr gone there is nowhere left to complain.
        _ = writeln!(
            anstream::stderr(),
            "{}{text}",
            if std::mem::take(&mut self.is_mid_line) { "\n" } else { "" }
        );
        flushed
    }

    /// A fact about the result, such as its cost. JSON has these as keys instead.
    pub(crate) fn fact(&mut self, label: &str, text: &str) -> io::Result<()> {
        if self.is_json {
            Ok(())
        } else {
            self.aside(format_args!("{DIM}{label}:{DIM:#} {}", one_line(text)))
        }
    }

    fn diagnostic(&mut self, style: Style, label: &str, message: &str, hint: &str) -> io::Result<()> {
        let (message, hint) = (self.brief(message), self.brief(hint));
        self.aside(format_args!("{style}{BOLD}{label}:{style:#} {message}\n  {DIM}help:{DIM:#} {hint}"))
    }

    pub(crate) fn error(&mut self, message: &str, hint: &str) -> io::Result<()> {
        self.diagnostic(BAD, "error", message, hint)
    }

    /// An error about one of several things.
    pub(crate) fn failure(&mut self, subject: &str, reason: &Reason) -> io::Result<()> {
        self.diagnostic(
            BAD,
            &format!("error[{}]", reason.rule),
            &format!("{subject}: {}", reason.message),
            &reason.hint,
        )
    }

    pub(crate) fn warning(&mut self, place: Option<String>, reason: &Reason) -> io::Result<()> {
        let message =
            place.map_or_else(|| reason.message.to_string(), |place| format!("{place}: {}", reason.message));
        self.diagnostic(WARN, &format!("warning[{}]", reason.rule), &message, &reason.hint)
    }

    pub(crate) fn notes(&mut self, notes: &[Note]) -> io::Result<()> {
        notes.iter().try_for_each(|note| {
            self.warning(note.path.as_ref().map(|path| self.place(path, None)), &note.reason)
        })
    }

    pub(crate) fn problem(&mut self, path: &Path, problem: &Problem) -> io::Result<()> {
        let message = format!("{}{}", problem.reason.message, text::consequence(&problem.lost));
        self.warning(
            Some(self.place(path, Some(problem.line))),
            &Reason { message: message.into(), ..problem.reason.clone() },
        )
    }

    pub(crate) fn refusal(&mut self, host: Host, reason: &Reason) -> io::Result<()> {
        if self.is_json {
            self.json(&json!({ "host": host, "error": reason }))?;
        }
        self.diagnostic(BAD, &format!("error[{}]", reason.rule), &reason.message, &reason.hint)
    }

    /// Gives a program that asked for JSON something to read, where the command stopped before its result.
    fn json_error(&mut self, error: &impl Serialize) {
        if self.is_json && self.json_lines == 0 {
            _ = self.json(&json!({ "error": error }));
        }
    }

    /// Reports how the command ended, and gives the exit status.
    pub(crate) fn finish(mut self, outcome: Result<(), Failure>) -> ExitCode {
        let flushed = self.stdout.flush().map_err(Failure::Write);
        let (message, hint) = match flushed.and(outcome) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(Failure::Write(error)) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Err(Failure::Reported) => return ExitCode::FAILURE,
            Err(Failure::Status(status)) => return ExitCode::from(status),
            Err(Failure::Refused(reason)) => {
                self.json_error(&reason);
                _ = self.diagnostic(BAD, &format!("error[{}]", reason.rule), &reason.message, &reason.hint);
                return ExitCode::FAILURE;
            }
            Err(Failure::Write(error)) => {
                (format!("cannot write the result: {error}"), "check where the output goes".to_owned())
            }
            Err(Failure::Unusable { message, hint }) => (message, hint),
        };
        self.json_error(&json!({ "message": message, "hint": hint }));
        _ = self.error(&message, &hint);
        ExitCode::from(2)
    }
}
