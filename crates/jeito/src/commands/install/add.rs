//! `jeito add`: install skills from a source.

use std::io::{self, Write};

use clap::Args;
use jeito_share::{Addition, Offer, Source};
use serde_json::json;

use super::{Consent, Mode, Scope, carry_out, hosts_for};
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{clip, counted, one_line, width};
use crate::output::{BOLD, DIM, Output};

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct Arguments {
    #[arg(help = "owner/repo[/path][@skill][#ref], a git URL, a folder, a zip file, or plugin@marketplace")]
    source: String,
    /// Take this skill, by name or path; may be repeated
    #[arg(long = "skill", short, value_name = "NAME", value_delimiter = ',')]
    skills: Vec<String>,
    /// Take every skill
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// Only list what the source has
    #[arg(long, short)]
    list: bool,
    /// Install the one skill under another name
    #[arg(long = "as", value_name = "NAME", conflicts_with = "all")]
    name: Option<String>,
    /// Copy into a host's own folder, instead of linking
    #[arg(long)]
    copy: bool,
    /// Move a skill that is installed from another source to this one, and keep your edits
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    consent: Consent,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let source = Source::parse(&arguments.source, &context.environment)?;
    let mut offer = output.while_waiting("fetching", || Offer::fetch(&source, &context.environment))?;
    if !offer.other_parts.is_empty() {
        output.fact("not installed, since they are not skills", &offer.other_parts.join(", "))?;
    }
    if arguments.list {
        return Ok(list(&offer, output)?);
    }
    let mut wanted: Vec<String> = arguments.skills.iter().chain(&source.skill).cloned().collect();
    let all: Vec<usize> =
        (0..offer.candidates.len()).filter(|&at| !offer.candidates[at].is_duplicate).collect();
    if wanted.is_empty() && !arguments.all && all.len() > 1 && !source.is_plugin() {
        list(&offer, output)?;
        let answer = output.ask("Which of them? Give names, or `all`:")?.unwrap_or_default();
        wanted.extend(answer.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_owned));
        if wanted.is_empty() {
            return Err(Failure::unusable(
                format!("the source has {}", counted(all.len(), "skill")),
                "choose with --skill NAME, or pass --all",
            ));
        }
        wanted.retain(|word| word != "all");
    }
    let mut positions = if wanted.is_empty() {
        all
    } else {
        wanted.iter().map(|name| offer.position(name)).collect::<Result<_, _>>()?
    };
    positions.sort_unstable();
    positions.dedup();
    if arguments.name.is_some() && positions.len() > 1 {
        return Err(Failure::unusable(
            "--as names one skill, and several are chosen",
            "choose one with --skill NAME",
        ));
    }
    let mut site = arguments.scope.open(context, output)?;
    let addition = Addition {
        hosts: hosts_for(&site, context)?,
        copies: arguments.copy,
        name: arguments.name.clone(),
        replaces: arguments.replace,
    };
    let plan =
        output.while_waiting("reading and auditing", || site.plan_add(&mut offer, &positions, &addition));
    carry_out(&mut site, plan, &arguments.consent, arguments.scope.mode(Mode::Confirm), context, output)
}

fn list(offer: &Offer, output: &mut Output) -> io::Result<()> {
    if output.is_json {
        let skills = offer.candidates.iter().map(|it| {
            json!({
                "name": it.name,
                "path": it.path,
                "description": it.description,
                "duplicate": it.is_duplicate,
                "fault": it.fault,
            })
        });
        return output
            .json(&json!({ "skills": skills.collect::<Vec<_>>(), "not_installed": offer.other_parts }));
    }
    let (paint, column) =
        (output.paint, offer.candidates.iter().map(|it| width(&it.name)).max().unwrap_or(0));
    let room = Output::columns().map_or(120, |columns| columns.saturating_sub(column + 2).max(20));
    for candidate in &offer.candidates {
        let text = match &candidate.fault {
            Some(fault) => format!("cannot be installed: {}", fault.message),
            None if candidate.is_duplicate => {
                format!("another of this name; choose it with --skill {}", candidate.path)
            }
            None => candidate.description.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        writeln!(
            output.stdout,
            "{}  {}",
            paint.with(BOLD, format_args!("{:column$}", candidate.name)),
            paint.with(DIM, clip(&one_line(&text), room))
        )?;
    }
    Ok(())
}
