//! Plays a case's turns against the `claude-code` profile, and lists where it departs from the recording.

use std::collections::BTreeSet;
use std::path::Path;

use jeito_core::{Activation, Call, Catalog, Conversation, Host, Library, Reason, Rule};
use serde_json::Value;

use crate::case::{Case, list, text};

/// What was compared, and what differed.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) entries: usize,
    pub(crate) texts: usize,
    pub(crate) differences: Vec<String>,
}

pub(crate) fn replay(path: &Path) -> Outcome {
    let case = Case::unpack(path);
    let library = Library::discover(Host::ClaudeCode, &case.environment());
    let mut replay = Replay {
        case: &case,
        library,
        conversation: Conversation::default(),
        later: Vec::new(),
        outcome: Outcome::default(),
    };
    let observed = &case.json["observed"];
    replay.compare_menu(&observed["slash_commands"]);
    let mut listings = list(&observed["steps"])
        .iter()
        .flat_map(|step| list(&step["events"]))
        .filter_map(|event| event["listing"].as_array());
    replay.compare_first_listing(listings.next().map_or(&[], Vec::as_slice));
    for (index, step) in list(&observed["steps"]).iter().enumerate() {
        let script = &case.json["steps"][index];
        // Claude Code keeps the bodies that it read at the start; a prediction is for a fresh session.
        if script.get("write").is_some() {
            return replay.outcome;
        }
        replay.step(script, step);
    }
    let recorded: Vec<&str> = listings.flatten().filter_map(Value::as_str).collect();
    let later = std::mem::take(&mut replay.later);
    replay.compare_lines("later listings", &later.iter().map(String::as_str).collect::<Vec<_>>(), &recorded);
    replay.outcome
}

struct Replay<'a> {
    case: &'a Case,
    library: Library,
    conversation: Conversation,
    later: Vec<String>,
    outcome: Outcome,
}

fn lines(catalog: &Catalog) -> Vec<String> {
    catalog.text.split_terminator('\n').map(str::to_owned).collect()
}

impl Replay<'_> {
    fn differ(&mut self, what: &str, ours: impl std::fmt::Debug, recorded: impl std::fmt::Debug) {
        let clip = |text: String| text.chars().take(700).collect::<String>();
        self.outcome.differences.push(format!(
            "{what}\n    ours:     {}\n    recorded: {}",
            clip(format!("{ours:?}")),
            clip(format!("{recorded:?}"))
        ));
    }

    fn compare_lines(&mut self, what: &str, ours: &[&str], recorded: &[&str]) {
        self.outcome.entries += recorded.len();
        let only = |one: &[&str], other: &[&str]| {
            one.iter().filter(|line| !other.contains(line)).map(|&line| line.to_owned()).collect::<Vec<_>>()
        };
        let (extra, missing) = (only(ours, recorded), only(recorded, ours));
        if extra.len() == missing.len() && !extra.is_empty() {
            extra.iter().zip(&missing).for_each(|(ours, recorded)| self.differ(what, ours, recorded));
        } else if !extra.is_empty() || !missing.is_empty() {
            self.differ(what, extra, missing);
        } else if ours != recorded {
            let first = ours.iter().zip(recorded).take_while(|(a, b)| a == b).count();
            self.differ(&format!("order of the {what}"), &ours[first..], &recorded[first..]);
        }
    }

    fn compare_first_listing(&mut self, recorded: &[Value]) {
        let catalog = self.library.catalog();
        let (ours, built_in) = (lines(&catalog), catalog.budget.built_in as u64);
        let widths = recorded.iter().filter_map(|run| run["builtin"].as_object()).flatten();
        let recorded_built_in =
            widths.map(|(_, width)| width.as_u64().unwrap() + 1).sum::<u64>().saturating_sub(1);
        if built_in != recorded_built_in {
            self.differ("size of the built-in entries", built_in, recorded_built_in);
        }
        let recorded: Vec<&str> = recorded.iter().filter_map(Value::as_str).collect();
        self.compare_lines("first listing", &ours.iter().map(String::as_str).collect::<Vec<_>>(), &recorded);
    }

    /// Every name in Claude Code's menu is one that the user can call.
    fn compare_menu(&mut self, recorded: &Value) {
        let is_callable =
            |name: &&str| self.library.activate(&mut Conversation::default(), Call::by_user(name)).is_ok();
        let refused: BTreeSet<&str> =
            list(recorded).iter().map(text).filter(|name| !is_callable(name)).collect();
        if !refused.is_empty() {
            self.differ("names that the user can call", "refused", refused);
        }
    }

    fn step(&mut self, script: &Value, step: &Value) {
        let (prompt, events) = (text(&step["prompt"]), list(&step["events"]));
        self.conversation.begin_turn(prompt);
        let mut sent = Vec::new();
        if let Some(command) = prompt.strip_prefix('/') {
            let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
            let printed = events.iter().find_map(|event| event["printed"].as_str()).unwrap_or_default();
            match self.library.activate(&mut self.conversation, Call::by_user(name).with_arguments(arguments))
            {
                Ok(activation) if printed.starts_with("Shell command") && !activation.commands.is_empty() => {
                }
                Ok(activation) => sent.push(activation),
                Err(_) if name == "clear" => self.conversation = Conversation::default(),
                Err(_) if name == "compact" => self.conversation.compact(),
                Err(_) => {}
            }
        }
        for mention in prompt.split(' ').filter_map(|word| word.strip_prefix('@')) {
            self.later.extend(lines(&self.library.touch(mention)));
        }
        let mut conversation = std::mem::take(&mut self.conversation);
        self.turns(list(&script["turns"]), script, events, &mut conversation, &mut sent);
        self.conversation = conversation;

        // A `/name` that is unknown or refused stays in the history, which the recorder can take for a skill's text.
        let prompts = || list(&self.case.json["steps"]).iter().map(|step| text(&step["prompt"]));
        let is_echo =
            |sent: &str| sent.starts_with('/') && prompts().any(|prompt| prompt.starts_with(sent.trim_end()));
        let is_body = |injected: &&Value| {
            !injected.is_null()
                && !text(injected).starts_with("<command-message>")
                && !is_echo(text(injected))
        };
        let recorded: Vec<&Value> = events.iter().map(|event| &event["injected"]).filter(is_body).collect();
        sent.retain(|activation| !activation.is_repeat && self.is_recordable(&activation.text));
        if sent.len() != recorded.len() {
            let names: Vec<&str> = sent.iter().map(|activation| activation.name.as_str()).collect();
            return self.differ(
                &format!("texts sent for {prompt:?}"),
                (names.len(), names),
                (recorded.len(), recorded),
            );
        }
        for (activation, recorded) in sent.iter().zip(recorded) {
            self.compare_text(activation, recorded);
        }
    }

    fn turns(
        &mut self,
        turns: &[Value],
        script: &Value,
        events: &[Value],
        conversation: &mut Conversation,
        sent: &mut Vec<Activation>,
    ) {
        for turn in turns {
            let (input, event) =
                (&turn[1], events.iter().find(|event| event["call"] == *turn).unwrap_or(&Value::Null));
            match text(&turn[0]) {
                "Read" | "Write" => self
                    .later
                    .extend(lines(&self.library.touch(self.case.localize(text(&input["file_path"]))))),
                "Agent" => {
                    let mut own = Conversation::default();
                    let mut preloaded = self
                        .library
                        .preload(&mut Conversation::default(), text(&input["subagent_type"]))
                        .map(|preload| preload.skills)
                        .unwrap_or_default();
                    // Blocks that follow one another are joined by a newline.
                    preloaded.iter_mut().rev().skip(1).for_each(|activation| activation.text.push('\n'));
                    sent.extend(preloaded);
                    self.turns(list(&script["subagent_turns"]), &Value::Null, events, &mut own, sent);
                }
                "Skill" => {
                    let is_approved =
                        script.get("approve").is_none_or(|tools| list(tools).contains(&"Skill".into()));
                    let is_stopped = (event["outcome"] == "asked" && !is_approved)
                        || text(&event["error"]).starts_with("Permission to use");
                    if !is_stopped {
                        let call = Call::by_model(text(&input["skill"])).with_arguments(text(&input["args"]));
                        let result = self.library.activate(conversation, call);
                        sent.extend(self.judge_call(result, event));
                    }
                }
                _ => {}
            }
        }
    }

    fn judge_call(&mut self, result: Result<Activation, Reason>, event: &Value) -> Option<Activation> {
        let error = text(&event["error"]);
        match result {
            Ok(activation) if error.starts_with("Shell command") && !activation.commands.is_empty() => None,
            Ok(activation) => Some(activation),
            // The call reached one of Claude Code's own skills.
            Err(reason) if reason.rule == Rule::BuiltInName => None,
            Err(reason) => {
                if event["outcome"] != "refused" {
                    self.differ("outcome of a call", reason, event);
                }
                None
            }
        }
    }

    /// The recorder keeps only what it can tell is the case's own text.
    fn is_recordable(&self, sent: &str) -> bool {
        let start: String = self.case.as_recorded(sent).chars().take(8).collect();
        let mut files = self.case.json["files"].as_object().into_iter().flatten();
        sent.starts_with("Base directory") || files.any(|(_, content)| text(content).contains(&start))
    }

    fn compare_text(&mut self, activation: &Activation, recorded: &Value) {
        const OUTPUT: &str = "\u{10fffd}";
        self.outcome.texts += 1;
        let mut filled = activation.clone();
        filled.fill(|_| Ok::<_, ()>(OUTPUT.to_owned())).unwrap();
        let ours = self.case.as_recorded(&filled.text);
        let is_same = match recorded.as_str() {
            // What we take for a command must not have reached the model unrun.
            Some(recorded)
                if !activation.commands.is_empty() && recorded == self.case.as_recorded(&activation.text) =>
            {
                false
            }
            Some(recorded) => matches_around_output(&ours.split(OUTPUT).collect::<Vec<_>>(), recorded),
            None => {
                recorded["chars"] == ours.chars().count()
                    && ours.starts_with(text(&recorded["head"]))
                    && ours.ends_with(text(&recorded["tail"]))
            }
        };
        if !is_same {
            let same = ours
                .chars()
                .zip(text(recorded).chars())
                .take_while(|(a, b)| a == b)
                .count()
                .saturating_sub(60);
            let from = |text: &str| text.chars().skip(same).take(200).collect::<String>();
            self.differ(&format!("text of {}", activation.name), from(&ours), from(text(recorded)));
        }
    }
}

/// Whether `text` is `parts` with anything between them.
fn matches_around_output(parts: &[&str], text: &str) -> bool {
    match parts {
        [first, middle @ .., last] => {
            let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
            middle.iter().fold(inner, |rest, part| rest?.split_once(part).map(|(_, after)| after)).is_some()
        }
        _ => parts == [text],
    }
}
