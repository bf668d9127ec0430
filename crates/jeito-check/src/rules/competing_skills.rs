use std::collections::HashMap;
use std::path::Path;

use jeito_core::Host;
use jeito_route::Predictor;

use super::{Check, Example, Lint};
use crate::survey::Scene;
use crate::words::listed;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The model has only the descriptions to choose by, so either may take the other's prompts. \
        Merge the two, or say in each what sets it apart. `jeito test` shows who takes which prompt.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "==> .claude/skills/changes/SKILL.md\n---\nname: changes\ndescription: Writes release notes from the merged pull requests. Use when a version is about to ship.\n---\nList them.\n==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
        right: "==> .claude/skills/changes/SKILL.md\n---\nname: changes\ndescription: Summarises the uncommitted changes in the working tree. Use when asked what has been edited so far.\n---\nList them.\n==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new(
        "competing-skills",
        "Two skills are described so alike that they compete for the same prompts.",
        Check::Library(check),
    )
};

fn check(scene: &Scene) -> Vec<Finding> {
    let checked: HashMap<_, &Path> = scene
        .sightings
        .iter()
        .map(|sighting| (sighting.skill().file_id(), &*sighting.skill().path))
        .collect();
    let (mut findings, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    // Hosts that offer the same skills share one search.
    let mut searched: HashMap<Vec<_>, Vec<_>> = HashMap::new();
    for library in scene.survey.libraries() {
        let offered = library.skills().iter().filter(|skill| skill.standing.is_offered());
        let mut key: Vec<_> = offered.map(|skill| (&skill.name, &skill.description, &skill.path)).collect();
        key.sort_unstable();
        let rivalries = searched.entry(key).or_insert_with(|| {
            let pairs = Predictor::uncut(library).rivals().into_iter();
            pairs
                .map(|pair| ([pair.first, pair.second].map(|at| &library.skills()[at]), pair.words))
                .collect()
        });
        for (mut pair, words) in rivalries.iter().map(|(pair, words)| (*pair, words)) {
            pair.sort_by_key(|skill| (!checked.contains_key(&skill.file_id()), &skill.name));
            // Copies under one name are another rule's matter.
            let Some(path) = checked.get(&pair[0].file_id()).filter(|_| pair[0].name != pair[1].name) else {
                continue;
            };
            let position = *positions.entry(pair.map(jeito_core::Skill::file_id)).or_insert(findings.len());
            if position == findings.len() {
                let (rival, shared) = (pair[1], listed(words.iter().take(5).map(String::as_str)));
                let message = format!(
                    "it competes with `{}` ({}) for prompts about {shared}",
                    rival.name,
                    rival.path.display()
                );
                findings.push(Finding::new(
                    Severity::Warning,
                    path,
                    message,
                    "merge the two, or say in each description what sets it apart",
                ));
            }
            if !findings[position].hosts.contains(&library.host()) {
                findings[position].hosts.push(library.host());
            }
        }
    }
    findings
}
