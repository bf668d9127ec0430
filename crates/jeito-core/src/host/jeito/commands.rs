//! Inline commands under Jeito's rules: never from an example, and with arguments as data.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::Document;
use crate::host::claude_code::inline::{self, Inline};

/// The commands that the author means to be run, and those that are only shown as examples.
pub(super) fn find(body: &str) -> (Vec<Inline>, Vec<Inline>) {
    if inline::find(body).is_empty() {
        return (Vec::new(), Vec::new());
    }
    let examples = examples(body);
    let (mut meant, mut shown, mut from) = (Vec::new(), Vec::new(), 0);
    // Each stretch is searched by itself, so that no command begins in an example and ends outside it.
    let search = |span: Range<usize>, found: &mut Vec<Inline>| {
        let shift = |inner: Range<usize>| inner.start + span.start..inner.end + span.start;
        let is_attached = |inline: &Inline| {
            inline.whole.start == 0 && !body[..span.start].chars().next_back().is_none_or(char::is_whitespace)
        };
        let inlines = inline::find(&body[span.clone()]).into_iter().filter(|inline| !is_attached(inline));
        found.extend(
            inlines.map(|inline| Inline { whole: shift(inline.whole), command: shift(inline.command) }),
        );
    };
    for example in examples {
        search(from..example.start, &mut meant);
        from = example.end;
        search(example, &mut shown);
    }
    search(from..body.len(), &mut meant);
    (meant, shown)
}

/// The places in the text of the inline commands that any host would run, without their delimiters.
pub fn possible_inline_commands(document: &Document) -> Vec<Range<usize>> {
    let all = inline::find(document.body()).into_iter().chain(find(document.body()).0);
    let mut spans: Vec<Range<usize>> = all.map(|inline| document.in_text(inline.command)).collect();
    spans.sort_by_key(|span| (span.start, span.end));
    spans.dedup();
    spans
}

/// Code blocks, code spans and comments: what a reader of the rendered page takes for inert, or never sees.
fn examples(body: &str) -> Vec<Range<usize>> {
    let spans = Parser::new(body).into_offset_iter().filter_map(|(event, span)| {
        let is_example = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => info.trim() != "!",
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => true,
            Event::Code(_) => !body[..span.start].ends_with('!') && !body[span.clone()].starts_with("```!"),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                body[span.clone()].trim_start().starts_with("<!--")
            }
            _ => false,
        };
        is_example.then_some(span)
    });
    let mut spans: Vec<Range<usize>> = spans.chain(fences(body)).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    spans
}

/// Fenced blocks by their lines alone. Markdown sees none directly under a tag such as `<example>`.
fn fences(body: &str) -> Vec<Range<usize>> {
    let (mut spans, mut open, mut next) = (Vec::new(), None::<(usize, &str, bool)>, 0);
    for line in body.split_inclusive('\n') {
        // A fence can open right after a list's marker, and be quoted.
        let is_margin = |character: char| character.is_ascii_digit() || " \t>-*+.)".contains(character);
        let (start, content) = (next, line.trim_start_matches(is_margin).trim_end());
        next += line.len();
        let Some(mark) = content.chars().next().filter(|mark| matches!(mark, '`' | '~')) else { continue };
        let (fence, info) = content.split_at(content.len() - content.trim_start_matches(mark).len());
        match open {
            None if fence.len() >= 3 && !info.contains('`') => {
                open = Some((start, fence, info.trim() != "!"));
            }
            Some((opened, marks, is_example)) if info.is_empty() && fence.starts_with(marks) => {
                spans.extend(is_example.then_some(opened..next));
                open = None;
            }
            _ => {}
        }
    }
    spans.extend(open.filter(|&(_, _, is_example)| is_example).map(|(opened, ..)| opened..body.len()));
    spans
}

/// A command line whose values travel in environment variables, where no shell parses them.
#[derive(Default)]
pub(super) struct Script {
    pub(super) text: String,
    pub(super) variables: Vec<(String, String)>,
    /// The open quotes and `$(`, innermost last.
    open: Vec<char>,
    is_escaped: bool,
    /// Whether an argument with special characters has gone into a variable.
    has_wild_argument: bool,
}

impl Script {
    /// Appends the author's own text.
    pub(super) fn push_code(&mut self, code: &str) {
        for character in code.chars() {
            match (self.open.last(), character) {
                _ if self.is_escaped => self.is_escaped = false,
                (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => _ = self.open.pop(),
                (Some('\''), _) => {}
                (_, '\\') => self.is_escaped = true,
                (Some('"'), '(') if self.text.ends_with('$') => self.open.push('('),
                (Some('"'), _) => {}
                (_, '\'' | '"' | '(') => self.open.push(character),
                _ => {}
            }
            self.text.push(character);
        }
    }

    /// Whether an argument would be parsed after all, by a second shell or an interpreter that is handed code.
    pub(super) fn reparses_argument(&self) -> bool {
        let words: Vec<&str> = self
            .text
            .split(|character: char| character.is_whitespace() || "|;&(`".contains(character))
            .collect();
        let takes_code = |(index, word): (usize, &&str)| match word
            .rsplit('/')
            .next()
            .unwrap_or(word)
            .trim_end_matches(|last: char| last.is_ascii_digit() || last == '.')
        {
            "eval" | "ssh" | "awk" | "sed" | "let" => true,
            "sh" | "bash" | "zsh" | "dash" | "python" | "node" | "perl" | "ruby" | "php" | "pwsh" => words
                [index + 1..]
                .iter()
                .find(|next| !next.is_empty())
                .is_none_or(|next| next.starts_with('-')),
            _ => false,
        };
        self.has_wild_argument
            && (self.text.contains("<<")
                || self.text.contains("((")
                || words.iter().enumerate().any(takes_code))
    }

    /// Appends `whole`, or where no quote is open, each of its `words`.
    pub(super) fn push_data(&mut self, whole: &str, words: &[&str], is_argument: bool) {
        // Such text means itself in every position, and permission rules can see it.
        let is_tame = |text: &str| {
            text.chars().all(|character| character.is_alphanumeric() || "_./:@%+,-".contains(character))
        };
        if words.iter().all(|word| !word.is_empty() && is_tame(word)) && whole == words.join(" ") {
            return self.text.push_str(whole);
        }
        self.has_wild_argument |= is_argument;
        let reference = match self.open.last() {
            Some('"') => self.reference(whole),
            Some('\'') => format!("'\"{}\"'", self.reference(whole)),
            _ => {
                words.iter().map(|word| format!("\"{}\"", self.reference(word))).collect::<Vec<_>>().join(" ")
            }
        };
        self.text.push_str(&reference);
    }

    fn reference(&mut self, value: &str) -> String {
        let name = format!("JEITO_VALUE_{}", self.variables.len());
        let reference = format!("${{{name}}}");
        self.variables.push((name, value.to_owned()));
        reference
    }
}
