//! Refuses a shell script saved for Windows, which a shell would run wrongly: it loses `set -e`, and goes on.
//!
//! Running a clean copy would not do, since the files that it sources or calls have the same fault.

use std::path::Path;

use crate::{Error, Outcome, view};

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

pub(crate) fn check(script: &Path) -> Result<(), Error> {
    let text = view::small_text(script).unwrap_or_default();
    let fault = if text.starts_with('\u{feff}') || text.starts_with("\u{fffd}\u{fffd}") {
        "starts with a byte order mark (BOM)".into()
    } else if let Some(number) = first_crlf(&text) {
        format!("has a Windows line ending (CRLF) on line {number}")
    } else {
        return Ok(());
    };
    Err(Error::new(
        format!("{} {fault}, which a shell would misread", script.display()),
        "save it as UTF-8 with LF endings and no BOM, as dos2unix does; in git, add `*.sh eol=lf` to .gitattributes",
    ))
}

/// Leaves out comments, here-documents and an appended archive, in which a carriage return is no fault.
fn first_crlf(text: &str) -> Option<usize> {
    let mut document_end = None;
    for (number, line) in (1..).zip(text.split('\n').take_while(|line| !line.contains('\0'))) {
        if let Some(end) = document_end {
            document_end = Some(end).filter(|end| *end != line.trim_start_matches('\t'));
        } else if !line.trim_start().starts_with('#') {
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
