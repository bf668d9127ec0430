//! The loop: ask the model, run the tools that it calls, and ask again.

use std::fmt;
use std::path::{Path, PathBuf};

use jeito_api::{Client, ErrorKind, Message, Progress, Protocol, Reply, Request, Usage};
use jeito_core::{
    Activation, Call, Conversation, Effort, Environment, Host, Instructions, Library, ModelChoice,
    Permissions, Preload, Reason, Rule,
};
use jeito_route::Router;
use jeito_sandbox::Policy;
use serde::Serialize;

use crate::event::warn;
use crate::thread::{Thread, raised, says_ultrathink};
use crate::{Event, Frontend, Gate, Ledger, ledger, prompt, tools};

/// How an [`Agent`] runs. The model is the [`Environment`]'s.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What commands may touch.
    pub sandbox: Policy,
    /// The effort where no skill sets one. By default the settings', or else the model's own.
    pub effort: Option<Effort>,
    /// The most requests in one turn, those of subagents included. 50 by default.
    pub max_requests: u32,
    /// The longest reply, in tokens.
    pub max_tokens: Option<u32>,
}

impl Options {
    /// The defaults. A command's output is cut at 30,000 bytes, since a model has to read it.
    pub fn new(environment: &Environment) -> Self {
        let mut sandbox = crate::sandbox(environment);
        sandbox.limits.output_bytes = 30_000;
        Self { sandbox, effort: None, max_requests: 50, max_tokens: None }
    }
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// The model gave its answer.
    Done,
    /// It had used all its requests.
    MaxTurns,
    /// Its reply was cut at the limit on tokens.
    MaxTokens,
    /// It declined.
    Refusal,
    /// Even the compacted conversation is too long for it.
    ContextFull,
    /// The server gave a reason that is not known.
    Unknown,
    /// The frontend left.
    Cancelled,
}

/// The end of a turn.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Why it ended.
    pub stop: Stop,
    /// The text of the last reply.
    pub answer: String,
    /// How many requests it took.
    pub requests: u32,
    /// The tokens of those requests, as the server counted them.
    pub usage: Usage,
    /// What skills have cost since the conversation began.
    pub ledger: Ledger,
}

/// Why a turn could not go on.
#[derive(Clone, Debug)]
pub enum Error {
    /// The user's skill is refused, or the settings cannot be trusted to hold.
    Refused(Reason),
    /// The model gave no reply.
    Model(jeito_api::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => reason.fmt(f),
            Self::Model(error) => write!(f, "{error}; {}", error.hint),
        }
    }
}

impl std::error::Error for Error {}

impl From<Reason> for Error {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason)
    }
}

impl From<jeito_api::Error> for Error {
    fn from(error: jeito_api::Error) -> Self {
        Self::Model(error)
    }
}

/// A conversation with a model that has the skills and the tools.
pub struct Agent {
    session: Session,
    main: Thread,
}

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
    pub(crate) router: Option<Router>,
    pub(crate) ledger: Ledger,
    /// The folders of the skills that were loaded. What comes from them is level 3.
    pub(crate) skill_dirs: Vec<PathBuf>,
    options: Options,
    /// The model where no skill sets one. `None` is the settings'.
    model: Option<String>,
    requests: u32,
    usage: Usage,
    /// Warnings that wait for a frontend.
    pending: Vec<Reason>,
}

impl Agent {
    /// Discovers the skills and reads the settings. It refuses if a deny rule or a hook could not be read.
    pub fn new(environment: &Environment, client: Client, options: Options) -> Result<Self, Error> {
        let mut environment = environment.clone();
        if client.protocol() == Protocol::OpenAi && environment.model.is_none() {
            environment.model = Some(client.default_model()?);
        }
        let library = Library::discover(Host::Jeito, &environment);
        let mut gate = Gate::new(&library, Conversation::new(session_id()), options.sandbox.clone())?;
        if let Some(fault) = gate.permissions.fault.take() {
            return Err(fault.into());
        }
        if let Some((name, _)) =
            options.sandbox.variables.iter().find(|(_, value)| client.mask(value) != **value)
        {
            let message = format!("{name} holds a model's key, which no script is given");
            return Err(Reason::new(
                Rule::NotPermitted,
                message,
                "give the script a key of its own, under another name",
            )
            .into());
        }
        let instructions = library.instructions();
        let notes = library.notes().iter().map(|note| match &note.path {
            Some(path) => Reason::new(
                note.reason.rule,
                format!("{}: {}", path.display(), note.reason.message),
                note.reason.hint.clone(),
            ),
            None => note.reason.clone(),
        });
        let pending = notes.chain(instructions.left_out.clone()).collect();
        let catalog = library.catalog();
        let is_catalog_cut = catalog.cut().next().is_some();
        let session = Session {
            is_catalog_cut,
            catalog: catalog.text,
            router: None,
            agents: library.preloads(),
            ledger: Ledger { up_front: ledger::up_front(&library), ..Ledger::default() },
            model: environment.model,
            skill_dirs: Vec::new(),
            library,
            client,
            instructions,
            options,
            requests: 0,
            usage: Usage::default(),
            pending,
        };
        Ok(Self { session, main: Thread::new(gate, Vec::new(), Vec::new()) })
    }

    /// The skills.
    pub fn library(&self) -> &Library {
        &self.session.library
    }

    /// The rules in force, to which you can [`add`](Permissions::add) your own.
    pub fn permissions(&mut self) -> &mut Permissions {
        &mut self.main.gate.permissions
    }

    /// Runs one turn: a prompt, or `/name arguments` to call a skill as the user.
    pub fn run(&mut self, prompt: &str, frontend: &mut dyn Frontend) -> Result<Summary, Error> {
        let Self { session, main } = self;
        // The first prompt is made only now, so that the embedder's own rules bear on it.
        if main.system.is_empty() {
            let (withheld, kept) = std::mem::take(&mut session.instructions.files)
                .into_iter()
                .partition::<Vec<_>, _>(|(path, _)| main.gate.permissions.restricts(path));
            session.instructions.files = kept;
            session.pending.extend(withheld.iter().map(|(path, _)| {
                Reason::new(
                    Rule::NotPermitted,
                    format!(
                        "{} is not given to the model, since a rule restricts reading it",
                        path.display()
                    ),
                    "remove the rule or the import",
                )
            }));
            *main = session.thread(main.gate.clone(), prompt::MAIN, true, |_| true);
        }
        warn(
            frontend,
            session
                .pending
                .drain(..)
                .chain(main.gate.permissions.left_out.drain(..))
                .collect::<Vec<_>>()
                .iter(),
        );
        (session.requests, session.usage) = (0, Usage::default());
        main.steering.thinks_harder = says_ultrathink(prompt);
        let outcome = session.start(main, prompt, frontend);
        main.end_turn(prompt, outcome.as_ref().map_or("", |(_, answer)| answer));
        let (stop, answer) = outcome?;
        Ok(Summary { stop, answer, requests: session.requests, usage: session.usage, ledger: session.ledger })
    }

    /// Reduces the finished turns to a line each. It happens by itself when the model's context is full.
    pub fn compact(&mut self) {
        self.main.compact();
    }
}

impl Session {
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

    fn start(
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

    pub(crate) fn follow(
        &self,
        thread: &mut Thread,
        effects: &jeito_core::Effects,
        frontend: &mut dyn Frontend,
    ) {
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
        self.library.model(name.or(self.model.as_deref()), effort).expect("the jeito host knows models")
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

/// A random UUID. It tells sessions apart, and guards nothing.
fn session_id() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}
