//! The `jeito` command: arguments in, a command's output out. The rules are all in the library.

mod cli;
mod commands;
mod config;
mod context;
mod failure;
mod output;
mod rule_flags;
mod sandbox_flags;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::cli::{Cli, Command};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

fn main() -> ExitCode {
    let cli = Cli::try_parse();
    let is_hook =
        cli.as_ref().map_or_else(|_| cli::names_hook(), |cli| matches!(cli.command, Some(Command::Hook)));
    if !is_hook {
        return answer(cli.unwrap_or_else(|error| error.exit()));
    }
    // Status 2 would block the user's prompt, so a hook never fails, whatever happens.
    _ = std::panic::catch_unwind(AssertUnwindSafe(|| cli.map(answer).map_err(|error| error.print())));
    ExitCode::SUCCESS
}

fn answer(Cli { options, command }: Cli) -> ExitCode {
    let mut output = Output::new(options.json);
    let outcome = Context::new(options).and_then(|context| run(command, &context, &mut output));
    output.finish(outcome)
}

fn run(command: Option<Command>, context: &Context, output: &mut Output) -> Result<(), Failure> {
    match command.unwrap_or_else(|| Command::List(commands::list::Arguments::overview())) {
        Command::List(arguments) => commands::list::run(&arguments, context, output),
        Command::Why(arguments) => commands::why::run(&arguments, context, output),
        Command::Check(arguments) => commands::check::run(&arguments, context, output),
        Command::Report(arguments) => commands::report::run(&arguments, context, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jeito", &mut script);
            Ok(output.verbatim(&script)?)
        }
        Command::Audit(arguments) => commands::audit::run(&arguments, context, output),
        Command::Explain(arguments) => commands::explain::run(&arguments, output),
        Command::New(arguments) => commands::new::run(&arguments, context, output),
        Command::Pack(arguments) => commands::pack::run(&arguments, context, output),
        Command::Push(arguments) => commands::push::run(&arguments, context, output),
        Command::Catalog(arguments) => commands::catalog::run(&arguments, context, output),
        Command::Load(arguments) => commands::load::run(&arguments, context, output),
        Command::Read(arguments) => commands::read::run(&arguments, context, output),
        Command::Preload(arguments) => commands::preload::run(&arguments, context, output),
        Command::Test(arguments) => commands::test::run(&arguments, context, output),
        Command::Find(arguments) => commands::find::run(&arguments, context, output),
        Command::Serve(arguments) => commands::serve::run(&arguments, context, output),
        Command::Hook => commands::hook::run(context, output),
        Command::Add(arguments) => commands::install::add::run(&arguments, context, output),
        Command::Update(arguments) => commands::install::update::run(&arguments, context, output),
        Command::Sync(arguments) => commands::install::sync::run(&arguments, context, output),
        Command::Remove(arguments) => commands::install::remove::run(&arguments, context, output),
        Command::Marketplace(arguments) => commands::marketplace::run(&arguments, context, output),
        Command::Can(arguments) => commands::can::run(&arguments, context, output),
        Command::Run(arguments) => commands::run::run(&arguments, context, output),
        Command::Exec(arguments) => commands::exec::run(&arguments, context, output),
        Command::Trust(arguments) => commands::trust::run(&arguments, context, output),
    }
}
