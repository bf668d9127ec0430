//! Edits while the server runs, and its end.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::wire::{Pipes, request};
use super::{SKILLS, eventually, initialize, initialized};
use crate::sandbox::Sandbox;

impl Pipes {
    fn await_notice(&mut self, kind: &str) -> Value {
        loop {
            if let Some(at) =
                self.notices.iter().position(|notice| notice["method"] == format!("notifications/{kind}"))
            {
                return self.notices.remove(at);
            }
            let notice = self.receive();
            self.notices.push(notice);
        }
    }

    fn subscribe(&mut self, notifications: &Value) {
        let mut listen = request("subscriptions/listen", json!({ "notifications": notifications }));
        listen["id"] = "stream".into();
        self.send(&listen);
        self.await_notice("subscriptions/acknowledged");
    }
}

#[test]
fn skills_come_and_go_without_a_restart() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(&[]);
    client.subscribe(&json!({ "toolsListChanged": true, "promptsListChanged": true }));
    // The skills folder itself is made, removed and made again.
    for name in ["first", "second"] {
        sandbox.named(name, "", "");
        client.await_notice("tools/list_changed");
        client.await_notice("prompts/list_changed");
        eventually("it is listed", || client.listed("prompts", "name") == [name]);
        sandbox.named("third", "", "");
        eventually("the next is listed", || client.listed("prompts", "name") == [name, "third"]);
        fs::remove_dir_all(sandbox.root.join("project/.claude")).unwrap();
        eventually("they are gone", || client.listed("prompts", "name").is_empty());
    }
    assert!(client.notices.iter().all(|notice| notice["method"] != "notifications/resources/list_changed"));
}

#[test]
fn an_edit_behind_a_link_updates_its_resource_and_leaves_the_tools_alone() {
    let sandbox = Sandbox::new();
    sandbox
        .file("kept/pdf/SKILL.md", "---\nname: pdf\ndescription: D.\n---\n")
        .file("kept/pdf/notes.md", "Old.");
    sandbox.skill("nameless", "", "");
    symlink(sandbox.root.join("kept/pdf"), sandbox.root.join(SKILLS).join("pdf")).unwrap();
    let (mut client, uri) = (sandbox.serve(&[]), "skill://pdf/notes.md");
    client.subscribe(
        &json!({ "toolsListChanged": true, "resourcesListChanged": true, "resourceSubscriptions": [uri] }),
    );
    // By then the watches are in place.
    sandbox.await_log("nameless", "missing-name");
    sandbox.file("kept/pdf/notes.md", "New.");
    assert_eq!(client.read("pdf", "notes.md").unwrap(), "New.");
    assert_eq!(client.await_notice("resources/updated")["params"]["uri"], uri);
    client.await_notice("resources/list_changed");
    assert_eq!(client.notices, [] as [Value; 0]);
}

#[test]
fn an_older_client_is_told_without_asking() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(&[]);
    assert_eq!(client.exchange(&initialize())["result"]["protocolVersion"], "2025-06-18");
    client.send(&initialized());
    client.exchange(&json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }));
    sandbox.named("pdf", "", "");
    client.await_notice("tools/list_changed");
}

#[test]
fn a_closed_input_or_a_signal_ends_it() {
    let sandbox = Sandbox::new();
    for is_signalled in [false, true] {
        let mut client = sandbox.serve(&[]);
        client.subscribe(&json!({ "toolsListChanged": true }));
        assert_eq!(client.listed("tools", "name").len(), 3);
        if is_signalled {
            client.server.terminate();
        } else {
            drop(client.server.0.stdin.take());
        }
        client.server.assert_ends_cleanly();
    }
    let unused = sandbox.run(&["serve"]);
    assert_eq!((unused.status, unused.stdout.as_str()), (0, ""));
}

#[test]
fn a_request_is_answered_although_the_input_ends_after_it() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.named("pdf", "", "").serve(&[]);
    client.send(&request("skills/list", json!({})));
    drop(client.server.0.stdin.take());
    assert_eq!(client.receive()["result"]["skills"][0]["uri"], "skill://pdf/SKILL.md");
}

#[test]
fn a_bad_line_gets_an_error_with_its_id_and_the_session_goes_on() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(&[]);
    let long = format!(r#"{{"method": "ping", "params": {{"x": "{}"}}, "id": 9}}"#, "x".repeat(1 << 20));
    let endless = "x".repeat(17 << 20);
    let cases = [
        ("not json", -32700, Value::Null, "not JSON"),
        (r#"{"jsonrpc": "2.0", "id": 1, "method""#, -32700, Value::Null, "not JSON"),
        ("[1]", -32600, Value::Null, "batch"),
        (r#"{"id": 7, "method": "ping"}"#, -32600, json!(7), "`jsonrpc`"),
        (r#"{"jsonrpc": "2.0", "id": "a"}"#, -32600, json!("a"), "`method`"),
        (r#"{"jsonrpc": "2.0", "id": null, "method": "ping"}"#, -32600, Value::Null, "`id`"),
        (r#"{"jsonrpc": "2.0", "id": 8, "method": "ping", "params": 5}"#, -32600, json!(8), "`params`"),
        (&long, -32600, json!(9), "1 MiB"),
        (&endless, -32600, Value::Null, "1 MiB"),
    ];
    // Before the first request, and after it.
    for _ in 0..2 {
        for unanswered in ["", r#"{"method": "other"}"#, r#"{"jsonrpc": "2.0", "id": 3, "result": {}}"#] {
            client.send(&unanswered);
        }
        for (line, code, id, cause) in &cases {
            client.send(line);
            let answer = client.receive();
            assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), id), "{answer}");
            assert!(answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
        }
        assert_eq!(client.listed("tools", "name").len(), 3);
    }
}

#[test]
fn an_empty_library_is_logged_at_the_start() {
    let sandbox = Sandbox::new();
    let log = sandbox.run(&["serve"]).stderr;
    assert!(log.contains("no skill to serve from [root]/project") && log.contains("--skills"), "{log}");
    assert_eq!(sandbox.named("pdf", "", "").run(&["serve"]).stderr, "");
}
