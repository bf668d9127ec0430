//! Small MCP clients that share no code with the server. The benchmark uses them too.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

pub(crate) const REVISION: &str = "2026-07-28";
pub(crate) const PATIENCE: Duration = Duration::from_mins(1);

pub(crate) fn request(method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// A server that ends with its test.
pub(crate) struct Process(pub(crate) Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(crate) fn lines(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
    });
    receiver
}

pub(crate) struct Pipes {
    pub(crate) server: Process,
    output: Receiver<String>,
    /// What came while an answer was awaited.
    pub(crate) notices: Vec<Value>,
}

impl Pipes {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: lines(server.stdout.take().unwrap()), server: Process(server), notices: Vec::new() }
    }

    pub(crate) fn send(&mut self, message: &impl std::fmt::Display) {
        self.server.0.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub(crate) fn receive(&mut self) -> Value {
        serde_json::from_str(&self.output.recv_timeout(PATIENCE).unwrap())
            .expect("stdout holds only the protocol")
    }

    pub(crate) fn exchange(&mut self, message: &Value) -> Value {
        self.send(message);
        loop {
            match self.receive() {
                answer if answer["id"] == message["id"] => return answer,
                notice => self.notices.push(notice),
            }
        }
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&request(method, params))
    }
}

/// Starts `jeito serve` on a free port, and gives its address.
pub(crate) fn listen(command: &mut Command) -> (Process, String) {
    let mut server = command.args(["--http", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let log: ChildStderr = server.stderr.take().unwrap();
    let (server, line) = (Process(server), lines(log).recv_timeout(PATIENCE).unwrap());
    let address =
        line.strip_prefix("serving at http://").and_then(|url| url.strip_suffix("/mcp")).expect(&line);
    (server, address.to_owned())
}

pub(crate) struct Connection {
    pub(crate) stream: BufReader<TcpStream>,
    /// They replace the usual ones of the same name.
    pub(crate) headers: Vec<(&'static str, String)>,
}

impl Connection {
    pub(crate) fn open(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream: BufReader::new(stream), headers: Vec::new() }
    }

    /// The bytes of a POST of `message`.
    pub(crate) fn post(&self, message: &Value) -> String {
        let (body, params) = (message.to_string(), &message["params"]);
        let (host, length) = (self.stream.get_ref().peer_addr().unwrap().to_string(), body.len().to_string());
        let usual = [
            ("Host", Some(host.as_str())),
            ("Content-Length", Some(&length)),
            ("Content-Type", Some("application/json")),
            ("Accept", Some("application/json, text/event-stream")),
            ("MCP-Protocol-Version", params.get("_meta").map(|_| REVISION)),
            ("Mcp-Method", message["method"].as_str()),
            ("Mcp-Name", params["name"].as_str().or(params["uri"].as_str())),
        ];
        let usual = usual.into_iter().filter(|(name, _)| self.headers.iter().all(|(own, _)| own != name));
        let mut text = "POST /mcp HTTP/1.1\r\n".to_owned();
        for (name, value) in
            usual.chain(self.headers.iter().map(|(name, value)| (*name, Some(value.as_str()))))
        {
            _ = value.map(|value| write!(text, "{name}: {value}\r\n"));
        }
        text + "\r\n" + &body
    }

    pub(crate) fn write(&mut self, text: &str) {
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
    }

    /// The head of the next response, and its body unless that is a stream.
    pub(crate) fn response(&mut self) -> (String, Vec<u8>) {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.stream.read_line(&mut head).unwrap() > 0, "the server hung up after {head:?}");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.stream.read_exact(&mut body).unwrap();
        (head, body)
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(&self.post(&request(method, params)));
        let (head, body) = self.response();
        serde_json::from_slice(&body).unwrap_or_else(|_| panic!("{head}{}", String::from_utf8_lossy(&body)))
    }
}
