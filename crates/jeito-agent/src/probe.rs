//! Whether a model reaches for a skill. It has the catalog and the usual tools, and none of them does anything.

use jeito_api::{Client, Error, ErrorKind, Message, Part, Request, Stop, ToolCall};
use jeito_core::{Caller, Library, Skill};

use crate::{prompt, tools};

/// A model may look around, or load another skill, before the one that is meant.
const MOST_STEPS: usize = 6;

/// A trial of one catalog.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    /// The server.
    pub client: &'a Client,
    /// The model's id.
    pub model: &'a str,
    /// The skills, by whose names the model's calls are understood.
    pub library: &'a Library,
    /// What the model is shown of them.
    pub catalog: &'a str,
}

/// What a model did about a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    /// It loaded the skill, or opened its file.
    Called,
    /// It did not.
    Passed {
        /// The first other skill that it loaded.
        rival: Option<String>,
    },
}

impl Probe<'_> {
    /// Gives the model `query`, and watches for `skill`. `None` if `may_ask` forbade a request.
    pub fn run(
        &self,
        query: &str,
        skill: &Skill,
        may_ask: &dyn Fn() -> bool,
    ) -> Result<Option<Choice>, Error> {
        let system = [prompt::MAIN.to_owned(), prompt::catalog(self.catalog)];
        let tools = tools::described(|name| ["Skill", "Read", "Glob", "Grep", "Bash"].contains(&name));
        let (mut messages, mut rival) = (vec![Message::User(vec![Part::Text(query.to_owned())])], None);
        for _ in 0..MOST_STEPS {
            if !may_ask() {
                return Ok(None);
            }
            let request = Request {
                model: self.model,
                system: &system,
                tools: &tools,
                messages: &messages,
                max_tokens: Some(4_096),
                effort: None,
            };
            let reply = self.client.send(&request, &mut |_| {})?;
            let called: Vec<&Skill> =
                reply.calls.iter().filter_map(|call| self.skill_of(call, skill)).collect();
            if called.iter().any(|other| other.path == skill.path) {
                return Ok(Some(Choice::Called));
            }
            rival = rival.or_else(|| called.first().map(|other| other.name.clone()));
            // A reply that broke off before it was well under way shows no choice.
            let is_blank = messages.len() == 1 && reply.text.trim().is_empty();
            if reply.calls.is_empty() && (is_blank || reply.stop != Stop::EndTurn && reply.text.len() < 1_000)
            {
                let message = format!("the model stopped without an answer ({:?})", reply.stop);
                return Err(Error {
                    kind: ErrorKind::BadReply,
                    message,
                    hint: "try again, or choose another --model".to_owned(),
                });
            }
            if reply.calls.is_empty() {
                break;
            }
            let result = |call: &ToolCall| {
                let text = if call.name == "Skill" {
                    "The skill is loaded, and has no further instructions."
                } else {
                    "(no output)"
                };
                Part::ToolResult { id: call.id.clone(), text: text.to_owned(), is_error: false }
            };
            let results = reply.calls.iter().map(result).collect();
            messages.extend([Message::Assistant(reply), Message::User(results)]);
        }
        Ok(Some(Choice::Passed { rival }))
    }

    fn skill_of<'s>(&'s self, call: &ToolCall, wanted: &'s Skill) -> Option<&'s Skill> {
        let input = call.input.as_ref().ok()?;
        if call.name == "Skill" {
            let name = input["skill"].as_str()?.trim().trim_start_matches('/');
            return if name == wanted.name {
                Some(wanted)
            } else {
                self.library.find(name, Caller::Model).ok()
            };
        }
        // Some hosts list a path, for the model to open.
        let file: Vec<_> = wanted.path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
        let text = input["file_path"].as_str().or(input["command"].as_str())?;
        text.contains(&format!("/{}/{}", file.get(1)?, file[0])).then_some(wanted)
    }
}
