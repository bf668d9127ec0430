use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use jeito_core::Host;
use memchr::memchr_iter;

use super::{Check, Example, Lint};
use crate::language::{Words, folded, is_among};
use crate::markdown::context;
use crate::subject::Subject;
use crate::words::quoted;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The model will try to read it, fail, and go on without. Links are checked, paths under \
        `${CLAUDE_SKILL_DIR}`, and paths under `references/`. A path under `scripts/` or `assets/` may \
        be the user's own, so it counts only if the skill has such a folder.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nSee [the template](references/template.md).\n",
        right: "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nSee [the template](references/template.md).\n==> .claude/skills/notes/references/template.md\nAdded, Changed, Fixed.\n",
    }),
    ..Lint::new("missing-file", "The body points to a bundled file that does not exist.", Check::Skill(check))
};

const SKILL_DIR: &str = "${CLAUDE_SKILL_DIR}/";

/// Words that mark a path on their line as an illustration, or as something still to be made.
const HYPOTHETICAL: [&str; 17] = [
    "e.g.",
    "example",
    "such as",
    "creat",
    "generat",
    "writ",
    "save",
    "output",
    "if it exists",
    "if present",
    "optional",
    "would",
    "exemplo",
    "crie",
    "示例",
    "例如",
    "如 ",
];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(dir) = subject.skill.dir().filter(|_| subject.is_readable) else { return Vec::new() };
    let mut wanted: Vec<(Range<usize>, String)> = mentions(subject, dir).chain(links(subject)).collect();
    wanted.sort_by_key(|(span, _)| span.start);
    let mut seen = HashSet::new();
    // A path may also be meant from the project or the plugin, where the model looks next.
    let exists = |file: &str| {
        dir.ancestors().take(if file.starts_with('.') { 1 } else { 5 }).any(|dir| dir.join(file).exists())
    };
    wanted.retain(|(_, file)| seen.insert(file.clone()) && !exists(file));
    let (outside, inside): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|(_, file)| file.starts_with("../"));
    let report = |missing: &[(Range<usize>, String)], severity, place: &str| {
        let message = format!("{place} {}", quoted(missing.iter().map(|(_, file)| file)));
        Some(subject.finding(
            severity,
            missing.first()?.0.clone(),
            message,
            "add what is missing, or correct the path",
        ))
    };
    // A skill about writing skills is full of sample paths.
    let severity = if subject.meant.body().matches("SKILL.md").count() > 3 {
        Severity::Advice
    } else {
        Severity::Warning
    };
    // What lies beside a skill depends on where it is installed.
    report(&inside, severity, "the skill has no")
        .into_iter()
        .chain(report(&outside, Severity::Advice, "outside the skill there is no"))
        .collect()
}

/// Whether `path` names one file, and is no pattern or blank to fill in.
fn is_concrete(path: &str) -> bool {
    let has_extension = Path::new(path)
        .extension()
        .and_then(|end| end.to_str())
        .is_some_and(|end| end.len() <= 5 && end.starts_with(char::is_alphabetic));
    let is_stand_in = Words::of(path)
        .0
        .iter()
        .any(|word| is_among("foo bar xxx path filename file name your my link url", word));
    has_extension
        && !is_stand_in
        && !path.contains(['*', '<', '>', '{', '}', '$', '[', '…', ':'])
        && !path.contains("...")
        && !path.starts_with(['/', '~'])
}

fn links(subject: &Subject) -> impl Iterator<Item = (Range<usize>, String)> {
    // Most links are to the web, and need no parse of the body.
    let body = subject.meant.body();
    let is_local = |at: usize| {
        let after = &body[at + 1..];
        after
            .strip_prefix('(')
            .or_else(|| after.strip_prefix(": "))
            .is_some_and(|target| !["http://", "https://", "#"].iter().any(|start| target.starts_with(start)))
    };
    let links = if memchr_iter(b']', body.as_bytes()).any(is_local) {
        subject.outline().links.as_slice()
    } else {
        &[]
    };
    let paths = links.iter().filter_map(|(span, target)| {
        let path = target.split(['#', '?']).next()?.replace("%20", " ");
        is_concrete(&path).then(|| (span.clone(), path.trim_start_matches("./").to_owned()))
    });
    paths.collect::<Vec<_>>().into_iter()
}

/// Paths in running text or code that can only mean the skill's own files.
fn mentions(subject: &Subject, dir: &Path) -> impl Iterator<Item = (Range<usize>, String)> {
    let (text, start) = (subject.text(), subject.meant.body_start);
    let is_path_character =
        |character: char| character.is_ascii_alphanumeric() || "/._-*<>{}$[".contains(character);
    let starts = memchr_iter(b'/', &text.as_bytes()[start..]).filter_map(|slash| {
        let so_far = &text[..=start + slash];
        let prefix = [SKILL_DIR, "references/", "scripts/", "assets/"]
            .into_iter()
            .find(|&prefix| so_far.ends_with(prefix))?;
        Some((prefix, so_far.len() - prefix.len()))
    });
    let (mut found, mut existing) = (Vec::new(), HashMap::new());
    for (prefix, at) in starts {
        let from = if prefix == SKILL_DIR { at + prefix.len() } else { at };
        let near = context(text, at);
        let path = text[from..near.end]
            .split(|character| !is_path_character(character))
            .next()
            .unwrap_or_default()
            .trim_end_matches(['.', '*']);
        // The word before it can be on the line above.
        let before = &text[text.floor_char_boundary(at.saturating_sub(80))..at];
        let before = before.strip_suffix("./").unwrap_or(before).trim_end_matches('*');
        let stands_alone = prefix == SKILL_DIR
            || !before.ends_with(|character| character != '[' && is_path_character(character));
        // As in "the `deploy` skill's `references/a.md`", or "see `deploy` and its `references/a.md`".
        let previous_word = before.trim_end_matches('`').split_whitespace().next_back().unwrap_or_default();
        let is_anothers = previous_word.ends_with("'s") || previous_word == "its";
        if !stands_alone
            || is_anothers
            || !is_concrete(path)
            || *existing.entry(path).or_insert_with(|| dir.join(path).exists())
        {
            continue;
        }
        let line = folded(&text[near].replace(path, ""));
        let is_own = prefix == "references/" || dir.join(prefix).is_dir();
        let code = subject.outline().code_at(at);
        let is_run = prefix == "scripts/"
            && ["python ", "python3 ", "bash ", "sh ", "node "].iter().any(|runner| before.ends_with(runner))
            && !code.is_some_and(|code| code.is_about_a_project(text));
        let is_stated = (is_run || !code.is_some_and(|code| code.is_block))
            && !HYPOTHETICAL.iter().any(|sign| line.contains(sign));
        if prefix == SKILL_DIR || (is_own && is_stated) {
            found.push((at..from + path.len(), path.to_owned()));
        }
    }
    found.into_iter()
}
