//! `jeito marketplace`: the sources that `plugin@marketplace` can name, and a manifest of one's own.

use std::io::Write;
use std::path::PathBuf;

use clap::Subcommand;
use jeito_share::{Marketplaces, Source, init_marketplace};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{counted, one_line, some_of};
use crate::output::{BOLD, JsonPath, Output};

#[derive(Subcommand)]
pub(crate) enum Arguments {
    /// Add a marketplace, or refresh its list of plugins
    Add {
        /// owner/repo[#ref], a git URL or a folder
        source: String,
    },
    /// Show the marketplaces and their plugins
    List,
    /// Forget a marketplace; its skills stay installed
    Remove {
        /// Its name
        name: String,
    },
    /// Write the manifest that publishes a folder of skills to Claude Code, Codex and Copilot
    Init {
        /// The root of the repository
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// The name of the marketplace and of its plugin [default: the folder's]
        #[arg(long)]
        name: Option<String>,
        /// Who keeps it [default: its name]
        #[arg(long)]
        owner: Option<String>,
    },
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let environment = &context.environment;
    let only = match arguments {
        Arguments::Add { source } => {
            let source = Source::parse(source, environment)?;
            Some(output.while_waiting("fetching", || Marketplaces::add(&source, environment))?)
        }
        Arguments::Remove { name } => {
            Marketplaces::remove(name, environment)?;
            output.fact("removed", name)?;
            None
        }
        Arguments::List => None,
        Arguments::Init { dir, name, owner } => {
            let (path, manifest) =
                init_marketplace(&environment.resolve(dir), name.as_deref(), owner.as_deref(), environment)?;
            if output.is_json {
                return Ok(output.json(&json!({ "path": JsonPath(&path), "manifest": manifest }))?);
            }
            let next =
                "others run `jeito marketplace add OWNER/REPO`, or their agent's `plugin marketplace add`";
            return Ok(output.paragraph(0, &format!("Wrote {}. Once it is pushed, {next}.", path.display()))?);
        }
    };
    let known = Marketplaces::read(environment).map_err(Failure::from_reason)?;
    let shown: Vec<_> =
        known.list().filter(|(name, ..)| only.as_ref().is_none_or(|only| only == name)).collect();
    if output.is_json {
        let rows = shown.iter().map(
            |(name, source, plugins)| json!({ "name": name, "source": source.shown(), "plugins": plugins }),
        );
        return Ok(output.json(&json!({ "marketplaces": rows.collect::<Vec<_>>() }))?);
    }
    for (name, source, plugins) in &shown {
        let source = output.brief(&source.shown());
        writeln!(output.stdout, "{}  {source}", output.paint.with(BOLD, one_line(name)))?;
        output.paragraph(
            2,
            &format!(
                "{}: {}",
                counted(plugins.len(), "plugin"),
                some_of(plugins.iter().map(String::as_str), 50)
            ),
        )?;
    }
    let next = if shown.is_empty() {
        "there is no marketplace; add one with `jeito marketplace add SOURCE`"
    } else {
        "`jeito add PLUGIN@MARKETPLACE`"
    };
    Ok(output.fact("next", next)?)
}
