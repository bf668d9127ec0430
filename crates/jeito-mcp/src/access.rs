//! What the model may have. Every answer that can reach it passes here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jeito_core::limits::SKILL_FILE_BYTES;
use jeito_core::{BundledFile, Caller, Host, Reason, Rule, Skill};

use crate::snapshot::{Snapshot, handle};
use crate::stamp::{Stamp, steadily};

pub(crate) const SKILL_FILE: &str = "SKILL.md";
/// The most that the Skills extension has a client accept for one skill, and so for one file.
pub(crate) const MOST_BYTES: u64 = 16 << 20;

/// A skill that the model may call, judged by `source`.
pub(crate) struct Opened<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) skill: &'a Skill,
    /// The skill's file. These bytes are served, since a later read could find it closed.
    pub(crate) source: Vec<u8>,
}

impl Snapshot {
    pub(crate) fn open<'a>(&'a self, skill: &'a Skill) -> Option<Opened<'a>> {
        // Settings that cannot be read may have closed any skill.
        if !skill.standing.is_loaded() || self.permissions.fault.is_some() || self.was_closed(skill) {
            return None;
        }
        let source = steadily(&skill.path, || self.library.source(skill)).ok()?;
        let is_open = !source.is_empty() && self.library.permit(skill, &source, Caller::Model).is_ok();
        is_open.then_some(Opened { snapshot: self, skill, source })
    }

    pub(crate) fn is_open(&self, skill: &Skill) -> bool {
        self.open(skill).is_some()
    }

    /// The same for a skill that is closed as for one that does not exist.
    pub(crate) fn unknown(&self, name: &str) -> Reason {
        self.library.unknown(name, |skill| skill.standing.is_offered() && self.is_open(skill))
    }

    /// The library's own errors are not passed on: they can name a skill that is closed.
    pub(crate) fn open_named(&self, name: &str) -> Result<Opened<'_>, Reason> {
        if self.permissions.fault.is_some() {
            let message = "no skill is served while the server's settings cannot be read";
            return Err(Reason::new(
                Rule::InvalidSettings,
                message,
                "have the user look at the server's log",
            ));
        }
        let mut found = match self.library.find(name, Caller::Model) {
            Ok(skill) => Vec::from_iter(self.open(skill)),
            Err(reason) if reason.rule == Rule::AmbiguousName => {
                self.library.named(name).filter_map(|skill| self.open(skill)).take(20).collect()
            }
            Err(_) => Vec::new(),
        };
        if found.len() > 1 {
            let handles: Vec<&str> = found.iter().map(|twin| handle(twin.skill)).collect();
            let hint = format!("give one of {}", handles.join(", "));
            return Err(Reason::new(Rule::AmbiguousName, format!("several skills are named `{name}`"), hint));
        }
        found.pop().ok_or_else(|| self.unknown(name))
    }

    /// The real paths that a command must not read, if the model gets the output of one of `running`.
    pub(crate) fn closed_paths(&self, running: &Opened) -> Vec<PathBuf> {
        let own = running.skill.dir().and_then(|dir| dir.canonicalize().ok());
        let needed = [own.as_deref(), Some(self.library.environment().working_dir.as_path())];
        let is_closed = |skill: &&Skill| {
            self.was_closed(skill)
                || skill.problems.iter().any(|problem| Some(&problem.reason) == skill.standing.reason())
        };
        let places = self
            .library
            .skills()
            .iter()
            .filter(is_closed)
            .flat_map(|skill| skill.dir().into_iter().chain([&*skill.path]));
        let mut paths: Vec<PathBuf> = places.filter_map(|path| path.canonicalize().ok()).collect();
        let mut fence = Fence::new(running);
        for file in running.skill.bundle().unwrap_or_default().files {
            paths.extend(fence.real_path(&file).filter(|real| fence.is_in_closed_skill(real)));
        }
        paths.retain(|path| needed.iter().flatten().all(|dir| !dir.starts_with(path)));
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        paths
    }
}

impl Opened<'_> {
    /// The bundled files that the model may read.
    pub(crate) fn files(&self) -> Result<Vec<BundledFile>, Reason> {
        let mut bundle = self.skill.bundle()?;
        for reason in &bundle.left_out {
            self.snapshot.log.explain(&self.skill.path, "a file is not served", reason);
        }
        self.keep_readable(&mut bundle.files);
        Ok(bundle.files)
    }

    pub(crate) fn keep_readable(&self, files: &mut Vec<BundledFile>) {
        let mut fence = Fence::new(self);
        files.retain(|file| fence.real_path(file).is_some_and(|real| !fence.withholds(&real)));
    }

    /// The real path of a file that the model may have. Any other is simply missing.
    pub(crate) fn locate(&self, file: &str) -> Result<PathBuf, Reason> {
        match self.skill.locate(file) {
            Ok(real) if !Fence::new(self).withholds(&real) => Ok(real),
            Err(reason) if reason.rule == Rule::OutsideSkill => Err(reason),
            _ => {
                let files = self.files().unwrap_or_default();
                let some: Vec<&str> = files.iter().take(8).map(|file| file.path.as_str()).collect();
                let hint = match some.len() {
                    0 => "it has no bundled files".to_owned(),
                    shown => {
                        format!("it has {}{}", some.join(", "), if files.len() > shown { ", …" } else { "" })
                    }
                };
                let message = format!("the skill `{}` has no file {file}", self.skill.name);
                Err(Reason::new(Rule::MissingFile, message, hint))
            }
        }
    }

    pub(crate) fn read(&self, file: &str) -> Result<Vec<u8>, Reason> {
        if file == SKILL_FILE {
            return Ok(self.source.clone());
        }
        let real = self.locate(file)?;
        if self.skill.path.canonicalize().is_ok_and(|own| own == real) {
            return Ok(self.source.clone());
        }
        if Stamp::of(&real).is_some_and(|stamp| stamp.bytes > MOST_BYTES) {
            let message = format!("{file} is over the limit of 16 MiB for one read");
            return Err(Reason::new(Rule::BundleLimit, message, "open it with a script"));
        }
        steadily(&real, || self.skill.read(&real))
    }
}

/// Judges the files of one skill, and remembers the folders that it has looked into.
struct Fence<'a> {
    outer: &'a Opened<'a>,
    root: Option<PathBuf>,
    is_closed: HashMap<PathBuf, bool>,
}

impl<'a> Fence<'a> {
    fn new(outer: &'a Opened<'a>) -> Self {
        Self {
            outer,
            root: outer.skill.dir().and_then(|dir| dir.canonicalize().ok()),
            is_closed: HashMap::new(),
        }
    }

    /// A bundle lists nothing under a linked folder, so only the file itself can be a link.
    fn real_path(&self, file: &BundledFile) -> Option<PathBuf> {
        let path = self.root.as_ref()?.join(&file.path);
        if path.is_symlink() { self.outer.skill.locate(&file.path).ok() } else { Some(path) }
    }

    fn withholds(&mut self, real: &Path) -> bool {
        let snapshot = self.outer.snapshot;
        if snapshot.permissions.hides(real) {
            let message = "it is not served: it is a `.env` file, or a `Read` rule restricts it";
            snapshot.log.say(
                Some(real),
                &Reason::new(
                    Rule::NotPermitted,
                    message,
                    "rename it or change the rule, if it is for the model",
                ),
            );
            return true;
        }
        self.is_in_closed_skill(real)
    }

    fn is_in_closed_skill(&mut self, real: &Path) -> bool {
        let Some(root) = self.root.clone() else { return true };
        self.is_guarded(real)
            || real.ancestors().skip(1).take_while(|dir| *dir != root).any(|dir| {
                let known = self.is_closed.get(dir).copied();
                let is_closed = known.unwrap_or_else(|| self.holds_closed_skill(dir));
                self.is_closed.insert(dir.to_owned(), is_closed);
                is_closed
            })
    }

    fn is_guarded(&self, real: &Path) -> bool {
        let snapshot = self.outer.snapshot;
        snapshot.guarded().get(real).is_some_and(|&at| !snapshot.is_open(&snapshot.library.skills()[at]))
    }

    /// A nested skill need not be in the library, so its own file is asked. One that cannot say is closed.
    fn holds_closed_skill(&self, dir: &Path) -> bool {
        let Ok(listing) = dir.read_dir() else { return true };
        let files = listing.flatten().filter(|entry| entry.file_name().eq_ignore_ascii_case(SKILL_FILE));
        let Some(file) = files.map(|entry| entry.path()).find(|file| self.is_closed_file(file)) else {
            return false;
        };
        let message = format!(
            "its folder is not served as a part of `{}`: it is a skill that is closed to the model, or unreadable",
            self.outer.skill.name
        );
        let reason = Reason::new(Rule::UserOnly, message, "if that is not meant, see `jeito check`");
        self.outer.snapshot.log.say(Some(&file), &reason);
        true
    }

    fn is_closed_file(&self, file: &Path) -> bool {
        if Stamp::of(file).is_none_or(|stamp| stamp.bytes > SKILL_FILE_BYTES) {
            return true;
        }
        let source = steadily(file, || self.outer.skill.read(file)).unwrap_or_default();
        let document = Host::Jeito.parse(&source);
        source.is_empty() || document.refusal.is_some() || document.fields.user_only || self.is_guarded(file)
    }
}
