//! The sandbox's policy for a conversation, and its outcomes in words.

use std::path::PathBuf;

use jeito_core::{Environment, Host, Library, Permissions, Reason, Rule};
use jeito_sandbox::{End, Limits, Outcome, Policy};

/// The default policy: no network, no variables, and no writing. Widen its fields as the user asks.
pub fn sandbox(environment: &Environment) -> Policy {
    let mut policy = Policy::new(&environment.working_dir);
    policy.home = environment.home();
    policy.typed_dir = environment.variables.get("PWD").map(PathBuf::from).filter(|dir| dir.is_absolute());
    if let Some(path) = environment.variables.get("PATH") {
        policy.search_path.clone_from(path);
    }
    policy.protected_names = Host::protected_names().map(PathBuf::from).collect();
    policy.withheld_variables = environment.variables.keys().cloned().collect();
    policy
}

/// `base`, with the active skills readable and the deny rules in force.
pub(crate) fn under(base: &Policy, library: &Library, permissions: &Permissions, may_write: bool) -> Policy {
    let mut policy = base.clone();
    policy.read.extend(
        permissions.readable().iter().filter(|path| path.exists() && !base.read.contains(path)).cloned(),
    );
    policy.write.extend(may_write.then(|| base.working_dir.clone()));
    if !policy.write.is_empty() {
        policy.protected_paths.extend(library.protected_paths(permissions));
    }
    let readable = std::iter::once(&base.working_dir).chain(&policy.read).cloned().collect();
    policy.hidden.extend(permissions.restricted_under("Read", readable));
    policy.protected_paths.extend(permissions.restricted_under("Edit", policy.write.clone()));
    let project = base.working_dir.display().to_string();
    policy.variables.entry("CLAUDE_PROJECT_DIR".to_owned()).or_insert(project);
    policy
}

/// What the sandbox did to a job, each with the flag that would change it.
pub fn remarks(outcome: &Outcome, policy: &Policy) -> Vec<Reason> {
    let remark = |message: String, hint: &str| Reason::new(Rule::Sandboxed, message, hint.to_owned());
    let limits = policy.limits;
    let end = match outcome.end {
        End::TimedOut => Some(remark(
            format!("it was stopped after {} s", limits.time.as_secs_f64()),
            "allow more with --timeout SECONDS",
        )),
        End::OutOfMemory => Some(remark(
            format!("it was stopped at {} MiB of memory", limits.memory_bytes >> 20),
            "allow more with --memory MIB",
        )),
        End::TooManyTasks => Some(remark(
            format!("it was stopped at {} processes and threads", Limits::TASKS),
            "have it start fewer at once",
        )),
        End::Exited(_) | End::Signalled(_) => None,
    };
    let cut = outcome.is_cut.then(|| {
        remark(
            format!("its output was cut to {} bytes", limits.output_bytes),
            "keep more with --max-output BYTES",
        )
    });
    let blocked = outcome
        .blocked
        .iter()
        .map(|blocked| remark(format!("the sandbox blocked {blocked}"), &blocked.remedy()));
    end.into_iter().chain(cut).chain(blocked).collect()
}
