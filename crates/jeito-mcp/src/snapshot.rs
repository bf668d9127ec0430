//! The library at one moment, and what is derived from it on demand.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jeito_core::{Caller, Environment, Host, Inputs, Library, Permissions, Reason, Rule, Skill};
use jeito_route::Router;

use crate::log::Log;
use crate::stamp::{Stamp, hash};

pub(crate) struct Snapshot {
    pub(crate) library: Library,
    pub(crate) permissions: Permissions,
    pub(crate) inputs: Inputs,
    pub(crate) log: Arc<Log>,
    settings: Vec<Option<Stamp>>,
    /// The positions of the loaded skills, sorted by handle.
    order: Vec<usize>,
    /// Shared with the snapshot before, if no skill's entry has changed.
    router: Arc<OnceLock<Router>>,
    guarded: OnceLock<HashMap<PathBuf, usize>>,
}

/// The name that reaches this skill and no other: for one of several twins, its path.
pub(crate) fn handle(skill: &Skill) -> &str {
    skill.aliases.first().filter(|alias| alias.starts_with("./")).unwrap_or(&skill.name)
}

fn stamps(inputs: &Inputs) -> Vec<Option<Stamp>> {
    inputs.settings.iter().map(|path| Stamp::of(path)).collect()
}

impl Snapshot {
    pub(crate) fn take(
        environment: &Environment,
        log: Arc<Log>,
        last: Option<&Self>,
    ) -> Result<Self, Reason> {
        // Stamped first, so that an edit during the discovery counts as one after it.
        let settings = last.map(|last| stamps(&last.inputs));
        let library = Library::discover(Host::Jeito, environment);
        let (permissions, inputs, skills) = (library.permissions()?, library.inputs(), library.skills());
        let mut order: Vec<usize> = (0..skills.len()).filter(|&at| skills[at].standing.is_loaded()).collect();
        order.sort_by_key(|&at| handle(&skills[at]));
        let router =
            last.filter(|last| outline(&last.library) == outline(&library)).map(|last| last.router.clone());
        Ok(Self {
            settings: settings.unwrap_or_else(|| stamps(&inputs)),
            router: router.unwrap_or_default(),
            guarded: OnceLock::new(),
            library,
            permissions,
            inputs,
            log,
            order,
        })
    }

    pub(crate) fn has_stale_settings(&self) -> bool {
        stamps(&self.inputs) != self.settings
    }

    pub(crate) fn router(&self) -> &Router {
        self.router.get_or_init(|| Router::new(&self.library))
    }

    /// The loaded skills whose handles sort after `last`, in that order.
    pub(crate) fn after(&self, last: Option<&str>) -> impl Iterator<Item = &Skill> + use<'_> {
        let skills = self.library.skills();
        let start = self.order.partition_point(|&at| Some(handle(&skills[at])) <= last);
        self.order[start..].iter().map(|&at| &skills[at]).filter(|skill| self.is_reached(skill))
    }

    /// Whether its handle leads to it. That of a skill which waits for a path may lead to a namesake.
    fn is_reached(&self, skill: &Skill) -> bool {
        self.library.find(handle(skill), Caller::Model).is_ok_and(|found| std::ptr::eq(found, skill))
    }

    /// Whether its flag or a setting kept the model from the skill when the snapshot was taken.
    pub(crate) fn was_closed(&self, skill: &Skill) -> bool {
        skill.fields.user_only
            || skill
                .standing
                .reason()
                .is_some_and(|reason| matches!(reason.rule, Rule::UserOnly | Rule::SwitchedOff))
            || self.permissions.restricts_skill(skill)
    }

    /// By the real path of its file, each skill that a look at the folders around a file would not reveal as
    /// closed: one that a setting closes, a command, and one behind a link.
    pub(crate) fn guarded(&self) -> &HashMap<PathBuf, usize> {
        self.guarded.get_or_init(|| {
            let is_guarded = |skill: &Skill| {
                self.was_closed(skill)
                    || (skill.standing.is_loaded() && (skill.dir().is_none() || skill.path.is_symlink()))
            };
            let skills = self.library.skills().iter().enumerate().filter(|(_, skill)| is_guarded(skill));
            skills.filter_map(|(at, skill)| Some((skill.path.canonicalize().ok()?, at))).collect()
        })
    }
}

/// A number that changes with anything that a listing or a search knows of the skills.
pub(crate) fn outline(library: &Library) -> u64 {
    library.skills().iter().fold(0, |sum, skill| {
        let standing =
            (std::mem::discriminant(&skill.standing), skill.standing.reason().map(|reason| reason.rule));
        let texts = (&skill.name, &skill.aliases, &skill.description, &skill.fields.when_to_use);
        hash((sum, &skill.path, texts, standing, skill.body_bytes))
    })
}
