//! The program behind a command's prefixes and wrappers.

use super::lex::is_name;
use super::{Command, Obstacle, Word};
use crate::name::is_among;

/// Variables that choose no program and load no code.
const HARMLESS_VARIABLES: [&str; 16] = [
    "CGO_ENABLED",
    "CI",
    "COLORTERM",
    "FORCE_COLOR",
    "GOARCH",
    "GOOS",
    "LANG",
    "LANGUAGE",
    "NODE_ENV",
    "NO_COLOR",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TERM",
    "TZ",
];

const KEYWORDS: &str =
    "! [[ ]] { } case coproc do done elif else esac fi for function if in select then until while";

/// Built-ins that evaluate their arguments, or change what later words mean.
const SHELL_CHANGERS: &str = "alias bind builtin command compgen complete declare enable eval exec export fc getopts \
    hash history jobs let local mapfile popd pushd read readarray readonly shopt trap typeset unset wait";

/// Programs whose arguments are, or can hold, another command.
const RUNNERS: &str = "bash builtin busybox chroot command dash doas env eval exec find flock ionice ksh nice nohup \
    npx parallel setsid sh stdbuf strace su sudo taskset time timeout trap uvx watch xargs zsh";

/// A command without what is harmless around it.
pub(in crate::permit) struct Inner<'a> {
    /// The program and its arguments. A variable that is not known to be harmless still stands before them.
    pub(in crate::permit) words: &'a [Word],
    /// Whether `xargs` adds arguments that cannot be known.
    pub(in crate::permit) is_open_ended: bool,
}

impl Inner<'_> {
    pub(in crate::permit) fn sets_variable(&self) -> bool {
        assigned(&self.words[0].source).is_some()
    }
}

fn assigned(word: &str) -> Option<&str> {
    let (name, _) = word.split_once('=')?;
    (name.chars().all(is_name) && name.starts_with(|first: char| !first.is_ascii_digit())).then_some(name)
}

impl Command {
    pub(in crate::permit) fn inner(&self) -> Result<Inner<'_>, Obstacle> {
        let mut words = &self.words[..];
        if words.first().is_some_and(|word| word.source == "!") {
            words = &words[1..];
        }
        let is_harmless =
            |word: &Word| assigned(&word.source).is_some_and(|name| HARMLESS_VARIABLES.contains(&name));
        while words.first().is_some_and(is_harmless) {
            words = &words[1..];
        }
        let mut is_open_ended = false;
        // What `xargs` appends could be the command of a wrapper after it.
        while let Some(length) = wrapper_length(words).filter(|_| !is_open_ended) {
            is_open_ended = words[0].text == "xargs";
            words = &words[length..];
        }
        let at = words.iter().position(|word| assigned(&word.source).is_none());
        let (program, arguments) =
            words[at.ok_or("a command without a program")?..].split_first().ok_or("")?;
        let has = |test: fn(&Word) -> bool| arguments.iter().any(test);
        match program.text.as_str() {
            _ if program.is_glob || program.text.contains('=') => Err("a program whose name is computed"),
            name if is_among(KEYWORDS, name) => Err("a compound command other than `for`"),
            "command" if arguments.first().is_some_and(|word| word.text == "-v") => Ok(()),
            name if is_among(SHELL_CHANGERS, name) => Err("a built-in that changes the shell"),
            "set" if has(|word| !is_strictness(&word.text)) => Err("a built-in that changes the shell"),
            // `-v 'a[$(x)]'` runs `x`, and `%n` assigns.
            "printf" | "test" | "[" if has(|word| word.is_glob || word.text.starts_with("-v")) => {
                Err("a built-in that evaluates a variable's name")
            }
            "printf" if has(|word| assigns(&word.text)) => Err("a built-in that changes the shell"),
            _ => Ok(()),
        }?;
        Ok(Inner { words, is_open_ended })
    }
}

fn is_strictness(option: &str) -> bool {
    option == "pipefail"
        || option.strip_prefix('-').is_some_and(|letters| letters.chars().all(|it| "euxo".contains(it)))
}

fn assigns(format: &str) -> bool {
    let is_modifier = |character: char| !character.is_ascii_alphabetic() || "hjlLtz".contains(character);
    format
        .split('%')
        .skip(1)
        .any(|rest| rest.trim_start_matches(|it| it != '\\' && is_modifier(it)).starts_with('n'))
}

/// How many of `words` belong to a wrapper that runs the rest unchanged.
fn wrapper_length(words: &[Word]) -> Option<usize> {
    let texts: Vec<&str> = words.iter().take(4).map(|word| word.text.as_str()).collect();
    let is_number = |text: &str| {
        let digits = text.strip_suffix(['s', 'm', 'h']).unwrap_or(text);
        !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_digit() || digit == '.')
    };
    let is_buffering = |text: &&&str| ["-oL", "-o0", "-eL", "-e0", "-i0"].contains(*text);
    let length = match texts[..] {
        ["timeout", limit, ..] if is_number(limit) => 2,
        ["nice", "-n", level, ..] if is_number(level) => 3,
        ["stdbuf", ..] => 1 + texts[1..].iter().take_while(is_buffering).count(),
        ["time" | "nice" | "nohup" | "command" | "xargs", ..] => 1,
        _ => return None,
    };
    let next = words.get(length)?;
    (!next.text.starts_with('-') && assigned(&next.source).is_none()).then_some(length)
}

/// Whatever in `words` looks like a command, for rules that refuse. It may find too much, and promises nothing.
///
/// `is_sure` says that `words` are one command's. Otherwise they are a whole line that was not understood.
pub(in crate::permit) fn suspects(words: &[&str], is_sure: bool, enters_shells: bool) -> Vec<String> {
    let mut found = Vec::new();
    if is_sure {
        let is_runner = starts(words, &mut found);
        if !is_runner || !enters_shells {
            return found;
        }
    }
    for word in words {
        let plain = word.replace("\\\n", "").replace(['"', '\'', '\\'], "");
        for part in plain.split([';', '&', '|', '(', ')', '`', '\n']) {
            starts(&part.split_whitespace().collect::<Vec<_>>(), &mut found);
        }
    }
    found
}

/// Adds the command in `words`, and if that runs others, each tail of it. Returns whether it does.
fn starts(words: &[&str], found: &mut Vec<String>) -> bool {
    const MOST_TAILS: usize = 32;
    let is_prefix = |word: &&&str| assigned(word).is_some() || is_among(KEYWORDS, word);
    let words = &words[words.iter().take_while(is_prefix).count()..];
    let program = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
    let is_runner = words.first().is_some_and(|first| is_among(RUNNERS, &program(first)));
    let tails = 0..words.len().min(if is_runner { MOST_TAILS } else { 1 });
    for start in tails.filter(|&start| !words[start].contains(' ') || start == 0) {
        let with = |name: &str, rest: &[&str]| [&[name], rest].concat().join(" ");
        let (name, rest) = (program(words[start]), &words[start + 1..]);
        found.push(with(words[start], rest));
        found.push(with(&name, rest));
        // `git -C . push` is `git push`.
        let is_option =
            |at: usize| rest[at].starts_with('-') || (at > 0 && matches!(rest[at - 1], "-C" | "-c"));
        found.push(with(&name, &rest[(0..rest.len()).take_while(|&at| is_option(at)).count()..]));
    }
    is_runner
}
