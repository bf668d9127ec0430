//! The agents that Jeito knows. Each one's behaviour lives in its profile, and nowhere else.

mod claude_code;
mod codex;
mod common;
mod copilot;
mod gemini;
mod jeito;
mod opencode;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Serialize, Serializer};

pub use self::jeito::commands::possible_inline_commands;
use crate::activate::{AgentFile, Rendered, Request, Resend, Seen};
use crate::catalog::Listing;
use crate::trust::Accepted;
use crate::{
    Claim, Document, Effort, Environment, Fields, Instructions, Library, ModelChoice, Note, Permissions,
    Reason, Skill,
};

/// An agent whose handling of skills is reproduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Host {
    /// Claude Code, predicted exactly, faults included.
    ClaudeCode,
    /// OpenAI's Codex CLI.
    Codex,
    /// OpenCode.
    OpenCode,
    /// Google's Gemini CLI.
    Gemini,
    /// GitHub's Copilot CLI.
    Copilot,
    /// Jeito's own runtime: Claude Code's folders and syntax, read as their authors meant them.
    Jeito,
}

/// What is known of a host before any file is read.
pub(crate) struct Facts {
    id: &'static str,
    /// The name that people know it by.
    title: &'static str,
    /// The version that the profile was recorded against.
    version: &'static str,
    /// Folders, in a project or at home, that show the host to be in use.
    own_folders: &'static [&'static str],
    /// The files and folders, in a project or at home, that steer it or give it skills.
    protected_names: &'static [&'static str],
    /// Where in a project a new skill for it is best kept.
    skills_folder: &'static str,
    /// Whether it finds a skill more than one folder down.
    reads_category_folders: bool,
    /// The frontmatter fields that it acts on.
    fields: &'static [&'static str],
    /// How to keep a skill from the model, where `disable-model-invocation` is not among the fields.
    user_only_hint: &'static str,
    /// A file in the skill's folder that does so, and its text.
    user_only_file: Option<(&'static str, &'static str)>,
    /// Where it cuts the description of an MCP tool, in UTF-16 units.
    tool_description_limit: Option<usize>,
    /// Given the project's root, or `None` for the personal scope.
    installation: fn(&Environment, Option<&Path>) -> Installation,
    parse: fn(&[u8]) -> Document,
    profile: fn(&Environment, &mut Vec<Note>) -> Box<dyn Profile>,
}

/// What a host needs besides a skill's folder in `.agents/skills`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Installation {
    /// Its own folder of skills, if it does not read that one.
    pub folder: Option<PathBuf>,
    /// Its switch for a user-only skill, if that is in its settings.
    pub user_only: Option<Setting>,
}

/// A place in a JSON settings file that names skills.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting {
    /// The file, which may not exist yet.
    pub file: PathBuf,
    /// The key of an object, and a key within it.
    pub keys: [&'static str; 2],
    /// The value to give the skill's name there. `None` if that is a list of names.
    pub value: Option<&'static str>,
    /// What the host calls a skill with this `name` field.
    pub name: fn(&str) -> String,
}

impl Host {
    /// What it takes to install a skill for this host: in the project at `root`, or with `None` for the user.
    pub fn installation(self, environment: &Environment, root: Option<&Path>) -> Installation {
        (self.facts().installation)(environment, root)
    }

    /// Every host.
    pub const ALL: &[Host] =
        &[Host::ClaudeCode, Host::Codex, Host::OpenCode, Host::Gemini, Host::Copilot, Host::Jeito];

    fn facts(self) -> &'static Facts {
        match self {
            Host::ClaudeCode => &claude_code::FACTS,
            Host::Codex => &codex::FACTS,
            Host::OpenCode => &opencode::FACTS,
            Host::Gemini => &gemini::FACTS,
            Host::Copilot => &copilot::FACTS,
            Host::Jeito => &jeito::FACTS,
        }
    }

    /// The relative paths, such as `.claude`, at which any host looks for settings or skills.
    /// Whoever can write there can grant themselves power.
    pub fn protected_names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().flat_map(|host| host.facts().protected_names).copied()
    }

    /// The name used on the command line, such as `claude-code`.
    pub fn id(self) -> &'static str {
        self.facts().id
    }

    /// The name that people know it by, such as `Claude Code`.
    pub fn title(self) -> &'static str {
        self.facts().title
    }

    /// Whether it is another agent, which is predicted and never run.
    pub fn is_predicted(self) -> bool {
        self != Host::Jeito
    }

    /// Whether the host acts on the frontmatter field `key`.
    pub fn honours(self, key: &str) -> bool {
        self.facts().fields.contains(&key)
    }

    /// How to keep a skill from this host's model.
    pub fn user_only_hint(self) -> &'static str {
        self.facts().user_only_hint
    }

    /// The path within a skill, and the text, of a file that keeps it from this host's model.
    pub fn user_only_file(self) -> Option<(&'static str, &'static str)> {
        self.facts().user_only_file
    }

    /// Where in a project a new skill for this host is best kept.
    pub fn skills_folder(self) -> &'static str {
        self.facts().skills_folder
    }

    /// Whether the host finds a skill more than one folder down.
    pub fn reads_category_folders(self) -> bool {
        self.facts().reads_category_folders
    }

    /// Where the host cuts the description of an MCP tool, in UTF-16 units. As a client it gives its [id](Self::id).
    pub fn tool_description_limit(self) -> Option<usize> {
        self.facts().tool_description_limit
    }

    /// The version of the agent that the profile reproduces.
    pub fn version(self) -> &'static str {
        self.facts().version
    }

    /// Whether the host's own folder exists in the project or at home.
    pub fn is_in_use(self, environment: &Environment) -> bool {
        let mut places = environment.project_dirs().into_iter().chain(environment.home());
        places.any(|place| self.facts().own_folders.iter().any(|folder| place.join(folder).is_dir()))
    }

    /// Parses a `SKILL.md` as this host does. It never fails: see [`Document::problems`] and
    /// [`Document::refusal`].
    ///
    /// ```
    /// use jeito_core::Host;
    ///
    /// let file = b"---\ndescription: Fixes issue #12\n---\nSteps.\n";
    /// assert_eq!(Host::Jeito.parse(file).fields.description.unwrap(), "Fixes issue #12");
    ///
    /// let misread = Host::ClaudeCode.parse(file);
    /// assert_eq!(misread.fields.description.unwrap(), "Fixes issue");
    /// assert_eq!((misread.problems[0].line, &misread.problems[0].lost[..]), (2, &["description"][..]));
    /// ```
    pub fn parse(self, bytes: &[u8]) -> Document<'_> {
        (self.facts().parse)(bytes)
    }

    pub(crate) fn profile(self, environment: &Environment, notes: &mut Vec<Note>) -> Box<dyn Profile> {
        (self.facts().profile)(environment, notes)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        Host::ALL.iter().copied().find(|host| host.id() == id).ok_or_else(|| {
            let known: Vec<_> = Host::ALL.iter().map(|host| host.id()).collect();
            format!("there is no host `{id}`; choose from {}", known.join(", "))
        })
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

/// A host with its settings read: its decision at each stage of the pipeline, in order.
pub(crate) trait Profile: Send + Sync {
    /// Every skill and near miss, unread, in order of precedence.
    fn find(&self, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill>;

    /// Refuses a skill's file that is a link, if the host does not follow it.
    fn check_link(&self, _path: &Path) -> Result<(), Reason> {
        Ok(())
    }

    /// Whether `skill.md` is as good as `SKILL.md`.
    fn takes_any_case(&self) -> bool {
        false
    }

    fn max_file_bytes(&self, _skill: &Skill) -> u64 {
        crate::limits::SKILL_FILE_BYTES
    }

    /// Whether something far down in a file, such as a byte that is not UTF-8, can make the host refuse it.
    fn judges_whole_file(&self) -> bool {
        false
    }

    fn parse<'a>(&self, bytes: &'a [u8]) -> Document<'a>;

    /// Parses the file of `skill`, for a host whose commands follow other rules than its skills.
    fn parse_for<'a>(&self, _skill: &Skill, bytes: &'a [u8]) -> Document<'a> {
        self.parse(bytes)
    }

    /// What stands in for a missing description, given at least the body's first line.
    fn fallback_description(&self, _skill: &Skill, _body: &str) -> String {
        String::new()
    }

    /// Settles names, clashes and switches, and leaves `skills` in the catalog's order.
    fn resolve(&self, skills: &mut Vec<Skill>, environment: &Environment, notes: &mut Vec<Note>);

    /// Whether one of the host's own skills or commands is called `name`.
    fn has_built_in(&self, name: &str) -> bool;

    /// Whether discovery would find more once `file` is among the touched files.
    fn is_woken_by(&self, _skills: &[Skill], _environment: &Environment, _file: &Path) -> bool {
        false
    }

    /// Fits `offered` into the budget. `is_first` is false for skills that appear during a conversation.
    fn listing(&self, offered: &[&Skill], environment: &Environment, is_first: bool) -> Listing;

    fn bytes_per_token(&self) -> u64 {
        4
    }

    /// What the user types to call the skill `name`. `None` if the host has no such thing.
    fn user_call(&self, name: &str) -> Option<String> {
        Some(format!("/{name}"))
    }

    /// Refuses a call that the skill's flags or the settings forbid.
    fn permit(&self, request: &Request) -> Result<(), Reason>;

    /// The text for the model, and what comes with it.
    fn render(&self, request: &Request, environment: &Environment) -> Rendered;

    /// The `$0`, `$1`… in a body that the host fills with arguments: their place in the text, and their number.
    fn numbered_placeholders(&self, _document: &Document) -> Vec<(Range<usize>, usize)> {
        Vec::new()
    }

    /// The places in the text of the inline commands that the host runs.
    fn inline_commands(&self, _document: &Document) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// What in the value of a field that the host honours has no effect there.
    fn dead_values(&self, _fields: &Fields) -> Vec<(&'static str, Reason)> {
        Vec::new()
    }

    /// What to send when the conversation has had this skill before.
    fn resend(&self, _request: &Request, _rendered: &Rendered, _seen: Seen) -> Resend {
        Resend::Everything
    }

    /// Whether a skill past the bundle limits is refused, as opposed to predicted without its files.
    fn enforces_bundle_limits(&self) -> bool {
        false
    }

    /// The rules of the settings. `None` if the host's permissions are not modelled.
    fn permissions(&self, _skills: &[Skill], _environment: &Environment) -> Option<Permissions> {
        None
    }

    /// What in the project waits for trust. `None` if the host keeps its own record.
    fn claims(
        &self,
        _skills: &[Skill],
        _environment: &Environment,
        _accepted: &Accepted,
    ) -> Option<Vec<Claim>> {
        None
    }

    /// Whether the powers of `file`, which reads as `document`, may apply.
    fn trusts(
        &self,
        _file: &Skill,
        _document: &Document,
        _skills: &[Skill],
        _environment: &Environment,
    ) -> bool {
        true
    }

    fn instructions(&self, _environment: &Environment) -> Instructions {
        Instructions::default()
    }

    fn model(
        &self,
        _name: Option<&str>,
        _effort: Option<Effort>,
        _environment: &Environment,
    ) -> Option<ModelChoice> {
        None
    }

    /// Where the skills and their settings are looked for, on a host that can be kept running.
    fn inputs(&self, _environment: &Environment) -> crate::Inputs {
        crate::Inputs::default()
    }

    /// The agent files whose `skills:` are preloaded, unread, in order of precedence.
    fn agents(&self, _environment: &Environment) -> Vec<Skill> {
        Vec::new()
    }

    /// What one of those says.
    fn agent_file(&self, _file: &Skill, _document: &Document, _library: &Library) -> Option<AgentFile> {
        None
    }
}
