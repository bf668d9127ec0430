//! What in a project's files waits for trust.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Jeito, commands};
use crate::host::Profile;
use crate::host::claude_code::permissions::{grants, named_files};
use crate::host::claude_code::settings::Origin;
use crate::trust::Accepted;
use crate::{Claim, Document, Environment, Power, Scope, Skill, discover};

impl Jeito {
    pub(super) fn all_claims(
        &self,
        skills: &[&Skill],
        environment: &Environment,
        accepted: &Accepted,
    ) -> Vec<Claim> {
        let layers = self.settings.layers().iter().filter(|layer| layer.origin == Origin::Project);
        let of_settings = layers.filter_map(|layer| {
            let value = |key| layer.values.get(key).unwrap_or(&Value::Null);
            let powers = powers(grants(value("permissions")), value("hooks"), Vec::new());
            claim(&layer.path, powers, layer.path.parent(), environment, accepted)
        });
        let agents = self.agents(environment);
        let files: Vec<&Skill> = skills
            .iter()
            .copied()
            .chain(&agents)
            .filter(|file| file.needs_trust() && file.standing.is_loaded())
            .collect();
        let of_files = files.par_iter().filter_map(|file| {
            let bytes = discover::read_whole(self, file).ok()?;
            claim_of(file, &self.parse(&bytes), environment, accepted)
        });
        of_settings.chain(of_files.collect::<Vec<_>>()).collect()
    }

    /// Whether the project as a whole is as the user accepted it. The skills of sub-folders come and go, so
    /// each of them answers for itself.
    pub(super) fn trusts_project(&self, skills: &[Skill], environment: &Environment) -> bool {
        let is_unchanged = || {
            let steady: Vec<&Skill> =
                skills.iter().filter(|skill| skill.scope != Scope::Project || skill.area.is_none()).collect();
            self.all_claims(&steady, environment, &self.accepted).iter().all(|claim| claim.is_accepted)
        };
        environment.trusted || (self.accepted.is_known() && *self.is_unchanged.get_or_init(is_unchanged))
    }
}

pub(super) fn claim_of(
    file: &Skill,
    document: &Document,
    environment: &Environment,
    accepted: &Accepted,
) -> Option<Claim> {
    let body = super::render::with_line_feeds(document.body());
    let inline = commands::find(&body).0.into_iter().map(|inline| body[inline.command].to_owned());
    let powers =
        powers(document.fields.allowed_tools.clone(), &json!(document.fields.hooks), inline.collect());
    claim(&file.path, powers, file.dir(), environment, accepted)
}

fn powers(grants: Vec<String>, hooks: &Value, inline: Vec<String>) -> Vec<Power> {
    let hooks = hooks.as_object().into_iter().flatten().map(|(event, groups)| format!("{event}: {groups}"));
    let kinds = [("grant", grants), ("hook", hooks.collect()), ("inline-command", inline)];
    kinds
        .into_iter()
        .flat_map(|(kind, texts)| texts.into_iter().map(move |text| Power { kind, text }))
        .collect()
}

/// A script that a power names is part of that power, if it is kept with it in `dir`.
fn claim(
    path: &Path,
    powers: Vec<Power>,
    dir: Option<&Path>,
    environment: &Environment,
    accepted: &Accepted,
) -> Option<Claim> {
    powers.first()?;
    let own = dir.and_then(|dir| dir.canonicalize().ok());
    let is_script = |file: &PathBuf| {
        own.as_ref().is_some_and(|own| file.starts_with(own))
            && file.extension().is_none_or(|end| end != "md")
    };
    // A hook is shown as JSON, whose punctuation is no part of a path.
    let plain = |power: &Power| power.text.replace('\\', "").replace("\":", " ").replace([',', ']'], " ");
    let named = powers.iter().flat_map(|power| named_files(&plain(power), environment, dir));
    let scripts: Vec<PathBuf> = named.filter(is_script).collect();
    accepted.claim(path, powers, &scripts)
}
