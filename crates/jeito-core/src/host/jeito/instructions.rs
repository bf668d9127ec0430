//! `CLAUDE.md` and `AGENTS.md`: what a project and its user tell every conversation.

use std::path::{Path, PathBuf};

use crate::file::read_within;
use crate::host::claude_code::settings::Settings;
use crate::limits::SKILL_FILE_BYTES;
use crate::permit::paths::is_env_file;
use crate::{Environment, Instructions, Reason, Rule};

const MOST_HOPS: u8 = 5;

pub(super) fn read(settings: &Settings, environment: &Environment) -> Instructions {
    let mut reader = Reader { found: Instructions::default(), home: environment.home() };
    for dir in [&settings.places.managed].into_iter().chain(&settings.places.config) {
        reader.add(&dir.join("CLAUDE.md"), None, MOST_HOPS);
    }
    let (root, mut dirs) = (environment.project_root(), environment.project_dirs());
    dirs.retain(|dir| *dir != environment.working_dir);
    for dir in dirs.iter().rev().chain([&environment.working_dir]) {
        let fence = if dir.starts_with(&root) { &root } else { dir };
        let own = ["CLAUDE.md", ".claude/CLAUDE.md"];
        let shared = own.iter().all(|name| !dir.join(name).exists()).then_some("AGENTS.md");
        for name in own.into_iter().chain(shared).chain(["CLAUDE.local.md"]) {
            reader.add(&dir.join(name), Some(fence), MOST_HOPS);
        }
        for rule in crate::discover::walk::markdown(&dir.join(".claude/rules")) {
            reader.add(&rule.path, Some(fence), MOST_HOPS);
        }
    }
    reader.found
}

struct Reader {
    found: Instructions,
    home: Option<PathBuf>,
}

impl Reader {
    /// Adds a file and those that it imports with `@path`. A project's files cannot reach past `fence`.
    fn add(&mut self, path: &Path, fence: Option<&Path>, hops: u8) {
        let Ok(real) = path.canonicalize() else { return };
        if real.is_dir() || self.found.files.iter().any(|(known, _)| *known == real) {
            return;
        }
        let text = match text_of(&real, fence) {
            Ok(text) => text,
            Err(reason) => return self.found.left_out.push(reason),
        };
        let prose = text.split("```").step_by(2).flat_map(str::split_whitespace);
        let imports = prose
            .filter_map(|word| word.strip_prefix('@'))
            .map(|name| name.trim_end_matches(['.', ',', ';', ')']));
        let imports: Vec<PathBuf> = imports
            .map(|name| match (name.strip_prefix("~/"), &self.home) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => real.with_file_name(name),
            })
            .collect();
        self.found.files.push((real, text));
        for import in imports.iter().filter(|_| hops > 0) {
            self.add(import, fence, hops - 1);
        }
    }
}

fn text_of(file: &Path, fence: Option<&Path>) -> Result<String, Reason> {
    let is_inside = |fence: &Path| {
        let inside = fence.canonicalize().ok().and_then(|fence| file.strip_prefix(fence).ok());
        inside.is_some_and(|inside| !inside.starts_with(".git") && !is_env_file(file))
    };
    if !fence.is_none_or(is_inside) {
        let message = format!(
            "{} is not given to the model: a project's instructions reach neither outside it nor its secrets",
            file.display()
        );
        return Err(Reason::new(Rule::NotApplied, message, "put the text in the project"));
    }
    let bytes = read_within(file, SKILL_FILE_BYTES)?;
    Ok(super::render::with_line_feeds(&encoding_rs::UTF_8.decode(&bytes).0).into_owned())
}
