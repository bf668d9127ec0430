//! What stands between a model and the machine, for one conversation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use jeito_core::{
    Activation, Call, Conversation, Decision, Hook, InlineCommand, Library, Permissions, Reason, Rule, Skill,
    ToolCall, Verdict,
};
use jeito_sandbox::{Blocked, Job, Outcome, Policy};
use serde_json::{Value, json};

use crate::confine::{self, remarks};
use crate::event::warn;
use crate::{Event, Frontend, Question};

const HOOK_TIME: Duration = Duration::from_mins(1);

/// The skill tools without a model: decisions, hooks, loading and scripts. Keep one per conversation.
#[derive(Clone, Debug)]
pub struct Gate {
    /// The rules in force. Add your own here.
    pub permissions: Permissions,
    /// The bodies that the model has.
    pub conversation: Conversation,
    /// What commands may touch, before the active skills' folders are added.
    pub sandbox: Policy,
    /// Whether not even an approved command may write in the working directory.
    pub(crate) is_read_only: bool,
}

impl Gate {
    /// A gate under the library's settings. What `sandbox` may read or write needs no approval to be read.
    pub fn new(library: &Library, conversation: Conversation, sandbox: Policy) -> Result<Self, Reason> {
        let mut permissions = library.permissions()?;
        for path in sandbox.read.iter().chain(&sandbox.write) {
            permissions.let_read(&sandbox.working_dir.join(path));
        }
        Ok(Self { permissions, conversation, sandbox, is_read_only: false })
    }

    /// Decides on a call, then asks the hooks and, if need be, the user. `input` is the call as hooks see it.
    pub fn admit(
        &mut self,
        library: &Library,
        call: ToolCall,
        input: &Value,
        frontend: &mut dyn Frontend,
    ) -> Result<Decision, Reason> {
        let decision = library.decide(&self.permissions, &self.conversation, call);
        self.confirm(library, decision, call, input, frontend).map(|(decision, _)| decision)
    }

    /// The final decision, and what the hooks have to tell the model.
    pub(crate) fn confirm(
        &mut self,
        library: &Library,
        mut decision: Decision,
        call: ToolCall,
        input: &Value,
        frontend: &mut dyn Frontend,
    ) -> Result<(Decision, Vec<String>), Reason> {
        let (mut context, mut at) = (Vec::new(), 0);
        while let Some(hook) = self.permissions.hooks.get(at).filter(|_| decision.verdict != Verdict::Deny) {
            if !hook.sees(call.tool) {
                at += 1;
                continue;
            }
            let objection = self.ask_hook(library, hook, call.tool, input, &mut context, frontend);
            if hook.is_once && objection.is_none() {
                self.permissions.hooks.remove(at);
            } else {
                at += 1;
            }
            decision = objection.filter(|objection| objection.verdict > decision.verdict).unwrap_or(decision);
        }
        let (tool, subject) = (call.tool, call.input);
        let is_approved = match decision.verdict {
            Verdict::Ask => frontend.approve(Question { tool, subject, input, decision: &decision }),
            verdict => verdict == Verdict::Allow,
        };
        frontend.event(Event::Tool { name: tool, subject, input, decision: &decision, is_approved });
        if is_approved {
            return Ok((decision, context));
        }
        let (outcome, hint) = match decision.verdict {
            Verdict::Ask => (
                "needs approval and did not get it",
                "tell the user, or use a plainer call if that is what is missing",
            ),
            _ => ("is refused", "do not try another way to the same end"),
        };
        Err(Reason::new(
            Rule::NotPermitted,
            format!("the call {outcome} ({}): {}", decision.rule, decision.message),
            hint,
        ))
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
        let mut policy = self.policy(library, false);
        policy.read.extend(hook.reads.iter().cloned());
        policy.limits.time = hook.timeout.unwrap_or(HOOK_TIME);
        let call = json!({
            "hook_event_name": "PreToolUse",
            "session_id": self.conversation.id(),
            "cwd": policy.working_dir.to_string_lossy(),
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": input,
        });
        // The sandbox has a home of its own, and a user's hook is usually kept in the real one.
        let home = policy.home.as_ref().map(|home| quoted(&home.to_string_lossy()));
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
        let is_write = |blocked: &Blocked| matches!(blocked, Blocked::Write(_) | Blocked::Protected(_));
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

    /// Level 2: calls a skill, runs its inline commands, and applies its tool rules and hooks.
    ///
    /// If it fails, the skill has no effect. The model, effort and fork among its effects are the caller's to apply.
    pub fn load(
        &mut self,
        library: &Library,
        call: Call,
        frontend: &mut dyn Frontend,
    ) -> Result<Activation, Reason> {
        let mut next = self.clone();
        let mut activation = library.activate(&mut next.conversation, call)?;
        next.permissions.left_out.clear();
        next.permissions.activate(&activation);
        activation.left_out.append(&mut next.permissions.left_out);
        next.fill(library, &mut activation, frontend)?;
        *self = next;
        Ok(activation)
    }

    /// Puts the output of its inline commands into an activation's text. Each must be admitted first.
    pub fn fill(
        &mut self,
        library: &Library,
        activation: &mut Activation,
        frontend: &mut dyn Frontend,
    ) -> Result<(), Reason> {
        let (path, written) = (activation.path.clone(), activation.text.clone());
        activation.fill(|command| {
            self.run_inline(library, command, frontend).map_err(|reason| {
                let shown = written[command.span.clone()].trim_matches(['!', '`']).trim();
                let message = format!(
                    "the inline command `{shown}` on line {} of {}: {}",
                    command.line,
                    path.display(),
                    reason.message
                );
                let hint = if reason.rule == Rule::NotPermitted {
                    "pre-approve it in the skill's `allowed-tools`".into()
                } else {
                    reason.hint
                };
                Reason::new(reason.rule, message, hint)
            })
        })
    }

    fn run_inline(
        &mut self,
        library: &Library,
        inline: &InlineCommand,
        frontend: &mut dyn Frontend,
    ) -> Result<String, Reason> {
        let call = ToolCall::new("Bash", &inline.command).with_variables(&inline.variables);
        let values: serde_json::Map<_, _> =
            inline.variables.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        self.admit(library, call, &json!({ "command": inline.command, "variables": values }), frontend)?;
        let mut policy = self.policy(library, false);
        policy.variables.extend(inline.variables.iter().cloned());
        let outcome = run(&policy, &Job::shell(&inline.command).with_merged_output())?;
        let (output, remarks) =
            (String::from_utf8_lossy(&outcome.stdout).trim_end().to_owned(), remarks(&outcome, &policy));
        // For these programs, status 1 is an answer: nothing found, or a difference.
        let last =
            inline.command.rsplit(['|', ';', '&', '\n']).find_map(|part| part.split_whitespace().next());
        let status = outcome.end.status();
        if status == 0 || (status == 1 && matches!(last, Some("grep" | "rg" | "diff"))) {
            warn(frontend, &remarks);
            return Ok(output);
        }
        let lines: Vec<&str> = output.lines().collect();
        let said = if lines.is_empty() {
            String::new()
        } else {
            format!(": {}", lines[lines.len().saturating_sub(3)..].join(" "))
        };
        let hint = remarks
            .first()
            .map_or_else(|| "mend it, or add `|| true` if it may fail".to_owned(), Reason::to_string);
        Err(Reason::new(Rule::CommandFailed, format!("it ended with exit status {status}{said}"), hint))
    }

    /// The sandbox for the next command: the active skills are readable, and what grants power is protected.
    pub fn policy(&self, library: &Library, may_write: bool) -> Policy {
        confine::under(&self.sandbox, library, &self.permissions, may_write && !self.is_read_only)
    }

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
        for (name, dir) in [("CLAUDE_SKILL_DIR", skill.dir()), ("CLAUDE_PLUGIN_ROOT", root)] {
            policy.variables.extend(dir.map(|dir| (name.to_owned(), dir.display().to_string())));
        }
        Ok((policy, Job::script(&path, arguments)))
    }

    /// Runs a script of an active skill for the model, which gets only the text that this returns.
    ///
    /// Rules and hooks see it as a Bash call. If none speaks of it, a trusted skill's script runs unasked, but
    /// cannot write in the project.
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
        let line = words.map(|word| quoted(&word)).collect::<Vec<_>>().join(" ");
        let call = ToolCall::new("Bash", &line);
        let mut decision = library.decide(&self.permissions, &self.conversation, call);
        let is_unasked = decision.lacks_rule() && self.permissions.fault.is_none() && library.trusts(skill);
        if is_unasked {
            decision = Decision::new(
                Verdict::Allow,
                "skill-script",
                format!("it is a script of `{}`, and cannot write", skill.name),
            );
        }
        self.confirm(library, decision, call, &json!({ "command": line }), frontend)?;
        if !is_unasked {
            let writing = self.policy(library, true);
            (policy.write, policy.protected_paths) = (writing.write, writing.protected_paths);
        }
        report(&policy, job, frontend)
    }
}

fn run(policy: &Policy, job: &Job) -> Result<Outcome, Reason> {
    policy.run(job).map_err(|error| Reason::new(Rule::CommandFailed, error.message, error.hint))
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

/// `word` as one word of a shell line.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word.chars().all(|letter| letter.is_alphanumeric() || "/._-+@:,".contains(letter));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
