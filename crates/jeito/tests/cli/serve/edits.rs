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
fn bad_input_is_survived_and_a_closed_input_or_a_signal_ends_it() {
    let sandbox = Sandbox::new();
    for is_signalled in [false, true] {
        let mut client = sandbox.serve(&[]);
        client.subscribe(&json!({ "toolsListChanged": true }));
        client.send(&"not json");
        client.send(&"x".repeat(2 << 20));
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
