use std::ops::Range;

use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::language::is_among;
use crate::markdown::context;
use crate::subject::{Subject, View};
use crate::words::they;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code runs an inline command wherever it stands, also in a fenced block that only shows \
        the syntax. If the command fails or needs approval, the skill does not load at all.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nSkills can run commands:\n\n```markdown\n!`touch notes.txt`\n```\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nSkills can run commands:\n\n```markdown\n! `touch notes.txt`\n```\n",
    }),
    ..Lint::new("example-runs", "An inline command in an example will be run.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let text = subject.text();
    // A bare or `text` fence is how authors frame a command's output; one for Markdown shows the syntax.
    let is_example = |span: &Range<usize>| {
        let block = subject
            .outline()
            .code_at(span.start)
            .filter(|code| code.is_block && code.span.start < span.start);
        block.is_some_and(|block| {
            let before = text[..block.span.start].trim_end();
            let lead = before[context(before, before.len())].to_lowercase();
            is_among("markdown md mdx yaml", block.opening(text).trim().trim_start_matches(['`', '~']))
                || ["example", "exemplo", "e.g.", "syntax", "like this"]
                    .iter()
                    .any(|sign| lead.contains(sign))
        })
    };
    let first_in = |view: &View| view.library.inline_commands(&subject.meant).into_iter().find(is_example);
    let Some(span) = subject.views.iter().filter(|view| view.is_reader()).find_map(first_in) else {
        return Vec::new();
    };
    let hosts = subject.hosts_where(|view| first_in(view).is_some());
    let message = format!(
        "{} this command when the skill is loaded, although it stands in an example",
        they(&hosts, "run")
    );
    vec![
        subject
            .finding(
                Severity::Warning,
                span,
                message,
                "put a space after the `!`, or move the example into a bundled file",
            )
            .on(hosts),
    ]
}
