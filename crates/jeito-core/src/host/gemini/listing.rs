//! Gemini CLI's listing: every skill whole and unescaped, with no budget.

use super::builtins;
use super::settings::Settings;
use crate::catalog::{Line, Listing};
use crate::{Budget, Skill};

pub(super) fn list(offered: &[&Skill], settings: &Settings) -> Listing {
    let line = |skill: &&Skill| entry(&skill.name, &skill.description, &skill.path.to_string_lossy());
    let lines: Vec<Line> = offered.iter().map(line).collect();
    let used = lines.iter().map(|line| line.needed + 1).sum();
    // Their locations depend on where the program is installed, and are not counted.
    let built_in = builtins::SKILLS
        .iter()
        .filter(|(name, _)| settings.is_on(name) && offered.iter().all(|skill| skill.name != *name))
        .map(|(name, description)| entry(name, "", "").needed + description + 1)
        .sum();
    let budget =
        Budget { unit: "characters", limit: None, built_in, used, needed: used + built_in, model: None };
    Listing { lines, notice: None, budget }
}

fn entry(name: &str, description: &str, location: &str) -> Line {
    let before = tidied(format!("  <skill>\n    <name>{name}</name>\n    <description>"));
    let after = tidied(format!("</description>\n    <location>{location}</location>\n  </skill>"));
    Line::new(before, &tidied(description.to_owned()), &after).counted()
}

/// The whole system prompt is tidied to one blank line in a row.
fn tidied(mut text: String) -> String {
    while text.contains("\n\n\n") {
        text = text.replace("\n\n\n", "\n\n");
    }
    text
}
