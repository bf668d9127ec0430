//! Follows one skill from the disk to the model, on each host, to the step where it stops.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jeito_core::{Call, Conversation, Host, Reason, Rule, Scope, Standing, most_similar};
use serde::Serialize;

use crate::repair::findings_of;
use crate::subject::{Sighting, View};
use crate::{Finding, Forecast, Policy, Severity, Survey, rules};

/// Facts about a whole host that bear on any skill.
const ABOUT_HOSTS: [Rule; 3] = [Rule::DescriptionsOmitted, Rule::InvalidSettings, Rule::UntrustedProject];

/// The steps on the way to the model, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Stage {
    Found,
    Parsed,
    WonItsName,
    Allowed,
    FitsTheBudget,
    DescribedWell,
}

impl Stage {
    const ALL: [Stage; 6] = [
        Self::Found,
        Self::Parsed,
        Self::WonItsName,
        Self::Allowed,
        Self::FitsTheBudget,
        Self::DescribedWell,
    ];

    /// The words for it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Parsed => "parsed",
            Self::WonItsName => "won its name",
            Self::Allowed => "allowed",
            Self::FitsTheBudget => "fits the budget",
            Self::DescribedWell => "described well",
        }
    }

    /// The step at which a reason that is no lint stops a skill.
    fn of(rule: &str) -> Option<Self> {
        let is_repeat = [Rule::SameFile, Rule::IdenticalCopy].map(Rule::name).contains(&rule);
        crate::Lint::named(rule)
            .map_or(Some(if is_repeat { Self::WonItsName } else { Self::Allowed }), |lint| lint.stage)
    }
}

/// How a skill fares at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It goes on unharmed.
    Passed,
    /// It goes on, but not as its author meant.
    Flawed,
    /// It gets no further.
    Stopped,
    /// It has stopped before.
    NotReached,
}

/// One step on one host.
#[derive(Clone, Debug)]
pub struct Step {
    /// Which step.
    pub stage: Stage,
    /// How it goes.
    pub outcome: Outcome,
    /// Why it does not simply pass.
    pub findings: Vec<Finding>,
}

/// A skill's way through one host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Journey {
    /// The host.
    pub host: Host,
    /// Each step.
    pub steps: Vec<Step>,
    /// Exactly what the model sees of the skill before it is called. Empty for nothing.
    pub line: String,
    /// What the user types to call it, or why that does not reach it.
    pub user_call: Result<String, String>,
    /// Whether it would fire on the prompt, if one was given.
    pub forecast: Option<Forecast>,
}

/// One file, on every chosen host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The skill's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// Where it is installed.
    pub scope: Scope,
    /// Its way through each host.
    pub journeys: Vec<Journey>,
    /// Its findings that belong to no step above, all advice included.
    pub other_findings: Vec<Finding>,
}

/// The answer to "why doesn't it fire?".
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The name that is answered for, if the one asked about seems to be a slip for it.
    pub corrected: Option<String>,
    /// A diagnosis for each file that goes by the name.
    pub diagnoses: Vec<Diagnosis>,
}

impl Survey {
    /// Diagnoses the skill with this name or path, also if it is misplaced or the name misspelt.
    pub fn why(&self, skill: &str, policy: &Policy) -> Result<Answer, Reason> {
        let name = skill.trim().trim_start_matches(['/', '$']);
        let path = self.environment.resolve(skill).canonicalize().ok().filter(|_| !skill.trim().is_empty());
        let is_at = |sighting: &Sighting| {
            let places = sighting
                .views
                .iter()
                .flat_map(|view| [Some(&*view.entry.skill.path), view.entry.skill.dir()])
                .flatten();
            path.is_some() && places.into_iter().any(|place| place.canonicalize().ok() == path)
        };
        let mut diagnoses = self.diagnose(policy, |sighting| names(sighting).any(|known| known == name));
        if diagnoses.is_empty() {
            diagnoses = self.diagnose(policy, is_at);
        }
        if diagnoses.is_empty() {
            diagnoses = self.diagnose_stray(name, path.as_deref(), policy);
        }
        if !diagnoses.is_empty() {
            return Ok(Answer { corrected: None, diagnoses });
        }
        let Some(similar) = self.with_sightings(true, |sightings| {
            most_similar(name, sightings.iter().flat_map(names)).map(str::to_owned)
        }) else {
            let message =
                format!("no skill is called `{name}`, in any agent's folder or elsewhere in the project");
            return Err(Reason::new(
                Rule::UnknownSkill,
                message,
                "list the skills to see their names, or give a path",
            ));
        };
        Ok(Answer {
            diagnoses: self.diagnose(policy, |sighting| names(sighting).any(|known| known == similar)),
            corrected: Some(similar),
        })
    }

    fn diagnose(&self, policy: &Policy, is_wanted: impl Fn(&Sighting) -> bool) -> Vec<Diagnosis> {
        self.with_sightings(true, |sightings| {
            let wanted: Vec<&Sighting> = sightings.iter().filter(|sighting| is_wanted(sighting)).collect();
            let shared = if wanted.is_empty() { Vec::new() } else { self.shared_findings(sightings) };
            let texts: Vec<_> = wanted.iter().map(|sighting| sighting.bytes()).collect();
            let loaded: HashSet<_> = (wanted.iter().zip(&texts))
                .flat_map(|(it, text)| {
                    self.hosts.iter().filter(|&&host| loads(it, host)).map(move |&host| (host, text))
                })
                .collect();
            let diagnoses = wanted.iter().zip(&texts).map(|(sighting, text)| {
                let mut diagnosis = self.diagnosis(sighting, &shared, policy);
                // A host that loads a copy has its say under that copy.
                diagnosis.journeys.retain(|journey| {
                    !is_passed_over(sighting, journey.host) || !loaded.contains(&(journey.host, text))
                });
                diagnosis
            });
            diagnoses.filter(|diagnosis| !diagnosis.journeys.is_empty()).collect()
        })
    }

    /// Looks where no agent does: at `path`, or for a folder called `name` anywhere in the project.
    fn diagnose_stray(&self, name: &str, path: Option<&Path>, policy: &Policy) -> Vec<Diagnosis> {
        let is_skill = |path: &&Path| !self.environment.skill_files_under(path).is_empty();
        let root =
            self.environment.project_dirs().into_iter().next_back().filter(|dir| dir.join(".git").exists());
        let mut files = match path.filter(is_skill) {
            Some(path) => self
                .environment
                .skill_files_under(path)
                .into_iter()
                .filter(|file| file == path || file.parent() == Some(path))
                .collect(),
            None => Vec::new(),
        };
        if files.is_empty()
            && self.environment.home().is_none_or(|home| !home.starts_with(&self.environment.working_dir))
        {
            files =
                self.environment.skill_files_under(root.as_ref().unwrap_or(&self.environment.working_dir));
            files.retain(|file| file.parent().is_some_and(|dir| dir.ends_with(name)));
        }
        if files.is_empty() {
            return Vec::new();
        }
        let mut diagnoses = Survey::new(&self.environment, &self.hosts, &files).diagnose(policy, |_| true);
        for diagnosis in &mut diagnoses {
            for journey in &mut diagnosis.journeys {
                let hint = match jeito_core::agents_folder(&diagnosis.path) {
                    Some((project, _)) => format!(
                        "start the agent in {}, or move the skill up to {}",
                        project.display(),
                        journey.host.skills_folder()
                    ),
                    None => format!("move or link its folder into {}", journey.host.skills_folder()),
                };
                let message =
                    format!("{} does not look there when it starts in this folder", journey.host.title());
                *journey = Journey::not_found(journey.host, &diagnosis.path, message, hint);
            }
        }
        diagnoses
    }

    fn diagnosis(&self, sighting: &Sighting, shared: &[Finding], policy: &Policy) -> Diagnosis {
        let (skill, mut findings) = (sighting.skill(), findings_of(sighting));
        findings.extend(
            shared
                .iter()
                .filter(|finding| {
                    (finding.path == skill.path && finding.rule != Rule::OverBudget.name())
                        || ABOUT_HOSTS
                            .iter()
                            .any(|rule| rule.name() == finding.rule && !finding.path.ends_with("SKILL.md"))
                })
                .cloned(),
        );
        // A step is told as it is; only what is said beside the steps is subject to the policy.
        let (mut staged, others): (Vec<Finding>, Vec<Finding>) = findings
            .into_iter()
            .partition(|finding| finding.severity > Severity::Advice && Stage::of(finding.rule).is_some());
        let journeys: Vec<Journey> = self
            .hosts
            .iter()
            .map(|&host| {
                if let Some(view) = sighting.views.iter().find(|view| view.host() == host) {
                    Journey::new(view, &staged)
                } else {
                    let message = format!("{} does not read this kind of file, or this place", host.title());
                    Journey::not_found(
                        host,
                        &skill.path,
                        message,
                        format!("make it a skill in {}", host.skills_folder()),
                    )
                }
            })
            .collect();
        let is_told = |finding: &Finding| {
            journeys
                .iter()
                .flat_map(|journey| &journey.steps)
                .flat_map(|step| &step.findings)
                .any(|told| told.rule == finding.rule && told.line == finding.line)
        };
        staged.extend(others);
        staged.retain(|finding| !is_told(finding));
        let other_findings = policy.apply(staged, 1).findings;
        Diagnosis {
            name: skill.name.clone(),
            path: skill.path.clone(),
            scope: skill.scope,
            journeys,
            other_findings,
        }
    }
}

impl Journey {
    fn not_found(host: Host, path: &Path, message: String, hint: String) -> Self {
        let finding = Finding {
            rule: Rule::WrongFolder.name(),
            ..Finding::new(Severity::Error, path, message, hint).on([host])
        };
        Self {
            host,
            steps: steps(Some((Stage::Found, finding)), &[]),
            line: String::new(),
            user_call: Err("the skill is not loaded".to_owned()),
            forecast: None,
        }
    }

    fn new(view: &View, findings: &[Finding]) -> Self {
        let (host, skill) = (view.host(), view.entry.skill);
        let own: Vec<&Finding> = findings.iter().filter(|finding| finding.hosts.contains(&host)).collect();
        // That a host sends no descriptions is said beside the skill, which still reaches the model.
        let reason = skill
            .standing
            .reason()
            .filter(|reason| reason.rule != Rule::DescriptionsOmitted)
            .or(view.entry.reason.as_deref().filter(|reason| reason.rule == Rule::OverBudget));
        let stop = reason.map(|reason| {
            let checked = own.iter().find(|finding| finding.rule == reason.rule.name());
            let mut finding = Finding {
                rule: reason.rule.name(),
                ..Finding::from_reason(Severity::Warning, &skill.path, reason).on([host])
            };
            if let Some(checked) = checked {
                (finding.line, finding.excerpt, finding.fix) =
                    (checked.line, checked.excerpt.clone(), checked.fix.clone());
                finding.hint.clone_from(&checked.hint);
            } else if reason.rule == Rule::OverBudget {
                finding = Finding { rule: finding.rule, ..rules::over_budget::finding(view) };
            }
            let is_refused = matches!(skill.standing, Standing::Skipped(_))
                && Stage::of(finding.rule) == Some(Stage::DescribedWell);
            (
                if is_refused { Stage::Parsed } else { Stage::of(finding.rule).unwrap_or(Stage::Parsed) },
                finding,
            )
        });
        Self {
            host,
            steps: steps(stop, &own),
            line: view.line().to_owned(),
            user_call: user_call(view),
            forecast: None,
        }
    }
}

fn steps(stop: Option<(Stage, Finding)>, findings: &[&Finding]) -> Vec<Step> {
    let (last, mut cause) = stop.unzip();
    let stopping_rule = cause.as_ref().map(|finding| finding.rule);
    let at = |stage| {
        if last.is_some_and(|last| stage > last) {
            return Step { stage, outcome: Outcome::NotReached, findings: Vec::new() };
        }
        let flaws = findings
            .iter()
            .filter(|finding| Stage::of(finding.rule) == Some(stage) && Some(finding.rule) != stopping_rule);
        let findings: Vec<Finding> = cause
            .take_if(|_| last == Some(stage))
            .into_iter()
            .chain(flaws.map(|&finding| finding.clone()))
            .collect();
        let outcome = if last == Some(stage) {
            Outcome::Stopped
        } else if findings.is_empty() {
            Outcome::Passed
        } else {
            Outcome::Flawed
        };
        Step { stage, outcome, findings }
    };
    Stage::ALL.map(at).into()
}

fn user_call(view: &View) -> Result<String, String> {
    let skill = view.entry.skill;
    let call = view
        .library
        .user_call(&skill.name)
        .ok_or_else(|| format!("{} has no way for the user to call a skill", view.host().title()))?;
    let target =
        if skill.scope == Scope::Given { skill.path.to_string_lossy() } else { skill.name.as_str().into() };
    match view.library.activate(&mut Conversation::default(), Call::by_user(&target)) {
        _ if matches!(skill.standing, Standing::Skipped(_)) => {
            Err(format!("{call} does not reach it, as it is not loaded"))
        }
        Ok(activation) if activation.path != skill.path => {
            Err(format!("{call} runs {} instead", activation.path.display()))
        }
        Ok(_) if skill.name.contains(char::is_whitespace) => {
            Err(format!("{call} cannot be typed, because of the space"))
        }
        Ok(_) => Ok(call),
        Err(reason) => Err(format!("{call} is refused: {}", reason.message)),
    }
}

/// Every name that a file goes by or asks for, on any host.
fn names<'a>(sighting: &'a Sighting) -> impl Iterator<Item = &'a str> {
    sighting.views.iter().map(|view| view.entry.skill).flat_map(|skill| {
        let folder = skill.dir().and_then(|dir| dir.file_name()?.to_str());
        let own =
            [Some(skill.name.as_str()), skill.fields.name.as_deref(), skill.name.rsplit(':').next(), folder];
        own.into_iter().flatten().chain(skill.aliases.iter().map(String::as_str))
    })
}

fn loads(sighting: &Sighting, host: Host) -> bool {
    sighting.views.iter().any(|view| view.host() == host && view.entry.skill.standing.is_loaded())
}

/// Whether `host` passes over this file for a reason that a copy elsewhere makes harmless.
fn is_passed_over(sighting: &Sighting, host: Host) -> bool {
    let is_for_copy =
        |view: &View| matches!(view.rule(), Some(Rule::OtherAgentsFolder | Rule::IdenticalCopy));
    sighting.views.iter().any(|view| view.host() == host && is_for_copy(view))
}
