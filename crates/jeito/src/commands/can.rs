//! `jeito can`: whether a tool call would run, ask or be refused, and by which rule. It runs nothing.

use std::io::Write;

use clap::Args;
use jeito_core::{Caller, Conversation, Decision, Host, ToolCall, Verdict};
use serde::Serialize;

use super::load::activate_either_way;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{BAD, GOOD, Output, WARN};
use crate::rule_flags::RuleFlags;

#[derive(Args)]
#[command(allow_missing_positional = true)]
pub(crate) struct Arguments {
    /// The active skill's name or path; without one, only the settings count
    skill: Option<String>,
    /// The call, such as 'Bash(git push)', 'Edit(src/main.rs)' or 'Skill(deploy)'
    #[arg(value_name = "TOOL(INPUT)")]
    call: String,
    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Serialize)]
struct Json<'a> {
    host: Host,
    #[serde(flatten)]
    decision: &'a Decision,
    hooks: Vec<&'a str>,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let call = ToolCall::parse(&arguments.call)
        .filter(|call| call.tool.starts_with(char::is_uppercase) || call.tool.contains("__"));
    let call = call.ok_or_else(|| {
        Failure::unusable(
            format!("`{}` is not a tool call", arguments.call),
            "write it as 'Tool(input)', such as 'Bash(git push)'",
        )
    })?;
    context.for_each_host(output, |library, output| {
        let located = arguments
            .skill
            .as_deref()
            .map(|skill| context.locate(library, skill, Caller::User))
            .transpose()?;
        let library = located.as_ref().map_or(library, |&(library, _)| library);
        let (mut permissions, mut conversation) =
            (library.permissions().map_err(Failure::from_reason)?, Conversation::default());
        arguments.rules.add_to(&mut permissions)?;
        if let Some((_, name)) = &located {
            let mut activation = activate_either_way(library, &mut conversation, name)?;
            permissions.activate(&activation);
            permissions.left_out.append(&mut activation.left_out);
        }
        let decision = library.decide(&permissions, &conversation, call);
        let hooks =
            permissions.hooks.iter().filter(|hook| hook.sees(call.tool) && decision.verdict != Verdict::Deny);
        if output.is_json {
            output.json(&Json {
                host: library.host(),
                decision: &decision,
                hooks: hooks.clone().map(|hook| hook.command.as_str()).collect(),
            })?;
        } else {
            let style = match decision.verdict {
                Verdict::Allow => GOOD,
                Verdict::Ask => WARN,
                Verdict::Deny => BAD,
            };
            let cause = output.brief(&format!("{}: {}", decision.rule, decision.message));
            writeln!(output.stdout, "{} {cause}", output.paint.with(style, decision.verdict.name()))?;
        }
        for hook in hooks {
            output.fact(
                "a hook can still block it",
                &output.brief(&format!("`{}` of {}", hook.command, hook.source)),
            )?;
        }
        permissions.left_out.iter().try_for_each(|reason| output.warning(None, reason))?;
        if decision.verdict == Verdict::Allow { Ok(()) } else { Err(Failure::Reported) }
    })
}
