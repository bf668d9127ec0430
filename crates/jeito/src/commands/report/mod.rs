//! `jeito report`: one self-contained page about the project's skills.

mod page;

use std::path::PathBuf;

use base64::Engine;
use clap::Args;
use minijinja::{Value, context};
use sha2::{Digest, Sha256};

use self::page::Page;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::output::text::{counted, grouped};

const SCRIPT: &str = include_str!("page.js");

#[derive(Args)]
pub(crate) struct Arguments {
    /// Where to write the page; `-` is stdout
    #[arg(long, short, value_name = "FILE", default_value = "jeito-report.html", value_parser = super::output_file())]
    output: PathBuf,
    /// Also name the skills from outside the project, such as your personal ones
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let page = Page::new(context, arguments.all, output)?;
    if arguments.output.as_os_str() == "-" {
        return Ok(if output.is_json {
            output.json(&page)
        } else {
            output.verbatim(html(&page).as_bytes())
        }?);
    }
    let path = context.environment.resolve(&arguments.output);
    let is_page = path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    if !is_page && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Err(Failure::unusable(
            format!("{} exists, and is no HTML page", path.display()),
            "give -o a name that ends in .html",
        ));
    }
    let unwritable = |error| {
        Failure::unusable(
            format!("cannot write {}: {error}", path.display()),
            "give -o a file in a folder that you may write to",
        )
    };
    jeito_core::replace_file(&path, html(&page).as_bytes()).map_err(unwritable)?;
    if output.is_json {
        output.json(&page)?;
    }
    Ok(output.fact(
        "wrote",
        &format!("{}, on {}", output.place(&path, None), counted(page.skills.len(), "skill")),
    )?)
}

fn html(page: &Page) -> String {
    let mut templates = minijinja::Environment::new();
    templates.add_filter("grouped", |number: u64| grouped(number));
    // The policy lets only this script run, should a skill's text ever escape its place.
    let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    let own = |text: &str| Value::from_safe_string(text.to_owned());
    let values = context! { page => minijinja::value::Serde(page), script => own(SCRIPT), style => own(include_str!("page.css")), script_hash => own(&script_hash) };
    // The name's ending switches on escaping.
    templates
        .render_named_str("page.html", include_str!("page.html"), values)
        .expect("the template fits the page")
}
