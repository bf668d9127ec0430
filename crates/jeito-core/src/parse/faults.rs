//! The faults that several parsers find, so that one cause reads the same on every host.

use std::ops::Range;

use crate::{Problem, Reason, Rule};

pub(crate) fn no_frontmatter(text: &str) -> Problem {
    let hint = "start the file with a `name` and a `description` between two lines of `---`";
    Reason::new(Rule::MissingFrontmatter, "the file has no frontmatter", hint).at(text, 0..0)
}

pub(crate) fn unclosed(text: &str, opening: Range<usize>) -> Problem {
    let hint = "add a line of `---` after the last field";
    Reason::new(Rule::FrontmatterUnclosed, "the frontmatter is never closed", hint).at(text, opening)
}

pub(crate) fn no_name() -> Reason {
    Reason::new(Rule::MissingName, "there is no name", "add a `name`, the same as the folder's")
}

pub(crate) fn no_description() -> Reason {
    let hint = "add a `description` that says what the skill does and when to use it";
    Reason::new(Rule::MissingDescription, "there is no description", hint)
}

pub(crate) fn set_twice(key: &str) -> Reason {
    Reason::new(Rule::DuplicateKey, format!("`{key}` is set twice"), "remove one of them")
}

pub(crate) fn not_text(key: &str) -> Reason {
    Reason::new(Rule::InvalidValue, format!("`{key}` is not text"), "put the value in double quotes")
}
