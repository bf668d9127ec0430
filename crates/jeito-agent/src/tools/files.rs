//! Read, Write and Edit. Each is given the real path that was judged.

use std::fs;
use std::io;
use std::path::Path;

use jeito_core::{Reason, Rule};

const LARGEST_FILE: u64 = 64 << 20;
const MOST_LINES: usize = 2_000;
const MOST_BYTES: usize = 100_000;

fn failed(path: &Path, error: &io::Error) -> Reason {
    Reason::new(Rule::UnreadableFile, format!("{}: {error}", path.display()), "check the path")
}

fn require_regular(path: &Path, metadata: &fs::Metadata) -> Result<(), Reason> {
    let message = || format!("{} is not a regular file", path.display());
    metadata
        .is_file()
        .then_some(())
        .ok_or_else(|| Reason::new(Rule::NotARegularFile, message(), "list a folder with Glob"))
}

fn bytes(path: &Path) -> Result<Vec<u8>, Reason> {
    let metadata = path.metadata().map_err(|error| failed(path, &error))?;
    require_regular(path, &metadata)?;
    // The files of /proc claim to be empty, and one of them holds this process's keys.
    if metadata.len() > LARGEST_FILE || path.starts_with("/proc") {
        let message = format!("{} is over the limit of 64 MiB, or has no size", path.display());
        return Err(Reason::new(Rule::UnreadableFile, message, "take a part of it with a command"));
    }
    fs::read(path).map_err(|error| failed(path, &error))
}

/// The file's text. It fails for a binary one.
pub(super) fn text(path: &Path) -> Result<String, Reason> {
    let text = encoding_rs::UTF_8.decode(&bytes(path)?).0.into_owned();
    let message = || format!("{} is not text", path.display());
    (!text.contains('\0'))
        .then_some(text)
        .ok_or_else(|| Reason::new(Rule::NotUtf8, message(), "open it with a script"))
}

pub(super) fn read(path: &Path, offset: Option<usize>, limit: Option<usize>) -> Result<String, Reason> {
    Ok(excerpt(&text(path)?, offset, limit))
}

/// As many lines of `text` as a model is given at once, from line `offset`, with a note if more follow.
pub fn excerpt(text: &str, offset: Option<usize>, limit: Option<usize>) -> String {
    let skipped = offset.unwrap_or(1).saturating_sub(1);
    let (mut part, mut taken) = (String::new(), 0);
    for line in
        text.split_inclusive('\n').skip(skipped).take(limit.unwrap_or(MOST_LINES).clamp(1, MOST_LINES))
    {
        if taken > 0 && part.len() + line.len() > MOST_BYTES {
            break;
        }
        part.push_str(&line[..line.floor_char_boundary(MOST_BYTES)]);
        part.push_str(if line.len() > MOST_BYTES { "[the line is cut]\n" } else { "" });
        taken += 1;
    }
    let (last, total) = (skipped.saturating_add(taken), text.lines().count());
    match taken {
        0 => format!("[the file has {total} lines]"),
        _ if last < total => format!("{part}[lines {} to {last} of {total}]", skipped + 1),
        _ => part,
    }
}

pub(super) fn write(path: &Path, content: &str) -> Result<String, Reason> {
    let made = fs::create_dir_all(path.parent().unwrap_or(path));
    made.and_then(|()| jeito_core::replace_file(path, content.as_bytes()))
        .map_err(|error| failed(path, &error))?;
    Ok(format!("Wrote {}", path.display()))
}

pub(super) fn edit(path: &Path, old: &str, new: &str, replaces_all: bool) -> Result<String, Reason> {
    let invalid = |message: String, hint: &'static str| Reason::new(Rule::InvalidValue, message, hint);
    let text = String::from_utf8(bytes(path)?).map_err(|_| {
        invalid(
            format!("{} is not UTF-8, and an edit would damage it", path.display()),
            "change it with a script",
        )
    })?;
    // A model writes line feeds, whatever the file has.
    let has_returns =
        text.contains("\r\n") && !old.contains('\r') && !(old.contains('\n') && text.contains(old));
    let fitted = |part: &str| {
        if has_returns { part.replace("\r\n", "\n").replace('\n', "\r\n") } else { part.to_owned() }
    };
    let (old, new) = (fitted(old), fitted(new));
    match if old.is_empty() { 0 } else { text.matches(&old).count() } {
        0 => Err(invalid(
            format!("{} does not hold `old_string`", path.display()),
            "read the file, and copy the text exactly",
        )),
        count @ 2.. if !replaces_all => Err(invalid(
            format!("`old_string` occurs {count} times"),
            "give more of the text around it, or set `replace_all`",
        )),
        count if count.saturating_mul(new.len().saturating_sub(old.len())) as u64 > LARGEST_FILE => {
            Err(invalid(
                format!("the edit would add over 64 MiB to {}", path.display()),
                "give more of the text around `old_string`",
            ))
        }
        _ => write(path, &text.replace(&old, &new)),
    }
}
