//! Scripts saved for Windows, which a shell would run wrongly: it loses `set -e`, and goes on.
//!
//! On Linux, clean copies are mounted over them, so that `$0` and the files that they source or call are as
//! usual. Where that cannot be done, the script is refused.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::job::Program;
use crate::view::route::Route;
use crate::view::{self, View};
use crate::{Error, Job, Outcome, Policy, interpreter};

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"];
/// How bash and dash complain of a carriage return.
const SYMPTOMS: [&str; 5] = [
    "\\r': command not found",
    "\r: invalid option",
    "Illegal option -\r",
    "\r: not found",
    "\\r': No such file",
];

pub(crate) fn is_shell(program: &str) -> bool {
    SHELLS.contains(&program.rsplit('/').next().unwrap_or(program))
}

/// By the real path of a script, its mode and its text as it would have been saved here.
pub(crate) type CleanCopies = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// The copies for a job. A shell line gets them only if it names one, so that `git add` sees the real files.
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can mount them"))]
pub(crate) fn clean_copies(policy: &Policy, job: &Job, view: &View) -> CleanCopies {
    let mut pending: Vec<PathBuf> =
        policy.scripts.iter().map(|path| Route::to(&policy.working_dir.join(path)).target).collect();
    let mut copies = CleanCopies::new();
    while let Some(path) = pending.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        if !view.can_read(&path) || path.ends_with(".git") || path.ends_with("node_modules") {
            continue;
        }
        if metadata.is_dir() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if let Some(text) = clean_text(&path, &metadata) {
            copies.insert(path, (metadata.mode() & 0o555 | 0o400, text));
        }
    }
    if let Program::Shell(line) = &job.program
        && !copies.keys().filter_map(|path| path.file_name()?.to_str()).any(|name| line.contains(name))
    {
        copies.clear();
    }
    copies
}

/// `None` unless the file is a script that would be misread, by a shell or in its `#!` line.
fn clean_text(path: &Path, metadata: &Metadata) -> Option<Vec<u8>> {
    // Node reads a `#!` line itself, and fails on a mark before it.
    let is_for_node = path.extension().is_some_and(|end| ["js", "mjs", "cjs"].iter().any(|it| end == *it));
    let is_executable = metadata.mode() & 0o111 != 0 || is_for_node;
    // Root can read here what the job, which has no capabilities, cannot.
    // SAFETY: the call only returns a number.
    let is_open = metadata.mode() & 0o004 != 0 || metadata.uid() == unsafe { libc::geteuid() };
    let may_be_script = is_executable || path.extension().is_none() || interpreter::has_shell_extension(path);
    let start =
        (metadata.is_file() && is_open && may_be_script).then(|| interpreter::start_of(path))?.ok()?;
    let is_shell_script = interpreter::is_shell_script(path, &start);
    let bytes = (is_shell_script || is_executable && start.starts_with("#!"))
        .then(|| view::small_file(path))?
        .ok()?;
    let is_misread = if is_shell_script {
        fault(&bytes).is_some()
    } else {
        has_mark(&bytes) || start.split('\n').next().is_some_and(|first| first.contains('\r'))
    };
    (is_misread && bytes.len() as u64 == metadata.len()).then(|| cleaned(bytes))
}

fn cleaned(mut bytes: Vec<u8>) -> Vec<u8> {
    if has_mark(&bytes) {
        bytes = encoding_rs::UTF_8.decode(&bytes).0.into_owned().into();
    }
    if has_only_returns(&bytes) {
        return bytes.into_iter().map(|byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    // Whatever follows a null byte is an appended archive.
    let (text, archive) = bytes.split_at(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    let kept = (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| text[at]);
    kept.chain(archive.iter().copied()).collect()
}

/// Refuses a job that starts with a shell script which would be misread, and has no copy.
pub(crate) fn check(policy: &Policy, job: &Job, copies: &CleanCopies) -> Result<(), Error> {
    let script = interpreter::leading_shell_script(policy, job);
    let Some(script) = script.filter(|script| !copies.contains_key(&Route::to(script).target)) else {
        return Ok(());
    };
    fault(&view::small_file(&script).unwrap_or_default()).map_or(Ok(()), |fault| {
        Err(Error::new(
            format!("{} {fault}, which a shell would misread", script.display()),
            "save it as UTF-8 with LF endings and no BOM, as dos2unix does; in git, add `*.sh eol=lf` to .gitattributes",
        ))
    })
}

fn fault(script: &[u8]) -> Option<String> {
    if has_mark(script) {
        return Some("starts with a byte order mark (BOM)".into());
    }
    if has_only_returns(script) {
        return Some("ends its lines with a carriage return (CR) alone".into());
    }
    let number = first_crlf(&String::from_utf8_lossy(script))?;
    Some(format!("has a Windows line ending (CRLF) on line {number}"))
}

fn has_only_returns(bytes: &[u8]) -> bool {
    bytes.contains(&b'\r') && !bytes.contains(&b'\n')
}

fn has_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// Leaves out comments, here-documents and an appended archive, in which a carriage return is no fault.
fn first_crlf(text: &str) -> Option<usize> {
    let mut document_end = None;
    for (number, line) in (1..).zip(text.split('\n').take_while(|line| !line.contains('\0'))) {
        if let Some(end) = document_end {
            document_end = Some(end).filter(|end| *end != line.trim_start_matches('\t'));
        } else if !line.trim_start().starts_with('#') || number == 1 && line.starts_with("#!") {
            if line.ends_with('\r') {
                return Some(number);
            }
            let after =
                line.split_once("<<").map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"', '\\']));
            document_end = after
                .and_then(|rest| rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next())
                .filter(|word| word.starts_with(char::is_alphabetic));
        }
    }
    None
}

/// Names the cause when a script that the job went on to run had the fault.
pub(crate) fn explain(outcome: &mut Outcome, is_merged: bool) {
    let errors = if is_merged { &mut outcome.stdout } else { &mut outcome.stderr };
    let text = String::from_utf8_lossy(errors);
    let is_about_mark = |line: &str| {
        line.contains(": \u{feff}") && (line.ends_with("not found") || line.contains("No such file"))
    };
    if SYMPTOMS.iter().any(|symptom| text.contains(symptom)) || text.lines().any(is_about_mark) {
        errors.extend(b"[a shell script has Windows line endings (CRLF) or a BOM, and was misread; convert it with dos2unix]\n");
    }
}
