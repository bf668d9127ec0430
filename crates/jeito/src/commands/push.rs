//! `jeito push`: uploads the skills that differ from the Claude API's copies.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use jeito_check::{Severity, Survey};
use jeito_core::{Host, Scope};
use jeito_publish::{Destination, Package, Plan, Review, SkillVersion, Skills, Workspace, review};
use serde_json::{Value, json};

use super::pack::{json_findings, place_of, write_findings};
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::some_of;
use crate::output::{JsonPath, Output};

const RETENTION: &str =
    "uploaded skills are shared with the whole workspace, and are outside zero data retention";

#[derive(Args)]
pub(crate) struct Arguments {
    /// Names, or folders with skills at any depth [default: the project's skills]
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Upload nothing, and fail if the server's copy of any skill differs
    #[arg(long)]
    check: bool,
    /// Upload nothing, and say what would be
    #[arg(long, conflicts_with = "check")]
    dry_run: bool,
    /// For one skill: which of several on the server with its name is meant
    #[arg(long, value_name = "SKILL_ID", requires = "skills")]
    id: Option<String>,
    /// Upload a new version where the server's cannot be compared
    #[arg(long, conflicts_with = "check")]
    force: bool,
}

/// A skill on this machine.
struct Local {
    name: String,
    path: PathBuf,
    review: Review,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unchanged,
    /// The server lacks it, and nothing was to be uploaded.
    New,
    /// The server's copy differs, and nothing was to be uploaded.
    Changed,
    Created,
    Updated,
    Refused,
    Failed,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::New => "new",
            Self::Changed => "changed",
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Refused => "refused",
            Self::Failed => "failed",
        }
    }
}

/// What became of a skill.
struct Outcome {
    state: State,
    version: Option<SkillVersion>,
    changed: Vec<String>,
    /// The cause and the next step.
    error: Option<(String, String)>,
}

impl Outcome {
    fn new(state: State, version: Option<SkillVersion>, changed: Vec<String>) -> Self {
        Self { state, version, changed, error: None }
    }

    fn stopped(state: State, message: String, hint: impl Into<String>) -> Self {
        Self { error: Some((message, hint.into())), ..Self::new(state, None, Vec::new()) }
    }
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let (locals, has_all) = choose(arguments, context, output)?;
    if arguments.id.is_some() && locals.len() > 1 {
        return Err(Failure::unusable(
            "--id is for one skill, and several are chosen",
            "push that skill alone",
        ));
    }
    if !output.is_json {
        locals
            .iter()
            .try_for_each(|local| write_findings(&local.review.report, Severity::Warning, output))?;
    }
    let has_packages = locals.iter().any(|local| local.review.package.is_some());
    let mut workspace = has_packages.then(|| open_workspace(context, output)).transpose()?;

    let (mut rows, mut states, mut notice, mut shown) = (Vec::new(), Vec::new(), None, Ok(()));
    for local in &locals {
        let outcome = match (local.review.package.as_ref().zip(workspace.as_mut()), rival(local, &locals)) {
            (None, _) => Outcome::new(State::Refused, None, Vec::new()),
            (_, Some(rival)) => {
                let message = format!("{} has the same name, and other content", rival.path.display());
                Outcome::stopped(State::Refused, message, "push one of them by its path, or rename one")
            }
            (Some((package, workspace)), None) => {
                let compared = output.while_waiting("comparing", || compare(package, workspace, arguments));
                let is_due = matches!(compared.state, State::New | State::Changed) && !arguments.check;
                if is_due && notice.replace(RETENTION).is_none() {
                    _ = output.fact("note", RETENTION);
                }
                if is_due && !arguments.dry_run {
                    output.while_waiting("uploading", || upload(package, workspace, compared))
                } else {
                    compared
                }
            }
        };
        // A reader that has left must not leave half of the skills unsent, with status 0.
        shown = shown.and_then(|()| show(local, &outcome, output));
        rows.push(row(local, &outcome));
        states.push(outcome.state);
    }
    if output.is_json {
        shown = shown.and_then(|()| output.json(&json!({ "skills": rows, "notice": notice })));
    }
    if states.contains(&State::Failed) {
        Err(Failure::Status(2))
    } else if !has_all
        || states.contains(&State::Refused)
        || (arguments.check && states.iter().any(|&state| state != State::Unchanged))
    {
        Err(Failure::Reported)
    } else {
        Ok(shown?)
    }
}

fn open_workspace(context: &Context, output: &mut Output) -> Result<Workspace, Failure> {
    let cache = context.environment.own_folder("XDG_CACHE_HOME", ".cache");
    let open = || Workspace::open(Skills::from_variables(&context.environment.variables)?, cache.as_deref());
    output.stdout.flush()?;
    output
        .while_waiting("listing the workspace", open)
        .map_err(|error| Failure::unusable(error.message, error.hint))
}

/// The skills to push, and whether every argument led to one.
fn choose(
    arguments: &Arguments,
    context: &Context,
    output: &mut Output,
) -> Result<(Vec<Local>, bool), Failure> {
    let (policy, library) = (Config::find(&context.environment)?.policy, context.discover(Host::Jeito));
    let mut paths = Vec::new();
    for skill in &arguments.skills {
        match place_of(skill, library, context) {
            Ok(path) if context.environment.skill_files_under(&path).is_empty() => {
                output.error(
                    &format!("there is no skill under {}", path.display()),
                    "give a folder that has a SKILL.md",
                )?;
            }
            Ok(path) => paths.push(path),
            Err(reason) => output.failure(&format!("`{skill}`"), &reason)?,
        }
    }
    let has_all = paths.len() == arguments.skills.len();
    if paths.is_empty() && !has_all {
        return Err(Failure::Reported);
    }
    let survey = Survey::new(&context.environment, &[Host::Jeito], &paths);
    let reviewed = survey.map_skills(|library, skill| {
        // A workspace is shared, so a personal skill goes there only when asked for.
        (!paths.is_empty() || (skill.needs_trust() && skill.scope != Scope::Plugin)).then(|| {
            let review = review(library, skill, Destination::Api, &policy);
            let name = review.package.as_ref().map_or(skill.name.as_str(), Package::name).to_owned();
            Local { name, path: skill.path.clone(), review }
        })
    });
    let mut locals: Vec<Local> = reviewed.into_iter().flatten().collect();
    locals.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    locals.dedup_by(|a, b| a.review.package.is_some() && a.review.package == b.review.package);
    if locals.is_empty() {
        return Err(Failure::unusable(
            "the project has no skills",
            "name the skills to push, or give their folder",
        ));
    }
    Ok((locals, has_all))
}

fn rival<'a>(local: &Local, all: &'a [Local]) -> Option<&'a Local> {
    all.iter()
        .find(|other| other.name == local.name && other.path != local.path && other.review.package.is_some())
}

fn compare(package: &Package, workspace: &Workspace, arguments: &Arguments) -> Outcome {
    match workspace.plan(package, arguments.id.as_deref()) {
        Err(error) => Outcome::stopped(State::Failed, error.message, error.hint),
        Ok(Plan::Unknown(version)) if !arguments.force => {
            let message = format!("the server does not hand out {}, so it cannot be compared", version.id);
            Outcome::stopped(State::Failed, message, "push with --force to upload a new version")
        }
        Ok(Plan::Unchanged(version)) => Outcome::new(State::Unchanged, Some(version), Vec::new()),
        Ok(Plan::Unknown(version)) => Outcome::new(State::Changed, Some(version), Vec::new()),
        Ok(Plan::Update(version, changed)) => Outcome::new(State::Changed, Some(version), changed),
        Ok(Plan::Create) => Outcome::new(State::New, None, Vec::new()),
    }
}

fn upload(package: &Package, workspace: &mut Workspace, compared: Outcome) -> Outcome {
    let state = if compared.state == State::New { State::Created } else { State::Updated };
    match workspace.upload(package, compared.version.as_ref()) {
        Ok(version) => Outcome::new(state, Some(version), compared.changed),
        Err(error) => Outcome::stopped(State::Failed, error.message, error.hint),
    }
}

fn show(local: &Local, outcome: &Outcome, output: &mut Output) -> io::Result<()> {
    if !output.is_json {
        let ids = outcome.version.as_ref().map(|version| format!(" {} {}", version.skill_id, version.id));
        let changed = (!outcome.changed.is_empty())
            .then(|| format!(" ({})", some_of(outcome.changed.iter().map(String::as_str), 5)));
        let line = output.brief(&format!(
            "{}{}{}",
            local.name,
            ids.unwrap_or_default(),
            changed.unwrap_or_default()
        ));
        writeln!(output.stdout, "{:9} {line}", outcome.state.name())?;
    }
    match &outcome.error {
        Some((message, hint)) => output.error(&format!("{}: {message}", local.name), hint),
        None => output.stdout.flush(),
    }
}

fn row(local: &Local, outcome: &Outcome) -> Value {
    json!({
        "name": local.name,
        "path": JsonPath(&local.path),
        "state": outcome.state.name(),
        "skill_id": outcome.version.as_ref().map(|version| &version.skill_id),
        "version_id": outcome.version.as_ref().map(|version| &version.id),
        "changed": outcome.changed,
        "error": outcome.error.as_ref().map(|(message, hint)| json!({ "message": message, "hint": hint })),
        "findings": json_findings(&local.review.report),
    })
}
