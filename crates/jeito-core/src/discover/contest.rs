//! Precedence: the first skill of a name wins.

use std::collections::HashMap;
use std::path::Path;

use crate::file::read_within;
use crate::limits::SKILL_FILE_BYTES;
use crate::{Reason, Rule, Scope, Skill, Standing};

/// Gives each name to its first skill. `shadows` says whether that one keeps a later rival from everyone.
pub(crate) fn first_wins(skills: &mut [Skill], shadows: impl Fn(&Skill, &Skill) -> bool) {
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::with_capacity(skills.len());
    let mut losers = Vec::new();
    // Skills that were given as a folder are all kept, and told apart by path.
    for (index, skill) in skills
        .iter()
        .enumerate()
        .filter(|(_, skill)| skill.standing.is_loaded() && skill.scope != Scope::Given)
    {
        let earlier = holders.entry(&skill.name).or_default();
        match earlier.iter().find(|&&winner| shadows(&skills[winner], skill)) {
            Some(&winner) => losers.push((index, winner)),
            None => earlier.push(index),
        }
    }
    for (loser, winner) in losers {
        let winner = &skills[winner];
        let message =
            format!("the {} skill {} has the same name and comes first", winner.scope, winner.path.display());
        let reason = as_copy_of(winner, &skills[loser]).unwrap_or_else(|| {
            Reason::new(Rule::ShadowedName, message, namesake_hint(winner, &skills[loser]))
        });
        skills[loser].standing = Standing::Shadowed(reason);
    }
}

fn may_be_copies(one: &Skill, other: &Skill) -> bool {
    let [ours, theirs] = [one, other].map(|skill| (skill.scope, skill.dir().and_then(Path::file_name)));
    ours == theirs
}

/// What to do about two skills of one name.
pub(crate) fn namesake_hint(one: &Skill, other: &Skill) -> &'static str {
    if may_be_copies(one, other) {
        "if one is a copy that Jeito made, run `jeito sync`; else rename or remove one of the two"
    } else {
        "rename or remove one of the two"
    }
}

/// Why `other` is not loaded, if it is just `kept` again in another agent's folder.
pub(crate) fn as_copy_of(kept: &Skill, other: &Skill) -> Option<Reason> {
    let text = |skill: &Skill| read_within(&skill.path, SKILL_FILE_BYTES).ok();
    (may_be_copies(kept, other) && text(kept)? == text(other)?).then(|| {
        let message = format!("it is a copy of {}, which stands for both", kept.path.display());
        Reason::new(
            Rule::IdenticalCopy,
            message,
            "keep them the same, as `jeito sync` does for its own copies",
        )
    })
}
