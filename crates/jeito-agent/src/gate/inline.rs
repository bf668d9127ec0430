//! Running a skill's inline commands.

use jeito_core::{
    Activation, Decision, InlineCommand, Library, Permissions, Reason, Rule, ToolCall, Verdict,
};
use jeito_sandbox::Job;
use serde_json::json;

use super::{Gate, refusal, run};
use crate::Frontend;
use crate::confine::{self, remarks};
use crate::event::warn;

impl Gate {
    /// Puts the output of its inline commands into an activation's text. Each must be admitted first.
    pub fn fill(
        &mut self,
        library: &Library,
        activation: &mut Activation,
        frontend: &mut dyn Frontend,
    ) -> Result<(), Reason> {
        // These commands, and later ones, may run the skill's scripts.
        for dir in activation.dir.iter().chain(&activation.plugin_root) {
            if !self.sandbox.scripts.contains(dir) {
                self.sandbox.scripts.push(dir.clone());
            }
        }
        let (path, written) = (activation.path.clone(), activation.text.clone());
        let rules = self.permissions.for_commands_of(activation);
        activation.fill(|command| {
            self.run_inline(library, &rules, command, frontend).map_err(|reason| {
                let shown = written[command.span.clone()].trim_matches(['!', '`']).trim();
                let message = format!(
                    "the inline command `{shown}` on line {} of {}: {}",
                    command.line,
                    path.display(),
                    reason.message
                );
                Reason { message: message.into(), ..reason }
            })
        })
    }

    fn run_inline(
        &mut self,
        library: &Library,
        rules: &Permissions,
        inline: &InlineCommand,
        frontend: &mut dyn Frontend,
    ) -> Result<String, Reason> {
        let call = ToolCall::new("Bash", &inline.command).with_variables(&inline.variables);
        let values: serde_json::Map<_, _> =
            inline.variables.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let decision = library.decide(rules, &self.conversation, call);
        let input = json!({ "command": inline.command, "variables": values });
        self.confirm(library, decision, call, &input, frontend)
            .map_err(|decision| not_admitted(&decision))?;
        let mut policy = confine::under(&self.sandbox, library, rules, false);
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
}

/// The remedy is the user's or the author's, since no model wrote the command.
fn not_admitted(decision: &Decision) -> Reason {
    let hint = match decision.verdict {
        Verdict::Ask if decision.lacks_rule() => "pre-approve it in the skill's `allowed-tools`",
        Verdict::Ask => "change the command or the rule, or approve it on a terminal",
        _ => "change the command, or the rule or hook that refuses it",
    };
    Reason { hint: hint.into(), ..refusal(decision) }
}
