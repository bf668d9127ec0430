//! One rule, such as `Bash(git:*)` or `Edit(src/**)`, and what it matches.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::shell::{Inner, Word};
use super::{Source, Verdict};

/// Stands for a space within a word, which must not pass for one between words. No command can hold it.
const INNER_SPACE: &str = "\u{1}";

#[derive(Clone, Debug)]
pub(super) struct ToolRule {
    pub(super) verdict: Verdict,
    pub(super) text: String,
    pub(super) source: Source,
    tool: String,
    /// `None` if the rule covers the whole tool.
    pattern: Option<String>,
    /// For a rule about files, each reading of its pattern.
    globs: Vec<(PathBuf, Gitignore)>,
    /// The folder of the skill that has the rule, which stays one word even with spaces in it.
    skill_dir: Option<String>,
}

/// The folders from which a rule's paths start.
#[derive(Clone, Copy)]
pub(super) struct Anchors<'a> {
    pub(super) working_dir: &'a Path,
    pub(super) home: Option<&'a Path>,
    /// Where `/path` starts.
    pub(super) own: &'a Path,
    pub(super) skill_dir: Option<&'a Path>,
}

const FILE_TOOLS: [&str; 5] = ["Read", "Grep", "Glob", "Edit", "Write"];

impl ToolRule {
    /// `None` if the text is no rule, or its pattern no glob.
    pub(super) fn parse(verdict: Verdict, text: &str, source: Source, anchors: Anchors) -> Option<Self> {
        let (tool, pattern) = split(text)?;
        let pattern = pattern.map(str::trim).filter(|pattern| !matches!(*pattern, "" | "*"));
        // Two rules that have run together.
        if pattern.is_some_and(|pattern| {
            pattern.find(')').is_some_and(|close| pattern.find('(').is_some_and(|open| close < open))
        }) {
            return None;
        }
        let is_about_files = FILE_TOOLS.iter().any(|known| known.eq_ignore_ascii_case(tool));
        let globs = match pattern.filter(|_| is_about_files) {
            Some(pattern) => globs(pattern, anchors, verdict != Verdict::Allow)?,
            None => Vec::new(),
        };
        Some(Self {
            verdict,
            text: text.trim().to_owned(),
            source,
            tool: tool.to_owned(),
            pattern: pattern.map(str::to_owned),
            globs,
            skill_dir: anchors.skill_dir.map(|dir| dir.display().to_string()),
        })
    }

    pub(super) fn is_whole_tool(&self) -> bool {
        self.pattern.is_none()
    }

    /// Whether the rule speaks of `tool`. One that restricts is read widely, and one that grants narrowly.
    pub(super) fn concerns(&self, tool: &str) -> bool {
        let has_pattern = self.pattern.is_some();
        let own = if self.tool == "Task" { "Agent" } else { &self.tool };
        let is_in_server =
            own.starts_with("mcp__") && tool.strip_prefix(own).is_some_and(|it| it.starts_with("__"));
        if self.verdict == Verdict::Allow {
            return match (own, tool) {
                ("Write", _) if has_pattern => false,
                ("Edit", "Write") | ("Read", "Grep" | "Glob") => has_pattern,
                _ => own == tool || is_in_server || (own.starts_with("mcp__") && wildcard(own, tool)),
            };
        }
        let (own, tool) = (own.to_lowercase(), tool.to_lowercase());
        match (own.as_str(), tool.as_str()) {
            ("edit", "write") | ("read", "grep" | "glob") => true,
            ("write", "edit") | ("read", "edit" | "write") => has_pattern,
            _ => is_in_server || wildcard(&own, &tool),
        }
    }

    pub(super) fn matches_path(&self, path: &Path) -> bool {
        let matches = |(root, glob): &(PathBuf, Gitignore)| {
            let Ok(inside) = path.strip_prefix(root) else { return false };
            glob.matched_path_or_any_parents(inside, path.is_dir()).is_ignore()
                // `src/**` covers a search of `src` itself.
                || (path.is_dir() && glob.matched(inside.join("\u{1}"), false).is_ignore())
        };
        self.is_whole_tool() || self.globs.iter().any(matches)
    }

    /// For a skill, a subagent or another tool's input.
    pub(super) fn matches_name(&self, name: &str, takes_wildcards: bool) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| name_matches(pattern, name, takes_wildcards))
    }

    pub(super) fn matches_text(&self, command: &str) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| command_matches(pattern, command))
    }

    /// Whether a command that begins with `start` and goes on in an unknown way could match.
    pub(super) fn could_match(&self, start: &str) -> bool {
        let pattern = self.pattern.as_deref().unwrap_or_default();
        let fixed = pattern.split('*').next().unwrap_or_default().trim_end_matches([':', ' ']);
        fixed.starts_with(start) || (pattern.contains('*') && start.starts_with(fixed))
    }

    /// Whether the rule names a file from the working directory, and so means something else after `cd`.
    pub(super) fn is_relative(&self) -> bool {
        let mut words = self.pattern.iter().flat_map(|pattern| pattern.split(' '));
        words.any(|word| word.contains(['/', '.']) && !word.starts_with(['/', '-']))
    }

    /// Whether the rule approves a command, given with and without its wrappers.
    pub(super) fn grants(&self, all: &[Word], inner: &Inner) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        let first = pattern.split(' ').next().unwrap_or_default();
        let names_variable = first.contains('=') && !first.contains('*');
        let climbs = |word: &Word| word.text.split('/').any(|part| part == "..");
        if pattern.contains("/*") && all.iter().any(climbs) {
            return false;
        }
        let is_match = |words: &[Word], is_open_ended| {
            let tail = if is_open_ended { " \u{2}" } else { "" };
            let whole_words = match &self.skill_dir {
                Some(dir) => pattern.replace(dir, &dir.replace(' ', INNER_SPACE)),
                None => pattern.clone(),
            };
            // Claude Code holds a rule without a wildcard to the very spaces.
            (pattern.contains('*') || words.iter().skip(1).all(|word| word.follows_one_space))
                && (command_matches(pattern, &(as_written(words) + tail))
                    || command_matches(&whole_words, &(as_received(words) + tail)))
        };
        ((names_variable || !inner.sets_variable()) && is_match(inner.words, inner.is_open_ended))
            || ((names_variable || !pattern.contains('*')) && is_match(all, false))
    }
}

/// A rule or a call as its tool and what stands in brackets.
pub(super) fn split(text: &str) -> Option<(&str, Option<&str>)> {
    let (tool, inside) = match text.trim().split_once('(') {
        Some((tool, rest)) => (tool.trim_end(), Some(rest.strip_suffix(')')?)),
        None => (text.trim(), None),
    };
    let is_name = |character: char| character.is_ascii_alphanumeric() || "_-.:*/".contains(character);
    (!tool.is_empty() && tool.chars().all(is_name)).then_some((tool, inside))
}

/// The command as typed. A space within quotes is hidden in the program's name only.
fn as_written(words: &[Word]) -> String {
    let arguments = words.iter().skip(1).map(|word| word.source.replace("\\ ", "\\\u{1}"));
    words.iter().take(1).map(received).chain(arguments).collect::<Vec<_>>().join(" ")
}

/// The command without its quotes. Needless ones stay: they are a way to hide a word, and Claude Code asks.
fn as_received(words: &[Word]) -> String {
    let is_disguised = |word: &Word| word.text.chars().all(char::is_alphabetic) && !word.source.contains('$');
    let shown = |(at, word): (usize, &Word)| {
        if at > 0 && is_disguised(word) { word.source.clone() } else { received(word) }
    };
    words.iter().enumerate().map(shown).collect::<Vec<_>>().join(" ")
}

fn received(word: &Word) -> String {
    word.text.replace(' ', INNER_SPACE)
}

/// `git:*` and `git *` match the word `git` and whatever follows it.
fn command_matches(pattern: &str, command: &str) -> bool {
    match pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *")) {
        Some(start) => wildcard(start, command) || wildcard(&format!("{start} *"), command),
        None => wildcard(pattern, command),
    }
}

/// Whether `pattern` is `name`, or `start *` for a start of it.
pub(crate) fn name_matches(pattern: &str, name: &str, takes_wildcards: bool) -> bool {
    let pattern = pattern.strip_prefix('/').unwrap_or(pattern);
    let start = pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *"));
    pattern == name
        || start.is_some_and(|start| name.starts_with(start))
        || (takes_wildcards && wildcard(pattern, name))
}

/// Whether `text` is `pattern` with anything in place of each `*`.
pub(super) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

/// `//a` starts at the root, `~/a` at home, `/a` beside the rule's settings, and the rest in the working directory.
fn globs(pattern: &str, anchors: Anchors, restricts: bool) -> Option<Vec<(PathBuf, Gitignore)>> {
    let (root, mut readings) = (Path::new("/"), Vec::new());
    let in_skill = anchors.skill_dir.and_then(|dir| Some((dir, Path::new(pattern).strip_prefix(dir).ok()?)));
    if let Some((dir, rest)) = in_skill {
        readings.push((dir, format!("/{}", rest.display())));
    } else if let Some(rest) = pattern.strip_prefix("//") {
        readings.push((root, format!("/{rest}")));
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        readings.extend(anchors.home.map(|home| (home, format!("/{rest}"))));
    } else if pattern.starts_with('/') {
        readings.push((anchors.own, pattern.to_owned()));
        // People write an absolute path this way too.
        readings.extend(restricts.then(|| (root, pattern.to_owned())));
    } else if pattern.starts_with("./") || pattern.starts_with("../") {
        readings.push((anchors.working_dir, format!("/{}", pattern.trim_start_matches("./"))));
    } else {
        readings.push((anchors.working_dir, pattern.to_owned()));
        readings.extend(restricts.then(|| (root, format!("**/{pattern}"))));
    }
    let mut globs = Vec::new();
    for (mut dir, mut line) in readings {
        while let Some(rest) = line.strip_prefix("/../") {
            (dir, line) = (dir.parent().unwrap_or(dir), format!("/{rest}"));
        }
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(restricts).ok()?.add_line(None, &line).ok()?;
        let glob = builder.build().ok()?;
        globs.push((super::paths::real(dir), glob.clone()));
        globs.push((dir.to_owned(), glob));
    }
    globs.dedup_by(|a, b| a.0 == b.0 && a.0 != root);
    Some(globs)
}
