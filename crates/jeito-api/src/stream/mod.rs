//! From the body of a response to a reply, whether or not the server streamed it.

use std::io::{self, BufRead, BufReader, Read};

use serde_json::Value;

use crate::failure::Failure;
use crate::reply::Draft;
use crate::sse::Events;

/// In bytes on the wire, where a streamed token takes some 300 and a reply has at most 128,000 tokens.
pub(crate) const LARGEST_REPLY: u64 = 64 << 20;
/// Each call can bring a large result, which stays in the conversation.
pub(crate) const MOST_CALLS: usize = 256;

pub(crate) type OnText<'a> = &'a mut dyn FnMut(&str);

/// Builds a reply from the JSON of one protocol.
pub(crate) trait Assembler: Default {
    /// Takes one event, and says whether it is the last.
    fn add_event(&mut self, event: &Value, on_text: OnText) -> bool;
    /// Takes a reply that was not streamed, and says whether it is one of this protocol.
    fn add_whole(&mut self, reply: &Value, on_text: OnText) -> bool;
    /// Whether the reason to stop has arrived. Only the usage can follow it.
    fn has_stopped(&self) -> bool;
    fn finish(self) -> Draft;
}

pub(crate) fn read<A: Assembler>(body: impl Read, on_text: OnText) -> Result<Draft, Failure> {
    let mut body = BufReader::new(body.take(LARGEST_REPLY));
    let mut assembler = A::default();
    // The content type is often wrong, and the first byte is not.
    let outcome = match first_byte(&mut body).map_err(Failure::Broken)? {
        Some(b'{' | b'[' | b'<') => read_whole(&mut body, &mut assembler, on_text),
        _ => read_events(&mut body, &mut assembler, on_text),
    };
    match outcome {
        Ok(()) => {}
        Err(_) if body.get_ref().limit() == 0 => return Err(Failure::TooLarge),
        Err(Failure::Broken(_) | Failure::EndedEarly) if assembler.has_stopped() => {}
        Err(failure) => return Err(failure),
    }
    Some(assembler.finish()).filter(|draft| draft.calls.len() <= MOST_CALLS).ok_or(Failure::TooManyCalls)
}

/// Skips white space and a byte order mark.
fn first_byte(body: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        match body.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(&byte) => {
                body.consume(1);
            }
            first => return Ok(first),
        }
    }
}

fn read_whole(mut body: impl Read, assembler: &mut impl Assembler, on_text: OnText) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).map_err(Failure::Broken)?;
    let reply = match serde_json::from_slice(&bytes) {
        Err(error) if error.is_eof() => return Err(Failure::EndedEarly),
        parsed => parsed.unwrap_or(Value::Null),
    };
    match Failure::carried_by(&reply) {
        Some(failure) => Err(failure),
        None if assembler.add_whole(&reply, on_text) => Ok(()),
        None => Err(Failure::Foreign(String::from_utf8_lossy(&bytes).into_owned())),
    }
}

fn read_events(body: impl BufRead, assembler: &mut impl Assembler, on_text: OnText) -> Result<(), Failure> {
    let mut events = Events::new(body);
    let mut has_begun = false;
    while let Some(event) = events.next_event().map_err(Failure::Broken)? {
        let parsed = serde_json::from_str::<Value>(&event.data);
        if let Some(failure) = parsed.as_ref().ok().and_then(Failure::carried_by) {
            return Err(failure);
        }
        match parsed {
            _ if event.name == "error" => {
                return Err(Failure::Refused { status: 500, in_stream: true, body: event.data });
            }
            Ok(json) if assembler.add_event(&json, on_text) => return Ok(()),
            Ok(_) => has_begun = true,
            Err(_) if event.data.starts_with("[DONE]") && has_begun => return Ok(()),
            // Skipping a garbled event would lose part of the reply unnoticed. Other data only keeps the line open.
            Err(error) if event.data.starts_with('{') => return Err(Failure::Broken(error.into())),
            Err(_) => {}
        }
    }
    Err(Failure::EndedEarly)
}

#[cfg(test)]
mod tests;
