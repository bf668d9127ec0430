//! Whether a tool call runs, asks or is refused: deny rules first, then ask rules, then allow rules.

mod calls;
mod command;
mod decision;
mod files;
mod hook;
pub(crate) mod paths;
mod read_only;
pub(crate) mod rule;
mod shell;

use std::path::{Path, PathBuf};

pub use self::decision::{Decision, Source, ToolCall, Verdict};
pub use self::hook::{Hook, HookAnswer};
use self::rule::{Anchors, ToolRule};
use crate::parse::tool_rules;
use crate::{Activation, Effects, Environment, Preload, Reason, Rule};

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

/// The rules in force. Get them from [`Library::permissions`](crate::Library::permissions), and ask
/// [`Library::decide`](crate::Library::decide).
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

    /// Applies what an active skill brings: its tool rules, its hooks, and the right to read its folder.
    pub fn activate(&mut self, activation: &Activation) {
        let dir = activation.dir.as_deref();
        for dir in dir.into_iter().chain(activation.plugin_root.as_deref()) {
            self.let_read_skill(dir);
        }
        self.apply(&activation.effects, &Source::Skill(activation.name.clone()), dir);
    }

    /// These permissions with the tool rules that hold for the inline commands of `activation` alone.
    #[must_use]
    pub fn for_commands_of(&self, activation: &Activation) -> Self {
        let (mut own, rules) = (self.clone(), Effects { hooks: None, ..activation.withheld.clone() });
        own.apply(&rules, &Source::Skill(activation.name.clone()), activation.dir.as_deref());
        own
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

    /// Whether a deny or ask rule keeps the model from simply calling `skill`.
    pub fn restricts_skill(&self, skill: &crate::Skill) -> bool {
        let names: Vec<&str> =
            std::iter::once(&skill.name).chain(&skill.aliases).map(String::as_str).collect();
        self.decide_named("Skill", &names, true).verdict != Verdict::Allow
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
