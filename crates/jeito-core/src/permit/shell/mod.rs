//! What a line of bash runs. [`parse`] answers only where it is sure; [`suspects`] guesses at the rest.

mod lex;
mod wrappers;

use self::lex::{Piece, Token, Written, is_name};
pub(super) use self::wrappers::{Inner, suspects};

/// The construct that keeps a line from being understood.
pub(super) type Obstacle = &'static str;

/// Commands in one line, with its loop unrolled.
const MOST_COMMANDS: usize = 1_000;

/// A word as the program receives it.
#[derive(Clone)]
pub(super) struct Word {
    pub(super) text: String,
    pub(super) source: String,
    pub(super) follows_one_space: bool,
    /// Whether the shell replaces it with the names of files.
    pub(super) is_glob: bool,
}

/// A simple command.
#[derive(Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    pub(super) reads: Vec<String>,
    pub(super) writes: Vec<String>,
}

/// Every command that `line` can run, given the values of the `variables` that it may use.
pub(super) fn parse(line: &str, variables: &[(String, String)]) -> Result<Vec<Command>, Obstacle> {
    let tokens = lex::tokens(line)?;
    let mut parts = tokens.split(|token| matches!(token, Token::Separator)).filter(|part| !part.is_empty());
    let (mut commands, scope) = (Vec::new(), Scope { variables, item: None });
    while let Some(part) = parts.next() {
        let Some(head) = after("for", part) else {
            commands.push(scope.command(part)?);
            continue;
        };
        let (name, items) = loop_head(head, &scope)?;
        let body = loop_body(&mut parts)?;
        if commands.len() + items.len() * body.len() > MOST_COMMANDS {
            return Err("a loop of over 1,000 commands");
        }
        for item in &items {
            for part in &body {
                commands.push(Scope { variables, item: Some((name, item)) }.command(part)?);
            }
        }
    }
    if commands.len() > MOST_COMMANDS { Err("over 1,000 commands") } else { Ok(commands) }
}

const ODD_LOOP: Obstacle = "a loop other than a plain `for name in words`";

/// What follows `keyword`, if `part` starts with it.
fn after<'t, 'a>(keyword: &str, part: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    matches!(part.first(), Some(Token::Word(word)) if word.source == keyword).then(|| &part[1..])
}

fn loop_head<'a>(head: &[Token<'a>], scope: &Scope) -> Result<(&'a str, Vec<Word>), Obstacle> {
    let [Token::Word(Written { source: name, .. }), rest @ ..] = head else { return Err(ODD_LOOP) };
    // A loop over `PATH` or `https_proxy` would steer the commands in it.
    let is_own = name.chars().all(|letter| is_name(letter) && !letter.is_ascii_uppercase())
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with("proxy");
    let items = after("in", rest).filter(|items| is_own && !items.is_empty()).ok_or(ODD_LOOP)?;
    let words =
        items.iter().map(|item| if let Token::Word(word) = item { scope.word(word) } else { Err(ODD_LOOP) });
    Ok((name, words.collect::<Result<_, _>>()?))
}

fn loop_body<'t, 'a>(
    parts: &mut impl Iterator<Item = &'t [Token<'a>]>,
) -> Result<Vec<&'t [Token<'a>]>, Obstacle> {
    let first = parts.next().and_then(|part| after("do", part)).ok_or(ODD_LOOP)?;
    let mut body = Vec::from_iter((!first.is_empty()).then_some(first));
    loop {
        let part = parts.next().ok_or(ODD_LOOP)?;
        match after("done", part) {
            Some([]) => return Ok(body),
            Some(_) => return Err(ODD_LOOP),
            None => body.push(part),
        }
    }
}

struct Scope<'a> {
    variables: &'a [(String, String)],
    /// The variable of the loop, and its value in this round.
    item: Option<(&'a str, &'a Word)>,
}

impl Scope<'_> {
    fn command(&self, part: &[Token]) -> Result<Command, Obstacle> {
        // After one, `!` and `time` are no longer keywords.
        if !matches!(part.first(), Some(Token::Word(_))) {
            return Err("a redirection before its command");
        }
        let (mut command, mut tokens) =
            (Command::default(), part.iter().filter(|token| !matches!(token, Token::Inert)));
        while let Some(token) = tokens.next() {
            if let Token::Word(word) = token {
                command.words.push(self.word(word)?);
                continue;
            }
            let Some(Token::Word(target)) = tokens.next() else { return Err("a redirection without a file") };
            let Word { text, is_glob, .. } = self.word(target)?;
            match token {
                Token::Text => {}
                _ if is_glob => return Err("a redirection to a pattern"),
                _ if ["/dev/null", "/dev/stdout", "/dev/stderr"].contains(&text.as_str()) => {}
                // Bash itself gives some of these names a meaning, such as a network connection.
                _ if text.starts_with("/dev/") => return Err("a redirection to a device"),
                Token::From => command.reads.push(text),
                _ => command.writes.push(text),
            }
        }
        Ok(command)
    }

    fn word(&self, written: &Written) -> Result<Word, Obstacle> {
        let Written { source, follows_one_space, pieces } = written;
        let mut word = Word {
            text: String::new(),
            source: (*source).to_owned(),
            follows_one_space: *follows_one_space,
            is_glob: false,
        };
        if source.contains('{') && (source.contains(',') || source.contains("..")) {
            let is_bare_brace = |piece: &Piece| matches!(piece, Piece::Bare('{'));
            if pieces.iter().any(is_bare_brace) {
                return Err("brace expansion");
            }
        }
        for (position, piece) in pieces.iter().enumerate() {
            match *piece {
                Piece::Bare('~') if position == 0 => match pieces.get(1) {
                    None | Some(Piece::Bare('/')) => word.text.push_str(self.value("HOME")?),
                    Some(_) => return Err("another user's home folder"),
                },
                Piece::Bare(character) => {
                    word.is_glob |= matches!(character, '*' | '?' | '[') && *source != "[";
                    word.text.push(character);
                }
                Piece::Quoted(text) => word.text.push_str(text),
                Piece::Variable { name, is_quoted } => {
                    let value = self.value(name)?;
                    let is_glob = self.item.is_some_and(|(own, item)| own == name && item.is_glob);
                    let is_split = value.is_empty() || value.contains([' ', '\t', '\n', '*', '?', '[']);
                    let is_alone = source.trim_matches(['"', '$', '{', '}']) == name;
                    if (!is_quoted && is_split) || (is_glob && !is_alone) {
                        return Err("a variable that could become other words");
                    }
                    word.is_glob |= is_glob;
                    word.text.push_str(value);
                }
            }
        }
        Ok(word)
    }

    fn value(&self, name: &str) -> Result<&str, Obstacle> {
        let item = self.item.filter(|(own, _)| *own == name).map(|(_, item)| item.text.as_str());
        let known =
            || self.variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str());
        item.or_else(known).ok_or("a variable whose value is unknown")
    }
}
