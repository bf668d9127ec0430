//! As much of HTTP/1.1 as one request a connection needs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{Answer, Api, Ending, Turn};

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Received {
    /// Its target, such as `/v1/messages`.
    pub path: String,
    /// Its headers, with names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Its body, or null if that is not JSON.
    pub body: Value,
}

pub(crate) fn read(stream: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let path = first.split(' ').nth(1).ok_or(io::ErrorKind::InvalidData)?.to_owned();
    let mut headers = BTreeMap::new();
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
    }
    let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;
    Ok(Received { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

pub(crate) fn write(mut stream: &TcpStream, turn: &Turn, api: Api, number: usize) -> io::Result<()> {
    match turn {
        Turn::Answer(answer) => write_events(stream, answer, api, number),
        Turn::Http { status, headers, body } => {
            write!(stream, "HTTP/1.1 {status} Scripted\r\nconnection: close\r\n")?;
            for (name, value) in headers {
                write!(stream, "{name}: {value}\r\n")?;
            }
            write!(stream, "content-length: {}\r\n\r\n{body}", body.len())
        }
        Turn::Raw(bytes) => stream.write_all(bytes),
    }
}

fn write_events(mut stream: &TcpStream, answer: &Answer, api: Api, number: usize) -> io::Result<()> {
    stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n")?;
    stream.write_all(b"transfer-encoding: chunked\r\n\r\n")?;
    for event in answer.events(api, number) {
        write!(stream, "{:x}\r\n{event}\r\n", event.len())?;
    }
    match answer.ending {
        Ending::Broken => Ok(()),
        Ending::Stalled => io::copy(&mut stream, &mut io::sink()).map(drop),
        Ending::Complete | Ending::Early | Ending::Overloaded => stream.write_all(b"0\r\n\r\n"),
    }
}
