//! `jeito find`: the skills that best match a prompt.

use std::cell::LazyCell;
use std::io::{self, BufRead, BufReader, Write};

use clap::Args;
use jeito_core::Library;
use jeito_route::{Match, Router, scan};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::{clip, one_line, some_of, width};
use crate::output::{BOLD, DIM, JsonPath, Output};

#[derive(Args)]
pub(crate) struct Arguments {
    /// What a user might ask; `-` reads a prompt a line from stdin
    #[arg(required = true)]
    prompt: Vec<String>,
    /// How many skills to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let prompt = arguments.prompt.join(" ");
    context.for_each_host(output, |library, output| {
        if prompt != "-" {
            return Ok(write(&prompt, &scan(library, &prompt, arguments.top), library, output)?);
        }
        let (mut input, mut line) = (BufReader::new(io::stdin()), Vec::new());
        let (router, mut is_first) = (LazyCell::new(|| Router::new(library)), true);
        let unreadable =
            |error| Failure::unusable(format!("cannot read the prompts: {error}"), "give one a line");
        while !output.is_closed() && input.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
            let text = String::from_utf8_lossy(&line);
            let prompt = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
            output.heading(&one_line(prompt))?;
            // An index pays only if more prompts follow.
            let is_alone = std::mem::take(&mut is_first) && input.buffer().is_empty();
            let matches = if is_alone {
                scan(library, prompt, arguments.top)
            } else {
                router.find(prompt, arguments.top)
            };
            write(prompt, &matches, library, output)?;
            // A program that waits for each answer must get it before it asks again.
            if input.buffer().is_empty() {
                output.stdout.flush()?;
            }
            line.clear();
        }
        Ok(())
    })
}

fn write(prompt: &str, matches: &[Match], library: &Library, output: &mut Output) -> io::Result<()> {
    let skills = matches.iter().map(|found| (&library.skills()[found.skill], found));
    if output.is_json {
        let rows = skills.map(|(skill, found)| {
            json!({ "name": skill.name, "path": JsonPath(&skill.path), "score": (f64::from(found.score) * 1e4).round() / 1e4, "words": found.words })
        });
        return output
            .json(&json!({ "host": library.host(), "prompt": prompt, "matches": rows.collect::<Vec<_>>() }));
    }
    if matches.is_empty() {
        return output.fact(library.host().id(), "no skill that the model is offered matches");
    }
    let (paint, column) =
        (output.paint, skills.clone().map(|(skill, _)| width(&one_line(&skill.name))).max().unwrap_or(0));
    let room = Output::columns().map_or(usize::MAX, |columns| columns.saturating_sub(column + 10).max(10));
    for (skill, found) in skills {
        let (name, mut words) = (one_line(&skill.name), some_of(found.words.iter().map(String::as_str), 8));
        if library.named(&skill.name).filter(|twin| twin.standing.is_offered()).nth(1).is_some() {
            words = format!("{words}  {}", output.place(&skill.path, None));
        }
        let (padding, score) = (column - width(&name), format!("{:6.2}", found.score));
        writeln!(
            output.stdout,
            "{}{:padding$}  {}  {}",
            paint.with(BOLD, &name),
            "",
            paint.with(DIM, score),
            clip(&one_line(&words), room)
        )?;
    }
    Ok(())
}
