//! Feeds a running job, collects its output, and holds it to its limits.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use crate::capture::Capture;
use crate::job::Input;
use crate::usage::Usage;
use crate::{End, Job, Limits, Outcome, Stream};

const MEASURING_INTERVAL: Duration = Duration::from_millis(50);
const CHUNK_BYTES: usize = 64 << 10;
/// A pipe holds at most 1 MiB, so anything further comes from a process that has escaped the job.
const CHUNKS_AFTER_THE_END: usize = 16;

/// A job's processes, however they were started.
pub(crate) trait Running {
    /// Becomes readable when the first process has ended.
    fn end_signal(&self) -> RawFd;
    fn usage(&self, memory_limit: u64) -> Usage;
    /// Kills whatever is left, and gives the status of the first process.
    fn finish(&mut self) -> ExitStatus;
}

/// Our ends of a job's three streams.
pub(crate) struct Streams {
    feed: Feed,
    outputs: [Output; 2],
}

struct Feed {
    pending: io::Cursor<Vec<u8>>,
    source: Option<File>,
    pipe: Option<PipeWriter>,
}

struct Output {
    pipe: Option<PipeReader>,
    capture: Capture,
    stream: Stream,
    listener: Option<Sender<(Stream, Vec<u8>)>>,
}

impl Streams {
    /// Also returns the job's ends: its input, output and errors.
    pub(crate) fn open(job: &Job, limits: Limits) -> io::Result<(Self, [OwnedFd; 3])> {
        let ((input, feed), (stdout, output), (stderr, errors)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let errors = if job.merges_errors { output.try_clone()? } else { errors };
        for end in [feed.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()] {
            // SAFETY: this sets a flag on a descriptor that we own.
            unsafe { libc::fcntl(end, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        let (bytes, source) = match &job.input {
            Input::Bytes(bytes) => (bytes.clone(), None),
            Input::Inherited => (Vec::new(), io::stdin().as_fd().try_clone_to_owned().ok().map(File::from)),
        };
        let feed = Feed { pending: io::Cursor::new(bytes), source, pipe: Some(feed) };
        let outputs = [(Stream::Out, stdout), (Stream::Errors, stderr)].map(|(stream, pipe)| Output {
            pipe: Some(pipe),
            capture: Capture::new(limits.output_bytes),
            stream,
            listener: job.listener.clone(),
        });
        Ok((Self { feed, outputs }, [input.into(), output.into(), errors.into()]))
    }

    pub(crate) fn watch(mut self, running: &mut impl Running, limits: Limits) -> Outcome {
        let mut buffer = vec![0; CHUNK_BYTES];
        let breach = self.wait(running, limits, &mut buffer);
        let status = running.finish();
        for output in &mut self.outputs {
            (0..CHUNKS_AFTER_THE_END).all(|_| output.collect(&mut buffer));
        }
        let end = breach.unwrap_or_else(|| {
            status.code().map_or_else(|| End::Signalled(status.signal().unwrap_or(0)), End::Exited)
        });
        let is_cut = self.outputs.iter().any(|output| output.capture.is_cut());
        let [stdout, stderr] = self.outputs.map(|output| output.capture.finish());
        Outcome { stdout, stderr, is_cut, end, blocked: Vec::new() }
    }

    /// Returns when the job ends, or with the limit that it broke.
    fn wait(&mut self, running: &impl Running, limits: Limits, buffer: &mut [u8]) -> Option<End> {
        let start = Instant::now();
        let mut next_measure = MEASURING_INTERVAL;
        loop {
            let [stdout, stderr] =
                self.outputs.each_ref().map(|output| (raw(output.pipe.as_ref()), libc::POLLIN));
            let waits = [stdout, stderr, self.feed.next_wait(), (running.end_signal(), libc::POLLIN)];
            let ready = poll(waits, Some(next_measure.min(limits.time).saturating_sub(start.elapsed())));
            for (output, _) in self.outputs.iter_mut().zip(ready).filter(|(_, events)| *events != 0) {
                output.collect(buffer);
            }
            if ready[2] != 0 {
                self.feed.advance(buffer);
            }
            if ready[3] != 0 {
                return None;
            }
            if start.elapsed() >= limits.time {
                return Some(End::TimedOut);
            }
            if start.elapsed() >= next_measure {
                let usage = running.usage(limits.memory_bytes);
                if usage.memory_bytes > limits.memory_bytes {
                    return Some(End::OutOfMemory);
                }
                if usage.tasks > Limits::TASKS {
                    return Some(End::TooManyTasks);
                }
                next_measure = start.elapsed() + MEASURING_INTERVAL;
            }
        }
    }
}

impl Output {
    /// Whether there was anything to read.
    fn collect(&mut self, buffer: &mut [u8]) -> bool {
        match self.pipe.as_mut().map(|pipe| pipe.read(buffer)) {
            Some(Ok(count @ 1..)) => {
                let certain = self.capture.push(&buffer[..count]);
                if let Some(listener) = self.listener.as_ref().filter(|_| !certain.is_empty()) {
                    _ = listener.send((self.stream, certain.into()));
                }
                return true;
            }
            Some(Err(error)) if is_passing(&error) => {}
            _ => self.pipe = None,
        }
        false
    }
}

impl Feed {
    fn unsent(&self) -> &[u8] {
        &self.pending.get_ref()[usize::try_from(self.pending.position()).unwrap_or(0)..]
    }

    fn next_wait(&mut self) -> (RawFd, i16) {
        if !self.unsent().is_empty() {
            return (raw(self.pipe.as_ref()), libc::POLLOUT);
        }
        if self.source.is_none() {
            self.pipe = None;
        }
        (raw(self.source.as_ref().filter(|source| !is_background_terminal(source))), libc::POLLIN)
    }

    fn advance(&mut self, buffer: &mut [u8]) {
        if self.unsent().is_empty() {
            match self.source.as_mut().map(|source| source.read(buffer)) {
                Some(Ok(count @ 1..)) => self.pending = io::Cursor::new(buffer[..count].into()),
                Some(Err(error)) if is_passing(&error) => {}
                _ => self.source = None,
            }
        } else {
            match self.pipe.as_ref().map(|mut pipe| pipe.write(self.unsent())) {
                Some(Ok(count)) => self.pending.set_position(self.pending.position() + count as u64),
                Some(Err(error)) if is_passing(&error) => {}
                _ => (self.pipe, self.source) = (None, None),
            }
        }
    }
}

/// Reading one would stop this process, and with it the watch on the limits.
fn is_background_terminal(file: &File) -> bool {
    // SAFETY: both calls only return a number.
    let (foreground, ours) = unsafe { (libc::tcgetpgrp(file.as_raw_fd()), libc::getpgrp()) };
    foreground > 0 && foreground != ours
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// `poll` skips a negative descriptor.
fn raw(descriptor: Option<&impl AsRawFd>) -> RawFd {
    descriptor.map_or(-1, AsRawFd::as_raw_fd)
}

/// The events that occurred on each descriptor: none after a time-out or a signal.
pub(crate) fn poll<const COUNT: usize>(waits: [(RawFd, i16); COUNT], time: Option<Duration>) -> [i16; COUNT] {
    let mut waits = waits.map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
    let milliseconds = time.map_or(-1, |time| i32::try_from(time.as_millis() + 1).unwrap_or(i32::MAX));
    // SAFETY: the array has `COUNT` entries.
    unsafe { libc::poll(waits.as_mut_ptr(), COUNT.try_into().unwrap_or(0), milliseconds) };
    waits.map(|wait| wait.revents)
}
