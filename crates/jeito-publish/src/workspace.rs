//! The skills on the server, and what it takes to make one equal to a package.

use std::collections::BTreeMap;
use std::path::Path;

use jeito_api::{Error, ErrorKind, RemoteSkill, SkillVersion, Skills};
use rayon::prelude::*;

use crate::Package;
use crate::receipts::Receipts;

/// A workspace of the Claude API, as it was when last looked at.
pub struct Workspace {
    api: Skills,
    receipts: Option<Receipts>,
    /// By identifier. The list has no names, so each skill's latest version is fetched.
    remotes: BTreeMap<String, Remote>,
}

struct Remote {
    skill: RemoteSkill,
    latest: Result<Option<SkillVersion>, Error>,
}

/// How a package stands to the server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Plan {
    /// The latest version has the same files.
    Unchanged(SkillVersion),
    /// No skill has its name.
    Create,
    /// The latest version differs, at these paths if they are known.
    Update(SkillVersion, Vec<String>),
    /// The server does not hand out the latest version, and this machine did not upload it.
    Unknown(SkillVersion),
}

impl Workspace {
    /// Waits for any other push that uses `cache`, and lists the server's skills.
    pub fn open(api: Skills, cache: Option<&Path>) -> Result<Self, Error> {
        let receipts = cache.map(|dir| Receipts::open(dir, api.server())).transpose()?.flatten();
        let mut workspace = Self { api, receipts, remotes: BTreeMap::new() };
        workspace.refresh().map(|()| workspace)
    }

    /// Compares `package` with the skill of its name. `skill_id` chooses among several.
    pub fn plan(&self, package: &Package, skill_id: Option<&str>) -> Result<Plan, Error> {
        let Some(latest) = self.namesake(package.name(), skill_id)?.cloned() else { return Ok(Plan::Create) };
        let differences = self.api.content(&latest)?.and_then(|archive| package.differences(&archive));
        let receipt = self.receipts.as_ref().and_then(|receipts| receipts.digest_of(&latest));
        Ok(match (differences, receipt) {
            (Some(paths), _) if paths.is_empty() => Plan::Unchanged(latest),
            (Some(paths), _) => Plan::Update(latest, paths),
            (None, Some(digest)) if digest == package.digest() => Plan::Unchanged(latest),
            (None, Some(_)) => Plan::Update(latest, Vec::new()),
            (None, None) => Plan::Unknown(latest),
        })
    }

    /// Uploads `package` as a new skill, or as the version after `latest`.
    pub fn upload(
        &mut self,
        package: &Package,
        latest: Option<&SkillVersion>,
    ) -> Result<SkillVersion, Error> {
        let skill_id = latest.map(|latest| latest.skill_id.as_str());
        let api = self.api.clone();
        let version =
            api.upload(skill_id, package.name(), &package.files, &mut || self.arrival(package, latest))?;
        if let Some(receipts) = &mut self.receipts {
            // The upload stands. Without its receipt, a later push at worst says that it cannot compare.
            _ = receipts.add(&version, package.digest());
        }
        Ok(version)
    }

    /// The version that a failed upload made after all, or `None` if the server still has `before`.
    fn arrival(
        &mut self,
        package: &Package,
        before: Option<&SkillVersion>,
    ) -> Result<Option<SkillVersion>, Error> {
        let skill_id = before.map(|before| before.skill_id.as_str());
        self.refresh()?;
        if self.namesake(package.name(), skill_id)? == before {
            return Ok(None);
        }
        if let Plan::Unchanged(version) = self.plan(package, skill_id)? {
            return Ok(Some(version));
        }
        let message =
            format!("the upload failed, but `{}` has a new version that may be another's", package.name());
        Err(refusal(message, "look at it in the workspace, then push again"))
    }

    fn refresh(&mut self) -> Result<(), Error> {
        let look_up = |skill: RemoteSkill| {
            let known = self.remotes.get(&skill.id).and_then(|remote| remote.latest.clone().ok().flatten());
            let latest = match (&skill.latest_version_id, known) {
                (Some(id), Some(known)) if *id == known.id => Ok(Some(known)),
                (Some(id), _) => self.api.version(&skill.id, id),
                (None, _) => Ok(None),
            };
            (skill.id.clone(), Remote { skill, latest })
        };
        self.remotes = self.api.list()?.into_par_iter().map(look_up).collect();
        Ok(())
    }

    /// The latest version of the one skill called `name`.
    fn namesake(&self, name: &str, skill_id: Option<&str>) -> Result<Option<&SkillVersion>, Error> {
        let remotes =
            || self.remotes.values().filter(|remote| skill_id.is_none_or(|id| id == remote.skill.id));
        let versions = remotes().filter_map(|remote| remote.latest.as_ref().ok()?.as_ref());
        let namesakes: Vec<&SkillVersion> = versions.filter(|version| version.name == name).collect();
        // A skill whose name could not be read may be this one, and creating it again would make two.
        let mut suspects = remotes()
            .filter(|remote| namesakes.is_empty() || remote.skill.display_name.as_deref() == Some(name));
        if let Some((id, error)) =
            suspects.find_map(|remote| Some((&remote.skill.id, remote.latest.as_ref().err()?)))
        {
            return Err(Error {
                message: format!("cannot tell whether {id} is `{name}`: {error}"),
                ..error.clone()
            });
        }
        match (&namesakes[..], skill_id) {
            ([], Some(id)) => Err(refusal(
                format!("the workspace has no skill {id} called `{name}`"),
                "check --id, or leave it out",
            )),
            ([] | [_], _) => Ok(namesakes.first().copied()),
            (several, _) => {
                let ids: Vec<&str> = several.iter().map(|version| version.skill_id.as_str()).collect();
                let message =
                    format!("the workspace has {} skills called `{name}`: {}", ids.len(), ids.join(", "));
                Err(refusal(message, "choose one with --id, or delete the others"))
            }
        }
    }
}

pub(crate) fn refusal(message: String, hint: &str) -> Error {
    Error { kind: ErrorKind::Rejected, message, hint: hint.to_owned() }
}
