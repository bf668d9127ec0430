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

/// What became of it.
#[derive(Default)]
struct Outcome {
    state: &'static str,
    version: Option<SkillVersion>,
    changed: Vec<String>,
    /// The cause and the next step.
    error: Option<(String, String)>,
}

impl Outcome {
    fn stopped(state: &'static str, message: String, hint: impl Into<String>) -> Self {
        Self { state, error: Some((message, hint.into())), ..Self::default() }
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
    let mut workspace = None;
    let mut notice = None;
    if locals.iter().any(|local| local.review.package.is_some()) {
        let api = Skills::from_variables(&context.environment.variables);
        let opened = api.and_then(|api| {
            Workspace::open(api, context.environment.own_folder("XDG_CACHE_HOME", ".cache").as_deref())
        });
        workspace = Some(opened.map_err(|error| Failure::unusable(error.message, error.hint))?);
    }

    let (mut rows, mut states, mut shown) = (Vec::new(), Vec::new(), Ok(()));
    for local in &locals {
        let mut warn = || {
            if notice.replace(RETENTION).is_none() {
                _ = output.fact("note", RETENTION);
            }
        };
        let outcome = match (local.review.package.as_ref().zip(workspace.as_mut()), rival(local, &locals)) {
            (None, _) => Outcome { state: "refused", ..Outcome::default() },
            (_, Some(rival)) => {
                let message = format!("{} has the same name, and other content", rival.path.display());
                Outcome::stopped("refused", message, "push one of them by its path, or rename one")
            }
            (Some((package, workspace)), None) => push(package, workspace, arguments, &mut warn),
        };
        // A reader that has left must not leave half of the skills unsent, with status 0.
        shown = shown.and_then(|()| show(local, &outcome, output));
        rows.push(row(local, &outcome));
        states.push(outcome.state);
    }
    if output.is_json {
        shown = shown.and_then(|()| output.json(&json!({ "skills": rows, "notice": notice })));
    }
    if states.contains(&"failed") {
        Err(Failure::Status(2))
    } else if !has_all
        || states.contains(&"refused")
        || (arguments.check && states.iter().any(|&state| state != "unchanged"))
    {
        Err(Failure::Reported)
    } else {
        Ok(shown?)
    }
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
            Err(failure) => failure.words().map_or(Ok(()), |(message, hint)| output.error(message, hint))?,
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

fn push(
    package: &Package,
    workspace: &mut Workspace,
    arguments: &Arguments,
    warn: &mut dyn FnMut(),
) -> Outcome {
    let (latest, changed) = match workspace.plan(package, arguments.id.as_deref()) {
        Err(error) => return Outcome::stopped("failed", error.message, error.hint),
        Ok(Plan::Unchanged(version)) => {
            return Outcome { state: "unchanged", version: Some(version), ..Outcome::default() };
        }
        Ok(Plan::Unknown(version)) if !arguments.force => {
            let message = format!("the server does not hand out {}, so it cannot be compared", version.id);
            return Outcome::stopped("failed", message, "push with --force to upload a new version");
        }
        Ok(Plan::Unknown(version)) => (Some(version), Vec::new()),
        Ok(Plan::Update(version, changed)) => (Some(version), changed),
        Ok(Plan::Create) => (None, Vec::new()),
    };
    let (pending, done) = if latest.is_some() { ("changed", "updated") } else { ("new", "created") };
    if !arguments.check {
        warn();
    }
    if arguments.check || arguments.dry_run {
        return Outcome { state: pending, version: latest, changed, error: None };
    }
    match workspace.upload(package, latest.as_ref()) {
        Ok(version) => Outcome { state: done, version: Some(version), changed, error: None },
        Err(error) => Outcome::stopped("failed", error.message, error.hint),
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
        writeln!(output.stdout, "{:9} {line}", outcome.state)?;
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
        "state": outcome.state,
        "skill_id": outcome.version.as_ref().map(|version| &version.skill_id),
        "version_id": outcome.version.as_ref().map(|version| &version.id),
        "changed": outcome.changed,
        "error": outcome.error.as_ref().map(|(message, hint)| json!({ "message": message, "hint": hint })),
        "findings": json_findings(&local.review.report),
    })
}
