//! `jeito exec`: run a skill's script in the sandbox.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Args;
use jeito_agent::Gate;
use jeito_core::{Caller, Conversation};
use jeito_sandbox::{Error, Job, Outcome, Policy, Stream};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;
use crate::sandbox_flags::SandboxFlags;

const LARGEST_SAVED_OUTPUT: usize = 64 << 20;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's name or path, the script's path within it, and the script's arguments.
    /// Options go before these
    #[arg(value_names = ["SKILL", "SCRIPT"], required = true, num_args = 2.., trailing_var_arg = true)]
    words: Vec<OsString>,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let [skill, script, rest @ ..] = &arguments.words[..] else { unreachable!("clap requires two") };
    let (skill, script) = (skill.to_string_lossy(), script.to_string_lossy());
    if script.starts_with("--") {
        return Err(Failure::unusable(
            format!("`{script}` stands where the script belongs"),
            "put options before the skill's name",
        ));
    }
    let mut sandbox = jeito_agent::sandbox(&context.environment);
    // Output that is saved is data, which a cut would damage.
    let is_saved = !output.is_json && Path::new("/dev/stdout").is_file();
    if is_saved {
        sandbox.limits.output_bytes = LARGEST_SAVED_OUTPUT;
    }
    let sandbox = arguments.sandbox.widen(sandbox, &context.environment)?;
    // Status 1 would pass for the script's own.
    let prepare = || {
        let (library, name) = context.locate(context.own_library("exec")?, &skill, Caller::User)?;
        let gate = Gate::new(library, Conversation::default(), sandbox)?;
        gate.permissions.fault.clone().map_or(Ok(()), Err)?;
        Ok(gate.script(library, library.find(&name, Caller::User)?, &script, rest)?)
    };
    let (policy, job) = prepare().map_err(|failure| match failure {
        Failure::Refused(reason) => Failure::from_reason(reason),
        other => other,
    })?;
    let job = if io::stdin().is_terminal() { job } else { job.with_inherited_input() };
    let outcome = if output.is_json { policy.run(&job) } else { run_in_view(&policy, job, output)? };
    let outcome = outcome.map_err(|error| Failure::unusable(error.message, error.hint))?;
    let (remarks, status) = (jeito_agent::remarks(&outcome, &policy), outcome.end.status());
    if output.is_json {
        let (stdout, stderr) =
            (String::from_utf8_lossy(&outcome.stdout), String::from_utf8_lossy(&outcome.stderr));
        output.json(&json!({ "status": status, "stdout": stdout, "stderr": stderr, "cut": outcome.is_cut, "remarks": remarks }))?;
    }
    remarks.iter().try_for_each(|remark| output.warning(None, remark))?;
    match status {
        0 if is_saved && outcome.is_cut => Err(Failure::unusable(
            "the saved output is incomplete",
            "raise --max-output, or let the script --write it",
        )),
        0 => Ok(()),
        status => Err(Failure::Status(u8::try_from(status).unwrap_or(u8::MAX))),
    }
}

/// Runs the job, and passes on each line of its output as it comes.
fn run_in_view(policy: &Policy, job: Job, output: &mut Output) -> io::Result<Result<Outcome, Error>> {
    let (listener, pieces) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        let running = scope.spawn(move || policy.run(&job.with_listener(listener)));
        let (mut waiting, mut shown) = ([Vec::new(), Vec::new()], [0, 0]);
        for (stream, piece) in pieces {
            let at = usize::from(stream == Stream::Errors);
            let (lines, rest) =
                piece.split_at(piece.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
            if !lines.is_empty() {
                waiting[at].extend(lines);
                output.relay(stream, &waiting[at])?;
                shown[at] += waiting[at].drain(..).len();
            }
            waiting[at].extend(rest);
        }
        let outcome = running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let Ok(outcome) = &outcome {
            output.relay(Stream::Out, &outcome.stdout[shown[0]..])?;
            output.relay(Stream::Errors, &outcome.stderr[shown[1]..])?;
        }
        Ok(outcome)
    })
}
