//! Whether a tool call runs, asks or is refused: deny rules first, then ask rules, then allow rules.

mod command;
mod decision;
mod hook;
pub(crate) mod paths;
mod read_only;
pub(crate) mod rule;
mod shell;

use std::path::{Path, PathBuf};

pub use self::decision::{Decision, Source, ToolCall, Verdict};
pub use self::hook::{Hook, HookAnswer};
use self::rule::{Anchors, ToolRule};
use crate::environment::normalize;
use crate::parse::tool_rules;
use crate::{Activation, Call, Conversation, Effects, Environment, Host, Library, Preload, Reason, Rule};

/// Where hosts that share Claude Code's rules differ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Manner {
    /// Whether restrictions are read as widely as they may be meant: `Skill(a-*)` is a pattern, `bash -c` is
    /// looked into, and `.env` files ask.
    pub(crate) is_wary: bool,
    /// Whether the model must ask before it loads a skill with tool rules or hooks. If so, ask rules for
    /// skills have no effect.
    pub(crate) asks_to_load: bool,
}

/// What happens to the calls that no rule decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Ask,
    DontAsk,
    AcceptEdits,
    /// Nothing is changed, whatever is granted.
    Plan,
}

/// The rules in force. Get them from [`Library::permissions`], and ask [`Library::decide`].
#[derive(Clone, Debug)]
pub struct Permissions {
    rules: Vec<ToolRule>,
    working_dir: PathBuf,
    home: Option<PathBuf>,
    /// Real folders that may be read, besides the working directory.
    readable: Vec<PathBuf>,
    protected: Vec<PathBuf>,
    pub(crate) manner: Manner,
    pub(crate) mode: Mode,
    /// The hooks to ask before a call, in order.
    pub hooks: Vec<Hook>,
    /// What the settings ask for and do not get.
    pub left_out: Vec<Reason>,
    /// Why some restriction could not be read. Then nothing is allowed without asking.
    pub fault: Option<Reason>,
}

impl Permissions {
    pub(crate) fn new(environment: &Environment, manner: Manner) -> Self {
        let mut permissions = Self {
            rules: Vec::new(),
            working_dir: paths::real(&environment.working_dir),
            home: environment.home(),
            readable: Vec::new(),
            protected: Vec::new(),
            manner,
            mode: Mode::default(),
            hooks: Vec::new(),
            left_out: Vec::new(),
            fault: None,
        };
        for dir in &environment.added_dirs {
            permissions.let_read(&environment.resolve(dir));
        }
        let given = environment.skill_dirs.iter().chain(&environment.plugin_dirs);
        for dir in given.map(|dir| environment.resolve(dir)).chain(crate::records::folder(environment)) {
            permissions.protect(&dir);
        }
        permissions
    }

    /// Adds a rule of the embedding program, which decisions then name by `label`.
    pub fn add(&mut self, verdict: Verdict, rule: &str, label: &str) -> Result<(), Reason> {
        self.add_from(verdict, rule, &Source::Program(label.to_owned()), None)
    }

    /// `dir` is where the rule's `/path` starts, or for a skill's rule, that skill's folder.
    pub(crate) fn add_from(
        &mut self,
        verdict: Verdict,
        text: &str,
        source: &Source,
        dir: Option<&Path>,
    ) -> Result<(), Reason> {
        let skill_dir = dir.filter(|_| matches!(source, Source::Skill(_)));
        let own = dir.filter(|_| skill_dir.is_none()).unwrap_or(&self.working_dir);
        // A parent folder's settings speak of paths from there.
        let start = if self.working_dir.starts_with(own) { own } else { &self.working_dir };
        let anchors = Anchors { working_dir: start, home: self.home.as_deref(), own, skill_dir };
        let malformed = || {
            let hint = "write it as `Tool` or `Tool(pattern)`, such as `Bash(git:*)`";
            Reason::new(Rule::InvalidToolRule, format!("`{text}` in {source} is not a rule"), hint)
        };
        let several = tool_rules::meant(&[text]);
        let texts = if self.manner.is_wary && several.rules.len() > 1 && several.malformed.is_empty() {
            several.rules
        } else {
            vec![text.to_owned()]
        };
        for text in texts {
            self.rules.push(ToolRule::parse(verdict, &text, source.clone(), anchors).ok_or_else(malformed)?);
            if let Some(path) =
                text.strip_prefix("Write(").filter(|path| verdict == Verdict::Allow && *path != "*)")
            {
                let message = format!("`{text}` in {source} grants nothing");
                self.left_out.push(Reason::new(
                    Rule::InvalidToolRule,
                    message,
                    format!("write `Edit({path}`, which covers Write too"),
                ));
            }
        }
        Ok(())
    }

    /// As [`Self::add_from`]. A restriction that cannot be read is a fault, and a grant is only left out.
    pub(crate) fn add_or_report(
        &mut self,
        verdict: Verdict,
        text: &str,
        source: &Source,
        dir: Option<&Path>,
    ) {
        match self.add_from(verdict, text, source, dir) {
            Err(reason) if verdict != Verdict::Allow && self.manner.is_wary => self.fault = Some(reason),
            outcome => self.left_out.extend(outcome.err()),
        }
    }

    /// Lets a file or folder be read without approval.
    pub fn let_read(&mut self, path: &Path) {
        let real = paths::real(path);
        if !self.readable.contains(&real) {
            self.readable.push(real);
        }
    }

    /// Lets a skill's folder be read, unless that would open the whole of the home folder.
    pub fn let_read_skill(&mut self, dir: &Path) {
        if !self.holds_home(&paths::real(dir)) {
            self.let_read(dir);
        }
    }

    pub(crate) fn protect(&mut self, path: &Path) {
        self.protected.push(paths::real(path));
    }

    /// Applies what an active skill brings: its tool rules, its hooks, and the right to read its folder.
    pub fn activate(&mut self, activation: &Activation) {
        let dir = activation.dir.as_deref();
        for dir in dir.into_iter().chain(activation.plugin_root.as_deref()) {
            self.let_read_skill(dir);
        }
        self.apply(&activation.effects, &Source::Skill(activation.name.clone()), dir);
    }

    /// Applies what a subagent's file and preloaded skills bring. Call it on a copy that is the subagent's alone.
    pub fn enter(&mut self, agent: &Preload) {
        for skill in &agent.skills {
            self.activate(skill);
        }
        self.apply(&agent.effects, &Source::File(agent.path.clone()), None);
    }

    fn apply(&mut self, effects: &Effects, source: &Source, dir: Option<&Path>) {
        for (verdict, rules) in
            [(Verdict::Allow, &effects.allowed_tools), (Verdict::Deny, &effects.disallowed_tools)]
        {
            for rule in rules {
                self.add_or_report(verdict, rule, source, dir);
            }
        }
        if let Some(hooks) = &effects.hooks {
            self.hooks.retain(|hook| hook.source != *source);
            self.hooks.extend(Hook::all(&serde_json::json!(hooks), source, &mut self.left_out));
        }
    }

    /// Ends the skills' tool rules. Their hooks stay, and their folders can still be read.
    pub fn end_turn(&mut self) {
        self.rules.retain(|rule| !matches!(rule.source, Source::Skill(_)));
    }

    /// What may be read besides the working directory: added folders and those of active skills.
    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    fn restricts_reading(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.verdict != Verdict::Allow && !rule.is_whole_tool() && rule.concerns("Read"))
    }

    /// Whether a deny or ask rule keeps the model from simply calling `skill`.
    pub fn restricts_skill(&self, skill: &crate::Skill) -> bool {
        let names: Vec<&str> =
            std::iter::once(&skill.name).chain(&skill.aliases).map(String::as_str).collect();
        self.decide_named("Skill", &names, true).verdict != Verdict::Allow
    }

    /// Whether a deny or ask rule names `file`, a real path.
    pub fn restricts(&self, file: &Path) -> bool {
        self.restriction("Read", "", |rule| !rule.is_whole_tool() && rule.matches_path(file)).is_some()
    }

    /// The existing paths at or under `roots` on which a rule restricts `tool`, `Read` or `Edit`. The search is
    /// skipped if there is no such rule.
    pub fn restricted_under(&self, tool: &str, mut roots: Vec<PathBuf>) -> Vec<PathBuf> {
        let is_binding =
            |rule: &&ToolRule| rule.verdict != Verdict::Allow && !rule.is_whole_tool() && rule.concerns(tool);
        // An edit that asks has been approved by the time that a command runs.
        let rules: Vec<&ToolRule> = self
            .rules
            .iter()
            .filter(is_binding)
            .filter(|rule| tool == "Read" || (rule.verdict == Verdict::Deny && !rule.concerns("Read")))
            .collect();
        let mut found = Vec::new();
        while let Some(path) = roots.pop().filter(|_| !rules.is_empty()) {
            if rules.iter().any(|rule| rule.matches_path(&path)) {
                found.push(path);
            } else if !path.is_symlink()
                && !["/proc", "/sys", "/dev"].iter().any(|system| path.as_os_str() == *system)
            {
                roots.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            }
        }
        found
    }

    /// Whether a search that was approved must still pass over `file`, a real path that it came upon.
    pub fn hides(&self, file: &Path) -> bool {
        self.restricts(file) || paths::is_env_file(file)
    }

    /// The strictest deny or ask rule for `tool` that matches.
    fn restriction(
        &self,
        tool: &str,
        subject: &str,
        matches: impl Fn(&ToolRule) -> bool,
    ) -> Option<Decision> {
        let rules = self
            .rules
            .iter()
            .rev()
            .filter(|rule| rule.verdict != Verdict::Allow && rule.concerns(tool) && matches(rule));
        rules.max_by_key(|rule| rule.verdict).map(|rule| Decision::by(rule, subject))
    }

    fn grant(&self, tool: &str, subject: &str, matches: impl Fn(&ToolRule) -> bool) -> Option<Decision> {
        let is_void = self.mode == Mode::Plan && matches!(tool, "Bash" | "Edit" | "Write");
        let mut rules = self.rules.iter().filter(|rule| rule.verdict == Verdict::Allow && !is_void);
        rules.find(|rule| rule.concerns(tool) && matches(rule)).map(|rule| Decision::by(rule, subject))
    }

    fn holds_home(&self, dir: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| paths::real(home).starts_with(dir))
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let is_home = || self.home.as_ref().is_some_and(|home| path.starts_with(paths::real(home)));
        path.starts_with(&self.working_dir)
            && !(self.holds_home(&self.working_dir) && (is_home() || self.working_dir.parent().is_none()))
    }

    fn decide_file(&self, tool: &str, path: &Path) -> Decision {
        let mut decision = self.judge_file(tool, path);
        if tool == "Read" && (decision.verdict == Verdict::Ask || decision.source.is_some()) {
            let real = paths::real(path);
            decision.reads.extend((real.exists() && real != self.working_dir).then_some(real));
        }
        decision
    }

    fn judge_file(&self, tool: &str, path: &Path) -> Decision {
        let (spelt, real) = (normalize(path), paths::real(path));
        let shown = real
            .strip_prefix(&self.working_dir)
            .ok()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(&real)
            .display()
            .to_string();
        if let Some(decision) =
            self.restriction(tool, &shown, |rule| rule.matches_path(&spelt) || rule.matches_path(&real))
        {
            return decision;
        }
        let ask = |rule, cause: &str| Decision::new(Verdict::Ask, rule, format!("`{shown}` {cause}"));
        let allow = |rule, cause: &str| Decision::new(Verdict::Allow, rule, format!("`{shown}` {cause}"));
        let is_edit = matches!(tool, "Edit" | "Write");
        let grants_power = |path: &Path| {
            Host::protected_names().chain([".git"]).any(|name| {
                paths::holds(
                    path.strip_prefix(&self.working_dir)
                        .map_or(path.to_owned(), |inside| Path::new("/").join(inside))
                        .as_path(),
                    name,
                )
            }) || self.protected.iter().any(|dir| path.starts_with(dir))
        };
        if is_edit && (grants_power(&spelt) || grants_power(&real)) {
            return ask(
                "protected-path",
                "is among the skills, agents' settings or git's own files, which no rule opens",
            );
        }
        let is_given = self.readable.contains(&real);
        let is_secret =
            self.manner.is_wary && !is_given && (paths::is_env_file(&spelt) || paths::is_env_file(&real));
        let names_it = |rule: &ToolRule| !is_secret || rule.text.contains(".env");
        self.grant(tool, &shown, |rule| rule.matches_path(&real) && names_it(rule)).unwrap_or_else(|| {
            match self.is_in_project(&real) {
                _ if is_secret => ask("env-file", "may hold secrets, and no rule names it"),
                true if is_edit && self.mode == Mode::AcceptEdits => {
                    allow("acceptEdits", "is in the project")
                }
                _ if is_edit => ask("no-rule", "would be changed, and no rule pre-approves that"),
                true => allow("read-in-project", "is in the project"),
                false if self.readable.iter().any(|dir| real.starts_with(dir)) => {
                    allow("read-in-skill", "is in an active skill or an added folder")
                }
                false => ask("read-outside", "is outside the project and the active skills"),
            }
        })
    }

    fn decide_named(&self, tool: &str, names: &[&str], is_free: bool) -> Decision {
        let subject = if names[0].is_empty() { tool } else { names[0] };
        let restricts = |rule: &ToolRule| {
            !(tool == "Skill" && self.manner.asks_to_load && rule.verdict == Verdict::Ask)
                && names.iter().any(|name| rule.matches_name(name, self.manner.is_wary || tool != "Skill"))
        };
        let granted = || self.grant(tool, subject, |rule| rule.matches_name(names[0], tool != "Skill"));
        self.restriction(tool, subject, restricts).or_else(granted).unwrap_or_else(|| {
            if is_free {
                Decision::new(
                    Verdict::Allow,
                    "no-approval-needed",
                    format!("calling `{subject}` changes nothing by itself"),
                )
            } else {
                Decision::new(Verdict::Ask, "no-rule", format!("no rule pre-approves `{subject}`"))
            }
        })
    }

    fn resolve(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/").or((path == "~").then_some("")), &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.working_dir.join(path),
        }
    }

    /// The real path that a file tool's input names. Act on this one, since it is the one that was judged.
    pub fn locate(&self, path: &str) -> PathBuf {
        paths::real(&self.resolve(path))
    }

    fn settle(&self, decision: Decision) -> Decision {
        match (&self.fault, decision.verdict, self.mode) {
            (Some(fault), Verdict::Allow, _) => {
                Decision::new(Verdict::Ask, fault.rule.name(), format!("a restriction may be lost: {fault}"))
            }
            (_, Verdict::Ask, Mode::DontAsk) => {
                let message = format!("{}, and `defaultMode` is `dontAsk`", decision.message);
                Decision { verdict: Verdict::Deny, message, ..decision }
            }
            _ => decision,
        }
    }
}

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
