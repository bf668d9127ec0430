use std::collections::BTreeMap;
use std::path::Path;

use jeito_core::{Host, agents_folder};

use super::{Check, Example, Lint};
use crate::subject::Sighting;
use crate::survey::Scene;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Each agent then follows different instructions under one name. Keep one copy, and link to it \
        from the other folder.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nThe old way.\n==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/skills/notes -> ../../.agents/skills/notes\n",
    }),
    ..Lint::new("drifted-copies", "Copies of one skill in two agents' folders differ.", Check::Library(check))
};

fn check(scene: &Scene) -> Vec<Finding> {
    let mut copies: BTreeMap<(&Path, &std::ffi::OsStr), Vec<(&str, &Sighting)>> = BTreeMap::new();
    for sighting in scene.sightings {
        let place = sighting.skill().dir().and_then(|dir| Some((agents_folder(dir)?, dir.file_name()?)));
        if let Some(((project, folder), name)) = place {
            copies.entry((project, name)).or_default().push((folder, sighting));
        }
    }
    let of_copies = |copies: &Vec<(&str, &Sighting)>| {
        let (home, first) = copies[0];
        let differs =
            |(folder, other): &&(&str, &Sighting)| *folder != home && substance(other) != substance(first);
        let (_, other) = copies[1..].iter().find(differs)?;
        let message = format!("this copy has drifted apart from {}", first.skill().path.display());
        let readers = first.views.iter().chain(&other.views).filter(|view| view.is_reader());
        let hosts = scene
            .survey
            .hosts
            .iter()
            .copied()
            .filter(|&host| readers.clone().any(|view| view.host() == host));
        Some(
            Finding::new(
                Severity::Warning,
                &other.skill().path,
                message,
                "keep one, and make the other folder a link to it",
            )
            .on(hosts),
        )
    };
    copies.values().filter_map(of_copies).collect()
}

/// The words of the description and the body. Copies may well differ in the fields that only one agent has.
fn substance(sighting: &Sighting) -> Option<String> {
    let bytes = sighting.bytes()?;
    let document = Host::Jeito.parse(&bytes);
    let description = document.fields.description.as_deref().unwrap_or_default();
    Some(
        description
            .split_whitespace()
            .chain(document.body().split_whitespace())
            .collect::<Vec<_>>()
            .join(" "),
    )
}
