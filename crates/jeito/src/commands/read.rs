//! `jeito read`: level 3, a bundled file.

use std::path::PathBuf;

use clap::Args;
use jeito_core::Caller;
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::grouped;
use crate::output::{JsonPath, Output};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's name or path
    skill: String,
    /// The file's path within the skill
    file: PathBuf,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    context.for_each_host(output, |library, output| {
        let (library, name) = context.locate(library, &arguments.skill, Caller::User)?;
        let skill = library.find(&name, Caller::User)?;
        let bytes = skill.read(&arguments.file)?;
        let tokens = library.estimate_tokens(bytes.len() as u64);
        if output.is_json {
            let path = skill.dir().unwrap_or(&skill.path).join(&arguments.file);
            return Ok(output.json(&json!({
                "host": library.host(),
                "name": skill.name,
                "path": JsonPath(&path),
                "bytes": bytes.len(),
                "text": str::from_utf8(&bytes).ok(),
                "estimated_tokens": tokens,
            }))?);
        }
        output.verbatim(&bytes)?;
        Ok(output.fact(
            library.host().id(),
            &format!("{}, an estimated {} tokens", arguments.file.display(), grouped(tokens)),
        )?)
    })
}
