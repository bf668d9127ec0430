//! `jeito run`: one turn of the agent.

pub(crate) mod console;

use std::io::{self, Read};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jeito_agent::{Agent, Client, Error, Options, Stop, Summary};
use jeito_core::Effort;
use serde::Serialize;

use self::console::Console;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::{counted, grouped};
use crate::rule_flags::RuleFlags;
use crate::sandbox_flags::SandboxFlags;

/// More than any context window holds.
const LARGEST_PROMPT: u64 = 32 << 20;

#[derive(Args)]
pub(crate) struct Arguments {
    /// What to ask, or "/name arguments" to call a skill; `-` reads it from stdin
    #[arg(required = true)]
    prompt: Vec<String>,
    /// How hard the model thinks, where no skill says
    #[arg(long, ignore_case = true, value_parser = effort_parser())]
    effort: Option<Effort>,
    /// The most requests to the model, those of subagents included
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: u32,
    /// The longest reply, in tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

fn effort_parser() -> impl TypedValueParser<Value = Effort> {
    PossibleValuesParser::new(["low", "medium", "high", "xhigh", "max"])
        .try_map(|name| Effort::from_name(&name).ok_or("no such level"))
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum Last<'a> {
    End(&'a Summary),
    Error { message: &'a str, hint: &'a str },
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let summary = match turn(arguments, context, output) {
        Ok(summary) => summary,
        Err(failure) => {
            if let Some((message, hint)) = failure.words().filter(|_| output.is_json) {
                output.json(&Last::Error { message, hint })?;
            }
            return Err(failure);
        }
    };
    if output.is_json {
        output.json(&Last::End(&summary))?;
    }
    show_ledger(&summary, output)?;
    let (message, hint) = match summary.stop {
        Stop::Done => return Ok(()),
        Stop::MaxTurns => (
            format!("the model had not finished after {}", counted(summary.requests as usize, "request")),
            "allow more with --max-turns",
        ),
        Stop::MaxTokens => ("the reply was cut at its limit".to_owned(), "allow more with --max-tokens"),
        Stop::Refusal => ("the model declined".to_owned(), "reword the prompt, or choose another --model"),
        Stop::ContextFull => (
            "the conversation does not fit the model's context".to_owned(),
            "split the task, lower --budget, or choose a larger --model",
        ),
        _ => ("the model stopped without finishing".to_owned(), "try again"),
    };
    output.error(&message, hint)?;
    Err(Failure::Reported)
}

fn turn(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<Summary, Failure> {
    context.require_own_host("run")?;
    let environment = &context.environment;
    let prompt = match &arguments.prompt[..] {
        [dash] if dash == "-" => read_prompt()?,
        [call, words @ ..] if call.starts_with('/') => {
            format!("{call} {}", super::load::argument_text(words))
        }
        words => words.join(" "),
    };
    let prompt = prompt.trim();
    if prompt.is_empty() {
        return Err(Failure::unusable("the prompt is empty", "say what to do, or call a skill with /name"));
    }
    let client = Client::from_variables(&environment.variables, environment.model.as_deref())
        .map_err(|error| Failure::unusable(error.message, error.hint))?;
    let mut options = Options::new(environment);
    options.sandbox = arguments.sandbox.widen(options.sandbox, environment)?;
    (options.effort, options.max_requests, options.max_tokens) =
        (arguments.effort, arguments.max_turns, arguments.max_tokens);
    let mut agent =
        Agent::new(environment, client, options).map_err(|error| failure(error, Failure::from_reason))?;
    arguments.rules.add_to(agent.permissions())?;
    let mut console = Console::new(output);
    let outcome = agent.run(prompt, &mut console);
    console.finish()?;
    outcome.map_err(|error| failure(error, Failure::Refused))
}

fn read_prompt() -> Result<String, Failure> {
    let mut bytes = Vec::new();
    io::stdin().take(LARGEST_PROMPT + 1).read_to_end(&mut bytes).map_err(|error| {
        Failure::unusable(format!("cannot read the prompt: {error}"), "pipe it in, or give it as an argument")
    })?;
    if bytes.len() as u64 > LARGEST_PROMPT {
        let hint = "save the data in a file, and name that in the prompt";
        return Err(Failure::unusable("the prompt is over the limit of 32 MiB", hint));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Failure::unusable("the prompt is not UTF-8", "save it as UTF-8")),
    }
}

fn failure(error: Error, refusal: fn(jeito_core::Reason) -> Failure) -> Failure {
    match error {
        Error::Refused(reason) => refusal(reason),
        Error::Model(error) => Failure::unusable(error.message, error.hint),
    }
}

fn show_ledger(summary: &Summary, output: &mut Output) -> io::Result<()> {
    let Summary { ledger, usage, requests, .. } = summary;
    if ledger.up_front > 0 {
        let [catalog, bodies, files, total, up_front] =
            [ledger.catalog, ledger.bodies, ledger.files, ledger.total(), ledger.up_front].map(grouped);
        output.fact("skills, estimated tokens", &format!("catalog {catalog} + bodies {bodies} + files {files} = {total}, against {up_front} for everything up front"))?;
    }
    let [input, cached, written] =
        [usage.input + usage.cache_read + usage.cache_write, usage.cache_read, usage.output].map(grouped);
    output.fact(
        "model",
        &format!(
            "{}, {input} tokens in ({cached} from the cache), {written} out",
            counted(*requests as usize, "request")
        ),
    )
}
