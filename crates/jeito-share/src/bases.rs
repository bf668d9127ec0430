//! Installed versions, kept by their hashes, so that the base of a merge can be had again even if its source has
//! been rewritten.

use std::io::{Cursor, Read, Write};
use std::path::PathBuf;

use jeito_core::limits::BUNDLE_BYTES;
use jeito_core::{Reason, Rule};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Site;
use crate::fetch::snapshot::{Snapshot, prefix};
use crate::fetch::{repository_of, tree_of};
use crate::lock::Entry;
use crate::source::Kind;
use crate::tree::{self, File, Hashes, Mode, Tree, is_plain_path};

/// The sources that one command has fetched, by address and commit.
pub(crate) type Fetched = std::collections::HashMap<(String, Option<String>), Result<Snapshot, Reason>>;

pub(crate) fn packed(tree: &Tree) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in tree {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        if file.mode == Mode::Link {
            archive.add_symlink(path, String::from_utf8_lossy(&file.bytes), options)?;
            continue;
        }
        archive.start_file(
            path,
            options.unix_permissions(if file.mode == Mode::Executable { 0o755 } else { 0o644 }),
        )?;
        archive.write_all(&file.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn unpacked(path: &std::path::Path, takes_links: bool) -> Option<Tree> {
    path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    let (mut archive, mut room) =
        (ZipArchive::new(std::io::BufReader::new(std::fs::File::open(path).ok()?)).ok()?, BUNDLE_BYTES);
    let count = archive.len();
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
    (0..count).map(file).collect()
}

impl Site {
    /// Where these files are kept: with the project if no commit has them, since a teammate has no other way to them.
    pub(crate) fn base_file(&self, files: &Hashes, is_shared: bool) -> PathBuf {
        let name = format!("{}.zip", tree::digest_of(files));
        if is_shared {
            self.root.join(".agents/jeito-bases").join(name)
        } else {
            self.data.join("bases").join(name)
        }
    }

    pub(crate) fn kept(&self, files: &Hashes) -> Option<Tree> {
        // A cloned project's copy could otherwise bring a link to anywhere.
        [false, true]
            .into_iter()
            .filter_map(|is_shared| unpacked(&self.base_file(files, is_shared), !is_shared))
            .find(|tree| tree::hashes(tree) == *files)
    }

    /// Upstream's files exactly as the lock has them.
    pub(crate) fn upstream(&self, name: &str, entry: &Entry, fetched: &mut Fetched) -> Result<Tree, Reason> {
        let mut source = entry.origin.source(&self.root);
        crate::settings::require_allowed(&source, &self.environment)?;
        if let Some(tree) = self.kept(&entry.files) {
            return Ok(tree);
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
        Ok(tree)
    }
}
