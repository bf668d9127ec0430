//! `jeito trust`: show what a project's files ask for, and record that the user accepts it.

use std::io::{self, Write};

use clap::Args;
use jeito_core::Trust;
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{counted, one_line};
use crate::output::{BOLD, DIM, JsonPath, Output, WARN};

#[derive(Args)]
pub(crate) struct Arguments {
    /// Only show what the project asks for; fails if that is not all trusted
    #[arg(long)]
    list: bool,
    /// Forget that the project was trusted
    #[arg(long, conflicts_with = "list")]
    revoke: bool,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let library = context.own_library("trust")?;
    if arguments.revoke {
        library.revoke_trust().map_err(Failure::from_reason)?;
    }
    let trust = super::audit::suppress::trust(library)?;
    if !output.is_json && !arguments.revoke {
        show(&trust, output)?;
    }
    let accepts = !arguments.list
        && !arguments.revoke
        && !trust.holds()
        && (trust.claims.is_empty() || output.confirm("Trust them?")?.unwrap_or(true));
    if accepts {
        library.accept(&trust).map_err(Failure::from_reason)?;
    }
    let is_trusted = accepts || trust.holds();
    if output.is_json {
        let files = trust.claims.iter().map(|claim| json!({ "path": JsonPath(&claim.path), "accepted": accepts || claim.is_accepted, "powers": claim.powers }));
        output.json(&json!({ "project": JsonPath(&trust.project), "trusted": is_trusted, "files": files.collect::<Vec<_>>() }))?;
    } else {
        let (project, powers) =
            (output.place(&trust.project, None), trust.claims.iter().map(|claim| claim.powers.len()).sum());
        let state = if is_trusted { "is trusted until one of them changes" } else { "is not trusted" };
        writeln!(output.stdout, "{project} asks for {}, and {state}.", counted(powers, "power"))?;
    }
    if is_trusted || arguments.revoke { Ok(()) } else { Err(Failure::Reported) }
}

fn show(trust: &Trust, output: &mut Output) -> io::Result<()> {
    let paint = output.paint;
    for claim in &trust.claims {
        let change = match claim.is_accepted {
            false if claim.powers.is_empty() => "  its rules and hooks are gone",
            false if trust.is_known => "  new or changed",
            _ => "",
        };
        writeln!(
            output.stdout,
            "{}{}",
            paint.with(BOLD, output.place(&claim.path, None)),
            paint.with(WARN, change)
        )?;
        for power in &claim.powers {
            writeln!(
                output.stdout,
                "  {}{}",
                paint.with(DIM, format_args!("{:16}", power.kind)),
                one_line(&power.text)
            )?;
        }
    }
    Ok(())
}
