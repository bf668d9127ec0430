//! One file that is reached by several paths counts once.

use std::collections::HashMap;

use crate::{Reason, Rule, Skill, Standing};

/// Keeps the first path. A later one is dropped if it adds nothing, and shadowed if it gave another name.
pub(super) fn count_once(skills: &mut Vec<Skill>) {
    let mut counts: HashMap<u64, u32> = HashMap::with_capacity(skills.len());
    for fingerprint in skills.iter().filter_map(|skill| skill.fingerprint) {
        *counts.entry(fingerprint).or_default() += 1;
    }
    let mut suspects: Vec<usize> = (0..skills.len())
        .filter(|&index| skills[index].fingerprint.is_some_and(|print| counts[&print] > 1))
        .collect();
    // A path on which the file loads goes before one on which it is a near miss.
    suspects.sort_by_key(|&index| !skills[index].standing.is_loaded());

    let (mut first_by_file, mut is_dropped) = (HashMap::new(), vec![false; skills.len()]);
    for index in suspects {
        let first = *first_by_file.entry(skills[index].fingerprint).or_insert(index);
        if first == index {
            continue;
        }
        if skills[first].name == skills[index].name
            || !skills[index].standing.is_loaded()
            || skills[first].path == skills[index].path
        {
            is_dropped[index] = true;
        } else {
            let message = format!(
                "this is the same file as {}, which loads as `{}`",
                skills[first].path.display(),
                skills[first].name
            );
            skills[index].standing = Standing::Shadowed(Reason::new(
                Rule::SameFile,
                message,
                "use that name, or remove one of the links",
            ));
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    skills.retain(|_| is_dropped.next() != Some(true));
}
