//! Level 3: the files beside a `SKILL.md`. Nothing outside the skill's folder is ever listed or read.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::environment::{join_parts, normalize};
use crate::file::{Source, unreadable};
use crate::limits::{BUNDLE_BYTES, BUNDLE_FILES};
use crate::{Reason, Rule, Skill};

/// What tools leave in a folder, and no author means to ship.
pub const DEBRIS: [&str; 5] = [".git", "node_modules", "__pycache__", ".venv", ".DS_Store"];

/// A file that the model can ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BundledFile {
    /// Its path within the skill, with `/` between the parts.
    pub path: String,
    /// Its size.
    pub bytes: u64,
}

/// A skill's files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bundle {
    /// Every file but the `SKILL.md`, sorted by path.
    pub files: Vec<BundledFile>,
    /// What lies in the folder but cannot be read.
    pub left_out: Vec<Reason>,
}

impl Skill {
    /// Lists the bundled files, and stops at once if they are past the [`limits`](crate::limits).
    pub fn bundle(&self) -> Result<Bundle, Reason> {
        let mut bundle = Bundle::default();
        let Some(dir) = self.dir() else { return Ok(bundle) };
        let root = real(dir)?;
        let (mut pending, mut entries, mut total) = (vec![PathBuf::new()], 0, 0);
        while let Some(folder) = pending.pop() {
            let listing = match root.join(&folder).read_dir() {
                Ok(listing) => listing,
                Err(error) => {
                    bundle.left_out.push(unreadable(&dir.join(folder), &error));
                    continue;
                }
            };
            for entry in
                listing.flatten().filter(|entry| DEBRIS.iter().all(|debris| entry.file_name() != *debris))
            {
                let relative = folder.join(entry.file_name());
                let metadata = entry.metadata().map_err(|error| unreadable(&entry.path(), &error));
                let is_main = Some(relative.as_os_str()) == self.path.file_name();
                let size = match metadata {
                    Ok(metadata) if metadata.is_dir() => {
                        pending.push(relative.clone());
                        Ok(None)
                    }
                    Ok(metadata) if metadata.is_file() || is_main => Ok(Some(metadata.len())),
                    Ok(_) => linked_size(&root, &relative),
                    Err(reason) => Err(reason),
                };
                match size {
                    Ok(Some(bytes)) => {
                        total += bytes;
                        if !is_main {
                            bundle.files.push(BundledFile { path: join_parts(&relative, "/"), bytes });
                        }
                    }
                    Ok(None) => {}
                    Err(reason) => bundle.left_out.push(reason),
                }
                entries += 1;
                // Folders have an allowance of their own, so that a tree of empty ones ends too.
                if bundle.files.len() + bundle.left_out.len() >= BUNDLE_FILES || entries > 2 * BUNDLE_FILES {
                    return Err(too_many_files());
                }
                if total > BUNDLE_BYTES {
                    return Err(over_limit("the skill is over the limit of 256 MiB"));
                }
            }
        }
        bundle.files.sort_by(|a, b| a.path.cmp(&b.path));
        bundle.left_out.sort_by(|a, b| a.message.cmp(&b.message));
        Ok(bundle)
    }

    /// Reads a bundled file, given by its path within the skill or by an absolute path that leads into it.
    pub fn read(&self, file: impl AsRef<Path>) -> Result<Vec<u8>, Reason> {
        let path = self.locate(file)?;
        let source = Source::open(&path)?;
        if source.len() > BUNDLE_BYTES {
            return Err(over_limit("the file is over the limit of 256 MiB for one skill"));
        }
        source.into_bytes()
    }

    /// The real path of a bundled file, given as for [`Self::read`].
    pub fn locate(&self, file: impl AsRef<Path>) -> Result<PathBuf, Reason> {
        let file = file.as_ref();
        let Some(dir) = self.dir() else {
            let message = format!("`{}` is a single file, and has no bundled files", self.name);
            return Err(Reason::new(
                Rule::MissingFile,
                message,
                "make it a folder with a SKILL.md to give it some",
            ));
        };
        let root = real(dir)?;
        // Judging the spelling first means that the answer never tells what exists outside.
        let path = normalize(&dir.join(file));
        let relative = path.strip_prefix(dir).or_else(|_| path.strip_prefix(&root)).map_err(|_| {
            let message = format!("{} is outside the skill `{}`", file.display(), self.name);
            Reason::new(Rule::OutsideSkill, message, "give a path within the skill's folder")
        })?;
        if relative.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            let message = "a repository's own files are not part of the skill";
            return Err(Reason::new(Rule::OutsideSkill, message, "give the path of a bundled file"));
        }
        let path = confine(&root, relative).map_err(|reason| {
            if reason.rule == Rule::MissingFile { self.missing(relative) } else { reason }
        })?;
        Source::open(&path)?;
        Ok(path)
    }

    fn missing(&self, relative: &Path) -> Reason {
        let wanted = join_parts(relative, "/");
        let files = self.bundle().unwrap_or_default().files;
        let loose = wanted.replace('\\', "/").to_lowercase();
        let elsewhere =
            files.iter().find(|file| file.path.to_lowercase().rsplit('/').next() == loose.rsplit('/').next());
        let is_close =
            |path: String| path.len().abs_diff(loose.len()) <= 2 && strsim::osa_distance(&path, &loose) <= 2;
        let similar = elsewhere.or_else(|| files.iter().find(|file| is_close(file.path.to_lowercase())));
        let hint = match similar {
            Some(file) => format!("did you mean {}?", file.path),
            None if files.is_empty() => "it has no bundled files".to_owned(),
            None => {
                let some: Vec<&str> = files.iter().take(8).map(|file| file.path.as_str()).collect();
                format!("it has {}{}", some.join(", "), if files.len() > some.len() { ", …" } else { "" })
            }
        };
        Reason::new(Rule::MissingFile, format!("the skill `{}` has no file {wanted}", self.name), hint)
    }
}

fn real(dir: &Path) -> Result<PathBuf, Reason> {
    dir.canonicalize().map_err(|error| unreadable(dir, &error))
}

/// The real path of `relative`, if no link on the way to it leaves `root`.
fn confine(root: &Path, relative: &Path) -> Result<PathBuf, Reason> {
    let mut path = root.to_owned();
    for part in relative {
        path.push(part);
        path = path.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory if !path.is_symlink() => {
                Reason::new(Rule::MissingFile, "", "")
            }
            _ => {
                let reason = unreadable(&path, &error);
                Reason { message: format!("{}: {}", relative.display(), reason.message).into(), ..reason }
            }
        })?;
        if !path.starts_with(root) {
            let message = format!("{} leads outside the skill through a link", relative.display());
            return Err(Reason::new(Rule::LinkLeavesSkill, message, "put a copy in the skill instead"));
        }
    }
    Ok(path)
}

/// The size of what a link or special file leads to. A linked folder is listed under its real name.
fn linked_size(root: &Path, relative: &Path) -> Result<Option<u64>, Reason> {
    let path = confine(root, relative)?;
    if path.is_dir() { Ok(None) } else { Source::open(&path).map(|source| Some(source.len())) }
}

pub(crate) fn too_many_files() -> Reason {
    over_limit("the skill is over the limit of 20,000 files")
}

fn over_limit(message: &'static str) -> Reason {
    Reason::new(Rule::BundleLimit, message, "move data and build output out of the skill's folder")
}
