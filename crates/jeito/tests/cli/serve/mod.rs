//! `jeito serve`, as its clients see it.

mod edits;
mod extension;
mod hidden;
mod http;
mod tools;
mod wire;

use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::wire::{PATIENCE, Pipes, Process};
use crate::sandbox::Sandbox;

const SKILLS: &str = "project/.claude/skills";
const USER_ONLY: &str = "disable-model-invocation: true";

impl Sandbox {
    /// A skill that the extension can carry.
    fn named(&self, name: &str, more: &str, body: &str) -> &Self {
        self.skill(name, &format!("name: {name}\n{more}"), body)
    }

    fn bundled(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.file(&format!("{SKILLS}/{path}"), content)
    }

    fn serve(&self, flags: &[&str]) -> Pipes {
        Pipes::start(
            self.command(&["serve"]).args(flags).stderr(File::create(self.root.join("log")).unwrap()),
        )
    }

    fn await_log(&self, file: &str, words: &str) {
        let is_told = |log: String| log.lines().any(|line| line.contains(file) && line.contains(words));
        eventually(&format!("the log says {words} of {file}"), || self.read("log").is_some_and(is_told));
    }
}

impl Pipes {
    fn result(&mut self, method: &str, params: Value) -> Value {
        let mut answer = self.ask(method, params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    /// A tool's text, as an error if the tool says so.
    fn call(&mut self, tool: &str, arguments: &Value) -> Result<String, String> {
        let result = self.result("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn load(&mut self, skill: &str) -> Result<String, String> {
        self.call("load_skill", &json!({ "skill": skill }))
    }

    fn read(&mut self, skill: &str, path: &str) -> Result<String, String> {
        self.call("read_skill_file", &json!({ "skill": skill, "path": path }))
    }

    fn prompt(&mut self, name: &str, arguments: &Value) -> String {
        let result = self.result("prompts/get", json!({ "name": name, "arguments": arguments }));
        result["messages"][0]["content"]["text"].as_str().unwrap().to_owned()
    }

    /// One field of each item on the first page of `kind`.
    fn listed(&mut self, kind: &str, field: &str) -> Vec<String> {
        column(&self.result(&format!("{kind}/list"), json!({}))[kind], field)
    }
}

impl Process {
    fn terminate(&self) {
        assert!(
            Command::new("bash").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap().success()
        );
    }

    fn assert_ends_cleanly(&mut self) {
        let start = Instant::now();
        eventually("the server ends", || self.0.try_wait().unwrap().is_some());
        assert_eq!(self.0.wait().unwrap().code(), Some(0));
        assert!(start.elapsed() < Duration::from_secs(4), "it waited out a deadline");
    }
}

fn column(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE / 3, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn initialize() -> Value {
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "0" } });
    json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params })
}

fn initialized() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
}
