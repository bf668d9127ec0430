//! Reads a skill's folder. It obeys no ignore file, and opens only regular files.

use std::collections::VecDeque;
use std::fs::{self, OpenOptions};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use jeito_core::limits::{BUNDLE_BYTES, BUNDLE_FILES};

use crate::Unread;
use crate::file::File;
use crate::text::base_name;

/// Folders of other people's packages are read only up to this many entries.
const VENDORED_ENTRIES: usize = 200;
const VENDORED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// A symbolic link that leads out of the skill.
pub(crate) struct Link {
    pub(crate) path: String,
    pub(crate) target: String,
    /// Whether it stays among the skill's neighbours, is the skill's own file, or is merely stray.
    pub(crate) is_near: bool,
}

#[derive(Default)]
pub(crate) struct Folder {
    /// Sorted by path.
    pub(crate) files: Vec<File>,
    pub(crate) links: Vec<Link>,
    /// What is passed over on purpose.
    pub(crate) unread: Vec<Unread>,
    /// What should have been read, and could not be.
    pub(crate) failed: Vec<Unread>,
    bytes: u64,
}

/// The limit that a skill is past.
struct Limit(&'static str);

impl Folder {
    /// `dir` may also be a command that is a single file.
    pub(crate) fn read(dir: &Path) -> Self {
        let mut folder = Self::default();
        let outcome = match dir.canonicalize() {
            Ok(root) if root.is_dir() => folder.walk(&root),
            _ => folder.file(dir, dir.file_name().unwrap_or_default().to_string_lossy().into_owned(), true),
        };
        if let Err(Limit(limit)) = outcome {
            folder.files.retain(|file| file.is_skill && !file.path.contains('/'));
            folder.fail(".", format!("the skill is over the limit of {limit}"));
        }
        folder.files.sort_by(|a, b| a.path.cmp(&b.path));
        folder
    }

    /// Level by level, so that a limit never costs the skill its own file.
    fn walk(&mut self, root: &Path) -> Result<(), Limit> {
        let mut pending = VecDeque::from([(root.to_owned(), String::new())]);
        let mut entries = 0;
        while let Some((dir, prefix)) = pending.pop_front() {
            let mut listing = match fs::read_dir(&dir).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
                Ok(listing) => listing,
                Err(error) => {
                    self.fail(
                        prefix.strip_suffix('/').unwrap_or("."),
                        format!("it cannot be listed: {error}"),
                    );
                    continue;
                }
            };
            listing.sort_by_cached_key(|entry| {
                (!entry.file_name().eq_ignore_ascii_case("SKILL.md"), entry.file_name())
            });
            for entry in listing {
                entries += 1;
                if entries > 2 * BUNDLE_FILES || self.files.len() > BUNDLE_FILES {
                    return Err(Limit("20,000 files"));
                }
                let name = entry.file_name().to_string_lossy().into_owned();
                let (path, real) = (format!("{prefix}{name}"), entry.path());
                match entry.file_type() {
                    Ok(kind) if kind.is_symlink() => self.link(root, &real, path)?,
                    Ok(kind) if !kind.is_dir() => {
                        self.file(&real, path, name.eq_ignore_ascii_case("SKILL.md"))?;
                    }
                    Ok(_) if name == ".git" && real.join("objects").is_dir() => {
                        self.skip(&path, "it is a repository's own data");
                    }
                    Ok(_) if VENDORED.contains(&name.as_str()) && is_large(&real) => {
                        self.skip(
                            &path,
                            format!("it holds installed packages, with over {VENDORED_ENTRIES} files"),
                        );
                    }
                    Ok(_) => pending.push_back((real, path + "/")),
                    Err(error) => self.fail(&path, format!("it cannot be examined: {error}")),
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, real: &Path, path: String, is_skill: bool) -> Result<(), Limit> {
        // It is examined first, since merely opening a device can have effects.
        let bytes = match real.metadata() {
            Ok(metadata) if !metadata.is_file() => {
                self.skip(&path, "it is a pipe, socket or device");
                return Ok(());
            }
            Ok(metadata) if metadata.len() > BUNDLE_BYTES - self.bytes => return Err(Limit("256 MiB")),
            examined => examined.and_then(|metadata| contents(real, metadata.len())),
        };
        match bytes {
            Ok(bytes) => {
                self.bytes += bytes.len() as u64;
                self.files.push(File { path, bytes, is_skill });
            }
            Err(error) => self.fail(&path, format!("it cannot be opened: {error}")),
        }
        Ok(())
    }

    fn link(&mut self, root: &Path, real: &Path, path: String) -> Result<(), Limit> {
        let written = real.read_link().unwrap_or_default();
        let resolved = real.canonicalize();
        let is_broken = resolved.is_err();
        let target = resolved.unwrap_or_else(|_| normalized(&real.with_file_name("").join(&written)));
        let is_inside = target.starts_with(root);
        // A host follows such a link, so what it leads to is the skill.
        let is_skill = base_name(&path).eq_ignore_ascii_case("SKILL.md")
            && (is_inside || target.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")));
        if !is_inside {
            let neighbour = root.parent().and_then(|parent| target.strip_prefix(parent).ok());
            // One that dangles here may resolve once installed, where a hidden folder is what it would be after.
            let is_stray = is_broken
                && written.is_relative()
                && !target
                    .iter()
                    .skip(root.iter().zip(&target).take_while(|(a, b)| a == b).count())
                    .any(|part| part.as_encoded_bytes().starts_with(b".") || part == "etc");
            let is_near = is_skill
                || is_stray
                || neighbour.is_some_and(|rest| written.is_relative() && rest.iter().count() > 1);
            self.links.push(Link {
                path: path.clone(),
                target: written.to_string_lossy().into_owned(),
                is_near,
            });
        }
        if is_broken {
            self.skip(&path, "it is a link that leads nowhere");
        } else if is_skill || (is_inside && target.is_file() && target.extension() != real.extension()) {
            // Under another extension, the same bytes are another language.
            self.file(&target, path, is_skill)?;
        } else if !is_inside {
            self.skip(&path, "it is a link that leaves the skill");
        }
        Ok(())
    }

    fn fail(&mut self, path: &str, reason: String) {
        self.failed.push(Unread { path: path.to_owned(), reason });
    }

    fn skip(&mut self, path: &str, reason: impl Into<String>) {
        self.unread.push(Unread { path: path.to_owned(), reason: reason.into() });
    }
}

fn contents(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    // Should the file have become a pipe meanwhile, opening it must not wait for a writer.
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or_default());
    options.read(true).open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_large(dir: &Path) -> bool {
    let (mut pending, mut entries) = (vec![dir.to_owned()], 0);
    while let Some(dir) = pending.pop() {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            entries += 1;
            if entries > VENDORED_ENTRIES {
                return true;
            }
            pending.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| entry.path()));
        }
    }
    false
}

fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        if part == Component::ParentDir {
            _ = normal.pop();
        } else {
            normal.push(part);
        }
        normal
    })
}
