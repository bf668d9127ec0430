//! `jeito new`: a skill that every chosen host loads, with a file for testing when it fires.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use jeito_check::{Policy, Severity, Survey, yaml_string};
use jeito_core::portable_name;
use jeito_core::{Caller, Host};
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::{JsonPath, Output};

const TRIGGER_FILE: &str = "evals/eval_queries.json";

#[derive(Args)]
pub(crate) struct Arguments {
    /// Lower-case letters, digits and hyphens
    name: String,
    /// What the skill does, and when to use it
    #[arg(long)]
    description: Option<String>,
}

pub(crate) fn run(arguments: &Arguments, context: &Context, output: &mut Output) -> Result<(), Failure> {
    let (name, hosts) = (arguments.name.as_str(), context.judged_hosts()?);
    let mut folders: Vec<&str> = hosts.iter().map(|host| host.skills_folder()).collect();
    // The folder that most agents share holds the files; the others link to it.
    folders.sort_unstable();
    folders.dedup();
    // From a sub-folder, it joins the nearest skills, or else goes where every session finds it.
    let root = context.environment.project_root();
    let has_skills = |dir: &PathBuf| dir.starts_with(&root) && folders.iter().any(|it| dir.join(it).is_dir());
    let base = context.environment.project_dirs().into_iter().find(has_skills).unwrap_or(root);
    let dirs: Vec<PathBuf> = folders.iter().map(|folder| base.join(folder).join(name)).collect();
    refuse_unusable(name, &hosts, &dirs, context)?;

    let failed = |error: io::Error| {
        Failure::unusable(
            format!("cannot create {}: {error}", dirs[0].display()),
            "check that you may write there",
        )
    };
    create(&dirs[0], name, arguments.description.as_deref()).map_err(failed)?;
    for link in dirs[1..].iter().filter(|link| !link.exists()) {
        link_folder(&Path::new("../..").join(folders[0]).join(name), link).map_err(failed)?;
    }
    let (skill, triggers) = (dirs[0].join("SKILL.md"), dirs[0].join(TRIGGER_FILE));
    let report = Survey::new(&context.environment, &hosts, &dirs[..1]).check(&Policy::default());
    for finding in report.findings.iter().filter(|finding| finding.severity > Severity::Advice) {
        output.fact(finding.severity.name(), &super::check::sentence(finding))?;
    }
    if output.is_json {
        let links: Vec<_> = dirs[1..].iter().map(|link| JsonPath(link)).collect();
        return Ok(output.json(&json!({ "name": name, "path": JsonPath(&skill), "triggers": JsonPath(&triggers), "links": links, "hosts": hosts }))?);
    }
    let ids: Vec<&str> = hosts.iter().map(|host| host.id()).collect();
    writeln!(output.stdout, "Created {name} for {}.", ids.join(", "))?;
    for link in &dirs[1..] {
        output.paragraph(2, &format!("{} links to it", link.display()))?;
    }
    output.paragraph(2, &format!("{}: write the description and the steps", skill.display()))?;
    output.paragraph(
        2,
        &format!("{}: write requests that should and should not start it", triggers.display()),
    )?;
    Ok(writeln!(output.stdout, "Then: jeito test {name}")?)
}

fn refuse_unusable(name: &str, hosts: &[Host], dirs: &[PathBuf], context: &Context) -> Result<(), Failure> {
    match portable_name(name) {
        Some(portable) if portable == name => {}
        portable => {
            let hint = portable.map_or_else(
                || "use lower-case ASCII letters, digits and hyphens".to_owned(),
                |name| format!("try `{name}`"),
            );
            return Err(Failure::unusable(format!("not every agent takes the name `{name}`"), hint));
        }
    }
    if let Some(dir) = dirs.iter().find(|dir| dir.symlink_metadata().is_ok()) {
        return Err(Failure::unusable(format!("{} exists already", dir.display()), "choose another name"));
    }
    for library in context.discover_each(hosts) {
        let holder = library
            .find(name, Caller::User)
            .ok()
            .filter(|skill| skill.name == name)
            .map(|skill| skill.path.display().to_string());
        if let Some(holder) = holder.or_else(|| {
            library.has_built_in(name).then(|| format!("a built-in of {}", library.host().title()))
        }) {
            return Err(Failure::unusable(
                format!("the name `{name}` belongs to {holder}"),
                "choose a more specific name",
            ));
        }
    }
    Ok(())
}

/// Builds the folder under a hidden name, so that no agent ever sees half of it.
fn create(dir: &Path, name: &str, description: Option<&str>) -> io::Result<()> {
    let topic = name.replace('-', " ");
    let default = format!(
        "Follows this project's procedure for {topic}. Use when someone asks about {topic}, or for it to be done."
    );
    let is_plain = name.starts_with(char::is_alphabetic) && !matches!(name, "true" | "false" | "null");
    let skill = format!(
        "---\nname: {}\ndescription: {}\n---\n\
         <!-- The model chooses this skill by its description alone. Say there what it does and when to use it, in the\n     \
         words that people would type. Then replace this comment and the steps below. -->\n\n\
         1. State what to find out first.\n2. State what to do, and what a good result looks like.\n",
        if is_plain { name.to_owned() } else { yaml_string(name) },
        yaml_string(description.unwrap_or(&default)),
    );
    let triggers = json!([
        { "query": format!("Help me with {topic}"), "should_trigger": true },
        { "query": "REPLACE: the same request in synonyms, with no word from the description", "should_trigger": true },
        { "query": "REPLACE: a request that needs this skill without naming its subject", "should_trigger": true },
        { "query": "REPLACE: a near miss, with the same words but another task", "should_trigger": false },
        { "query": "REPLACE: a near miss that belongs to a neighbouring skill", "should_trigger": false },
    ]);
    let parent = dir.parent().unwrap_or(dir);
    fs::create_dir_all(parent)?;
    let stage = tempfile::tempdir_in(parent)?;
    let staged = stage.path().join(name);
    fs::create_dir_all(staged.join("evals"))?;
    fs::write(staged.join(TRIGGER_FILE), format!("{triggers:#}\n"))?;
    fs::write(staged.join("SKILL.md"), skill)?;
    fs::rename(staged, dir)
}

fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
