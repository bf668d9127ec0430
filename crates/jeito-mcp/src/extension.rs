//! The Skills extension and its resources: a skill's files, byte for byte.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jeito_core::{BundledFile, Reason, Rule, Skill, Standing, digest};
use rayon::prelude::*;
use rmcp::model::{
    DIRECTORY_MIME_TYPE, JsonObject, Resource, ResourceContents, Skill as Entry, SkillFrontmatter,
    SkillResource, SkillResources,
};

use crate::access::{MOST_BYTES, Opened, SKILL_FILE};
use crate::page::{self, Page};
use crate::snapshot::{Snapshot, handle};
use crate::{address, header, media};

/// The most that the extension has a client accept for one skill.
const MOST_FILES: usize = 512;
/// Where a read gives the digest of the very bytes that it returns.
const DIGEST_KEY: &str = "dev.jeito/digest";

/// A skill whose header the extension can carry.
struct Carried<'a> {
    opened: Opened<'a>,
    header: SkillFrontmatter,
    root: String,
}

impl<'a> Carried<'a> {
    fn new(opened: Opened<'a>) -> Result<Self, Reason> {
        let header = header::read(&opened.source).inspect_err(|reason| log_tools_only(&opened, reason))?;
        Ok(Self { root: address::root(handle(opened.skill), &header.name), opened, header })
    }

    /// The skill that `uri` leads into, and the path within it.
    fn at(snapshot: &'a Snapshot, uri: &str) -> Result<(Self, String), Reason> {
        let (name, path) = address::split(uri).ok_or_else(|| no_such(uri))?;
        let opened = snapshot.open_named(&name)?;
        if handle(opened.skill) != name {
            return Err(no_such(uri));
        }
        let carried = Self::new(opened).map_err(|reason| tools_only(&name, &reason))?;
        let within = match path.split_first() {
            _ if carried.header.name == name => &path[..],
            Some((folder, within)) if *folder == carried.header.name => within,
            _ => return Err(no_such(uri)),
        };
        Ok((carried, within.join("/")))
    }

    fn files_within_limits(&self) -> Result<Vec<BundledFile>, Reason> {
        let checked = self.opened.files().and_then(|files| {
            let bytes = files.iter().map(|file| file.bytes).sum::<u64>() + self.opened.source.len() as u64;
            if files.len() < MOST_FILES && bytes <= MOST_BYTES {
                return Ok(files);
            }
            let message = "it is over the extension's limit of 512 files or 16 MiB";
            Err(Reason::new(Rule::BundleLimit, message, "move data out of the skill's folder"))
        });
        checked.inspect_err(|reason| log_tools_only(&self.opened, reason))
    }

    fn entry(self) -> Result<Entry, Reason> {
        let resource = |path: &str, bytes: &[u8]| {
            SkillResource::new(address::join(&self.root, path), digest(bytes), bytes.len() as u64)
        };
        let Opened { snapshot, skill, source } = &self.opened;
        // There is no wait for a save to end: bundled files are often empty, and a notice follows an edit.
        let bundled = self.files_within_limits()?.into_par_iter().filter_map(|file| {
            let explain = |reason: &Reason| snapshot.log.explain(&skill.path, "a file is not served", reason);
            Some(resource(&file.path, &skill.read(&file.path).inspect_err(explain).ok()?))
        });
        let mut resources = vec![resource(SKILL_FILE, source)];
        resources.par_extend(bundled);
        let entry =
            Entry::new(address::join(&self.root, SKILL_FILE), self.header, SkillResources::Files(resources));
        // One invalid entry would make the SDK fail the whole page.
        entry
            .validate()
            .map_err(|error| Reason::new(Rule::InvalidValue, error.to_string(), "rename the file"))
            .inspect_err(|reason| log_tools_only(&self.opened, reason))?;
        Ok(entry)
    }

    fn main_resource(&self) -> Resource {
        Resource::new(address::join(&self.root, SKILL_FILE), &self.header.name)
            .with_description(&self.header.description)
            .with_mime_type("text/markdown")
            .with_size(self.opened.source.len() as u64)
    }
}

fn no_such(uri: &str) -> Reason {
    Reason::new(Rule::MissingFile, format!("there is nothing at {uri}"), "list the skills to see their URIs")
}

fn tools_only(name: &str, reason: &Reason) -> Reason {
    Reason::new(
        reason.rule,
        format!("the Skills extension cannot carry `{name}`: {}", reason.message),
        "load it with the tool `load_skill`",
    )
}

fn log_tools_only(opened: &Opened, reason: &Reason) {
    opened.snapshot.log.explain(
        &opened.skill.path,
        "served by the tools, but not by the Skills extension",
        reason,
    );
}

/// Logs why the extension cannot carry a skill, if it cannot. Nothing is hashed.
pub(crate) fn survey(opened: Opened) {
    _ = Carried::new(opened).and_then(|carried| carried.files_within_limits());
}

/// A skill that waits for a path is listed, since its header tells the client so. One that a setting keeps to
/// its name is not, since an entry would hold its description.
fn listed<'a>(snapshot: &'a Snapshot, skill: &'a Skill) -> Option<Carried<'a>> {
    let is_waiting = skill.standing.reason().is_some_and(|reason| reason.rule == Rule::WaitingForPaths);
    if skill.standing != Standing::Offered && !is_waiting {
        return None;
    }
    Carried::new(snapshot.open(skill)?).ok()
}

pub(crate) fn list(snapshot: &Snapshot, cursor: Option<&str>) -> Result<Page<Entry>, Reason> {
    let skills = snapshot.after(page::last_key(cursor)?.as_deref());
    Ok(page::fill(page::SIZE, skills, |skill| handle(skill), |skill| listed(snapshot, skill)?.entry().ok()))
}

pub(crate) fn get(snapshot: &Snapshot, uri: &str) -> Result<Entry, Reason> {
    let (carried, path) = Carried::at(snapshot, uri)?;
    let name = handle(carried.opened.skill);
    if path != SKILL_FILE || address::join(&carried.root, SKILL_FILE) != uri {
        return Err(no_such(uri));
    }
    carried.entry().map_err(|reason| tools_only(name, &reason))
}

/// Only each skill's `SKILL.md`: its other files are found from there.
pub(crate) fn list_resources(snapshot: &Snapshot, cursor: Option<&str>) -> Result<Page<Resource>, Reason> {
    let skills = snapshot.after(page::last_key(cursor)?.as_deref());
    Ok(page::fill(
        page::LONG_SIZE,
        skills,
        |skill| handle(skill),
        |skill| Some(listed(snapshot, skill)?.main_resource()),
    ))
}

pub(crate) fn bytes(snapshot: &Snapshot, uri: &str) -> Result<Vec<u8>, Reason> {
    let (carried, path) = Carried::at(snapshot, uri)?;
    carried.opened.read(&path)
}

pub(crate) fn read(snapshot: &Snapshot, uri: &str) -> Result<ResourceContents, Reason> {
    let bytes = bytes(snapshot, uri)?;
    let (contents, general_type) = match media::text(&bytes) {
        Some(text) => (ResourceContents::text(text, uri), "text/plain"),
        None => (ResourceContents::blob(STANDARD.encode(&bytes), uri), "application/octet-stream"),
    };
    let meta = JsonObject::from_iter([(DIGEST_KEY.to_owned(), digest(&bytes).into())]);
    Ok(contents.with_mime_type(media::type_of(uri).unwrap_or(general_type)).with_meta(meta.into()))
}

pub(crate) fn read_directory(
    snapshot: &Snapshot,
    uri: &str,
    cursor: Option<&str>,
) -> Result<Page<Resource>, Reason> {
    let (last, (carried, path)) = (page::last_key(cursor)?, Carried::at(snapshot, uri)?);
    let prefix = if path.is_empty() { path } else { path + "/" };
    let files = carried.opened.files()?;
    let mut children = BTreeMap::from_iter(prefix.is_empty().then(|| (SKILL_FILE, carried.main_resource())));
    for file in &files {
        let Some(rest) = file.path.strip_prefix(&prefix) else { continue };
        let name = rest.split('/').next().unwrap_or(rest);
        children.entry(name).or_insert_with(|| {
            let mut child = Resource::new(address::join(&carried.root, &format!("{prefix}{name}")), name);
            child.mime_type = media::type_of(name).map(str::to_owned);
            if name == rest { child.with_size(file.bytes) } else { child.with_mime_type(DIRECTORY_MIME_TYPE) }
        });
    }
    if children.is_empty() {
        return Err(Reason::new(
            Rule::MissingFile,
            format!("{uri} is not a folder of a skill"),
            "read the folder above it",
        ));
    }
    let later = children.iter().filter(|(name, _)| Some(**name) > last.as_deref());
    Ok(page::fill(page::SIZE, later, |(name, _)| name, |(_, child)| Some((*child).clone())))
}
