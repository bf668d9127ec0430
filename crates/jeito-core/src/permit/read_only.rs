//! The commands that need no rule, because they only read.

/// A program, and the options with which it would write, run something, or follow links out of a folder.
const READERS: [(&str, &str); 21] = [
    ("cat", ""),
    ("cmp", ""),
    ("cut", ""),
    ("diff", "-l --paginate -r --recursive"),
    ("du", "-L --dereference --files0-from"),
    ("find", "-L -follow -delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf -files0-from"),
    ("grep", "-R --dereference-recursive"),
    ("head", ""),
    ("jq", "-L --library-path"),
    ("ls", "-L --dereference"),
    ("nl", ""),
    ("readlink", ""),
    ("realpath", ""),
    ("rg", "-L --follow -z --search-zip --pre --hostname-bin"),
    ("sort", "-o --output -T --temporary-directory --compress-program --files0-from"),
    ("stat", ""),
    ("tac", ""),
    ("tail", ""),
    ("test", ""),
    ("[", ""),
    ("wc", "--files0-from"),
];

/// Programs that open no file, whatever their arguments.
const TALKERS: [&str; 13] = [
    "basename", "dirname", "echo", "false", "id", "printf", "pwd", "sleep", "tr", "true", "uname", "which",
    "whoami",
];

const GIT_READERS: [&str; 10] =
    ["blame", "describe", "diff", "log", "ls-files", "rev-list", "rev-parse", "shortlog", "show", "status"];
const GIT_RISKS: &str = "--output --ext-diff --textconv --no-index --help --show-signature";

/// Whether no argument can make `program` read or change anything.
pub(super) fn only_talks(program: &str) -> bool {
    TALKERS.contains(&program)
}

/// The arguments that could be files, if the command only reads.
pub(super) fn files<'a>(program: &str, arguments: &[&'a str]) -> Option<Vec<&'a str>> {
    let only = |known: &str| arguments.iter().skip(1).all(|word| known.split(' ').any(|flag| flag == *word));
    let is_harmless = match (program, arguments) {
        ("python" | "python3" | "node" | "git", ["--version"])
        | ("git", ["stash", "list"])
        | ("command", ["-v", _])
        | ("set", [_, ..])
        | ("uniq", [] | ["-c" | "-d" | "-u"]) => true,
        ("git", ["branch", ..]) => only("-a --all -r --remotes -v -vv --list --show-current"),
        ("git", ["remote", ..]) => only("-v --verbose"),
        ("git", ["tag", ..]) => only("-l --list"),
        ("date", _) => {
            arguments.iter().all(|word| word.starts_with('+') || ["-u", "-I", "-R"].contains(word))
        }
        ("git", ["--no-pager", rest @ ..]) => return files(program, rest),
        ("git", [command, rest @ ..]) if GIT_READERS.contains(command) => return operands(rest, GIT_RISKS),
        ("sed", ["-n", script, rest @ ..])
            if prints_lines(script) && !rest.iter().any(|it| it.starts_with('-')) =>
        {
            return Some(rest.to_vec());
        }
        _ => only_talks(program),
    };
    if is_harmless {
        return Some(Vec::new());
    }
    operands(arguments, READERS.iter().find(|(name, _)| *name == program)?.1)
}

/// Whether the first operand of `program` is usually a pattern, which may look like a path.
pub(super) fn starts_with_pattern(program: &str) -> bool {
    matches!(program, "grep" | "rg" | "jq")
}

/// Whether git, given these arguments, may print what files hold or held.
pub(super) fn prints_history(arguments: &[String]) -> bool {
    let has = |test: fn(&str) -> bool| arguments.iter().any(|word| test(word));
    let asks_for_patch = |word: &str| {
        word.starts_with('-')
            && !["--oneline", "--stat", "--graph", "--all", "-n", "--no-pager"].contains(&word)
            && word[1..].parse::<u32>().is_err()
    };
    has(|word| matches!(word, "show" | "diff" | "blame"))
        || (has(|word| word == "log") && has(asks_for_patch))
}

fn prints_lines(script: &str) -> bool {
    script
        .strip_suffix('p')
        .is_some_and(|lines| lines.chars().all(|it| it.is_ascii_digit() || ",$".contains(it)))
}

fn operands<'a>(arguments: &[&'a str], risks: &str) -> Option<Vec<&'a str>> {
    let mut operands = Vec::new();
    for &argument in arguments {
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        let is_long = name.starts_with("--") && name.len() > 2;
        let is_risk = |risk: &str| match risk.strip_prefix('-') {
            // Long options can be abbreviated, and short ones joined.
            Some(rest) if rest.starts_with('-') => is_long && risk.starts_with(name),
            Some(letter) if letter.len() == 1 => !is_long && name.starts_with('-') && name.contains(letter),
            _ => argument == risk,
        };
        if risks.split_whitespace().any(is_risk) {
            return None;
        }
        if is_long && !name.contains('/') {
            operands.extend((!value.is_empty()).then_some(value));
        } else if !argument.starts_with('-') {
            operands.push(argument);
        } else if argument.contains("..") || argument.trim_end_matches('/').contains('/') {
            // A file that is joined to its option, as in `-f/etc/passwd`.
            return None;
        }
    }
    Some(operands)
}
