//! `jeito pack`: one skill as a zip, or every reason against it.

use std::io::Read;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jeito_check::{Report, Severity, Survey};
use jeito_core::{Caller, Host, Library, Reason, Rule, real_path};
use jeito_publish::{Destination, Package, review};
use serde_json::{Value, json};

use super::check::compiler;
use super::check::json::JsonFinding;
use crate::config::Config;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::text::counted;
use crate::output::{DIM, JsonPath, Output};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The skill's folder, or its name
    #[arg(value_name = "PATH")]
    skill: String,
    /// Where to write the archive [default: NAME.zip]
    #[arg(short, long, value_name = "FILE", value_parser = super::output_file())]
    output: Option<PathBuf>,
    /// Whose limits apply
    #[arg(long = "for", value_name = "DESTINATION", default_value = "claude-ai", value_parser = destinations())]
    destination: Destination,
}

pub(crate) fn destinations() -> impl TypedValueParser<Value = Destination> {
    PossibleValuesParser::new([Destination::ClaudeAi.id(), Destination::Api.id()])
        .map(|id| if id == Destination::Api.id() { Destination::Api } else { Destination::ClaudeAi })
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let policy = Config::find(&context.environment)?.policy;
    let path = place_of(&arguments.skill, context.discover(Host::Jeito), context)?;
    let survey = Survey::new(&context.environment, &[Host::Jeito], std::slice::from_ref(&path));
    let reviews = survey.map_skills(|library, skill| {
        let dir = skill.dir().map(real_path);
        (real_path(&skill.path) == real_path(&path) || dir == Some(real_path(&path)))
            .then(|| (dir, review(library, skill, arguments.destination, &policy)))
    });
    let Some((dir, review)) = reviews.into_iter().flatten().next() else {
        let hint = "give the one folder that holds the SKILL.md";
        return Err(Failure::unusable(format!("{} is not a skill's folder", path.display()), hint));
    };

    if !output.is_json {
        write_findings(&review.report, Severity::Advice, output)?;
    }
    let save = |package| save(package, arguments.output.as_deref(), dir.as_deref(), context);
    let saved = review.package.as_ref().map(save).transpose()?;
    let paths =
        review.package.as_ref().map(|package| package.paths().collect::<Vec<_>>()).unwrap_or_default();
    if output.is_json {
        output.json(&json!({
            "name": review.package.as_ref().map(Package::name),
            "for": arguments.destination.id(),
            "archive": saved.as_ref().map(|(file, _)| JsonPath(file)),
            "digest": saved.as_ref().map(|(_, digest)| digest),
            "files": paths,
            "findings": json_findings(&review.report),
        }))?;
    } else if let Some((file, digest)) = &saved {
        writeln!(output.stdout, "{}: {}, {digest}", output.place(file, None), counted(paths.len(), "file"))?;
    } else {
        let errors = counted(review.report.count(Severity::Error), "error");
        writeln!(output.stdout, "No archive was written: {errors} for {}", arguments.destination.id())?;
    }
    saved.map(drop).ok_or(Failure::Reported)
}

/// Where `skill` is: an installed skill's name, or else a path.
pub(super) fn place_of(skill: &str, library: &Library, context: &Context) -> Result<PathBuf, Reason> {
    let path = context.environment.resolve(skill);
    let exists = !skill.is_empty() && path.symlink_metadata().is_ok();
    if exists && (skill.contains(std::path::is_separator) || path.join("SKILL.md").exists()) {
        return Ok(path);
    }
    match (library.find(skill, Caller::User), &library.named(skill).collect::<Vec<_>>()[..]) {
        // One that is not loaded is reviewed too, which gives all of its faults and not just the first.
        (Ok(found), _) | (Err(_), &[found]) => Ok(found.path.clone()),
        (Err(reason), _) if exists && reason.rule == Rule::UnknownSkill => Ok(path),
        (Err(reason), _) => Err(reason),
    }
}

pub(super) fn write_findings(report: &Report, least: Severity, output: &mut Output) -> io::Result<()> {
    for finding in report.findings.iter().filter(|finding| finding.severity >= least) {
        compiler::finding(finding, output)?;
    }
    for (finding, reason) in &report.suppressed {
        let line = output.brief(&format!("suppressed[{}]: {}: {reason}", finding.rule, finding.message));
        writeln!(output.stdout, "{}", output.paint.with(DIM, line))?;
    }
    Ok(())
}

pub(super) fn json_findings(report: &Report) -> Value {
    json!(report.findings.iter().map(JsonFinding::from).collect::<Vec<_>>())
}

/// The archive's path and digest. `source` is the skill's real folder.
fn save(
    package: &Package,
    file: Option<&Path>,
    source: Option<&Path>,
    context: &Context,
) -> Result<(PathBuf, String), Failure> {
    if file.is_some_and(|file| file == Path::new("-")) {
        return Err(Failure::unusable("an archive cannot go to stdout", "give -o the name of a file"));
    }
    let file = context.environment.resolve(file.unwrap_or(Path::new(&format!("{}.zip", package.name()))));
    let unusable = |cause: &str, hint: &str| {
        Failure::unusable(format!("cannot write {}: {cause}", file.display()), hint)
    };
    let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
    if folder.zip(source).is_some_and(|(folder, source)| folder.starts_with(source)) {
        let hint = format!("choose a place outside it, such as -o ../{}.zip", package.name());
        return Err(unusable("it would become part of the skill", &hint));
    }
    if file.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(unusable("it is a folder, a link or a device", "give -o the name of a file"));
    }
    let mut start = Vec::new();
    _ = std::fs::File::open(&file).and_then(|existing| existing.take(2).read_to_end(&mut start));
    if !b"PK".starts_with(&start) {
        return Err(unusable("it exists, and is not a zip archive", "give -o another name"));
    }
    let digest = package.save(&file).map_err(|error| {
        unusable(&error.to_string(), "give -o a file in a folder that exists and has room")
    })?;
    Ok((file, digest))
}
