//! The entries of `<available_skills>`. There is no budget, and only the location is escaped.

use super::settings::Settings;
use crate::Skill;
use crate::catalog::{Budget, Line, Listing};
use crate::host::common::characters::xml_escaped;

/// A skill of the same name replaces it.
pub(super) const BUILT_IN_SKILL: &str = "customize-opencode";
const BUILT_IN_CHARACTERS: usize = 517;

pub(super) fn list(offered: &[&Skill], settings: &Settings) -> Listing {
    let lines: Vec<Line> = offered.iter().map(|skill| line(skill)).collect();
    let used = lines.iter().map(|line| line.needed + 1).sum();
    let has_built_in =
        settings.denial(BUILT_IN_SKILL).is_none() && offered.iter().all(|skill| skill.name != BUILT_IN_SKILL);
    let built_in = if has_built_in { BUILT_IN_CHARACTERS } else { 0 };
    let budget =
        Budget { unit: "characters", limit: None, built_in, used, needed: built_in + used, model: None };
    Listing { lines, notice: None, budget }
}

fn line(skill: &Skill) -> Line {
    let path = skill.path.to_string_lossy();
    let before = format!("  <skill>\n    <name>{}</name>\n    <description>", skill.name);
    let after =
        format!("</description>\n    <location>{}</location>\n  </skill>", xml_escaped(&path, "&#39;"));
    Line::new(before, &skill.description, &after).counted()
}
