//! `jeito load`: level 2. It prints what the model would receive.

use std::io;

use clap::{Args, ValueEnum};
use jeito_agent::{Event, Frontend, Gate, Options, Question};
use jeito_core::{
    Activation, BundledFile, Call, Caller, Conversation, Effects, Host, InlineCommand, Library, Problem,
    Reason, Rule,
};
use serde::Serialize;

use super::run::console;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{counted, grouped, some_of};
use crate::output::{JsonPath, Output};
use crate::sandbox_flags::SandboxFlags;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's name or path
    skill: String,
    /// What would follow `/name`, as one string or as separate words
    #[arg(value_name = "ARGUMENTS", allow_hyphen_values = true)]
    first: Option<String>,
    #[arg(hide = true)]
    more: Vec<String>,
    /// Who calls the skill
    #[arg(long = "as", value_name = "CALLER", default_value = "user")]
    caller: Who,
    /// Call it from the instructions of this other skill
    #[arg(long, value_name = "SKILL", conflicts_with = "caller")]
    from: Option<String>,
    /// The value of ${CLAUDE_SESSION_ID} [default: a fixed stand-in]
    #[arg(long, value_name = "ID")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    session_id: Option<String>,
    #[command(flatten)]
    inline: Inline,
}

/// How inline commands are run. On another agent's host they never are.
#[derive(Args)]
pub(super) struct Inline {
    /// Leave inline commands in the text, unrun
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

/// Asks about commands and passes on warnings. Stdout is the text's alone.
struct Asker<'a>(&'a mut Output);

impl Frontend for Asker<'_> {
    fn event(&mut self, event: Event) {
        if let Event::Warning(reason) = event {
            _ = self.0.warning(None, reason);
        }
    }

    fn approve(&mut self, question: Question) -> bool {
        console::ask(self.0, question)
    }
}

impl Inline {
    /// Puts the output of the inline commands into the text. Returns whether it has.
    pub(super) fn fill(
        &self,
        library: &Library,
        activation: &mut Activation,
        output: &mut Output,
    ) -> Result<bool, Failure> {
        if self.dry_run || library.host().is_predicted() || activation.commands.is_empty() {
            return Ok(false);
        }
        let environment = library.environment();
        let sandbox = self.sandbox.widen(Options::new(environment).sandbox, environment)?;
        let mut gate = Gate::new(library, Conversation::default(), sandbox)?;
        gate.permissions.activate(activation);
        gate.fill(library, activation, &mut Asker(output))?;
        Ok(true)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Who {
    User,
    Model,
}

/// The argument string. Of several words, those that the shell kept together are quoted again.
pub(super) fn argument_text(words: &[String]) -> String {
    let quoted = |word: &String| match word {
        _ if words.len() == 1 || (!word.is_empty() && !word.contains(char::is_whitespace)) => word.clone(),
        _ if word.contains(['"', '\\']) => format!("'{}'", word.replace('\'', r"'\''")),
        _ => format!("\"{word}\""),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

#[derive(Serialize)]
pub(super) struct Json<'a> {
    host: Host,
    name: &'a str,
    path: JsonPath<'a>,
    text: &'a str,
    #[serde(flatten)]
    effects: &'a Effects,
    commands: &'a [InlineCommand],
    commands_ran: bool,
    files: &'a [BundledFile],
    estimated_tokens: Tokens,
    left_out: &'a [Reason],
    problems: &'a [Problem],
}

#[derive(Serialize)]
struct Tokens {
    body: u64,
    files: u64,
}

impl Tokens {
    fn of(library: &Library, activation: &Activation) -> Self {
        let files = activation.files.iter().map(|file| file.bytes).sum();
        Self {
            body: library.estimate_tokens(activation.text.len() as u64),
            files: library.estimate_tokens(files),
        }
    }
}

impl<'a> Json<'a> {
    pub(super) fn new(library: &Library, activation: &'a Activation, commands_ran: bool) -> Self {
        Self {
            host: library.host(),
            name: &activation.name,
            path: JsonPath(&activation.path),
            text: &activation.text,
            effects: &activation.effects,
            commands: &activation.commands,
            commands_ran,
            files: &activation.files,
            estimated_tokens: Tokens::of(library, activation),
            left_out: &activation.left_out,
            problems: &activation.problems,
        }
    }
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let text = argument_text(&[arguments.first.as_slice(), &arguments.more].concat());
    context.for_each_host(output, |library, output| {
        let mut conversation =
            arguments.session_id.as_ref().map_or_else(Conversation::default, Conversation::new);
        let parent = arguments
            .from
            .as_deref()
            .map(|from| activate_either_way(library, &mut conversation, from))
            .transpose()?;
        let caller = match (&parent, arguments.caller) {
            (Some(parent), _) => Caller::Skill(&parent.name),
            (None, Who::User) => Caller::User,
            (None, Who::Model) => Caller::Model,
        };
        let (library, name) = context.locate(library, &arguments.skill, caller)?;
        let mut activation =
            library.activate(&mut conversation, Call::new(caller, &name).with_arguments(&text))?;
        let has_run = arguments.inline.fill(library, &mut activation, output)?;
        if output.is_json {
            return Ok(output.json(&Json::new(library, &activation, has_run))?);
        }
        output.verbatim(activation.text.as_bytes())?;
        Ok(report(library, &activation, has_run, output)?)
    })
}

pub(super) fn activate_either_way(
    library: &Library,
    conversation: &mut Conversation,
    skill: &str,
) -> Result<Activation, Reason> {
    match library.activate(conversation, Call::by_user(skill)) {
        Err(reason) if reason.rule == Rule::ModelOnly => {
            library.activate(conversation, Call::by_model(skill))
        }
        outcome => outcome,
    }
}

/// What comes with the text.
pub(super) fn report(
    library: &Library,
    activation: &Activation,
    has_run: bool,
    output: &mut Output,
) -> io::Result<()> {
    let (effects, tokens) = (&activation.effects, Tokens::of(library, activation));
    output.fact(
        library.host().id(),
        &format!("{}, an estimated {} tokens", activation.name, grouped(tokens.body)),
    )?;
    let files = some_of(activation.files.iter().map(|file| file.path.as_str()), 10);
    let hooks = effects
        .hooks
        .as_ref()
        .and_then(|hooks| hooks.as_mapping())
        .map(|hooks| some_of(hooks.entries.iter().map(|entry| entry.key.as_str()), 10));
    let facts = [
        ("pre-approved", effects.allowed_tools.join(", ")),
        ("refused", effects.disallowed_tools.join(", ")),
        ("model", effects.model.clone().unwrap_or_default()),
        ("effort", effects.effort.map(|effort| effort.to_string()).unwrap_or_default()),
        ("hooks", hooks.unwrap_or_default()),
        (
            "runs in a subagent",
            if effects.fork {
                effects.agent.clone().unwrap_or_else(|| "the default one".to_owned())
            } else {
                String::new()
            },
        ),
        (
            &format!(
                "{} on demand, an estimated {} tokens",
                counted(activation.files.len(), "file"),
                grouped(tokens.files)
            ),
            files,
        ),
    ];
    for (label, text) in facts.iter().filter(|(_, text)| !text.is_empty()) {
        output.fact(label, text)?;
    }
    for command in &activation.commands {
        let (state, text) = if has_run {
            ("run", command.command.as_str())
        } else {
            ("not run", &activation.text[command.span.clone()])
        };
        output.fact(&format!("inline command on line {}, {state}", command.line), text)?;
    }
    activation.problems.iter().try_for_each(|problem| output.problem(&activation.path, problem))?;
    activation.left_out.iter().try_for_each(|reason| output.warning(None, reason))
}
