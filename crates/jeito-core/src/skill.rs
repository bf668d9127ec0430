//! One skill, as one host sees it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::environment::file_name;
use crate::{Fields, Problem, Reason};

/// Where a skill was installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// By an administrator, for the whole machine.
    Enterprise,
    /// In the user's home folder.
    Personal,
    /// In the working directory, a parent or a sub-folder of it.
    Project,
    /// In one of [`Environment::added_dirs`](crate::Environment::added_dirs).
    Added,
    /// By a plugin.
    Plugin,
    /// Under one of [`Environment::skill_dirs`](crate::Environment::skill_dirs).
    Given,
}

impl Scope {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Enterprise => "enterprise",
            Self::Personal => "personal",
            Self::Project => "project",
            Self::Added => "added",
            Self::Plugin => "plugin",
            Self::Given => "given",
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How far a skill gets before the catalog's budget is considered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It is offered to the model.
    Offered,
    /// It is offered without its description.
    NameOnly(Reason),
    /// It is loaded, but not shown to the model.
    Hidden(Reason),
    /// Another skill answers to its name.
    Shadowed(Reason),
    /// It is not loaded.
    Skipped(Reason),
}

impl Standing {
    /// Why the skill is not simply offered.
    pub fn reason(&self) -> Option<&Reason> {
        match self {
            Self::Offered => None,
            Self::NameOnly(reason)
            | Self::Hidden(reason)
            | Self::Shadowed(reason)
            | Self::Skipped(reason) => Some(reason),
        }
    }

    /// Whether the host holds the skill under its name.
    pub fn is_loaded(&self) -> bool {
        !matches!(self, Self::Shadowed(_) | Self::Skipped(_))
    }

    /// Whether the model is told of the skill, room permitting.
    pub fn is_offered(&self) -> bool {
        matches!(self, Self::Offered | Self::NameOnly(_))
    }
}

/// The plugin that a skill came with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plugin {
    /// The namespace of its skills.
    pub name: String,
    /// Its folder.
    pub root: PathBuf,
    /// The folder for what it keeps across updates.
    pub data_dir: PathBuf,
    /// Whether it is part of the project, and so no more trusted than that.
    pub is_in_project: bool,
    /// Whether it came from a marketplace, and so is not the user's to edit.
    pub is_installed: bool,
}

/// How much a skill has been called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    /// The number of calls.
    pub count: u64,
    /// The last call, in milliseconds since 1970.
    pub last_used: u64,
}

/// See [`Skill::file_id`]. What could not be opened goes by its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId<'a>(Result<u64, &'a std::ffi::OsStr>);

/// What kind of file defines a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A `SKILL.md` in a skills folder.
    Skill,
    /// A `SKILL.md` in a folder among the commands.
    CommandFolder,
    /// A single Markdown file among the commands.
    Command,
    /// A command whose text stands in a plugin's manifest.
    Embedded(Arc<str>),
}

/// A skill, a command, or something that was meant to be one. [`Skill::standing`] tells which are loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skill {
    /// What the host calls it.
    pub name: String,
    /// Other names that it answers to. A catalog shows the first.
    pub aliases: Vec<String>,
    /// Its file, by the path on which it was found. For a near miss this can be a folder.
    pub path: PathBuf,
    /// Where it was installed.
    pub scope: Scope,
    /// The plugin that it came with.
    pub plugin: Option<Arc<Plugin>>,
    /// The description that the host goes by: the field, or a fallback taken from the body.
    pub description: String,
    /// Its frontmatter, as the host reads it.
    pub fields: Fields,
    /// What is wrong with its file.
    pub problems: Vec<Problem>,
    /// How far it gets, and why.
    pub standing: Standing,
    /// How much it has been called.
    pub usage: Usage,
    /// The size of its body.
    pub body_bytes: u64,
    pub(crate) form: Form,
    /// For a skill that belongs to one part of the tree: that part, which tells it from a namesake.
    pub(crate) area: Option<Arc<str>>,
    /// The name of the skill that this one replaces within its area.
    pub(crate) overrides: Option<Box<str>>,
    /// Whether a catalog must leave out the alias, although it works.
    pub(crate) is_alias_unlisted: bool,
    /// Whether `path` itself is a symbolic link.
    pub(crate) is_link: bool,
    pub(crate) fingerprint: Option<u64>,
    pub(crate) name_span: std::ops::Range<usize>,
    pub(crate) name_line: usize,
}

impl Skill {
    /// A skill whose file has not been read yet.
    pub(crate) fn new(name: String, path: PathBuf, scope: Scope, form: Form) -> Self {
        Self {
            name,
            aliases: Vec::new(),
            path,
            scope,
            plugin: None,
            description: String::new(),
            fields: Fields::default(),
            problems: Vec::new(),
            standing: Standing::Offered,
            usage: Usage::default(),
            body_bytes: 0,
            form,
            area: None,
            overrides: None,
            is_alias_unlisted: false,
            is_link: false,
            fingerprint: None,
            name_span: 0..0,
            name_line: 1,
        }
    }

    /// The folder of its bundled files. A command that is a single file has none.
    pub fn dir(&self) -> Option<&Path> {
        self.path.parent().filter(|_| matches!(self.form, Form::Skill | Form::CommandFolder))
    }

    /// `- name: description` on one line, uncut by any budget, for a search result or the like.
    pub fn entry(&self) -> String {
        const LONGEST: usize = 1_536;
        let when = self.fields.when_to_use.as_ref().map(|when| format!(" - {when}")).unwrap_or_default();
        let by_path =
            self.aliases.first().filter(|alias| alias.starts_with("./")).map(|path| format!(" ({path})"));
        let text = format!("- {}{}: {}{when}", self.name, by_path.unwrap_or_default(), self.description);
        let words = text.split(|character: char| character.is_whitespace() || character.is_control());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").chars().take(LONGEST).collect()
    }

    /// Whether it came with the project, as opposed to being installed by the user or an administrator.
    pub fn needs_trust(&self) -> bool {
        match &self.plugin {
            Some(plugin) => plugin.is_in_project,
            None => !matches!(self.scope, Scope::Enterprise | Scope::Personal),
        }
    }

    /// What is equal for one file, whichever host found it and through whichever links.
    pub fn file_id(&self) -> FileId<'_> {
        FileId(self.fingerprint.ok_or(self.path.as_os_str()))
    }

    pub(crate) fn folder_name(&self) -> String {
        file_name(self.path.parent().unwrap_or(&self.path))
    }

    /// Keeps the first reason, which is the earliest step at which the skill stops.
    pub(crate) fn skip(&mut self, reason: Reason) {
        if self.standing.is_loaded() {
            self.standing = Standing::Skipped(reason);
        }
    }

    /// Records a problem that shows only beside other skills or settings, at the `name` field if there is one.
    pub(crate) fn remark(&mut self, reason: Reason, field: &'static str) {
        let (span, line) = if field == "name" { (self.name_span.clone(), self.name_line) } else { (0..0, 1) };
        self.problems.push(Problem { reason, span, line, field: Some(field), lost: vec![field] });
    }
}
