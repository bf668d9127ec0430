//! The `jeito` command: arguments in, a command's output out. The rules are all in the library.

mod cli;
mod commands;
mod config;
mod context;
mod failure;
mod output;
mod rule_flags;
mod sandbox_flags;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

fn main() -> ExitCode {
    let Cli { options, command } = Cli::parse();
    let mut output = Output::new(options.json);
    let outcome = Context::new(options).and_then(|context| run(command, &context, &mut output));
    output.finish(outcome)
}

fn run(command: Option<Command>, context: &Context, output: &mut Output) -> Result<(), Failure> {
    match command.unwrap_or_else(|| Command::List(commands::list::Arguments::overview())) {
        Command::List(arguments) => commands::list::run(&arguments, context, output),
        Command::Why(arguments) => commands::why::run(&arguments, context, output),
        Command::Check(arguments) => commands::check::run(&arguments, context, output),
        Command::Explain(arguments) => commands::explain::run(&arguments, output),
        Command::New(arguments) => commands::new::run(&arguments, context, output),
        Command::Catalog(arguments) => commands::catalog::run(&arguments, context, output),
        Command::Load(arguments) => commands::load::run(&arguments, context, output),
        Command::Read(arguments) => commands::read::run(&arguments, context, output),
        Command::Preload(arguments) => commands::preload::run(&arguments, context, output),
        Command::Can(arguments) => commands::can::run(&arguments, context, output),
        Command::Run(arguments) => commands::run::run(&arguments, context, output),
        Command::Exec(arguments) => commands::exec::run(&arguments, context, output),
        Command::Trust(arguments) => commands::trust::run(&arguments, context, output),
    }
}
