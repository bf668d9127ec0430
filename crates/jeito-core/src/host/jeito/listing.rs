//! Jeito's catalog: never over budget, cut gently, and the same bytes for the same inputs.
//!
//! Sizes are in characters and include each line's newline.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::catalog::{Line, Listing};
use crate::host::claude_code::{names, text};
use crate::{Budget, Rule, Skill, Standing, State};

const NOTICE: &str = "(Some skills are shortened or left out here. Search the skills to find more.)";

/// A description is shortened no further than this: less says too little to be worth its room.
const SHORTEST: usize = 60;

struct Entry<'a> {
    head: String,
    head_size: usize,
    description: Cow<'a, str>,
    description_size: usize,
    /// The most characters that the description may have; zero leaves only the name.
    allowance: usize,
    is_listed: bool,
}

impl<'a> Entry<'a> {
    fn new(skill: &'a Skill, entry_limit: usize) -> Self {
        let by_path = skill
            .aliases
            .first()
            .filter(|alias| alias.starts_with("./"))
            .map(|path| text::clean(path.into()));
        let name = text::clean(skill.name.as_str().into());
        let head = match by_path.or_else(|| names::shown_alias(skill).map(Cow::from)) {
            Some(alias) => ["- ", &name, " (", &alias, ")"].concat(),
            None => ["- ", &name].concat(),
        };
        let mut description =
            if skill.standing == Standing::Offered { text::entry_text(skill) } else { "".into() };
        if description.contains("  ") || description.trim().len() < description.len() {
            description = description.split_whitespace().collect::<Vec<_>>().join(" ").into();
        }
        let (head_size, description_size) = (head.chars().count(), description.chars().count());
        let allowance = description_size.min(entry_limit.saturating_sub(head_size + ": ".len()));
        Self { head, head_size, description, description_size, allowance, is_listed: true }
    }

    /// The part of the description that is kept under `allowance`, and whether an ellipsis follows it.
    fn kept(&self, allowance: usize) -> (&str, bool) {
        if self.description_size <= allowance {
            (&self.description, false)
        } else {
            shorten(&self.description, allowance)
        }
    }

    fn size_with(&self, allowance: usize) -> usize {
        let kept = match self.kept(allowance.min(self.allowance)) {
            ("", _) => 0,
            (text, has_ellipsis) => ": ".len() + text.chars().count() + usize::from(has_ellipsis),
        };
        if self.is_listed { self.head_size + kept + 1 } else { 0 }
    }

    fn size(&self) -> usize {
        self.size_with(self.allowance)
    }

    fn into_line(self, whole_allowance: usize) -> Line {
        let needed =
            self.head_size + if self.description_size > 0 { ": ".len() + self.description_size } else { 0 };
        let rule = if self.is_listed && self.allowance == whole_allowance {
            Rule::EntryTooLong
        } else {
            Rule::OverBudget
        };
        let cut = (!self.is_listed || self.allowance < self.description_size).then_some(rule);
        let (line, state) = match self.kept(self.allowance) {
            _ if !self.is_listed => (Line::new("", "", ""), State::Hidden),
            ("", _) => (Line::new(self.head, "", ""), State::NameOnly),
            (kept, has_ellipsis) => (
                Line::new([&self.head, ": "].concat(), kept, if has_ellipsis { "…" } else { "" }),
                if cut.is_some() { State::Shortened } else { State::Listed },
            ),
        };
        Line { state, cut, needed, ..line }
    }
}

pub(super) fn fit(offered: &[&Skill], limit: usize, entry_limit: usize) -> Listing {
    let mut entries: Vec<Entry> =
        offered.par_iter().with_min_len(256).map(|skill| Entry::new(skill, entry_limit)).collect();
    let whole_allowances: Vec<usize> = entries.iter().map(|entry| entry.allowance).collect();
    let whole_size: usize = entries.iter().map(Entry::size).sum();
    // In a tiny budget a shorter notice leaves room for a name or two.
    let notice = if limit > 2 * NOTICE.len() { NOTICE } else { "(Search for more.)" };
    let notice_size = notice.len() + 1;
    let is_capped = entries.iter().any(|entry| entry.allowance < entry.description_size);
    let needed = whole_size + if is_capped { notice_size } else { 0 };
    if needed > limit {
        // Least used first; among equals, the last in order of precedence. No clock is consulted.
        let mut order: Vec<usize> = (0..entries.len()).rev().collect();
        order.sort_by_key(|&index| offered[index].usage);
        let tiers: Vec<&[usize]> =
            order.chunk_by(|&a, &b| offered[a].usage.count == offered[b].usage.count).collect();
        shrink(&mut entries, &tiers, whole_size, limit.saturating_sub(notice_size));
    }
    let notice = ((needed > limit || is_capped) && notice_size <= limit).then_some(notice);
    let used = entries.iter().map(Entry::size).sum::<usize>() + notice.map_or(0, |_| notice_size);
    let lines =
        entries.into_iter().zip(whole_allowances).map(|(entry, whole)| entry.into_line(whole)).collect();
    Listing {
        lines,
        notice,
        budget: Budget { unit: "characters", limit: Some(limit), built_in: 0, used, needed, model: None },
    }
}

/// Shortens descriptions, then drops them, then drops names, stopping as soon as `size` is within `room`.
fn shrink(entries: &mut [Entry], tiers: &[&[usize]], mut size: usize, room: usize) {
    for tier in tiers {
        if size <= room {
            return;
        }
        // Skills that are used equally often get the same allowance: the largest that fits.
        let size_with =
            |allowance| tier.iter().map(|&index| entries[index].size_with(allowance)).sum::<usize>();
        let others = size - size_with(usize::MAX);
        let (mut fitting, mut too_large) =
            (SHORTEST, tier.iter().map(|&index| entries[index].allowance).max().unwrap_or(0));
        if others + size_with(SHORTEST) <= room {
            while fitting + 1 < too_large {
                let middle = fitting.midpoint(too_large);
                *(if others + size_with(middle) <= room { &mut fitting } else { &mut too_large }) = middle;
            }
        }
        size = others + size_with(fitting);
        for &index in *tier {
            entries[index].allowance = entries[index].allowance.min(fitting);
        }
    }
    let steps: [fn(&mut Entry); 2] = [|entry| entry.allowance = 0, |entry| entry.is_listed = false];
    for step in steps {
        for &index in tiers.iter().copied().flatten() {
            if size <= room {
                return;
            }
            size -= entries[index].size();
            step(&mut entries[index]);
            size += entries[index].size();
        }
    }
}

/// The start of `text` for at most `allowance` characters, and whether it needs an ellipsis within those.
///
/// It ends with a sentence if that keeps most of the allowance, else with a word, else anywhere.
fn shorten(text: &str, allowance: usize) -> (&str, bool) {
    let end = text.char_indices().nth(allowance).map_or(text.len(), |(at, _)| at);
    let window = &text[..end];
    let ends_sentence = |&(at, mark): &(usize, &str)| !mark.is_ascii() || text[at + 1..].starts_with(' ');
    let mut late_marks =
        window.rmatch_indices(['.', '!', '?', '。', '！', '？']).take_while(|&(at, _)| at * 4 >= end * 3);
    if let Some((at, mark)) = late_marks.find(ends_sentence) {
        return (&text[..at + mark.len()], false);
    }
    let space = window.rfind(' ').filter(|&at| at * 2 >= end);
    let kept =
        &window[..space.or_else(|| window.char_indices().next_back().map(|(last, _)| last)).unwrap_or(0)];
    // Half of an escaped angle bracket would be noise.
    let kept =
        ["&", "&l", "&g", "&lt", "&gt"].iter().find_map(|half| kept.strip_suffix(half)).unwrap_or(kept);
    (kept.trim_end_matches([' ', ',', ';', ':', '-', '—']), true)
}
