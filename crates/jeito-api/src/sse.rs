//! Server-sent events.

use std::io::{self, BufRead};

#[derive(Default)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) data: String,
}

pub(crate) struct Events<R> {
    bytes: io::Bytes<R>,
    after_carriage_return: bool,
}

impl<R: BufRead> Events<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { bytes: reader.bytes(), after_carriage_return: false }
    }

    /// The next event with data. The last one counts even without its blank line, which some servers omit.
    pub(crate) fn next_event(&mut self) -> io::Result<Option<Event>> {
        let mut event = Event::default();
        while let Some(line) = self.next_line()? {
            let (field, value) = line.split_once(':').unwrap_or((&line, ""));
            match field {
                "event" => value.trim().clone_into(&mut event.name),
                "data" => event.data.extend([value.trim(), "\n"]),
                _ if !line.is_empty() => {}
                _ if event.data.is_empty() => event.name.clear(),
                _ => break,
            }
        }
        Ok(Some(event).filter(|event| !event.data.is_empty()))
    }

    /// A line ends in CR, LF or both.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        for byte in &mut self.bytes {
            let byte = byte?;
            let after_carriage_return = std::mem::replace(&mut self.after_carriage_return, byte == b'\r');
            match byte {
                b'\n' if after_carriage_return => {}
                b'\n' | b'\r' => return Ok(Some(String::from_utf8_lossy(&line).into_owned())),
                _ => line.push(byte),
            }
        }
        Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
    }
}
