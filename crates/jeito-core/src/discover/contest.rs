//! Precedence: the first skill of a name wins.

use std::collections::HashMap;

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
        skills[loser].standing =
            Standing::Shadowed(Reason::new(Rule::ShadowedName, message, "rename or remove one of the two"));
    }
}
