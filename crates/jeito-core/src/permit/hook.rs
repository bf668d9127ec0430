//! `PreToolUse` command hooks: which calls they see, and what their answers mean. This crate never runs one.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::{Decision, Source, Verdict};
use crate::{Reason, Rule};

const EVENT: &str = "PreToolUse";

/// A command that is asked before a tool call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hook {
    /// The command, for `bash -c`. It takes the call as JSON on its input.
    pub command: String,
    /// Where it is declared.
    pub source: Source,
    /// The time that it may take, if it names one.
    pub timeout: Option<Duration>,
    /// Whether it is dropped after its first run.
    pub is_once: bool,
    /// What it needs to read besides the project and the active skills, such as its script.
    pub reads: Vec<PathBuf>,
    /// The project that declares it, if that is above the working directory. It runs there.
    pub dir: Option<PathBuf>,
    /// `None` matches every tool.
    matcher: Option<regex::Regex>,
}

/// What a hook said.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HookAnswer {
    /// That the call is refused, or needs the user's approval.
    pub decision: Option<Decision>,
    /// Text for the model.
    pub context: Option<String>,
    /// What went wrong, or what the hook asked for and does not get.
    pub left_out: Option<Reason>,
}

impl Hook {
    /// The hooks in the value of a `hooks` key. Those of other events and kinds go into `left_out`.
    pub(crate) fn all(hooks: &Value, source: &Source, left_out: &mut Vec<Reason>) -> Vec<Self> {
        let mut skip = |what: String, hint: &'static str| {
            left_out.push(Reason::new(Rule::NotApplied, format!("{what} of {source} is not run"), hint));
        };
        let mut found = Vec::new();
        if !hooks.is_object() {
            skip("`hooks`".to_owned(), "put each hook under the name of its event, such as `PreToolUse`");
        }
        for (event, groups) in hooks.as_object().into_iter().flatten() {
            if !event.replace(['_', '-'], "").eq_ignore_ascii_case(EVENT) {
                skip(format!("the `{event}` hook"), "only `PreToolUse` command hooks run");
                continue;
            }
            for group in one_or_many(groups) {
                // A matcher that cannot be read must not switch a guard off.
                let pattern = group["matcher"].as_str().map(|names| names.replace(',', "|").replace(' ', ""));
                let matcher = pattern.filter(|pattern| !pattern.is_empty()).and_then(|pattern| {
                    let is_names = pattern.chars().all(|it| it.is_alphanumeric() || "_|-".contains(it));
                    regex::Regex::new(&if is_names { format!("(?i)^({pattern})$") } else { pattern }).ok()
                });
                for hook in one_or_many(group.get("hooks").unwrap_or(group)) {
                    let is_command = hook.get("type").is_none_or(|kind| kind == "command");
                    let Some(command) = hook["command"].as_str().filter(|_| is_command) else {
                        skip(format!("a `{EVENT}` hook"), "give it `type: command` and a `command`");
                        continue;
                    };
                    found.push(Self {
                        command: command.to_owned(),
                        source: source.clone(),
                        timeout: hook["timeout"]
                            .as_f64()
                            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
                        is_once: hook["once"] == true,
                        reads: Vec::new(),
                        dir: None,
                        matcher: matcher.clone(),
                    });
                }
            }
        }
        found
    }

    /// Whether it is asked about calls of `tool`.
    pub fn sees(&self, tool: &str) -> bool {
        self.matcher.as_ref().is_none_or(|matcher| matcher.is_match(tool))
    }

    /// Whether it may be a guard. One that only keeps a log, say, has no way in its text to block a call.
    pub fn may_block(&self) -> bool {
        let is_simple = |word: &str| ["jq", "echo", "printf", "cat", "tee", "date"].contains(&word);
        let mut programs = self
            .command
            .split(['|', ';', '\n'])
            .flat_map(|part| part.split("&&"))
            .filter_map(|part| part.split_whitespace().next());
        !programs.all(is_simple)
            || ["deny", "block", "ask", "halt", "error"].iter().any(|word| self.command.contains(word))
    }

    /// The decision of this hook to refuse a call.
    pub fn refusal(&self, cause: &str) -> Decision {
        self.decision(Verdict::Deny, cause)
    }

    fn decision(&self, verdict: Verdict, cause: &str) -> Decision {
        let act = if verdict == Verdict::Deny { "blocks" } else { "asks about" };
        let cause = Some(cause.trim()).filter(|cause| !cause.is_empty()).unwrap_or("it gave no reason");
        let message = format!("a hook of {} {act} the call: {cause}", self.source);
        Decision { source: Some(self.source.clone()), ..Decision::new(verdict, EVENT, message) }
    }

    /// Reads how the hook ended. Status 2 blocks the call, and so can JSON on stdout.
    pub fn answer(&self, status: i32, stdout: &str, stderr: &str) -> HookAnswer {
        let not_applied = |what: &str, hint: &'static str| {
            Some(Reason::new(
                Rule::NotApplied,
                format!("the hook `{}` of {} {what}", self.command, self.source),
                hint,
            ))
        };
        // A hook may print other things before its answer.
        let starts = stdout.match_indices("\n{").map(|(at, _)| at).take(16);
        let said: Value = [0]
            .into_iter()
            .chain(starts)
            .find_map(|at| serde_json::from_str(&stdout[at..]).ok())
            .unwrap_or_default();
        let own = &said["hookSpecificOutput"];
        let causes = [&own["permissionDecisionReason"], &said["reason"], &said["stopReason"]];
        let cause = causes.into_iter().find_map(Value::as_str).unwrap_or(stderr);
        let mut answer = HookAnswer {
            context: own["additionalContext"].as_str().map(str::to_owned),
            ..HookAnswer::default()
        };
        match own["permissionDecision"].as_str().or(said["decision"].as_str()) {
            _ if status == 2 || said["continue"] == false => answer.decision = Some(self.refusal(cause)),
            Some("deny" | "block") => answer.decision = Some(self.refusal(cause)),
            Some("ask") => answer.decision = Some(self.decision(Verdict::Ask, cause)),
            // The call as it stands is not the one that the hook agreed to.
            _ if !own["updatedInput"].is_null() => {
                answer.decision = Some(
                    self.decision(Verdict::Ask, "it would rewrite the call, which hooks cannot do here"),
                );
            }
            _ if status != 0 => {
                let what = format!("failed with status {status}: {}", stderr.trim());
                answer.left_out = not_applied(&what, "only status 2 blocks a call");
            }
            Some("allow" | "approve") => {
                answer.left_out =
                    not_applied("approves a call, which hooks cannot do here", "add an allow rule");
            }
            _ => {}
        }
        answer
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}
