//! The transport over HTTP, on loopback.

use std::io::{BufRead, Read};

use serde_json::json;

use super::wire::{Connection, listen, request};
use super::{eventually, initialize, initialized};
use crate::sandbox::Sandbox;

const TOKEN: &str = "made-up-token-for-a-test";

fn status(address: &str, headers: &[(&'static str, &str)]) -> u16 {
    let mut connection = Connection::open(address);
    connection.headers = headers.iter().map(|&(name, value)| (name, value.to_owned())).collect();
    connection.write(&connection.post(&request("tools/list", json!({}))));
    connection.response().0[9..12].parse().unwrap()
}

impl Connection {
    fn await_event(&mut self, words: &str) {
        assert!(
            self.stream.by_ref().lines().any(|line| line.unwrap().contains(words)),
            "no event has {words}"
        );
    }
}

#[test]
fn it_does_not_start_open_to_strangers() {
    let sandbox = Sandbox::new();
    sandbox.file("project/short", "secret").file("project/token", TOKEN);
    let cases: [(&[&str], &str); 5] = [
        (&["0.0.0.0:0"], "a token is required"),
        (&["0", "--allow-scripts"], "require a token"),
        (&["0", "--token-file", "short"], "16 or more"),
        (&["0.0.0.0:0", "--token-file", "token"], "--allow-host"),
        (&["0", "--allow-origin", "app.test"], "is not an origin"),
    ];
    for (flags, complaint) in cases {
        let answer = sandbox.run(&[&["serve", "--http"], flags].concat());
        assert!(answer.status == 2 && answer.stderr.contains(complaint), "{answer:?}");
    }
}

#[test]
fn the_token_the_host_and_the_origin_are_checked() {
    let sandbox = Sandbox::new();
    let flags = ["serve", "--allow-host", "skills.test", "--allow-origin", "https://app.test"];
    let (_server, address) = listen(sandbox.command(&flags).env("JEITO_MCP_TOKEN", TOKEN));
    let bearer = format!("Bearer {TOKEN}");
    assert_eq!(status(&address, &[]), 401);
    assert_eq!(status(&address, &[("Authorization", &bearer[..bearer.len() - 1])]), 401);
    let cases = [
        ("Host", "localhost", 200),
        ("Host", "skills.test", 200),
        ("Host", "other.test", 403),
        ("Origin", "https://app.test", 200),
        ("Origin", "https://app.test:8443", 403),
        ("Origin", "http://localhost:1", 403),
        ("Origin", "null", 403),
    ];
    for (name, value, expected) in cases {
        assert_eq!(
            status(&address, &[("Authorization", &bearer), (name, value)]),
            expected,
            "{name}: {value}"
        );
    }
    let mut probe = Connection::open(&address);
    probe.write("GET /health HTTP/1.1\r\nHost: balancer.test\r\n\r\n");
    assert_eq!(probe.response().1, b"ok\n");
}

#[test]
fn requests_are_limited_in_size_and_number() {
    let sandbox = Sandbox::new();
    let (_server, address) = listen(&mut sandbox.command(&["serve", "--max-requests", "1"]));
    let mut slow = Connection::open(&address);
    let post = slow.post(&request("tools/list", json!({})));
    let (head, body) = post.split_once("\r\n\r\n").unwrap();
    // The server asks for the body once the request has its place.
    slow.write(&format!("{head}\r\nExpect: 100-continue\r\n\r\n"));
    assert!(slow.response().0.starts_with("HTTP/1.1 100"));
    assert_eq!(status(&address, &[]), 503);
    slow.write(body);
    assert!(slow.response().0.starts_with("HTTP/1.1 200"));
    eventually("the place is free", || status(&address, &[]) == 200);

    let (_server, address) = listen(&mut sandbox.command(&["serve"]));
    let mut large = Connection::open(&address);
    let padding = (1 << 20) + 1 - request("tools/list", json!({ "x": "" })).to_string().len();
    large.write(&large.post(&request("tools/list", json!({ "x": "x".repeat(padding) }))));
    assert!(large.response().0.starts_with("HTTP/1.1 413"));
}

#[test]
fn both_eras_hear_of_edits_and_only_the_older_has_a_session() {
    let sandbox = Sandbox::new();
    let (mut server, address) = listen(&mut sandbox.command(&["serve"]));
    let [mut modern, mut opening, mut older] = [(); 3].map(|()| Connection::open(&address));
    modern.write(
        &modern
            .post(&request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }))),
    );
    assert!(!modern.response().0.contains("mcp-session-id"));
    opening.write(&opening.post(&initialize()));
    let head = opening.response().0;
    let session = head.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).unwrap();
    older.headers.push(("Mcp-Session-Id", session.to_owned()));
    older.write(&older.post(&initialized()));
    assert!(older.response().0.starts_with("HTTP/1.1 202"));
    older.write(&format!("GET /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\nMcp-Session-Id: {session}\r\n\r\n"));
    assert!(older.response().0.starts_with("HTTP/1.1 200"));
    sandbox.named("pdf", "", "");
    modern.await_event("tools/list_changed");
    older.await_event("tools/list_changed");
    server.terminate();
    server.assert_ends_cleanly();

    let (_server, address) = listen(&mut sandbox.command(&["serve", "--no-sessions"]));
    let mut older = Connection::open(&address);
    older.write(&older.post(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" })));
    assert!(String::from_utf8(older.response().1).unwrap().contains("- pdf: Does"));
}

#[test]
fn a_script_finishes_after_a_signal_and_never_sees_the_token() {
    let sandbox = Sandbox::new();
    sandbox
        .named("slow", "", "")
        .bundled("slow/run.sh", "cat token; touch out/started; sleep 0.5; echo finished");
    sandbox.file("project/token", format!("{TOKEN}\n")).file("project/out/keep", "");
    let flags = ["serve", "--allow-scripts", "--trust", "--token-file", "token", "--write", "out"];
    let (mut server, address) = listen(&mut sandbox.command(&flags));
    let mut client = Connection::open(&address);
    client.headers.push(("Authorization", format!("Bearer {TOKEN}")));
    let call = json!({ "name": "run_skill_script", "arguments": { "skill": "slow", "script": "run.sh" } });
    let answer = std::thread::spawn(move || client.ask("tools/call", call).to_string());
    eventually("the script starts", || sandbox.read("project/out/started").is_some());
    server.terminate();
    let answer = answer.join().unwrap();
    assert!(answer.contains("finished") && !answer.contains(TOKEN), "{answer}");
    server.assert_ends_cleanly();
}

#[test]
fn a_token_file_may_be_saved_in_any_usual_way() {
    let sandbox = Sandbox::new();
    let marked = format!("\u{feff}{TOKEN}\r\n");
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        sandbox.file("project/token", bytes);
        let (_server, address) = listen(&mut sandbox.command(&["serve", "--token-file", "token"]));
        assert_eq!(status(&address, &[("Authorization", &format!("Bearer {TOKEN}"))]), 200);
    }
}
