//! Works out from a job's words what it could not read, and which variables it missed.
//!
//! Programs probe for many files that they do not need, so a failed `open` proves nothing. A complaint does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::job::Program;
use crate::view::route::Route;
use crate::view::{self, View};
use crate::{Blocked, End, Job, Outcome, Policy};

const COMPLAINTS: [&str; 9] = [
    "no such file",
    "not found",
    "not exist",
    "permission denied",
    "not permitted",
    "cannot find",
    "cannot open",
    "can't open",
    READ_ONLY,
];
/// Reasons to fail that have nothing to do with the network, unless a download was to prevent them.
const LOCAL_CAUSES: [&str; 9] = [
    "no such file",
    "enoent",
    "command not found",
    "missing script",
    "assertionerror",
    "syntax error",
    "permission denied",
    "not permitted",
    READ_ONLY,
];
/// Signs, in a job's output or its source, that it meant to use the network.
const NETWORK_WORDS: &str = "network connect resolv socket unreachable offline download fetch request urlopen \
    getaddrinfo eai_again enotfound econn dns http ftp ssh curl wget install clone pull push";
#[cfg(target_os = "linux")]
pub(crate) const NETWORK_CLIENTS: [&str; 7] = ["curl", "wget", "git", "ssh", "rsync", "nc", "gh"];
const READ_ONLY: &str = "read-only file system";
/// When a job fails, this many last lines count as complaints, whatever their words.
const LAST_LINES: usize = 3;
const MOST_LINES: usize = 40;
const LONGEST_LINE: usize = 2000;
pub(crate) const MOST_REPORTED: usize = 8;
/// Set by the shell or the sandbox, or too common as words.
const ORDINARY_VARIABLES: [&str; 10] =
    ["PATH", "HOME", "TMPDIR", "LANG", "TERM", "PWD", "OLDPWD", "SHLVL", "SHELL", "HOSTNAME"];

/// What a backend saw a job attempt.
#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) blocked: BTreeSet<Blocked>,
    /// The paths of `Blocked::Write` that the job tried to make as folders.
    pub(crate) folders: BTreeSet<PathBuf>,
    /// Whether the network was wanted by a program that exists to use it, however quietly.
    pub(crate) has_network_client: bool,
}

pub(crate) struct Blame<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) job: &'a Job,
    pub(crate) view: &'a View,
    /// The job's own home folder.
    pub(crate) private_home: &'a Path,
}

impl Blame<'_> {
    /// Adds what the job's words show to what was `seen`.
    pub(crate) fn explain(&self, outcome: &Outcome, seen: Seen) -> Vec<Blocked> {
        let has_failed = outcome.end != End::Exited(0);
        let streams = [&outcome.stderr, &outcome.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        let complaints: Vec<&str> = streams.iter().flat_map(|text| complaints(text, has_failed)).collect();
        let (command, source) = self.words_of_job(has_failed);
        let named: Vec<PathBuf> = command.iter().map(|word| self.resolve(word)).collect();
        let mut blocked: BTreeSet<Blocked> =
            seen.blocked.into_iter().filter_map(|it| self.narrow(it, &seen.folders, &named)).collect();
        let is_in_doubt = has_failed && !seen.has_network_client;
        let output = streams.join("\n");
        if is_in_doubt
            && failed_for_a_local_cause(&output, &(command.join(" ") + &source), &self.view.working_dir)
        {
            blocked.remove(&Blocked::Network);
        }
        let mut unread: BTreeSet<PathBuf> = named.into_iter().collect();
        let mut repository = None;
        for line in &complaints {
            let paths = fragments(line).map(|fragment| self.resolve(fragment));
            if !line.to_lowercase().contains(READ_ONLY) {
                unread.extend(paths);
            } else if blocked.is_empty() {
                let changed = paths.filter(|path| path.is_file() && self.view.can_read(path));
                blocked.extend(changed.filter_map(|path| refused_write(self.view, &path, false)));
            }
            if line.contains("not a git repository") {
                let mut above = self.view.working_dir.ancestors();
                // All of it, since git would take the files that it cannot see for deleted.
                repository = above
                    .find(|folder| folder.join(".git").exists())
                    .filter(|root| !self.view.holds_home(root) && !self.view.can_read(root));
            }
        }
        let is_written = |path: &Path| {
            blocked.iter().any(|it| matches!(it, Blocked::Write(folder) if path.starts_with(folder)))
                && !view::is_within(&self.view.masked, path)
        };
        let reads: Vec<_> = unread.into_iter().filter(|path| !is_written(path)).collect();
        blocked.extend(reads.into_iter().filter_map(|path| self.refused_read(path)));
        blocked.extend(repository.map(|root| Blocked::Read(root.into())));
        if has_failed {
            blocked.extend(self.missed_variables(&complaints, &source));
        }
        blocked.into_iter().take(MOST_REPORTED).collect()
    }

    /// The words of a failed job's command, and its source.
    fn words_of_job(&self, has_failed: bool) -> (Vec<String>, String) {
        match &self.job.program {
            _ if !has_failed => (Vec::new(), String::new()),
            Program::Shell(line) => {
                let paths = fragments(line).filter(|word| word.contains('/')).take(MOST_LINES);
                (paths.map(String::from).collect(), line.clone())
            }
            Program::Script { path, arguments } => {
                let words = arguments.iter().take(MOST_LINES).map(|word| word.to_string_lossy());
                let words = words.map(|word| word.rsplit('=').next().unwrap_or_default().into());
                (words.collect(), view::small_text(&self.view.working_dir.join(path)).unwrap_or_default())
            }
        }
    }

    fn resolve(&self, word: &str) -> PathBuf {
        let path = Path::new(word);
        let in_home = path.strip_prefix(self.private_home).or(path.strip_prefix("~")).ok();
        let path = in_home.zip(self.view.home.as_ref()).map_or(path.into(), |(rest, home)| home.join(rest));
        Route::to(&self.view.working_dir.join(path)).target
    }

    /// `mkdir -p` stops at the first folder that it cannot see, which may be far above the one it is after.
    fn narrow(&self, blocked: Blocked, folders: &BTreeSet<PathBuf>, named: &[PathBuf]) -> Option<Blocked> {
        let Blocked::Write(folder) = &blocked else { return Some(blocked) };
        let is_inside =
            |path: &&PathBuf| path.starts_with(folder) && path.extension().is_none() && !path.is_file();
        let wanted = named
            .iter()
            .find(is_inside)
            .filter(|_| folders.contains(folder) && folder.exists())
            .unwrap_or(folder);
        let can_be_opened = !(self.view.holds_home(wanted) && self.view.holds_home(&self.view.working_dir));
        Some(if can_be_opened { Blocked::Write(wanted.clone()) } else { Blocked::Protected(wanted.clone()) })
            .filter(|_| wanted.parent().is_some())
    }

    fn refused_read(&self, path: PathBuf) -> Option<Blocked> {
        let is_on_the_way = self.view.readable.iter().any(|shown| shown.starts_with(&path));
        let is_private = view::is_reserved(&path) || path == Path::new("/tmp");
        if self.view.can_read(&path) || is_on_the_way || is_private || !is_allowed(&path, libc::R_OK) {
            return None;
        }
        Some(if view::is_within(&self.view.hidden, &path) {
            Blocked::Protected(path)
        } else {
            Blocked::Read(path)
        })
    }

    fn missed_variables(&self, complaints: &[&str], source: &str) -> Vec<Blocked> {
        let is_withheld = |name: &&String| {
            name.len() > 2
                && !ORDINARY_VARIABLES.contains(&name.as_str())
                && !self.policy.variables.contains_key(*name)
        };
        let withheld: Vec<&String> = self.policy.withheld_variables.iter().filter(is_withheld).collect();
        let mut missed: Vec<_> =
            withheld.iter().filter(|name| complaints.iter().any(|line| has_word(line, "", name))).collect();
        if missed.is_empty() {
            let is_used =
                |name: &str| ["$", "${", "env.", "\"", "'"].iter().any(|mark| has_word(source, mark, name));
            missed.extend(withheld.iter().filter(|name| is_used(name)));
        }
        missed.into_iter().map(|name| Blocked::Variable((*name).clone())).collect()
    }
}

/// Tools look for updates and send statistics on the side. In doubt, the network keeps the blame.
fn failed_for_a_local_cause(output: &str, source: &str, working_dir: &Path) -> bool {
    // The project's own path says nothing of the cause.
    let output = output.replace(&*working_dir.to_string_lossy(), "").to_lowercase();
    let source = source.to_lowercase();
    LOCAL_CAUSES.iter().any(|cause| output.contains(cause))
        && !NETWORK_WORDS.split_whitespace().any(|word| output.contains(word) || source.contains(word))
}

/// Why `path` could not be written, unless the user could not have written it either.
pub(crate) fn refused_write(view: &View, path: &Path, is_folder: bool) -> Option<Blocked> {
    let parent = path.parent()?;
    let is_incidental = view::is_reserved(path) || path.iter().any(|part| part == "__pycache__");
    if is_incidental || !is_allowed(if path.exists() { path } else { parent }, libc::W_OK) {
        return None;
    }
    // No flag would help with `.git`, so `--write` is not suggested first.
    Some(if view.guard.is_sealed(path) || view::is_within(&view.hidden, path) || path.ends_with(".git") {
        protected(path)
    } else if view::is_within(&view.masked, path) {
        Blocked::Read(path.into())
    } else if let Some(git_dir) = path.ancestors().find(|folder| folder.ends_with(".git")) {
        Blocked::Write(git_dir.parent()?.into())
    } else {
        Blocked::Write(if is_folder { path } else { parent }.into())
    })
}

/// The refusal to change `path`, which the guard protects.
pub(crate) fn protected(path: &Path) -> Blocked {
    let makes_repository = [".git", "HEAD", ".git/worktrees"].iter().any(|name| path.ends_with(name))
        || path.parent().is_some_and(|parent| parent.ends_with(".git/worktrees"));
    if makes_repository && !path.exists() {
        Blocked::Repository(path.into())
    } else {
        Blocked::Protected(path.into())
    }
}

fn is_allowed(path: &Path, access: i32) -> bool {
    let Ok(path) = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()) else { return false };
    // SAFETY: the path is a C string that outlives the call.
    unsafe { libc::access(path.as_ptr(), access) == 0 }
}

fn complaints(text: &str, has_failed: bool) -> impl Iterator<Item = &str> {
    let lines = text.lines().rev().filter(|line| !line.is_empty() && line.len() <= LONGEST_LINE).enumerate();
    let complaints = lines.filter(move |(from_end, line)| {
        let line = line.to_ascii_lowercase();
        has_failed && *from_end < LAST_LINES || COMPLAINTS.iter().any(|words| line.contains(words))
    });
    complaints.map(|(_, line)| line).take(MOST_LINES)
}

/// The pieces of a line that may be paths: whatever is quoted, lies between colons, or is one word.
fn fragments(line: &str) -> impl Iterator<Item = &str> {
    let pieces = line.split(['\'', '"', '`', '‘', '’']).flat_map(|piece| piece.split(": "));
    let words = pieces.clone().flat_map(|piece| piece.split([' ', '(', ')', ',', ';', '=', '<', '>']));
    pieces.chain(words).map(|piece| piece.trim().trim_end_matches(':')).filter(|piece| !piece.is_empty())
}

fn has_word(text: &str, mark: &str, word: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        before.ends_with(mark) && !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
    })
}
