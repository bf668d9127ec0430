//! `jeito list --json`.

use std::io;

use jeito_core::{Budget, Host, Problem, Rule, Scope, State};
use serde::{Serialize, Serializer};

use super::View;
use crate::output::{JsonNote, JsonPath, Output};

#[derive(Serialize)]
struct Json<'a> {
    #[serde(serialize_with = "rows")]
    skills: &'a [View],
    hosts: Vec<Summary<'a>>,
}

#[derive(Serialize)]
struct Summary<'a> {
    host: Host,
    version: &'static str,
    budget: &'a Budget,
    notes: Vec<JsonNote<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    host: Host,
    name: &'a str,
    path: JsonPath<'a>,
    scope: Scope,
    state: State,
    reason: Option<Rule>,
    description: &'a str,
    message: Option<&'a str>,
    hint: Option<&'a str>,
    aliases: &'a [String],
    argument_hint: Option<&'a str>,
    used: u64,
    estimated_tokens: Tokens,
    problems: &'a [Problem],
}

#[derive(Serialize)]
struct Tokens {
    catalog: u64,
    body: u64,
    files: Option<u64>,
}

/// Writes the rows one by one, so that they are never all in memory.
fn rows<S: Serializer>(views: &[View], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(views.iter().flat_map(|view| {
        view.catalog.entries.iter().enumerate().map(move |(index, entry)| {
            let (skill, files) = (entry.skill, view.files.get(index));
            let reason = files.and_then(|files| files.as_ref().err()).or(entry.reason.as_deref());
            Row {
                host: view.library.host(),
                name: &skill.name,
                path: JsonPath(&skill.path),
                scope: skill.scope,
                state: entry.state,
                reason: reason.map(|reason| reason.rule),
                description: &skill.description,
                message: reason.map(|reason| &*reason.message),
                hint: reason.map(|reason| &*reason.hint),
                aliases: &skill.aliases,
                argument_hint: skill.fields.argument_hint.as_deref(),
                used: skill.usage.count,
                estimated_tokens: Tokens {
                    catalog: view.catalog_tokens(entry),
                    body: view.body_tokens(entry),
                    files: files.and_then(|files| files.as_ref().ok().copied()),
                },
                problems: &skill.problems,
            }
        })
    }))
}

pub(super) fn write(views: &[View], output: &mut Output) -> io::Result<()> {
    let hosts = views.iter().map(|view| {
        let host = view.library.host();
        Summary {
            host,
            version: host.version(),
            budget: &view.catalog.budget,
            notes: JsonNote::all(view.library.notes()),
        }
    });
    output.json(&Json { skills: views, hosts: hosts.collect() })
}
