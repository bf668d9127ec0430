//! Copilot's listing: whole entries until one does not fit, then a line with the names of the rest.

use super::folders::{Root, Source, source};
use super::length;
use super::settings::Settings;
use crate::catalog::{Line, Listing};
use crate::host::common::characters::xml_escaped;
use crate::skill::Form;
use crate::{Budget, Environment, Rule, Skill, State};

const DEFAULT_BUDGET: usize = 15_000;

/// The built-in skills that are on, each with the size of its entry and line ending.
pub(super) fn built_ins(settings: &Settings) -> impl Iterator<Item = (&'static str, usize)> {
    let all = [("customize-cloud-agent", 444), ("github-pr-media", 325)];
    all.into_iter().filter(|(name, _)| settings.switched_off(name).is_none())
}

pub(super) fn fit(
    offered: &[&Skill],
    roots: &[Root],
    environment: &Environment,
    settings: &Settings,
) -> Listing {
    let limit = environment.budget.or_else(|| budget_variable(environment)).unwrap_or(DEFAULT_BUDGET);
    let mut budget =
        Budget { unit: "characters", limit: Some(limit), built_in: 0, used: 0, needed: 0, model: None };
    let mut fits = |size: usize| {
        budget.needed += size;
        budget.needed <= limit
    };
    let line = |skill: &Skill, fits: &mut dyn FnMut(usize) -> bool| {
        let whole = entry(skill, roots);
        let needed = length(&whole.text) + 1;
        if fits(needed) {
            return Line { needed, ..whole };
        }
        // The rest share one line, which the budget does not count.
        Line {
            ending: ", ",
            state: State::NameOnly,
            cut: Some(Rule::OverBudget),
            needed,
            ..Line::new(&skill.name, "", "")
        }
    };
    // The built-in entries stand between the skills and the commands.
    let (skills, commands) = offered
        .split_at(offered.iter().rposition(|skill| skill.form != Form::Command).map_or(0, |last| last + 1));
    let mut lines: Vec<Line> = skills.iter().map(|skill| line(skill, &mut fits)).collect();
    let unreplaced = built_ins(settings).filter(|(name, _)| skills.iter().all(|skill| skill.name != *name));
    let built_in = unreplaced.map(|(_, size)| size).filter(|&size| fits(size)).sum();
    lines.extend(commands.iter().map(|skill| line(skill, &mut fits)));

    let listed = lines.iter().take_while(|line| line.cut.is_none()).count();
    (budget.built_in, budget.used) = (built_in, lines[..listed].iter().map(|line| line.needed).sum());
    if let Some(first) = lines.get_mut(listed) {
        first.text.insert_str(0, "Additional skills available (invoke by name): ");
    }
    if let Some(last) = lines.last_mut() {
        last.ending = "\n";
    }
    Listing { lines, notice: None, budget }
}

/// The digits that `SKILL_CHAR_BUDGET` starts with, unless they are zero.
fn budget_variable(environment: &Environment) -> Option<usize> {
    let value = environment.variable("SKILL_CHAR_BUDGET")?.trim();
    value.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok().filter(|&budget| budget > 0)
}

fn entry(skill: &Skill, roots: &[Root]) -> Line {
    let location = match source(skill, roots) {
        Some(Source::WorkingDir | Source::Parent) | None => "project",
        Some(Source::Own | Source::Shared) => "user",
        Some(Source::Custom) => "custom",
    };
    Line::new(
        format!("<skill>\n  <name>{}</name>\n  <description>", skill.name),
        &xml_escaped(&skill.description, "&apos;"),
        &format!("</description>\n  <location>{location}</location>\n</skill>"),
    )
}
