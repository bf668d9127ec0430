//! The flags that widen the sandbox. Nothing else does: no file and no variable.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use jeito_core::Environment;
use jeito_sandbox::Policy;

use crate::failure::Failure;

#[derive(Args)]
#[command(next_help_heading = "Sandbox")]
pub(crate) struct SandboxFlags {
    /// Also let commands read this file or folder
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// Let commands write in this folder
    #[arg(long, value_name = "DIR")]
    write: Vec<PathBuf>,
    /// Let commands use the network
    #[arg(long)]
    net: bool,
    /// Pass on a variable, or set one
    #[arg(long = "env", value_name = "NAME[=VALUE]")]
    variables: Vec<String>,
    /// Stop a command after this long [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop a command that uses more memory [default: 2048]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Cut a command's output past this size [default: 1048576; into a file, 67108864; for a model, 30000]
    #[arg(long, value_name = "BYTES")]
    max_output: Option<usize>,
    /// Run commands with all of your own access to files and the network
    #[arg(long)]
    no_sandbox: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=31_536_000.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds, above 0 and up to a year")
}

impl SandboxFlags {
    pub(crate) fn widen(&self, mut policy: Policy, environment: &Environment) -> Result<Policy, Failure> {
        for path in &self.read {
            let missing = |error| {
                Failure::unusable(
                    format!("cannot use {}: {error}", path.display()),
                    "give --read a file or folder that exists",
                )
            };
            policy.read.push(environment.resolve(path).canonicalize().map_err(missing)?);
        }
        policy.write.extend(self.write.iter().map(|dir| environment.resolve(dir)));
        for variable in &self.variables {
            let (name, value) = assignment(variable, environment)?;
            policy.variables.insert(name.to_owned(), value.to_owned());
        }
        let limits = &mut policy.limits;
        limits.time = self.timeout.unwrap_or(limits.time);
        limits.memory_bytes = self.memory.map_or(limits.memory_bytes, |mebibytes| u64::from(mebibytes) << 20);
        limits.output_bytes = self.max_output.unwrap_or(limits.output_bytes);
        Ok(Policy { network: self.net, is_confined: !self.no_sandbox, ..policy })
    }
}

/// The name and value that `--env NAME[=VALUE]` gives.
fn assignment<'a>(text: &'a str, environment: &'a Environment) -> Result<(&'a str, &'a str), Failure> {
    if let Some(given) = text.split_once('=').filter(|(name, _)| !name.is_empty()) {
        return Ok(given);
    }
    if jeito_agent::SECRET_VARIABLES.contains(&text) {
        let hint = format!("give the script a key of its own, as --env {text}=VALUE");
        return Err(Failure::unusable(format!("{text} is a model's key, which is not passed on"), hint));
    }
    let value = environment.variables.get(text).ok_or_else(|| {
        let name = text.split('=').next().unwrap_or_default();
        Failure::unusable(
            format!("there is no variable `{name}` to pass on"),
            "export it, or write --env NAME=VALUE",
        )
    })?;
    Ok((text, value))
}
