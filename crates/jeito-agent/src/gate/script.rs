//! Running a skill's script, and telling the model how a job went.

use std::ffi::OsString;
use std::path::PathBuf;

use jeito_core::{Decision, Library, Reason, Skill, ToolCall, Verdict};
use jeito_sandbox::{Job, Policy, shell_word};
use serde_json::json;

use super::{Gate, refusal, run};
use crate::Frontend;
use crate::confine::{self, remarks};
use crate::event::warn;

impl Gate {
    /// Level 3: the job that runs a skill's script, and the sandbox for it. Nothing is decided or run here.
    pub fn script(
        &self,
        library: &Library,
        skill: &Skill,
        script: &str,
        arguments: &[OsString],
    ) -> Result<(Policy, Job), Reason> {
        let path = skill.locate(script)?;
        let mut permissions = self.permissions.clone();
        let root = skill.plugin.as_ref().map(|plugin| plugin.root.as_path());
        permissions.let_read(&path);
        skill.dir().into_iter().chain(root).for_each(|dir| permissions.let_read_skill(dir));
        let mut policy = confine::under(&self.sandbox, library, &permissions, false);
        policy.scripts.extend(skill.dir().into_iter().chain(root).map(PathBuf::from));
        for (name, dir) in [("CLAUDE_SKILL_DIR", skill.dir()), ("CLAUDE_PLUGIN_ROOT", root)] {
            policy.variables.extend(dir.map(|dir| (name.to_owned(), dir.display().to_string())));
        }
        Ok((policy, Job::script(&path, arguments)))
    }

    /// Runs a script of an active skill for the model, which gets only the text that this returns.
    ///
    /// Rules and hooks see it as a Bash call, and rules also with its interpreter first. If none speaks of it, a
    /// trusted skill's script runs unasked, but cannot write in the project.
    pub fn run_script(
        &mut self,
        library: &Library,
        skill: &Skill,
        script: &str,
        arguments: &[String],
        frontend: &mut dyn Frontend,
    ) -> Result<(String, bool), Reason> {
        let (mut policy, job) =
            self.script(library, skill, script, &arguments.iter().map(OsString::from).collect::<Vec<_>>())?;
        let path = skill.dir().map_or_else(PathBuf::new, |dir| dir.join(script));
        let words = std::iter::once(path.to_string_lossy().into_owned()).chain(arguments.iter().cloned());
        let line = words.map(|word| shell_word(&word)).collect::<Vec<_>>().join(" ");
        let call = ToolCall::new("Bash", &line);
        let decide = |call| library.decide(&self.permissions, &self.conversation, call);
        let interpreter = policy.typed_interpreter(&job).unwrap_or_default();
        let typed = interpreter.iter().map(|word| shell_word(word) + " ").collect::<String>() + &line;
        let others = [ToolCall::new("Bash", &typed), ToolCall::new("RunScript", "")].map(decide);
        let mut decision = decide(call);
        // A rule may name the script in any of these ways, and the strictest wins.
        for other in others.into_iter().filter(|other| other.source.is_some()) {
            if decision.lacks_rule() || other.verdict > decision.verdict {
                decision = other;
            }
        }
        let is_unasked = decision.lacks_rule() && self.permissions.fault.is_none() && library.trusts(skill);
        if is_unasked {
            decision = Decision::new(
                Verdict::Allow,
                "skill-script",
                format!("it is a script of `{}`, and cannot write", skill.name),
            );
        }
        self.confirm(library, decision, call, &json!({ "command": line }), frontend)
            .map_err(|decision| refusal(&decision))?;
        if !is_unasked {
            let writing = self.policy(library, true);
            (policy.write, policy.protected_paths) = (writing.write, writing.protected_paths);
        }
        report(&policy, job, frontend)
    }
}

/// Runs a job. Returns what the model is told of it, and whether it failed.
pub(crate) fn report(
    policy: &Policy,
    job: Job,
    frontend: &mut dyn Frontend,
) -> Result<(String, bool), Reason> {
    let outcome = run(policy, &job.with_merged_output())?;
    let (remarks, status) = (remarks(&outcome, policy), outcome.end.status());
    warn(frontend, &remarks);
    let notes = remarks.iter().map(|remark| format!("[{}; the user can {}]", remark.message, remark.hint));
    let output = String::from_utf8_lossy(&outcome.stdout).trim_end().to_owned();
    let lines: Vec<String> = [output]
        .into_iter()
        .chain((status != 0).then(|| format!("[exit status {status}]")))
        .chain(notes)
        .collect();
    Ok((lines.join("\n").trim_start_matches('\n').to_owned(), status != 0))
}
