//! The commands, and the options that all of them take.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use jeito_core::Host;

use crate::commands::{
    audit, can, catalog, check, exec, explain, find, install, list, load, marketplace, new, pack, preload,
    push, read, report, run, serve, test, trust, why,
};

/// See what each agent's model receives from your skills and why; test, vet, install and run them.
#[derive(Parser)]
#[command(version, after_help = "Without a command, jeito lists the skills.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show every skill against every host: its state, its cost and its use
    #[command(alias = "ls")]
    List(list::Arguments),
    /// Follow one skill from the disk to each host's model, to the step where it stops
    Why(why::Arguments),
    /// Find what keeps skills from working, and fix it
    #[command(alias = "lint")]
    Check(check::Arguments),
    /// Test whether skills fire on their labelled prompts, and fail on a regression
    Test(test::Arguments),
    /// Write one HTML page about the skills, to attach to a pull request
    Report(report::Arguments),
    /// List what skills can do to this machine, and what in them deserves a look
    Audit(audit::Arguments),
    /// Explain a rule
    Explain(explain::Arguments),
    /// Start a new skill
    New(new::Arguments),
    /// Make a skill's zip for claude.ai or the Claude API, or give every reason against it
    Pack(pack::Arguments),
    /// Upload the skills that have changed to the Claude API
    Push(push::Arguments),
    /// Print level 1: the names and descriptions that the model always sees
    Catalog(catalog::Arguments),
    /// Print level 2: what the model receives when a skill is called
    Load(load::Arguments),
    /// Print level 3: a file bundled with a skill
    Read(read::Arguments),
    /// Print the skills that a subagent starts with
    Preload(preload::Arguments),
    /// Say whether a tool call is allowed, asks or is denied, and by which rule
    Can(can::Arguments),
    /// Give a prompt to a model that has the skills, under the permissions and in the sandbox
    Run(run::Arguments),
    /// Run a skill's script in the sandbox
    Exec(exec::Arguments),
    /// Accept the project's grants, hooks, inline commands and audit suppressions as they are now
    Trust(trust::Arguments),
    /// Give the skills to any agent, as an MCP server
    Serve(serve::Arguments),
    /// Rank the skills for a prompt
    #[command(alias = "search")]
    Find(find::Arguments),
    /// As a Claude Code hook, give the model the dropped descriptions that match the prompt
    Hook,
    /// Vet and install skills from a repository, a folder, an archive or a marketplace
    #[command(alias = "install")]
    Add(install::add::Arguments),
    /// Take upstream's changes, show new powers, and keep your edits
    Update(install::update::Arguments),
    /// Install what jeito.lock lists, and link your own skills for every host
    Sync(install::sync::Arguments),
    /// Remove installed skills
    #[command(alias = "uninstall")]
    Remove(install::remove::Arguments),
    /// Add, list or remove marketplaces, or publish one
    #[command(subcommand)]
    Marketplace(marketplace::Arguments),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Options {
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub(crate) directory: Option<PathBuf>,
    /// Whose rules to apply; may be repeated [default: the agents in use; where skills are loaded or run, jeito]
    #[arg(long = "host", value_name = "ID", global = true, value_delimiter = ',', value_parser = host_parser())]
    pub(crate) hosts: Vec<Host>,
    /// The model, which sets the catalog's budget [default: the host's setting]
    #[arg(long, global = true)]
    pub(crate) model: Option<String>,
    /// The catalog's size, in place of the one that follows from the model
    #[arg(long, value_name = "CHARACTERS", global = true)]
    pub(crate) budget: Option<usize>,
    /// Also take the skills of the project in DIR
    #[arg(long = "add-dir", value_name = "DIR", global = true)]
    pub(crate) added_dirs: Vec<PathBuf>,
    /// Also take the plugin in DIR
    #[arg(long = "plugin-dir", value_name = "DIR", global = true)]
    pub(crate) plugin_dirs: Vec<PathBuf>,
    /// Take the skills at any depth under DIR, in place of discovery
    #[arg(long = "skills", value_name = "DIR", global = true, conflicts_with_all = ["added_dirs", "plugin_dirs"])]
    pub(crate) skill_dirs: Vec<PathBuf>,
    /// Suppose that the agent has opened FILE, which wakes the skills that wait for it
    #[arg(long = "touch", value_name = "FILE", global = true)]
    pub(crate) touched: Vec<PathBuf>,
    /// Trust the project's grants, hooks and inline commands for this call
    #[arg(long, global = true)]
    pub(crate) trust: bool,
    /// Answer ordinary questions with yes. It never approves a tool call, trust, new powers or a high finding
    #[arg(long, short, global = true)]
    pub(crate) yes: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// Whether a command line that cannot be parsed was meant for `hook`.
pub(crate) fn names_hook() -> bool {
    let mut words = std::env::args_os().skip(1).filter_map(|word| word.into_string().ok());
    words.find(|word| Command::has_subcommand(word)).is_some_and(|command| command == "hook")
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.iter().map(|host| host.id())).try_map(|id| id.parse::<Host>())
}
