//! What the skills cost, level by level, against loading everything up front.

use jeito_core::{Library, Skill};
use rayon::prelude::*;
use serde::Serialize;

/// Files that nobody would paste into a prompt.
const BINARY: &str = "7z bin bmp db docx eot gif gz ico jar jpeg jpg mov mp3 mp4 otf pdf png pptx pyc so sqlite tar tgz ttf wasm wav webp woff woff2 xlsx xz zip";

const HEADING_BYTES: usize = 32;

/// Estimated tokens that skills have put into a conversation and its subagents. Each text counts once, however
/// many requests repeat it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Ledger {
    /// Level 1: names and descriptions.
    pub catalog: u64,
    /// Level 2: the bodies that were loaded.
    pub bodies: u64,
    /// Level 3: the bundled files that were read, and the output of scripts.
    pub files: u64,
    /// Every skill's description, body and text files.
    pub up_front: u64,
}

impl Ledger {
    /// The three levels together.
    pub fn total(&self) -> u64 {
        self.catalog + self.bodies + self.files
    }
}

pub(crate) fn up_front(library: &Library) -> u64 {
    let is_text = |path: &str| {
        path.rsplit_once('.')
            .is_none_or(|(_, end)| !BINARY.split(' ').any(|known| known.eq_ignore_ascii_case(end)))
    };
    let bytes = |skill: &Skill| {
        let files = skill.bundle().unwrap_or_default().files;
        let bundled: u64 = files.iter().filter(|file| is_text(&file.path)).map(|file| file.bytes).sum();
        // A body is sent with its folder and the names of its files.
        let heading = skill.path.as_os_str().len()
            + HEADING_BYTES
            + files.iter().map(|file| file.path.len() + 3).sum::<usize>();
        (skill.name.len() + skill.description.len() + heading) as u64 + skill.body_bytes + bundled
    };
    library.estimate_tokens(
        library.skills().par_iter().filter(|skill| skill.standing.is_loaded()).map(bytes).sum(),
    )
}
