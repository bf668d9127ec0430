//! One context of the model: the main conversation, or a subagent's.

use jeito_api::{Message, Part, Tool};
use jeito_core::{Effects, Effort};

use crate::{Gate, prompt};

const DROPPED: &str = "[This result was dropped to make room. Repeat the call if you need it.]";

#[derive(Clone)]
pub(crate) struct Thread {
    pub(crate) gate: Gate,
    pub(crate) system: Vec<String>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) messages: Vec<Message>,
    pub(crate) steering: Steering,
    /// How many subagents deep it is.
    pub(crate) depth: u8,
    /// Where in `messages` this turn starts.
    pub(crate) turn_start: usize,
    /// What stands in for each earlier turn after compaction.
    pub(crate) finished: Vec<String>,
    /// The calls of this turn whose results are skills' bodies.
    pub(crate) bodies: Vec<String>,
}

/// The model and effort of this turn, where they are not the session's.
#[derive(Clone, Default)]
pub(crate) struct Steering {
    pub(crate) model: Option<String>,
    pub(crate) effort: Option<Effort>,
    pub(crate) thinks_harder: bool,
}

impl Steering {
    pub(crate) fn follow(&mut self, effects: &Effects) {
        self.model = effects.model.clone().or(self.model.take());
        self.effort = effects.effort.or(self.effort);
    }
}

pub(crate) fn says_ultrathink(text: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("ultrathink"))
}

/// The next level up, and at least `high`.
pub(crate) fn raised(effort: Option<Effort>) -> Effort {
    match effort {
        None | Some(Effort::Low | Effort::Medium) => Effort::High,
        Some(Effort::High) => Effort::XHigh,
        Some(Effort::XHigh | Effort::Max) => Effort::Max,
    }
}

impl Thread {
    pub(crate) fn new(gate: Gate, system: Vec<String>, tools: Vec<Tool>) -> Self {
        Self {
            gate,
            system,
            tools,
            messages: Vec::new(),
            steering: Steering::default(),
            depth: 0,
            turn_start: 0,
            finished: Vec::new(),
            bodies: Vec::new(),
        }
    }

    pub(crate) fn say(&mut self, text: String) {
        self.messages.push(Message::User(vec![Part::Text(text)]));
    }

    /// Makes room: earlier turns become a line each, and this turn loses its older tool results but no skill's
    /// body. The catalog is in the system prompt, and stays. Returns whether anything was gained.
    pub(crate) fn compact(&mut self) -> bool {
        let mut has_gained = self.turn_start > 0;
        if has_gained {
            self.gate.conversation.compact();
            let past = std::mem::take(&mut self.turn_start);
            self.messages
                .splice(..past, [Message::User(self.finished.iter().cloned().map(Part::Text).collect())]);
        }
        let older = self.messages.len().saturating_sub(1);
        for messages in [0..older, older..self.messages.len()] {
            // The newest results go only if nothing else is left to give.
            if has_gained && messages.start > 0 {
                break;
            }
            for message in &mut self.messages[messages] {
                let Message::User(parts) = message else { continue };
                for part in parts {
                    if let Part::ToolResult { id, text, .. } = part
                        && text.len() > 4 * DROPPED.len()
                        && !self.bodies.contains(id)
                    {
                        DROPPED.clone_into(text);
                        has_gained = true;
                    }
                }
            }
        }
        has_gained
    }

    pub(crate) fn end_turn(&mut self, request: &str, answer: &str) {
        self.finished.push(prompt::finished_turn(request, answer));
        self.turn_start = self.messages.len();
        self.gate.permissions.end_turn();
        self.steering = Steering::default();
        self.bodies.clear();
    }
}
