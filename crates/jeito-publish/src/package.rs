//! A skill that is ready to go, and its form as a zip.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use jeito_core::limits::{BUNDLE_BYTES, BUNDLE_FILES};
use jeito_core::{digest, replace_file};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// Contents by their path within the skill, with `/` between the parts.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// A skill's files as they are uploaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub(crate) name: String,
    pub(crate) files: Files,
}

impl Package {
    /// The skill's name, which is also that of its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The path of each file within the skill, sorted.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The archive. It depends on the paths and contents alone: not on times, owners, modes or the platform.
    fn zip(&self) -> io::Result<Vec<u8>> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(6))
            .last_modified_time(DateTime::DEFAULT)
            .system(System::Unix);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in &self.files {
            // Windows has no such bit to copy.
            let is_program = content.starts_with(b"#!") || content.starts_with(b"\x7fELF");
            let mode = if is_program { 0o755 } else { 0o644 };
            zip.start_file(format!("{}/{path}", self.name), options.unix_permissions(mode))?;
            zip.write_all(content)?;
        }
        Ok(zip.finish()?.into_inner())
    }

    /// Writes the archive to `path` in one step or not at all, and gives its digest. The same paths and contents
    /// give the same bytes.
    pub fn save(&self, path: &Path) -> io::Result<String> {
        let archive = self.zip()?;
        replace_file(path, &archive).map(|()| digest(&archive))
    }

    pub(crate) fn digest(&self) -> String {
        let lines: Vec<String> =
            self.files.iter().map(|(path, content)| format!("{} {path}\n", digest(content))).collect();
        digest(lines.concat().as_bytes())
    }

    /// The paths at which `archive` differs, or `None` if it is no zip of a skill's size.
    pub(crate) fn differences(&self, archive: &[u8]) -> Option<Vec<String>> {
        let theirs = unpack(archive)?;
        let changed = self.files.iter().filter(|&(path, content)| theirs.get(path) != Some(content));
        let removed = theirs.keys().filter(|path| !self.files.contains_key(*path));
        Some(changed.map(|(path, _)| path).chain(removed).cloned().collect())
    }
}

/// All that `reader` gives, unless that is more than the `room` that is left.
pub(crate) fn read_within(reader: impl Read, room: &mut u64) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let outcome = reader.take(*room).read_to_end(&mut content);
    *room -= content.len() as u64;
    (outcome.is_ok() && *room > 0).then_some(content)
}

/// The files of a zip, in memory only.
pub(crate) fn entries(archive: &[u8], room: &mut u64) -> Option<Files> {
    let mut zip = ZipArchive::new(Cursor::new(archive)).ok().filter(|zip| zip.len() <= 2 * BUNDLE_FILES)?;
    let mut files = Files::new();
    for index in 0..zip.len() {
        let entry = zip.by_index(index).ok()?;
        if !entry.is_dir() {
            files.insert(String::from_utf8_lossy(entry.name_raw()).into_owned(), read_within(entry, room)?);
        }
    }
    Some(files)
}

/// The files of a skill's zip, without its top folder if it has one.
fn unpack(archive: &[u8]) -> Option<Files> {
    let files = entries(archive, &mut (BUNDLE_BYTES + 1))?;
    if files.contains_key(SKILL_FILE) {
        return Some(files);
    }
    files.into_iter().map(|(path, content)| Some((path.split_once('/')?.1.to_owned(), content))).collect()
}
