//! A library's permissions, and its decision on any call.

use std::path::PathBuf;

use super::{Decision, Permissions, ToolCall, Verdict, paths};
use crate::{Activation, Call, Conversation, Host, Library, Reason, Rule};

impl Library {
    /// The rules and hooks of the settings, before any skill is active.
    ///
    /// It fails for a host whose permissions are not modelled.
    pub fn permissions(&self) -> Result<Permissions, Reason> {
        self.profile.permissions(&self.skills, &self.environment).ok_or_else(|| {
            let message = format!("the permissions of {} are not modelled", self.host().title());
            Reason::new(Rule::NotApplied, message, "ask about the host `jeito` or `claude-code`")
        })
    }

    /// Real folders and files that grant power although no [protected name](Host::protected_names) is in
    /// their path: settings that were moved, and skills that are linked in from elsewhere.
    pub fn protected_paths(&self, permissions: &Permissions) -> Vec<PathBuf> {
        let is_named = |path: &PathBuf| Host::protected_names().any(|name| paths::holds(path, name));
        let places = self.skills.iter().filter(|skill| skill.standing.is_loaded());
        let places = places.flat_map(|skill| skill.dir().into_iter().chain([skill.path.as_path()]));
        let mut all: Vec<PathBuf> =
            places.filter_map(|path| path.canonicalize().ok()).filter(|path| !is_named(path)).collect();
        all.extend(
            permissions
                .protected
                .iter()
                .cloned()
                .chain(paths::git_hooks_folder(&self.environment.project_root())),
        );
        // A skill that is the whole project would leave nothing to work on.
        all.retain(|path| !permissions.working_dir.starts_with(path));
        all.sort();
        all.dedup_by(|inner, outer| inner.starts_with(outer));
        all
    }

    /// Decides on a call of the model's. Hooks are not asked: run [`Permissions::hooks`] yourself.
    pub fn decide(&self, permissions: &Permissions, conversation: &Conversation, call: ToolCall) -> Decision {
        permissions.settle(match call.tool {
            "Bash" => permissions.decide_line(call),
            "Read" | "Grep" | "Glob" => permissions.decide_file(call.tool, &permissions.resolve(call.input)),
            "Edit" | "Write" => {
                let mut wider = permissions.clone();
                wider.protected = self.protected_paths(permissions);
                wider.decide_file(call.tool, &permissions.resolve(call.input))
            }
            "Skill" => match self.activate(&mut conversation.clone(), Call::by_model(call.input)) {
                Ok(Activation { name, effects, .. }) => {
                    let brings_rules = !effects.allowed_tools.is_empty()
                        || !effects.disallowed_tools.is_empty()
                        || effects.hooks.is_some();
                    let aliases = self.named(&name).flat_map(|skill| &skill.aliases).map(String::as_str);
                    let names: Vec<&str> = [call.input.trim().trim_start_matches('/'), &name]
                        .into_iter()
                        .chain(aliases)
                        .collect();
                    permissions.decide_named(
                        "Skill",
                        &names,
                        !(brings_rules && permissions.manner.asks_to_load),
                    )
                }
                Err(reason) => Decision::new(Verdict::Deny, reason.rule.name(), reason.to_string()),
            },
            tool => permissions.decide_named(tool, &[call.input], matches!(tool, "Agent" | "SearchSkills")),
        })
    }
}
