//! The loop: ask the model, run the tools that it calls, and ask again.

use std::path::{Path, PathBuf};

use jeito_api::{Client, ErrorKind, Message, Progress, Protocol, Reply, Request, Usage};
use jeito_core::{
    Activation, Call, Effects, Effort, Instructions, Library, ModelChoice, Permissions, Preload, Reason, Rule,
};

use crate::event::warn;
use crate::thread::{Thread, raised, says_ultrathink};
use crate::{Error, Event, Frontend, Gate, Ledger, Options, Stop, ledger, prompt, tools};

/// What the main conversation and its subagents share.
pub(crate) struct Session {
    pub(crate) library: Library,
    pub(crate) client: Client,
    pub(crate) instructions: Instructions,
    pub(crate) agents: Vec<Preload>,
    /// The catalog as it was at the start. Skills that appear later are announced where they do.
    pub(crate) catalog: String,
    pub(crate) is_catalog_cut: bool,
    /// Built at the first search.
    pub(crate) ledger: Ledger,
    /// The folders of the skills that were loaded. What comes from them is level 3.
    pub(crate) skill_dirs: Vec<PathBuf>,
    options: Options,
    pub(crate) requests: u32,
    pub(crate) usage: Usage,
    /// Warnings that wait for a frontend.
    pub(crate) pending: Vec<Reason>,
}

impl Session {
    pub(crate) fn new(library: Library, client: Client, options: Options) -> Self {
        let (instructions, catalog) = (library.instructions(), library.catalog());
        let notes = library.notes().iter().map(|note| {
            let place = note.path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default();
            Reason { message: format!("{place}{}", note.reason.message).into(), ..note.reason.clone() }
        });
        let is_catalog_cut = catalog.cut().next().is_some();
        Self {
            pending: notes.chain(instructions.left_out.clone()).collect(),
            is_catalog_cut,
            catalog: catalog.text,

            agents: library.preloads(),
            ledger: Ledger { up_front: ledger::up_front(&library), ..Ledger::default() },
            skill_dirs: Vec::new(),
            library,
            client,
            instructions,
            options,
            requests: 0,
            usage: Usage::default(),
        }
    }

    /// Drops the files of instructions that a rule keeps from the model.
    pub(crate) fn withhold_instructions(&mut self, permissions: &Permissions) {
        for (path, _) in self.instructions.files.extract_if(.., |(path, _)| permissions.restricts(path)) {
            let message =
                format!("{} is not given to the model, since a rule restricts reading it", path.display());
            self.pending.push(Reason::new(Rule::NotPermitted, message, "remove the rule or the import"));
        }
    }

    /// A fresh context with the tools for which `has_tool` holds.
    pub(crate) fn thread(
        &mut self,
        gate: Gate,
        role: &str,
        has_instructions: bool,
        has_tool: impl Fn(&str) -> bool,
    ) -> Thread {
        let tools = tools::offered(self, has_tool);
        let mut system = vec![prompt::role(role, &self.library)];
        system.extend(has_instructions.then(|| self.client.mask(&prompt::instructions(&self.instructions))));
        if !self.catalog.is_empty() && tools.iter().any(|tool| tool.name == "Skill") {
            system.push(prompt::catalog(&self.catalog));
            self.ledger.catalog += self.tokens(&self.catalog);
        }
        Thread::new(gate, system, tools)
    }

    pub(crate) fn tokens(&self, text: &str) -> u64 {
        self.library.estimate_tokens(text.len() as u64)
    }

    pub(crate) fn start(
        &mut self,
        thread: &mut Thread,
        prompt: &str,
        frontend: &mut dyn Frontend,
    ) -> Result<(Stop, String), Error> {
        let (first, arguments) =
            prompt.trim_start().split_once(char::is_whitespace).unwrap_or((prompt.trim(), ""));
        // A prompt may also begin with a path.
        let is_skill = |name: &&str| {
            self.library.named(name).next().is_some() || !(name.contains('/') || Path::new(first).exists())
        };
        let Some(name) = first.strip_prefix('/').filter(is_skill) else {
            thread.say(prompt.to_owned());
            return self.converse(thread, frontend);
        };
        let call = Call::by_user(name).with_arguments(arguments.trim());
        let mut gate = thread.gate.clone();
        let activation = gate.load(&self.library, call, frontend)?;
        let body = self.announce(&activation, "user", frontend);
        if activation.effects.fork {
            let (stop, answer) = self.fork(thread, gate, &activation, body, true, frontend)?;
            thread.say(prompt::finished_turn(prompt, &answer));
            return Ok((stop, answer));
        }
        thread.gate = gate;
        self.steer(thread, &activation, frontend);
        thread.say(format!(
            "The user has called the skill /{}. Follow its instructions:\n\n{body}",
            activation.name
        ));
        self.converse(thread, frontend)
    }

    /// Accounts for a skill that was loaded, and returns its text for the model.
    pub(crate) fn announce(
        &mut self,
        activation: &Activation,
        caller: &str,
        frontend: &mut dyn Frontend,
    ) -> String {
        let text = self.client.mask(&prompt::loaded(activation));
        let tokens = self.tokens(&text);
        self.ledger.bodies += tokens;
        self.skill_dirs.extend(activation.dir.clone());
        frontend.event(Event::Skill { name: &activation.name, caller, tokens });
        let lost = activation
            .problems
            .iter()
            .filter(|problem| !problem.lost.is_empty() || problem.field == Some("hooks"));
        warn(frontend, activation.left_out.iter().chain(lost.map(|problem| &problem.reason)));
        if caller != "preload" && self.library.environment().home().is_some() {
            warn(frontend, &self.library.record_use(&activation.name).err());
        }
        text
    }

    /// Applies a skill's model and effort to the rest of the turn.
    pub(crate) fn steer(&self, thread: &mut Thread, activation: &Activation, frontend: &mut dyn Frontend) {
        thread.steering.thinks_harder |=
            activation.effects.effort.is_none() && says_ultrathink(&activation.text);
        self.follow(thread, &activation.effects, frontend);
    }

    pub(crate) fn follow(&self, thread: &mut Thread, effects: &Effects, frontend: &mut dyn Frontend) {
        let mut effects = effects.clone();
        let is_foreign = |name: &mut String| {
            self.client.protocol() != Protocol::Claude && self.choice(Some(name), None).is_claude_alias
        };
        if let Some(alias) = effects.model.take_if(is_foreign) {
            let message =
                format!("`model: {alias}` names a Claude model, so this endpoint keeps the one in use");
            let hint =
                format!("set ANTHROPIC_DEFAULT_{}_MODEL to the id that it should mean", alias.to_uppercase());
            warn(frontend, [&Reason::new(Rule::NotApplied, message, hint)]);
        }
        thread.steering.follow(&effects);
    }

    fn choice(&self, name: Option<&str>, effort: Option<Effort>) -> ModelChoice {
        self.library
            .model(name.or(self.library.environment().model.as_deref()), effort)
            .expect("the jeito host knows models")
    }

    /// Asks until the model stops calling tools. Returns why it ended, and its last text.
    pub(crate) fn converse(
        &mut self,
        thread: &mut Thread,
        frontend: &mut dyn Frontend,
    ) -> Result<(Stop, String), Error> {
        let mut answer = String::new();
        loop {
            if frontend.has_left() {
                return Ok((Stop::Cancelled, answer));
            }
            if self.requests >= self.options.max_requests {
                return Ok((Stop::MaxTurns, answer));
            }
            let Some(reply) = self.ask(thread, frontend)? else {
                if !thread.compact() {
                    return Ok((Stop::ContextFull, answer));
                }
                frontend.event(Event::Compacted);
                continue;
            };
            answer.clone_from(&reply.text);
            let stop = match reply.stop {
                jeito_api::Stop::Refusal => Some(Stop::Refusal),
                jeito_api::Stop::MaxTokens if reply.calls.is_empty() => Some(Stop::MaxTokens),
                jeito_api::Stop::Other(_) if reply.calls.is_empty() => Some(Stop::Unknown),
                jeito_api::Stop::Paused => None,
                // After its calls a model may have nothing to add, but a first reply must hold something.
                _ if self.requests == 1 && reply.calls.is_empty() && answer.trim().is_empty() => {
                    Some(Stop::Unknown)
                }
                _ => reply.calls.is_empty().then_some(Stop::Done),
            };
            // A refusal's calls are not run, and a history must not hold a call without its result.
            if stop == Some(Stop::Refusal) {
                return Ok((Stop::Refusal, answer));
            }
            let results = self.answer_calls(thread, &reply, frontend)?;
            thread.messages.push(Message::Assistant(reply));
            thread.messages.extend((!results.is_empty()).then_some(Message::User(results)));
            if let Some(stop) = stop {
                return Ok((stop, answer));
            }
        }
    }

    /// One reply. `None` if the conversation is too long for one.
    fn ask(&mut self, thread: &Thread, frontend: &mut dyn Frontend) -> Result<Option<Reply>, Error> {
        let (name, steering) = (thread.steering.model.as_deref(), &thread.steering);
        let mut model = self.choice(name, steering.effort.or(self.options.effort));
        if steering.thinks_harder {
            model = self.choice(name, Some(raised(model.effort.or(model.usual_effort))));
        }
        frontend.event(Event::Request { model: &model.id, effort: model.effort });
        let request = Request {
            model: &model.id,
            effort: model.effort.map(Effort::name),
            system: &thread.system,
            tools: &thread.tools,
            messages: &thread.messages,
            max_tokens: self.options.max_tokens,
        };
        self.requests += 1;
        let reply = self.client.send(&request, &mut |progress| {
            frontend.event(match progress {
                Progress::Text(text) => Event::Text { text },
                Progress::Retry { cause, wait, .. } => Event::Retry { cause, seconds: wait.as_secs_f64() },
            });
        });
        let reply = match reply {
            Err(error) if error.kind == ErrorKind::ContextFull => return Ok(None),
            outcome => outcome?,
        };
        self.usage += reply.usage;
        Ok((reply.stop != jeito_api::Stop::ContextFull).then_some(reply))
    }
}
