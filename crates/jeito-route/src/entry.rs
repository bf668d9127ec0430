//! The text of a skill that is searched.

use jeito_core::{Catalog, CatalogEntry, Library, Skill, Standing};

use crate::exclusions;
use crate::reader::{Language, Reader};
use crate::words::Term;

/// How much of a body is read. Its start says what the skill is about.
const BODY_BYTES: usize = 6000;
/// More than any host shows of a description.
const DESCRIPTION_BYTES: usize = 16_000;

/// The usual sizes. They are fixed, so that one skill's score does not depend on the others.
const USUAL_HEAD_BYTES: f32 = 400.0;
const USUAL_BODY_BYTES: f32 = 5000.0;

/// A word of the name counts as this many of the description.
const NAME_REPEATS: usize = 2;

/// A skill's name and description.
pub(crate) struct Entry {
    /// Its position in the library.
    pub(crate) skill: usize,
    pub(crate) name: String,
    pub(crate) wanted: String,
    /// What the description says that the skill is not for.
    pub(crate) excluded: String,
    pub(crate) language: Language,
}

impl Entry {
    fn new(skill: usize, name: &str, description: &str) -> Self {
        let description = &description[..description.floor_char_boundary(DESCRIPTION_BYTES)];
        let (wanted, excluded) = exclusions::split(description);
        let language = Language::of(if description.is_empty() { name } else { description });
        Self { skill, name: name.to_owned(), wanted, excluded, language }
    }

    pub(crate) fn whole(position: usize, skill: &Skill) -> Self {
        match &skill.fields.when_to_use {
            Some(when) => Self::new(position, &skill.name, &format!("{} - {when}", skill.description)),
            None => Self::new(position, &skill.name, &skill.description),
        }
    }

    /// As the catalog would show it if there were room.
    pub(crate) fn uncut(position: usize, skill: &Skill) -> Self {
        if skill.standing == Standing::Offered {
            Self::whole(position, skill)
        } else {
            Self::new(position, &skill.name, "")
        }
    }

    pub(crate) fn shown(position: usize, catalog: &Catalog, entry: &CatalogEntry) -> Self {
        Self::new(position, &entry.skill.name, &unescaped(catalog.description(entry)))
    }

    /// The terms of the name and of what the skill is for.
    pub(crate) fn terms(&self, reader: &mut Reader) -> Vec<Term> {
        self.terms_by(|text, language| reader.terms(text, language))
    }

    pub(crate) fn terms_by(&self, mut read: impl FnMut(&str, Language) -> Vec<Term>) -> Vec<Term> {
        let mut terms = read(&self.name, self.language).repeat(NAME_REPEATS);
        terms.extend(read(&self.wanted, self.language));
        terms
    }

    /// What a count is divided by, since a long text has any word more often.
    pub(crate) fn verbosity(&self) -> f32 {
        verbosity(self.name.len() * NAME_REPEATS + self.wanted.len(), USUAL_HEAD_BYTES)
    }
}

/// The start of a skill's instructions.
pub(crate) struct Body(String);

impl Body {
    /// A file that can no longer be read has none.
    pub(crate) fn read(library: &Library, skill: &Skill) -> Self {
        let start = library.body_start(skill, BODY_BYTES as u64).unwrap_or_default();
        Self(
            String::from_utf8(start).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        )
    }

    pub(crate) fn terms(&self, reader: &mut Reader) -> Vec<Term> {
        self.terms_by(|text, language| reader.terms(text, language))
    }

    pub(crate) fn terms_by(&self, read: impl FnOnce(&str, Language) -> Vec<Term>) -> Vec<Term> {
        read(&self.0, Language::by_grammar(&self.0).unwrap_or(Language::English))
    }

    pub(crate) fn verbosity(&self) -> f32 {
        verbosity(self.0.len(), USUAL_BODY_BYTES)
    }
}

pub(crate) fn body_start(text: &str) -> &str {
    &text[..text.floor_char_boundary(BODY_BYTES)]
}

fn verbosity(bytes: usize, usual: f32) -> f32 {
    0.4 + 0.6 * bytes as f32 / usual
}

/// The offered skills with their positions, by name, so that no tie is settled by where a skill was found.
pub(crate) fn by_name<'a>(skills: impl Iterator<Item = (usize, &'a Skill)>) -> Vec<(usize, &'a Skill)> {
    let mut offered: Vec<_> = skills.filter(|(_, skill)| skill.standing.is_offered()).collect();
    offered.sort_by_key(|(_, skill)| (&skill.name, &skill.description));
    offered
}

/// A model reads through the escapes of markup.
fn unescaped(description: &str) -> String {
    let entities =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&amp;", "&")];
    let escaped = entities.iter().filter(|_| description.contains('&'));
    escaped.fold(description.to_owned(), |text, (entity, mark)| text.replace(entity, mark))
}
