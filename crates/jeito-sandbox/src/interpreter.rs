//! Turns a job into a command line, by finding its interpreter.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::job::Program;
use crate::{End, Error, Job, Outcome, Policy, line_endings};

/// For each extension, the commands to try in order.
const BY_EXTENSION: [(&[&str], &[&str]); 6] = [
    (&["py"], &["python3", "python"]),
    (&["js", "mjs", "cjs"], &["node", "bun"]),
    (&["ts", "mts", "cts"], &["tsx", "bun", "deno run --allow-all", "node --experimental-strip-types"]),
    (&["sh", "bash"], &["bash", "sh"]),
    (&["rb"], &["ruby"]),
    (&["pl"], &["perl"]),
];
const STRIP_TYPES: &str = "--experimental-strip-types";
const NODE_BAD_OPTION: End = End::Exited(9);
const LONGEST_FIRST_LINE: u64 = 1024;

pub(crate) struct CommandLine {
    /// An absolute path with its links unresolved, since a virtualenv is found from the link.
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
}

impl CommandLine {
    pub(crate) fn cannot_start(&self, error: &io::Error) -> Error {
        Error::new(
            format!("cannot start {}: {error}", self.program.display()),
            "check that it is a program for this machine, and that its arguments are not too long",
        )
    }
}

pub(crate) fn command_line(policy: &Policy, job: &Job) -> Result<CommandLine, Error> {
    match &job.program {
        Program::Shell(line) => {
            let arguments = ["--noprofile", "--norc", "-c", "--", line, "bash"].map(OsString::from).into();
            Ok(CommandLine { program: find(policy, "bash").ok_or_else(|| missing("bash"))?, arguments })
        }
        Program::Script { path, arguments } => {
            let mut line = for_script(policy, &policy.working_dir.join(path))?;
            line.arguments.extend_from_slice(arguments);
            Ok(line)
        }
    }
}

pub(crate) fn as_typed(policy: &Policy, job: &Job) -> Option<Vec<String>> {
    let Program::Script { path, .. } = &job.program else { return None };
    let CommandLine { program, mut arguments } = for_script(policy, &policy.working_dir.join(path)).ok()?;
    arguments.pop()?;
    // A bare name would pass for the program on `PATH`, so only one that is there gets it.
    let is_on_path = search_folders(policy).any(|folder| program.parent() == Some(folder));
    let name = program.file_name().filter(|_| is_on_path).unwrap_or(program.as_os_str());
    Some(
        std::iter::once(name)
            .chain(arguments.iter().map(|it| &**it))
            .map(|it| it.to_string_lossy().into())
            .collect(),
    )
}

/// The shell script that a job starts by running. A later one may have been repaired by then.
pub(crate) fn leading_shell_script(policy: &Policy, job: &Job) -> Option<PathBuf> {
    let script = match &job.program {
        Program::Script { path, .. } => policy.working_dir.join(path),
        Program::Shell(line) => match &split(line.split([';', '&', '|', '\n', '<', '>']).next()?)[..] {
            [shell, script, ..] if line_endings::is_shell(shell) || shell == "source" || shell == "." => {
                return Some(policy.working_dir.join(script));
            }
            [script, ..] if script.contains('/') => policy.working_dir.join(script),
            _ => return None,
        },
    };
    is_shell_script(&script, &start_of(&script).ok()?).then_some(script)
}

pub(crate) fn is_shell_script(script: &Path, start: &str) -> bool {
    shebang(start).map_or_else(
        || has_shell_extension(script),
        |words| words.iter().any(|word| line_endings::is_shell(word)),
    )
}

pub(crate) fn has_shell_extension(script: &Path) -> bool {
    script
        .extension()
        .is_some_and(|found| ["sh", "bash"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Fails if Node turned a TypeScript file down. Asking its version first would mean running it unconfined.
pub(crate) fn check_support(job: &Job, line: &CommandLine, outcome: &Outcome) -> Result<(), Error> {
    let Program::Script { path, .. } = &job.program else { return Ok(()) };
    if outcome.end == End::Exited(0) || line.arguments.first().is_none_or(|first| first != STRIP_TYPES) {
        return Ok(());
    }
    let errors = String::from_utf8_lossy(if job.merges_errors { &outcome.stdout } else { &outcome.stderr });
    let fault = if outcome.end == NODE_BAD_OPTION && errors.contains(&format!("bad option: {STRIP_TYPES}")) {
        "is too old to run TypeScript"
    } else if errors.contains("[ERR_NO_TYPESCRIPT]") {
        "was built without TypeScript"
    } else {
        return Ok(());
    };
    Err(Error::new(
        format!("cannot run {}: {} {fault}", path.display(), line.program.display()),
        "install Node 22.6 or later from nodejs.org, or put tsx, bun or deno on PATH",
    ))
}

fn for_script(policy: &Policy, script: &Path) -> Result<CommandLine, Error> {
    let start = start_of(script).map_err(|error| {
        Error::new(format!("cannot read {}: {error}", script.display()), "check the script's path")
    })?;
    let extension = script.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut line = if let Some(words) = shebang(&start) {
        from_shebang(policy, &words)?
    } else if let Some((_, commands)) = BY_EXTENSION.iter().find(|(known, _)| known.contains(&&*extension)) {
        let found = commands.iter().find_map(|command| from_words(policy, &split(command)));
        found.ok_or_else(|| missing(commands[0]))?
    } else if start.contains('\0') && is_executable(script) {
        return Ok(CommandLine { program: script.into(), arguments: Vec::new() });
    } else {
        return Err(Error::new(
            format!("cannot tell what runs {}", script.display()),
            "start a script with a line such as `#!/usr/bin/env python3`; give a binary its execute bit",
        ));
    };
    line.arguments.push(script.into());
    Ok(line)
}

pub(crate) fn start_of(script: &Path) -> io::Result<String> {
    if !fs::metadata(script)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut start = Vec::new();
    File::open(script)?.take(LONGEST_FIRST_LINE).read_to_end(&mut start)?;
    Ok(encoding_rs::UTF_8.decode(&start).0.into())
}

fn shebang(start: &str) -> Option<Vec<String>> {
    let line = start.strip_prefix("#!")?.split(['\r', '\n']).next()?;
    Some(split(line)).filter(|words| !words.is_empty())
}

fn from_shebang(policy: &Policy, words: &[String]) -> Result<CommandLine, Error> {
    let command = match words {
        [env, flag, rest @ ..] if env.ends_with("/env") && flag == "-S" => rest,
        [env, rest @ ..] if env.ends_with("/env") => rest,
        _ => words,
    };
    let Some(name) = command.first() else {
        return Err(Error::new("the script's `#!` line names no interpreter", "add one after `env`"));
    };
    if name.starts_with('-') || name.contains('=') {
        // Options and assignments are left to `env` itself.
        let arguments = vec!["-S".into(), join(command).into()];
        return Ok(CommandLine { program: find(policy, "env").ok_or_else(|| missing("env"))?, arguments });
    }
    from_words(policy, command).ok_or_else(|| missing(name))
}

fn join(words: &[String]) -> String {
    let quote = |word: &String| if word.contains(' ') { format!("'{word}'") } else { word.clone() };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// Splits at white space outside quotes, as `env -S` does.
fn split(line: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for letter in line.chars() {
        match letter {
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote.is_none() && letter.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(letter)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn from_words(policy: &Policy, words: &[String]) -> Option<CommandLine> {
    let (name, arguments) = words.split_first()?;
    // A script written elsewhere may name `/usr/local/bin/python3`, or plain `python`.
    let bare = name.rsplit('/').next()?;
    let fallback = if bare == "python" { "python3" } else { bare };
    let program = [name, bare, fallback].into_iter().find_map(|name| find(policy, name))?;
    Some(CommandLine { program, arguments: arguments.iter().map(OsString::from).collect() })
}

fn find(policy: &Policy, name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(policy.working_dir.join(name)).filter(|path| is_executable(path));
    }
    search_folders(policy).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// Relative entries are left out: they would let a project's files stand in for a program.
pub(crate) fn search_folders(policy: &Policy) -> impl Iterator<Item = &Path> {
    policy.search_path.split(':').map(Path::new).filter(|folder| folder.is_absolute())
}

pub(crate) fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

fn missing(name: &str) -> Error {
    Error::new(format!("the interpreter `{name}` was not found"), "install it, or add its folder to PATH")
}
