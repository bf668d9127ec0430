use std::collections::{HashMap, HashSet};

use jeito_core::{FileId, Host, Skill, Standing};

use super::{Check, Example, Lint};
use crate::subject::Sighting;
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
    let checked: HashMap<FileId, &Sighting> =
        scene.sightings.iter().map(|sighting| (sighting.views[0].entry.skill.file_id(), sighting)).collect();
    let mut reported = HashSet::new();
    let mut findings = Vec::new();
    for libraries in scene.survey.projects() {
        // One search serves all hosts: each file takes part once, as the first host that describes it reads it.
        let (mut skills, mut offering) = (Vec::new(), HashMap::<FileId, Vec<Host>>::new());
        for library in libraries {
            for skill in library.skills().iter().filter(|skill| skill.standing == Standing::Offered) {
                let hosts = offering.entry(skill.file_id()).or_default();
                skills.extend(hosts.is_empty().then_some(skill));
                hosts.push(library.host());
            }
        }
        for rivalry in jeito_route::rivals(&skills) {
            let mut pair = [skills[rivalry.first], skills[rivalry.second]];
            pair.sort_by_key(|skill| (!checked.contains_key(&skill.file_id()), &skill.name));
            let (files, rival) = (pair.map(Skill::file_id), pair[1]);
            let hosts: Vec<Host> = offering[&files[0]]
                .iter()
                .copied()
                .filter(|host| offering[&files[1]].contains(host))
                .collect();
            if let Some(own) = checked.get(&files[0]).filter(|_| !hosts.is_empty() && reported.insert(files))
            {
                let shared = listed(rivalry.words.iter().take(5));
                let message = format!(
                    "it competes with `{}` ({}) for prompts about {shared}",
                    rival.name,
                    rival.path.display()
                );
                let hint = "merge the two, or say in each description what sets it apart";
                findings.push(Finding::new(Severity::Warning, &own.skill().path, message, hint).on(hosts));
            }
        }
    }
    findings
}
