//! Splits a line of bash into words and operators. It knows a short list of constructs, and stops at any other.

use super::Obstacle;

pub(super) enum Token<'a> {
    Word(Written<'a>),
    /// `;`, `&&`, `||`, `|` or a newline.
    Separator,
    /// The next word is a file that is read.
    From,
    /// The next word is a file that is written.
    Into,
    /// The next word is the input itself.
    Text,
    /// A redirection that touches no file: `2>&1`, or a here-document.
    Inert,
}

/// A word before its variables are filled in.
pub(super) struct Written<'a> {
    pub(super) source: &'a str,
    /// Whether exactly one space parts it from what stands before.
    pub(super) follows_one_space: bool,
    pub(super) pieces: Vec<Piece<'a>>,
}

pub(super) enum Piece<'a> {
    Bare(char),
    Quoted(&'a str),
    Variable { name: &'a str, is_quoted: bool },
}

struct Lexer<'a> {
    rest: &'a str,
    tokens: Vec<Token<'a>>,
    /// The here-documents that start after the next newline: their last line, and whether tabs may indent it.
    documents: Vec<(&'a str, bool)>,
}

pub(super) fn tokens(line: &str) -> Result<Vec<Token<'_>>, Obstacle> {
    if line.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t')) {
        return Err("a control character");
    }
    let mut lexer = Lexer { rest: line, tokens: Vec::new(), documents: Vec::new() };
    loop {
        let blanks = lexer.take_while(|character| matches!(character, ' ' | '\t'));
        if lexer.rest.is_empty() {
            return if lexer.documents.is_empty() { Ok(lexer.tokens) } else { Err(UNCLOSED_DOCUMENT) };
        }
        // Elsewhere a continued line could join two halves of an operator.
        if blanks.is_empty() || !lexer.eat("\\\n") {
            lexer.token(blanks == " ")?;
        }
    }
}

const UNCLOSED_DOCUMENT: Obstacle = "a here-document without an end";
const UNCLOSED_QUOTE: Obstacle = "an unclosed quote";
const SUBSTITUTION: Obstacle = "command substitution";

fn ends_word(character: char) -> bool {
    " \t\n;&|<>()".contains(character)
}

pub(super) fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'a> Lexer<'a> {
    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.len() - self.rest.trim_start_matches(keep).len());
        taken
    }

    fn take_one(&mut self) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.chars().next().map_or(0, char::len_utf8));
        taken
    }

    fn is_at_word_end(&self) -> bool {
        self.rest.chars().next().is_none_or(ends_word)
    }

    fn token(&mut self, follows_one_space: bool) -> Result<(), Obstacle> {
        if self.rest.starts_with(['0', '1', '2']) && self.rest[1..].starts_with(['<', '>']) {
            self.take_one();
        }
        let token = if self.eat("#") {
            self.take_while(|character| character != '\n');
            return Ok(());
        } else if self.eat("\n") {
            self.skip_documents()?;
            Token::Separator
        } else if self.eat(">&") {
            let is_descriptor = ["1", "2"].iter().any(|number| self.eat(number)) && self.is_at_word_end();
            is_descriptor.then_some(Token::Inert).ok_or("a redirection to an unknown descriptor")?
        } else if ["&>>", "&>", ">>", ">"].iter().any(|operator| self.eat(operator)) {
            Token::Into
        } else if self.eat("<<<") {
            Token::Text
        } else if self.eat("<<") {
            self.open_document()?;
            Token::Inert
        } else if self.eat("<") {
            Token::From
        } else if ["&&", "||", "|&", "|", ";"].iter().any(|operator| self.eat(operator)) {
            Token::Separator
        } else if self.rest.starts_with('&') {
            return Err("a background job");
        } else if self.rest.starts_with(['(', ')']) {
            return Err("parentheses");
        } else {
            Token::Word(self.word(follows_one_space)?)
        };
        self.tokens.push(token);
        Ok(())
    }

    /// Only with its end marker in quotes is a here-document plain text.
    fn open_document(&mut self) -> Result<(), Obstacle> {
        let is_indented = self.eat("-");
        self.take_while(|character| character == ' ');
        let quote = self.take_one();
        let marker = self.take_while(is_name);
        if !matches!(quote, "'" | "\"") || marker.is_empty() || !self.eat(quote) || !self.is_at_word_end() {
            return Err("a here-document whose marker is not a quoted word");
        }
        self.documents.push((marker, is_indented));
        Ok(())
    }

    fn skip_documents(&mut self) -> Result<(), Obstacle> {
        for (marker, is_indented) in std::mem::take(&mut self.documents) {
            loop {
                if self.rest.is_empty() {
                    return Err(UNCLOSED_DOCUMENT);
                }
                let line = self.take_while(|character| character != '\n');
                self.eat("\n");
                if marker == if is_indented { line.trim_start_matches('\t') } else { line } {
                    break;
                }
            }
        }
        Ok(())
    }

    fn word(&mut self, follows_one_space: bool) -> Result<Written<'a>, Obstacle> {
        let (start, mut pieces) = (self.rest, Vec::new());
        while !self.is_at_word_end() {
            match self.take_one() {
                "'" => {
                    pieces.push(Piece::Quoted(self.take_while(|character| character != '\'')));
                    self.eat("'").then_some(()).ok_or(UNCLOSED_QUOTE)?;
                }
                "\"" => self.double_quoted(&mut pieces)?,
                "\\" => pieces.push(self.escaped()?),
                "$" => pieces.push(self.dollar(false)?),
                "`" => return Err(SUBSTITUTION),
                other => pieces.extend(other.chars().map(Piece::Bare)),
            }
        }
        let source = &start[..start.len() - self.rest.len()];
        let names_descriptor = source.ends_with('}') || source.bytes().all(|byte| byte.is_ascii_digit());
        if names_descriptor && self.rest.starts_with(['<', '>']) {
            return Err("a redirection of an unknown descriptor");
        }
        Ok(Written { source, follows_one_space, pieces })
    }

    fn escaped(&mut self) -> Result<Piece<'a>, Obstacle> {
        match self.take_one() {
            "" | "\n" => Err("a line that is continued within a word"),
            character => Ok(Piece::Quoted(character)),
        }
    }

    fn double_quoted(&mut self, pieces: &mut Vec<Piece<'a>>) -> Result<(), Obstacle> {
        loop {
            pieces.push(Piece::Quoted(self.take_while(|character| !"\"\\$`".contains(character))));
            match self.take_one() {
                "\"" => return Ok(()),
                "\\" if self.rest.starts_with(['"', '\\', '$', '`', '\n']) => pieces.push(self.escaped()?),
                "\\" => pieces.push(Piece::Quoted("\\")),
                "$" => pieces.push(self.dollar(true)?),
                "`" => return Err(SUBSTITUTION),
                _ => return Err(UNCLOSED_QUOTE),
            }
        }
    }

    fn dollar(&mut self, is_quoted: bool) -> Result<Piece<'a>, Obstacle> {
        if self.rest.starts_with('(') {
            return Err(SUBSTITUTION);
        }
        if self.is_at_word_end() || (is_quoted && self.rest.starts_with('"')) {
            return Ok(Piece::Quoted("$"));
        }
        // The last exit status is a number, whichever it is.
        if self.eat("?") {
            return Ok(Piece::Quoted("$?"));
        }
        let is_braced = self.eat("{");
        let name = self.take_while(is_name);
        if name.is_empty() || (is_braced && !self.eat("}")) {
            return Err("an expansion other than a plain variable");
        }
        Ok(Piece::Variable { name, is_quoted })
    }
}
