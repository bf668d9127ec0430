//! A turn on the console: the reply on stdout, and the steps and questions on stderr.

use std::io::{self, Write};

use jeito_agent::{Event, Frontend, Question};
use jeito_core::Verdict;

use crate::output::Output;
use crate::output::text::{clip, grouped, one_line};

pub(crate) struct Console<'a> {
    output: &'a mut Output,
    /// For each subagent under way, whether its reply is the turn's.
    subagents: Vec<bool>,
    /// What has been printed of the reply under way.
    printed: String,
    /// After a retry, how much of `printed` the new reply has repeated.
    repeated: Option<usize>,
    error: Option<io::Error>,
}

impl<'a> Console<'a> {
    pub(crate) fn new(output: &'a mut Output) -> Self {
        Self { output, subagents: Vec::new(), printed: String::new(), repeated: None, error: None }
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.end_reply()?;
        self.error.map_or(Ok(()), Err)
    }

    fn end_reply(&mut self) -> io::Result<()> {
        self.repeated = None;
        let printed = std::mem::take(&mut self.printed);
        if printed.is_empty() || printed.ends_with('\n') { Ok(()) } else { self.output.stream("\n") }
    }

    /// What was printed cannot be taken back, so a retried reply goes on from there if it can.
    fn print(&mut self, text: &str) -> io::Result<()> {
        let mut text = text.to_owned();
        if let Some(repeated) = self.repeated.take() {
            let rest = &self.printed[repeated..];
            if rest.starts_with(&text) {
                self.repeated = Some(repeated + text.len());
                return Ok(());
            } else if text.starts_with(rest) {
                text.drain(..rest.len());
            } else {
                text.insert_str(0, &self.printed[..repeated]);
                self.end_reply()?;
                self.output.fact("retry", "the text above broke off, and the reply starts again")?;
            }
        }
        self.printed.push_str(&text);
        self.output.stream(&text)
    }

    fn step(&mut self, label: &str, text: &str) -> io::Result<()> {
        self.end_reply()?;
        let text = self.output.brief(text);
        self.output.fact(&format!("{}{label}", "  ".repeat(self.subagents.len())), &text)
    }

    fn show(&mut self, event: Event) -> io::Result<()> {
        if self.output.is_json {
            self.output.json(&event)?;
            return self.output.stdout.flush();
        }
        match event {
            Event::Text { text } if self.subagents.iter().all(|&is_answer| is_answer) => self.print(text),
            Event::Request { .. } => self.end_reply(),
            Event::Retry { cause, seconds } => {
                self.repeated = Some(0);
                if self.printed.is_empty() {
                    self.step("retry", &format!("in {seconds:.1} s: {cause}"))
                } else {
                    Ok(())
                }
            }
            Event::Skill { name, tokens, .. } => {
                self.step("skill", &format!("{name}, an estimated {} tokens", grouped(tokens)))
            }
            Event::Tool { name: "Skill" | "Agent", is_approved: true, .. } => Ok(()),
            Event::Tool { name, subject, decision, is_approved, .. } => {
                self.step(name, &clip(&one_line(subject), 200))?;
                match decision.verdict {
                    _ if is_approved => Ok(()),
                    Verdict::Ask => self.step(
                        "  not approved",
                        &format!("{}; {}", decision.message, remedy(name, subject, &decision.rule)),
                    ),
                    _ => self.step("  refused", &format!("{}: {}", decision.rule, decision.message)),
                }
            }
            Event::Result { name: "Skill" | "Agent", text, is_error: true }
                if !text.starts_with("the call ") =>
            {
                self.step("failed", text)
            }
            Event::SubagentStart { name, is_answer } => {
                self.step("subagent", name)?;
                self.subagents.push(is_answer);
                Ok(())
            }
            Event::SubagentEnd { .. } => {
                self.subagents.pop();
                Ok(())
            }
            Event::Compacted => self.step("compacted", "older tool results were dropped to make room"),
            Event::Warning(reason) => self.end_reply().and_then(|()| self.output.warning(None, reason)),
            _ => Ok(()),
        }
    }
}

/// How to let such a call run unattended.
fn remedy(tool: &str, subject: &str, rule: &str) -> String {
    match (rule, tool) {
        ("no-rule", "Edit" | "Write") => format!(
            "pre-approve it with --allow 'Edit({})'",
            subject.strip_prefix('/').map_or(subject.to_owned(), |path| format!("//{path}"))
        ),
        ("no-rule", _) => format!("pre-approve it with --allow '{tool}(PATTERN)'"),
        ("not-understood", _) => "only --allow Bash pre-approves it".to_owned(),
        ("read-outside" | "env-file", _) => "pre-approve it with --read PATH".to_owned(),
        _ => "only an answer on a terminal approves it".to_owned(),
    }
}

impl Frontend for Console<'_> {
    fn event(&mut self, event: Event) {
        if let Err(error) = self.show(event) {
            self.error.get_or_insert(error);
        }
    }

    fn approve(&mut self, question: Question) -> bool {
        self.end_reply().is_ok() && ask(self.output, question)
    }

    fn has_left(&self) -> bool {
        self.error.is_some()
    }
}

/// Shows all of a call, and asks. Without a terminal the answer is no.
pub(crate) fn ask(output: &mut Output, question: Question) -> bool {
    let fields = question
        .input
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| **value != serde_json::json!({}));
    let lines = fields.flat_map(|(name, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let label = |at| if at == 0 { one_line(name).into_owned() } else { String::new() };
        text.split('\n')
            .enumerate()
            .map(|(at, line)| format!("  {:>10} | {}\n", label(at), one_line(line)))
            .collect::<Vec<_>>()
    });
    let text = format!(
        "{} needs approval: {}\n{}Allow it?",
        question.tool,
        output.brief(&question.decision.message),
        lines.collect::<String>()
    );
    matches!(output.confirm(&text), Ok(Some(true)))
}
