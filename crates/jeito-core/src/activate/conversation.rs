//! What one conversation has been sent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Rendered;
use crate::Skill;

/// Remembers which bodies the model has, so that each is sent once. Keep one per conversation or subagent.
#[derive(Clone, Debug)]
pub struct Conversation {
    id: String,
    prompt: String,
    sent: BTreeMap<(PathBuf, String), Sent>,
}

#[derive(Clone, Debug)]
struct Sent {
    /// As the author wrote it, so that an argument cannot pose as the skill's own words.
    written: String,
    text: String,
    body_len: usize,
    is_compacted: bool,
}

/// How a text compares with the one that the same skill gave last.
#[derive(Clone, Copy)]
pub(crate) struct Seen {
    pub(crate) is_same_text: bool,
    /// At most the appended arguments differ.
    pub(crate) is_same_body: bool,
    pub(crate) is_compacted: bool,
}

impl Default for Conversation {
    /// A conversation whose id is a fixed stand-in, so that the same calls give the same text.
    fn default() -> Self {
        Self::new("00000000-0000-4000-8000-000000000001")
    }
}

impl Conversation {
    /// An empty conversation. `id` is what `${CLAUDE_SESSION_ID}` becomes.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), prompt: String::new(), sent: BTreeMap::new() }
    }

    /// Records the user's message for this turn. Claude Code lets a `/name` in it unlock a user-only skill.
    pub fn begin_turn(&mut self, prompt: impl Into<String>) {
        self.prompt = prompt.into();
    }

    /// Records that the history was summarised, so that the bodies in it are gone.
    pub fn compact(&mut self) {
        for sent in self.sent.values_mut() {
            sent.is_compacted = true;
        }
    }

    /// What tells this conversation from others.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn prompt(&self) -> &str {
        &self.prompt
    }

    /// The name and written body of each skill that the model still has.
    pub(crate) fn active(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sent
            .iter()
            .filter(|(_, sent)| !sent.is_compacted)
            .map(|((_, name), sent)| (name.as_str(), sent.written.as_str()))
    }

    pub(super) fn has_seen(&self, skill: &Skill, rendered: &Rendered) -> Option<Seen> {
        self.sent.get(&key(skill)).map(|sent| Seen {
            is_same_text: sent.text == rendered.text,
            is_same_body: sent.text[..sent.body_len] == rendered.text[..rendered.body_len],
            is_compacted: sent.is_compacted,
        })
    }

    pub(super) fn record(&mut self, skill: &Skill, written: &str, rendered: &Rendered) {
        let sent = Sent {
            written: written.to_owned(),
            text: rendered.text.clone(),
            body_len: rendered.body_len,
            is_compacted: false,
        };
        self.sent.insert(key(skill), sent);
    }
}

fn key(skill: &Skill) -> (PathBuf, String) {
    (skill.path.clone(), skill.name.clone())
}
