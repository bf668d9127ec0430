//! Trust in a project: what its files ask for, and whether the user has accepted exactly that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::file::read_within;
use crate::records::{self, TrustRecord};
use crate::{Environment, Library, Reason, Rule, Skill, digest};

/// Something that waits for trust.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Power {
    /// `grant`, `hook`, `inline-command`, or the kind given to [`Library::claim`].
    pub kind: &'static str,
    /// The rule or command, as written.
    pub text: String,
}

/// The powers of one skill, agent or settings file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Claim {
    /// The file.
    pub path: PathBuf,
    /// What it asks for.
    pub powers: Vec<Power>,
    /// Whether the user has accepted them as they are now.
    pub is_accepted: bool,
    digest: String,
}

/// What a project asks for, against what the user has accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trust {
    /// The git root, or else the working directory.
    pub project: PathBuf,
    /// Each file with powers.
    pub claims: Vec<Claim>,
    /// Whether the user has ever trusted this project.
    pub is_known: bool,
}

impl Trust {
    /// Whether the project's powers apply. One change holds them all back, since a hook may guard a grant.
    pub fn holds(&self) -> bool {
        self.is_known && self.claims.iter().all(|claim| claim.is_accepted)
    }
}

/// What the user has accepted in one project.
pub(crate) struct Accepted(Option<BTreeMap<String, String>>);

impl Accepted {
    pub(crate) fn read(environment: &Environment) -> Result<Self, Reason> {
        let mut record: TrustRecord = records::read(environment)?;
        Ok(Self(record.projects.remove(&key(&environment.project_root()))))
    }

    pub(crate) fn nothing() -> Self {
        Self(None)
    }

    pub(crate) fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// The claim of a file that had powers when the user accepted it, and has none now.
    pub(crate) fn lapsed(&self, path: &Path) -> Option<Claim> {
        let claim =
            || Claim { path: path.to_owned(), powers: Vec::new(), is_accepted: false, digest: String::new() };
        self.0.as_ref()?.contains_key(&key(path)).then(claim)
    }

    /// `None` if the file has no powers. Its `scripts` count as part of them.
    pub(crate) fn claim(&self, path: &Path, powers: Vec<Power>, scripts: &[PathBuf]) -> Option<Claim> {
        powers.first()?;
        let mut summary = serde_json::json!(powers).to_string();
        for script in scripts {
            summary.push_str(&digest(&read_within(script, crate::limits::BUNDLE_BYTES).unwrap_or_default()));
        }
        let digest = digest(summary.as_bytes());
        let is_accepted = self.0.as_ref().is_some_and(|files| files.get(&key(path)) == Some(&digest));
        Some(Claim { path: path.to_owned(), powers, is_accepted, digest })
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Library {
    /// What the project asks for, and whether the user has accepted it. Only [`Host::Jeito`](crate::Host::Jeito) keeps this.
    pub fn trust(&self) -> Result<Trust, Reason> {
        let accepted = Accepted::read(&self.environment)?;
        let claims = self.profile.claims(&self.skills, &self.environment, &accepted).ok_or_else(|| {
            let message = format!("{} keeps its own record of trust", self.host().title());
            Reason::new(Rule::NotApplied, message, "answer its question when it starts in the project")
        })?;
        Ok(Trust { project: self.environment.project_root(), claims, is_known: accepted.is_known() })
    }

    /// The claim of a file that only the caller understands, to add to a [`Trust`]. `None` if there are no `texts`.
    pub fn claim(
        &self,
        path: &Path,
        kind: &'static str,
        texts: Vec<String>,
    ) -> Result<Option<Claim>, Reason> {
        let powers = texts.into_iter().map(|text| Power { kind, text }).collect();
        Ok(Accepted::read(&self.environment)?.claim(path, powers, &[]))
    }

    /// Whether `skill` is the user's own, or comes from a project that the user trusts as it is now.
    pub fn trusts(&self, skill: &Skill) -> bool {
        self.source(skill).is_ok_and(|bytes| {
            self.profile.trusts(skill, &self.profile.parse(&bytes), &self.skills, &self.environment)
        })
    }

    /// Records that the user accepts exactly the claims of `trust`. It applies to libraries discovered afterwards.
    pub fn accept(&self, trust: &Trust) -> Result<(), Reason> {
        records::update(&self.environment, |record: &mut TrustRecord| {
            let files = record.projects.entry(key(&trust.project)).or_default();
            files.extend(trust.claims.iter().map(|claim| (key(&claim.path), claim.digest.clone())));
            files.retain(|_, digest| !digest.is_empty());
        })
    }

    /// Forgets all trust in the project.
    pub fn revoke_trust(&self) -> Result<(), Reason> {
        records::update(&self.environment, |record: &mut TrustRecord| {
            record.projects.remove(&key(&self.environment.project_root()));
        })
    }
}
