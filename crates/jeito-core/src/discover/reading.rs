//! Reading a skill's file within a host's limits: its head for the catalog, or all of it for a call.

use std::borrow::Cow;
use std::path::Path;

use crate::file::Source;
use crate::host::Profile;
use crate::parse::faults;
use crate::skill::Form;
use crate::{Document, Reason, Rule, Skill, line_of};

/// Enough for nearly every frontmatter and the body's first line.
const HEAD_BYTES: u64 = 4096;

/// Refuses the open file of `skill` if it is past the host's limit, or the host does not follow its link.
fn admit(profile: &dyn Profile, skill: &Skill, source: &Source) -> Result<(), Reason> {
    if source.is_link {
        profile.check_link(&skill.path)?;
    }
    let limit = profile.max_file_bytes(skill);
    if source.len() > limit {
        let message = format!("the file has {} bytes, over the limit of {limit}", source.len());
        return Err(Reason::new(Rule::SkillFileLimit, message, "move most of the text into files beside it"));
    }
    Ok(())
}

fn open<'a>(profile: &dyn Profile, skill: &'a Skill) -> Result<Source<'a>, Reason> {
    let source = Source::open(&skill.path)?;
    admit(profile, skill, &source).map(|()| source)
}

/// The whole of a skill's file, as it is now.
pub(crate) fn read_whole<'a>(profile: &dyn Profile, skill: &'a Skill) -> Result<Cow<'a, [u8]>, Reason> {
    match &skill.form {
        Form::Embedded(text) => Ok(text.as_bytes().into()),
        _ => Ok(open(profile, skill)?.into_bytes()?.into()),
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
    let mut source = open(profile, skill)?;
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

/// Fills in each host's skill at one path.
pub(super) fn read_heads(readers: &mut [(&dyn Profile, &mut Skill)]) {
    let (path, mut source) = (readers[0].1.path.clone(), None);
    for (profile, skill) in readers {
        if let Err(reason) = read_head(*profile, skill, &path, &mut source) {
            skill.skip(reason);
        }
    }
}

fn read_head<'a>(
    profile: &dyn Profile,
    skill: &mut Skill,
    path: &'a Path,
    source: &mut Option<Source<'a>>,
) -> Result<(), Reason> {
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
        let source = match source {
            Some(source) => source,
            None => {
                source.insert(if skill.is_link { Source::open(path) } else { Source::open_listed(path) }?)
            }
        };
        admit(profile, skill, source)?;
        let head = match parse_start(profile, skill, source)? {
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
