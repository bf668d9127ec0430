//! Installed versions, kept by their hashes, so that the base of a merge can be had again even if its source has
//! been rewritten.

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use jeito_core::limits::BUNDLE_BYTES;
use jeito_core::stored::require_version;
use jeito_core::{Reason, Rule};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Site;
use crate::fetch::snapshot::{Snapshot, prefix};
use crate::fetch::{repository_of, require_allowed, tree_of};
use crate::lock::Entry;
use crate::source::Kind;
use crate::stored::VERSION;
use crate::tree::{self, File, Hashes, Mode, Tree, is_plain_path};

/// The sources that one command has fetched, by address and commit.
pub(crate) type Fetched = std::collections::HashMap<(String, Option<String>), Result<Snapshot, Reason>>;

/// What an archive's comment has before the format's version.
const LABEL: &str = "jeito base, version ";

pub(crate) fn packed(tree: &Tree) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.set_comment(format!("{LABEL}{VERSION}"))?;
    for (path, file) in tree {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        if file.mode == Mode::Link {
            archive.add_symlink(path, String::from_utf8_lossy(&file.bytes), options)?;
            continue;
        }
        archive
            .start_file(path, options.unix_permissions(if file.is_executable() { 0o755 } else { 0o644 }))?;
        archive.write_all(&file.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

/// `None` if it is missing or damaged, since the source may still have the files.
fn unpacked(path: &Path, takes_links: bool) -> Result<Option<Tree>, Reason> {
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    let Some(mut archive) = file.and_then(|file| ZipArchive::new(std::io::BufReader::new(file)).ok()) else {
        return Ok(None);
    };
    let comment = String::from_utf8_lossy(archive.comment());
    let version = comment.strip_prefix(LABEL).and_then(|number| number.parse().ok());
    require_version(path, version.unwrap_or(VERSION), VERSION)?;
    let (count, mut room) = (archive.len(), BUNDLE_BYTES);
    let file = |index| {
        let (mut file, mut bytes) = (archive.by_index(index).ok()?, Vec::new());
        room -= (&mut file).take(room).read_to_end(&mut bytes).ok()? as u64;
        let mode = match file.unix_mode().unwrap_or_default() {
            _ if file.is_symlink() => takes_links.then_some(Mode::Link)?,
            mode if mode & 0o100 != 0 => Mode::Executable,
            _ => Mode::Plain,
        };
        Some((
            String::from_utf8(file.name_raw().to_vec()).ok().filter(|path| is_plain_path(path))?,
            File::new(bytes, mode),
        ))
    };
    Ok((0..count).map(file).collect())
}

impl Site {
    /// Where these files are kept for everyone who has the project.
    pub(crate) fn shared_base(&self, files: &Hashes) -> PathBuf {
        self.root.join(format!(".agents/jeito-bases/{}.zip", tree::digest_of(files)))
    }

    /// Where these files are kept for this user.
    pub(crate) fn own_base(&self, files: &Hashes) -> PathBuf {
        self.data.join(format!("bases/{}.zip", tree::digest_of(files)))
    }

    pub(crate) fn kept(&self, files: &Hashes) -> Result<Option<Tree>, Reason> {
        // A cloned project's copy could otherwise bring a link to anywhere.
        for (path, takes_links) in [(self.own_base(files), true), (self.shared_base(files), false)] {
            if let Some(tree) = unpacked(&path, takes_links)?.filter(|tree| tree::hashes(tree) == *files) {
                return Ok(Some(tree));
            }
        }
        Ok(None)
    }

    /// Upstream's files exactly as the lock has them.
    pub(crate) fn upstream(&self, name: &str, entry: &Entry, fetched: &mut Fetched) -> Result<Tree, Reason> {
        let mut source = self.source_of(&entry.origin);
        require_allowed(&source, &self.environment)?;
        if let Some(tree) = self.kept(&entry.files)? {
            return Ok(tree::with_executables(tree, &entry.executables));
        }
        let mut dir = source.path.clone();
        let repository =
            repository_of(&source.address).filter(|_| source.kind == Kind::Folder && entry.commit.is_some());
        if let Some((top, inside)) = repository.map(|(top, inside)| (top.to_owned(), prefix(inside))) {
            (source.kind, source.address, dir) =
                (Kind::Git, top, (inside + &dir).trim_end_matches('/').to_owned());
        }
        source.reference = entry.commit.clone().or(source.reference);
        let snapshot = fetched
            .entry((source.address.clone(), source.reference.clone()))
            .or_insert_with(|| Snapshot::open(&source, &self.environment));
        let tree =
            tree_of(snapshot.as_mut().map_err(|reason| reason.clone())?, &dir, entry.origin.path.is_empty())?;
        if tree::hashes(&tree) != entry.files {
            let message = format!(
                "{} no longer has the files that the lock lists: {}",
                source.shown(),
                tree::described(&entry.files, &tree::hashes(&tree))
            );
            return Err(Reason::new(
                Rule::Drift,
                message,
                format!("see what it has now with `jeito update {name} --force --dry-run`"),
            ));
        }
        Ok(tree::with_executables(tree, &entry.executables))
    }
}
