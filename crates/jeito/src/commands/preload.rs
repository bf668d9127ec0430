//! `jeito preload`: the skills that an agent file puts into its subagent's starting context.

use clap::Args;
use jeito_core::{Conversation, Reason};
use serde_json::json;

use super::load;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{JsonPath, Output};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The `name` in the agent's file; for a plugin's agent, `plugin:name`
    agent: String,
    #[command(flatten)]
    inline: load::Inline,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    context.for_each_host(output, |library, output| {
        let mut preload = library.preload(&mut Conversation::default(), &arguments.agent)?;
        let have_run = preload.skills.iter_mut().map(|skill| arguments.inline.fill(library, skill, output));
        let have_run = have_run.collect::<Result<Vec<_>, _>>()?;
        let skills = preload.skills.iter().zip(have_run);
        if output.is_json {
            let skills: Vec<_> = skills.map(|(skill, has_run)| load::Json::new(library, skill, has_run)).collect();
            let skipped = |(name, reason): &(String, Reason)| json!({ "name": name, "rule": reason.rule, "message": reason.message, "hint": reason.hint });
            let skipped: Vec<_> = preload.skipped.iter().map(skipped).collect();
            let path = JsonPath(&preload.path);
            return Ok(output.json(&json!({ "host": library.host(), "path": path, "prompt": preload.prompt, "skills": skills, "skipped": skipped }))?);
        }
        let texts: Vec<&str> = preload.skills.iter().map(|activation| activation.text.as_str()).collect();
        output.verbatim(texts.join("\n").as_bytes())?;
        for (skill, has_run) in skills {
            load::report(library, skill, has_run, output)?;
        }
        for (name, reason) in &preload.skipped {
            output.warning(Some(format!("`{name}` is not preloaded")), reason)?;
        }
        if preload.skills.is_empty() && preload.skipped.is_empty() {
            output.fact(library.host().id(), &format!("{} names no skills", output.place(&preload.path, None)))?;
        }
        Ok(())
    })
}
