//! The stages that all hosts share: walking folders, reading heads, and counting one file once.

pub(crate) mod collate;
pub(crate) mod contest;
pub(crate) mod given;
pub(crate) mod misplaced;
mod repeats;
pub(crate) mod walk;

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use crate::file::Source;
use crate::host::Profile;
use crate::limits::LIBRARY_SKILLS;
use crate::parse::faults;
use crate::reason::line_of;
use crate::skill::Form;
use crate::{Document, Environment, Note, Reason, Rule, Skill};

/// Enough for nearly every frontmatter and the body's first line.
const HEAD_BYTES: u64 = 4096;

/// Finds, reads and resolves every skill.
pub(crate) fn run(profile: &dyn Profile, environment: &Environment, notes: &mut Vec<Note>) -> Vec<Skill> {
    let mut skills =
        if environment.skill_dirs.is_empty() { profile.find(environment, notes) } else { Vec::new() };
    if !environment.candidates.is_empty() {
        // An installed file that is also a candidate counts as the candidate.
        let candidates: HashSet<_> =
            environment.candidates.iter().map(|path| environment.resolve(path)).collect();
        skills.retain(|skill| !candidates.contains(&skill.path));
    }
    skills.extend(given::skills(environment, profile.takes_any_case()));
    let kept = skills.len().min(LIBRARY_SKILLS);
    let (within, beyond) = skills.split_at_mut(kept);
    for skill in beyond {
        let hint = "split the library, or move unused skills out of it";
        skill.skip(Reason::new(Rule::LibraryLimit, "the library is over the limit of 200,000 skills", hint));
    }
    within.par_iter_mut().for_each(|skill| {
        if let Err(reason) = read_head(profile, skill) {
            skill.skip(reason);
        }
    });
    // A README beside the skills was never meant to be one.
    skills.retain(|skill| {
        skill.standing.reason().is_none_or(|reason| reason.rule != Rule::LooseFile)
            || walk::is_meant_as_skill(skill)
    });
    repeats::count_once(&mut skills);
    profile.resolve(&mut skills, environment, notes);
    given::replace_namesakes(&mut skills);
    skills
}

/// Opens a skill's file, unless it is past the host's limit or the host refuses its link.
fn open<'a>(profile: &dyn Profile, skill: &'a Skill, is_fresh: bool) -> Result<Source<'a>, Reason> {
    let source = if is_fresh && !skill.is_link {
        Source::open_listed(&skill.path)
    } else {
        Source::open(&skill.path)
    }?;
    if skill.is_link || !is_fresh {
        profile.check_link(&skill.path)?;
    }
    let limit = profile.max_file_bytes(skill);
    if source.len() > limit {
        let message = format!("the file has {} bytes, over the limit of {limit}", source.len());
        return Err(Reason::new(Rule::SkillFileLimit, message, "move most of the text into files beside it"));
    }
    Ok(source)
}

/// The whole of a skill's file, as it is now.
pub(crate) fn read_whole<'a>(profile: &dyn Profile, skill: &'a Skill) -> Result<Cow<'a, [u8]>, Reason> {
    match &skill.form {
        Form::Embedded(text) => Ok(text.as_bytes().into()),
        _ => Ok(open(profile, skill, false)?.into_bytes()?.into()),
    }
}

/// The first `length` bytes of a skill's body, as it is now.
pub(crate) fn read_body_start(profile: &dyn Profile, skill: &Skill, length: u64) -> Result<Vec<u8>, Reason> {
    let start_of = |size: u64| size.saturating_sub(skill.body_bytes);
    let part = |bytes: &[u8], start: u64| {
        let body = bytes.get(usize::try_from(start).unwrap_or(usize::MAX)..).unwrap_or_default();
        body[..body.len().min(usize::try_from(length).unwrap_or(usize::MAX))].to_vec()
    };
    if let Form::Embedded(text) = &skill.form {
        return Ok(part(text.as_bytes(), start_of(text.len() as u64)));
    }
    // A file just seen to be regular needs none of the costly checks on links.
    let mut source = open(profile, skill, skill.path.symlink_metadata().is_ok_and(|file| file.is_file()))?;
    let start = start_of(source.len());
    Ok(part(source.head(start.saturating_add(length))?, start))
}

/// What the catalog needs of a file.
struct Head {
    fields: crate::Fields,
    description: String,
    problems: Vec<crate::Problem>,
    refusal: Option<Reason>,
    body_start: u64,
    name_span: std::ops::Range<usize>,
    name_line: usize,
}

impl Head {
    fn new(profile: &dyn Profile, skill: &Skill, mut document: Document) -> Self {
        // A plugin's manifest can describe a command in place of its file.
        if !skill.description.is_empty() {
            document.fields.description = Some(skill.description.clone());
        }
        let refusal = document.refusal.take();
        let description = match &document.fields.description {
            Some(description) => description.clone(),
            None if refusal.is_some() => String::new(),
            None => {
                let is_explained = document.problems.iter().any(|problem| !problem.lost.is_empty());
                if !is_explained && skill.form == Form::Skill {
                    document.problems.push(
                        faults::no_description().at(&document.text, 0..0).in_field(Some("description")),
                    );
                }
                profile.fallback_description(skill, document.body())
            }
        };
        let name_span = document.frontmatter.entry("name").map_or(0..0, |entry| entry.node.span.clone());
        document.problems.extend(refusal.clone());
        Self {
            description,
            refusal: refusal.map(|problem| problem.reason),
            body_start: document.body_start as u64,
            name_line: line_of(&document.text, name_span.start),
            name_span,
            fields: document.fields,
            problems: document.problems,
        }
    }
}

fn read_head(profile: &dyn Profile, skill: &mut Skill) -> Result<(), Reason> {
    let has_no_file = |reason: &Reason| {
        matches!(
            reason.rule,
            Rule::MissingSkillFile | Rule::NotARegularFile | Rule::BrokenLink | Rule::UnreadableFile
        )
    };
    if skill.standing.reason().is_some_and(has_no_file) {
        return Ok(());
    }
    let (head, length, fingerprint) = if let Form::Embedded(text) = &skill.form {
        (Head::new(profile, skill, profile.parse(text.as_bytes())), text.len() as u64, None)
    } else {
        let mut source = open(profile, skill, true)?;
        let head = match parse_start(profile, skill, &mut source)? {
            Some(document) => Head::new(profile, skill, document),
            None => Head::new(profile, skill, profile.parse_for(skill, source.head(u64::MAX)?)),
        };
        (head, source.len(), Some(source.fingerprint()))
    };
    skill.fields = head.fields;
    skill.description = head.description;
    skill.problems = head.problems;
    skill.body_bytes = length.saturating_sub(head.body_start);
    (skill.fingerprint, skill.name_span, skill.name_line) = (fingerprint, head.name_span, head.name_line);
    head.refusal.map_or(Ok(()), Err)
}

/// The document from the file's first lines, if the rest cannot change what the catalog gets.
fn parse_start<'a>(
    profile: &dyn Profile,
    skill: &Skill,
    source: &'a mut Source,
) -> Result<Option<Document<'a>>, Reason> {
    if source.len() <= HEAD_BYTES || profile.judges_whole_file() {
        return Ok(None);
    }
    let head = source.head(HEAD_BYTES)?;
    let whole_lines = head.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
    let document = profile.parse_for(skill, &head[..whole_lines]);
    let is_settled = !document.frontmatter.entries.is_empty()
        && document.problems.is_empty()
        && !document.body().is_empty();
    Ok(is_settled.then_some(document))
}
