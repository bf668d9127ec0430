//! Gemini CLI's listing: every skill whole and unescaped, with no budget.

use super::builtins;
use super::settings::Settings;
use crate::catalog::{Line, Listing};
use crate::{Budget, Skill, State};

pub(super) fn list(offered: &[&Skill], settings: &Settings) -> Listing {
    let line = |skill: &&Skill| {
        let text = entry(&skill.name, &skill.description, &skill.path.to_string_lossy());
        Line { needed: text.chars().count(), text, state: State::Listed, cut: None }
    };
    let lines: Vec<Line> = offered.iter().map(line).collect();
    let used = lines.iter().map(|line| line.needed + 1).sum();
    // Their locations depend on where the program is installed, and are not counted.
    let built_in = builtins::SKILLS
        .iter()
        .filter(|(name, _)| settings.is_on(name) && offered.iter().all(|skill| skill.name != *name))
        .map(|(name, description)| entry(name, "", "").len() + description + 1)
        .sum();
    let budget =
        Budget { unit: "characters", limit: None, built_in, used, needed: used + built_in, model: None };
    Listing { lines, notice: None, budget }
}

fn entry(name: &str, description: &str, location: &str) -> String {
    let mut text = format!(
        "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n    \
         <location>{location}</location>\n  </skill>"
    );
    // The whole system prompt is tidied to one blank line in a row.
    while text.contains("\n\n\n") {
        text = text.replace("\n\n\n", "\n\n");
    }
    text
}
