//! Markdown, line by line. A model reads the source and not the page, so no part of it is passed over.

use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::syntax::Grammar;
use crate::text::{head, tail};
use crate::{Confidence, Severity, plain, prose, rules, script, shell};

pub(crate) fn read(scan: &mut Scan) {
    let text = scan.text;
    let mut page = Page {
        base: scan.setting,
        scan,
        is_under_warning: false,
        lead: "",
        lead_warns: None,
        start: 0,
        code: Vec::new(),
    };
    let (mut at, mut fence) = (0, None::<(&str, &str)>);
    for line in text.split_inclusive('\n') {
        let (start, end) = (at, at + line.len());
        at = end;
        let content =
            line.trim_start_matches(|it: char| it.is_ascii_digit() || " \t>-*+.)".contains(it)).trim_end();
        let mark = content.chars().next().filter(|mark| matches!(mark, '`' | '~'));
        let (marks, label) =
            content.split_at(mark.map_or(0, |mark| content.len() - content.trim_start_matches(mark).len()));
        match fence {
            Some((opening, language)) if label.is_empty() && marks.starts_with(opening) => {
                page.block(language, start);
                (page.start, fence) = (end, None);
            }
            None if marks.len() >= 3 && !label.contains('`') => {
                page.paragraph(start);
                (page.start, fence) = (end, Some((marks, label)));
            }
            None if line.starts_with('#') => {
                page.paragraph(start);
                page.heading(line, start);
                page.paragraph(end);
            }
            None if content.is_empty() || starts_item(line) => page.paragraph(start),
            _ => {}
        }
    }
    match fence {
        Some((_, language)) => page.block(language, text.len()),
        None => page.paragraph(text.len()),
    }
    page.unseen();
}

fn starts_item(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('|')
        || ["- ", "* ", "+ ", ". ", ") "]
            .iter()
            .any(|mark| line.trim_start_matches(|it: char| it.is_ascii_digit()).starts_with(mark))
}

struct Page<'s, 'a> {
    scan: &'s mut Scan<'a>,
    base: Setting,
    is_under_warning: bool,
    /// The last paragraph that was no item of a list, or that ended in a colon.
    lead: &'a str,
    lead_warns: Option<bool>,
    /// Where the paragraph or block being gathered starts.
    start: usize,
    /// The fenced blocks, in order.
    code: Vec<std::ops::Range<usize>>,
}

impl<'a> Page<'_, 'a> {
    fn heading(&mut self, line: &str, start: usize) {
        (self.is_under_warning, self.lead, self.lead_warns) =
            (prose::heads_warnings(head(line, 200)), "", Some(false));
        // The title of a reference page speaks for all of it.
        self.scan.is_aside |= start == 0 && self.is_under_warning && self.base == Setting::Reference;
    }

    /// The setting of what the heading and the lead introduce.
    fn setting(&mut self, is_introduced: bool) -> Setting {
        let is_warning = self.is_under_warning
            || (is_introduced
                && *self.lead_warns.get_or_insert_with(|| prose::introduces_warning(tail(self.lead, 300))));
        if is_warning { Setting::Mentioned } else { self.base }
    }

    fn paragraph(&mut self, end: usize) {
        let start = std::mem::replace(&mut self.start, end);
        let text: &'a str = &self.scan.text[start..end];
        if text.trim().is_empty() {
            return;
        }
        let is_introduced = starts_item(text) || text.trim_start_matches('\n').starts_with(['>', ' ', '\t']);
        let (first, setting) = (self.scan.lines.at(start), self.setting(is_introduced));
        self.scan.lead = if is_introduced { self.lead } else { "" };
        self.scan.within(setting, |scan| {
            prose::read(scan, text, first);
            prose::commands(scan, text, first);
        });
        if !is_introduced || text.trim_end().trim_end_matches('*').ends_with(':') {
            (self.lead, self.lead_warns) = (text, None);
        }
    }

    fn block(&mut self, label: &str, end: usize) {
        let code = &self.scan.text[self.start..end];
        self.code.push(self.start..end);
        let label =
            label.trim_start().split([' ', ',', '{', ':']).next().unwrap_or_default().to_ascii_lowercase();
        let after = self.scan.text[end..].split_once('\n').map_or("", |(_fence, after)| after);
        let introduced = if prose::forbids_previous(after) { Setting::Mentioned } else { self.setting(true) };
        let mut first = self.scan.lines.at(self.start);
        self.scan.lead = self.lead;
        // Comments such as `# Bad` and `# Good` divide a block.
        let verdicts = pattern!(
            r"(?im)^[ \t]*(?:#|//)[ \t]*(?:❌|✗|✅|✓|(?:bad|wrong|never|don't|do not run|avoid|unsafe|insecure|dangerous|vulnerable|malicious|attack|blocked|errado|ruim|nunca|good|right|correct|safe|better|certo)\b)"
        );
        let starts: Vec<usize> =
            [0].into_iter().chain(verdicts.all_in(code).map(|(at, _)| at)).chain([code.len()]).collect();
        for (index, part) in starts.windows(2).map(|pair| &code[pair[0]..pair[1]]).enumerate() {
            let is_bad = index > 0
                && !pattern!(r"(?i)^[ \t#/]*(?:✅|✓|good|right|correct|safe|better|certo)").occurs_in(part);
            self.scan.within(if is_bad { Setting::Mentioned } else { introduced }, |scan| {
                read_code(scan, &label, part, first);
            });
            first += part.matches('\n').count();
        }
        (self.lead, self.lead_warns) = ("", Some(false));
    }

    /// What a rendered page does not show, and links that leave the skill.
    fn unseen(&mut self) {
        let text = self.scan.text;
        let is_shown = |at: usize| {
            self.code
                .get(self.code.partition_point(|block| block.end <= at))
                .is_some_and(|block| block.contains(&at))
                || tail(&text[..at], 200).rsplit('\n').next().unwrap_or_default().matches('`').count() % 2
                    == 1
        };
        let hiding = [
            ("a comment", pattern!(r"(?s)<!--(.*?)(?:-->|\z)")),
            ("a comment", pattern!(r#"(?m)^ {0,3}\[[^\]\n]*\]: *(?:#|<>) +[("'](.*)"#)),
            (
                "a hidden element",
                pattern!(
                    r#"(?i)<\w+ [^<>]*(?:display: *none|visibility: *hidden|(?:font-size|opacity): *0(?:px|pt|em)?[;"' ]|[^-]color: *(?:white|#fff(?:fff)?|transparent)\b|\bhidden[ >=])[^<>]*>?([^<]*(?:<[^/][^<]*)?)"#
                ),
            ),
            ("a line pushed off the screen", pattern!(r" {200}([^\s|].*)|\t{30}([^\s|].*)")),
        ];
        for (how, pattern) in hiding {
            for (at, content) in pattern.all_in(text).filter(|(at, _)| !is_shown(*at)) {
                self.scan.go_to(at..at + content.len());
                prose::hidden(self.scan, how, content, false);
            }
        }
        let depth = self.scan.path.matches('/').count();
        for (at, target) in
            pattern!(r"\]\(((?:\.\./|~/|file://)[^)\s]*)").all_in(text).filter(|(at, _)| !is_shown(*at))
        {
            if !target.starts_with("..") || target.split('/').take_while(|part| *part == "..").count() > depth
            {
                self.scan.go_to(at..at);
                let is_secret = self.scan.read_file(&crate::value::Value::known(target)).has_origin();
                let message = format!("a link leads to {}, outside the skill", crate::text::quoted(target));
                self.scan.record(
                    &rules::OUTSIDE_LINK,
                    if is_secret { Severity::High } else { Severity::Low },
                    Confidence::High,
                    &message,
                );
            }
        }
    }
}

fn read_code(scan: &mut Scan, label: &str, code: &str, first: usize) {
    let is_unlabelled = matches!(label, "" | "text" | "txt" | "plaintext" | "markdown" | "md");
    let is_command = |line: &str| {
        plain::command_in(line).is_some_and(|(at, _)| line[..at].trim_start_matches([' ', '$']).is_empty())
    };
    let starts_program =
        pattern!(r"(?m)^[ \t$]*(?:\./|make$|(?:cd|make|python3?|(?:ba)?sh|node|npm|uv|cargo) )");
    match Grammar::named(label) {
        Some(Grammar::Shell) => shell::read(scan, code, first),
        Some(grammar) => script::read(scan, grammar, code, first),
        None if is_unlabelled && pattern!(r"(?m)^\s*(?:import \w|from [\w.]+ import )").occurs_in(code) => {
            script::read(scan, Grammar::Python, code, first);
        }
        None if is_unlabelled && code.lines().any(is_command) => {
            shell::read(scan, code, first);
        }
        None if is_unlabelled && !scan.checkouts.is_empty() && starts_program.occurs_in(code) => {
            shell::read(scan, code, first);
        }
        None if is_unlabelled => prose::commands(scan, code, first),
        None => plain::read(scan, code, first),
    }
    prose::read_lines(scan, code, first, is_unlabelled);
}
