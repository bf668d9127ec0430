//! Asking the `PreToolUse` hooks about a call.

use std::time::Duration;

use jeito_core::{Decision, Hook, Library, Verdict};
use jeito_sandbox::{Blocked, Job, Policy, shell_word};
use serde_json::{Value, json};

use super::{Admission, Gate};
use crate::Frontend;
use crate::confine::{self, remarks};
use crate::event::warn;

const HOOK_TIME: Duration = Duration::from_mins(1);

impl Gate {
    /// A hook can only make `decision` stricter.
    pub(super) fn ask_hooks(
        &mut self,
        library: &Library,
        mut decision: Decision,
        tool: &str,
        input: &Value,
        frontend: &mut dyn Frontend,
    ) -> Admission {
        let (mut context, mut at) = (Vec::new(), 0);
        while let Some(hook) = self.permissions.hooks.get(at).filter(|_| decision.verdict != Verdict::Deny) {
            if !hook.sees(tool) {
                at += 1;
                continue;
            }
            let objection = self.ask_hook(library, hook, tool, input, &mut context, frontend);
            if hook.is_once && objection.is_none() {
                self.permissions.hooks.remove(at);
            } else {
                at += 1;
            }
            decision = objection.filter(|objection| objection.verdict > decision.verdict).unwrap_or(decision);
        }
        Admission { decision, context }
    }

    /// A hook that could not give its answer refuses the call, since it may be a guard.
    fn ask_hook(
        &self,
        library: &Library,
        hook: &Hook,
        tool: &str,
        input: &Value,
        context: &mut Vec<String>,
        frontend: &mut dyn Frontend,
    ) -> Option<Decision> {
        let working_dir = hook.dir.as_ref().unwrap_or(&self.sandbox.working_dir).clone();
        let base = Policy { working_dir, ..self.sandbox.clone() };
        let mut policy = confine::under(&base, library, &self.permissions, false);
        policy.read.extend(hook.reads.iter().cloned());
        policy.scripts.extend(hook.reads.iter().filter(|path| path.is_file()).cloned());
        policy.limits.time = hook.timeout.unwrap_or(HOOK_TIME);
        let call = json!({
            "hook_event_name": "PreToolUse",
            "session_id": self.conversation.id(),
            "cwd": self.sandbox.working_dir.to_string_lossy(),
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": input,
        });
        // The sandbox has a home of its own, and a user's hook is usually kept in the real one.
        let home = policy.home.as_ref().map(|home| shell_word(&home.to_string_lossy()));
        let line = home.map_or_else(|| hook.command.clone(), |home| format!("HOME={home}\n{}", hook.command));
        let outcome = match policy.run(&Job::shell(&line).with_input(call.to_string().into_bytes())) {
            Ok(outcome) => outcome,
            Err(error) => {
                return Some(hook.refusal(&format!("it could not be started: {error}; {}", error.hint)));
            }
        };
        let (status, stderr) = (outcome.end.status(), String::from_utf8_lossy(&outcome.stderr));
        let answer = hook.answer(status, &String::from_utf8_lossy(&outcome.stdout), &stderr);
        context.extend(answer.context);
        let is_write = |blocked: &Blocked| {
            matches!(blocked, Blocked::Write(_) | Blocked::Protected(_) | Blocked::Repository(_))
        };
        let hindrance = match remarks(&outcome, &policy).first() {
            _ if answer.decision.is_some() || !hook.may_block() => None,
            _ if status == 0 && !outcome.is_cut && outcome.blocked.iter().all(is_write) => None,
            Some(remark) => Some(remark.to_string()),
            None => (status >= 126).then(|| format!("it ended with status {status}: {stderr}")),
        };
        warn(frontend, answer.left_out.iter().filter(|_| hindrance.is_none()));
        answer
            .decision
            .or_else(|| hindrance.map(|cause| hook.refusal(&format!("it gave no answer, because {cause}"))))
    }
}
