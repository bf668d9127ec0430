//! Claude Code's listing: every name, and as many whole descriptions as fit, the most used first.

use std::collections::HashSet;
use std::time::UNIX_EPOCH;

use rayon::prelude::*;

use super::models::Model;
use super::settings::Settings;
use super::text::{cut_utf16, entry_text};
use super::width::columns;
use super::{builtins, names, switches};
use crate::catalog::{Line, Listing};
use crate::{Budget, Environment, Rule, Skill, Standing, State, Usage};

/// An entry's bid for room.
struct Bid {
    /// The columns that it takes in any case.
    fixed: usize,
    /// The columns that its description would add.
    extra: usize,
    score: f64,
}

struct Description {
    text: String,
    /// With the colon before it.
    columns: usize,
    is_cut: bool,
}

pub(super) fn fit(
    offered: &[&Skill],
    environment: &Environment,
    settings: &Settings,
    model: &Model,
    is_first: bool,
) -> Listing {
    let (limit, cap) = (model.budget(environment, settings), settings.max_description());
    let description = |skill: &Skill| {
        let whole = entry_text(skill);
        let cut = cut_utf16(&whole, cap, "…", char::REPLACEMENT_CHARACTER);
        // Half a surrogate pair takes no columns, although it is sent as a replacement character.
        let is_split = cut.strip_suffix('…').is_some_and(|kept| cut != whole && !whole.starts_with(kept));
        Description {
            columns: ": ".len() + columns(&cut) - usize::from(is_split),
            is_cut: cut != whole,
            text: cut.into_owned(),
        }
    };
    let bid = |skill: &&Skill| Bid {
        fixed: columns(&head(skill)),
        extra: if skill.standing == Standing::Offered { description(skill).columns } else { 0 },
        score: score(skill.usage, environment),
    };
    let mut bids: Vec<Bid> = offered.par_iter().with_min_len(256).map(bid).collect();
    if is_first && switches::without_listing(settings).is_none() {
        bids.extend(built_in_bids(offered, environment, settings));
    }

    let least = bids.iter().map(|bid| bid.fixed + 1).sum::<usize>().saturating_sub(1);
    let mut room = limit.saturating_sub(least);
    let mut order: Vec<usize> = (0..bids.len()).collect();
    order.sort_by(|&a, &b| bids[b].score.total_cmp(&bids[a].score));
    let mut fits = vec![false; bids.len()];
    for index in order {
        if let Some(rest) = room.checked_sub(bids[index].extra) {
            (room, fits[index]) = (rest, true);
        }
    }

    let lines = offered.iter().zip(&bids).zip(&fits).map(|((skill, bid), &fits)| {
        let name_only = |cut| Line { state: State::NameOnly, cut, ..Line::new(head(skill), "", "") };
        let line = match (&skill.standing, fits) {
            (Standing::Offered, false) => name_only(Some(Rule::OverBudget)),
            (Standing::Offered, true) => {
                let description = description(skill);
                let line = Line::new(head(skill) + ": ", &description.text, "");
                if description.is_cut {
                    Line { state: State::Shortened, cut: Some(Rule::EntryTooLong), ..line }
                } else {
                    line
                }
            }
            _ => name_only(None),
        };
        Line { needed: bid.fixed + bid.extra, ..line }
    });
    // Every entry but the last has a newline; the built-in ones come last.
    let taken = |(bid, &fits): (&Bid, &bool)| bid.fixed + 1 + if fits { bid.extra } else { 0 };
    let total = bids.iter().zip(&fits).map(taken).sum::<usize>().saturating_sub(1);
    let used = bids.iter().zip(&fits).take(offered.len()).map(taken).sum::<usize>().min(total);
    let needed = least + bids.iter().map(|bid| bid.extra).sum::<usize>();
    let budget = Budget {
        unit: "characters",
        limit: Some(limit),
        built_in: total - used,
        used,
        needed,
        model: Some(model.id.clone()),
    };
    Listing { lines: lines.collect(), notice: None, budget }
}

/// An entry without its description.
fn head(skill: &Skill) -> String {
    match names::shown_alias(skill).filter(|_| skill.standing == Standing::Offered) {
        Some(alias) => ["- ", &skill.name, " (", alias, ")"].concat(),
        None => ["- ", &skill.name].concat(),
    }
}

fn built_in_bids(offered: &[&Skill], environment: &Environment, settings: &Settings) -> Vec<Bid> {
    let mut remaining: HashSet<&str> = builtins::entries(settings).map(|entry| entry.name).collect();
    for skill in offered {
        remaining.remove(skill.name.as_str());
    }
    let bids =
        builtins::entries(settings).filter(|entry| remaining.contains(entry.name)).filter_map(|entry| {
            let (name, description) = (
                "- ".len() + entry.name.len(),
                ": ".len() + entry.description_width(settings.max_description()),
            );
            let (fixed, extra) =
                match settings.member("skillOverrides", entry.name).and_then(|(_, value)| value.as_str()) {
                    Some("off" | "user-invocable-only") => return None,
                    Some("name-only") => (name, 0),
                    _ if entry.is_protected => (name + description, 0),
                    _ => (name, description),
                };
            Some(Bid { fixed, extra, score: score(settings.usage(entry.name), environment) })
        });
    bids.collect()
}

/// The number of calls, halved for each week since the last one, down to a tenth.
#[expect(clippy::cast_precision_loss, reason = "counts and times are far below 2^53")]
fn score(usage: Usage, environment: &Environment) -> f64 {
    const WEEK: f64 = 7.0 * 24.0 * 3600.0;
    if usage.count == 0 {
        return 0.0;
    }
    let now = environment.now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    usage.count as f64 * 0.5_f64.powf((now - usage.last_used as f64 / 1000.0) / WEEK).max(0.1)
}
