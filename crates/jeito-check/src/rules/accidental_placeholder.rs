use std::ops::Range;

use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::fix::{Change, Fix};
use crate::markdown::context;
use crate::subject::Subject;
use crate::words::they;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "Claude Code, OpenCode and Copilot CLI replace `$1` with an argument, even in a code fence. The \
        file looks right, and the model gets a broken command or price. `\\$1` keeps it, except in OpenCode. In a skill that \
        shows no sign of taking arguments this is advice, as it needs a call with enough words.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nTotal $ARGUMENTS with `awk '{ n += $2 } END { print n }'`.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\n---\nTotal $ARGUMENTS with `awk '{ n += \\$2 } END { print n }'`.\n",
    }),
    ..Lint::new(
        "accidental-placeholder",
        "A `$1` that is not meant as a placeholder will be replaced by an argument.",
        Check::Skill(check),
    )
};

/// A call with more words than these is too rare to warn of.
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

fn check(subject: &Subject) -> Vec<Finding> {
    let (fields, text) = (&subject.meant.fields, subject.text());

    let declares = fields.argument_hint.is_some() || !fields.arguments.is_empty();

    let is_accident = |span: &Range<usize>| {
        let (line, after) = (&text[context(text, span.start)], &text[span.end..]);
        let has_unit = ["/", "-", "–", "+", " each", " per ", " million", " billion", " a month"]
            .iter()
            .any(|unit| after.starts_with(unit) && !after.starts_with("/$"));
        let has_cents = after.strip_prefix(['.', ',']).is_some_and(|rest| rest.starts_with(char::is_numeric));
        let lower = line.to_lowercase();
        if ["cost", "price", "custa", "preço"].iter().any(|word| lower.contains(word)) {
            return true;
        }
        subject.outline().code_at(span.start).map_or(has_unit || has_cents, |code| {
            let is_program = code.is_block && !code.opening(text).contains("markdown");
            code.is_script(text)
                || ["sed ", "WHERE", "VALUES", "replace("].iter().any(|sign| line.contains(sign))
                || (!declares && is_program && subject.skill.dir().is_some())
        })
    };
    let accidents = subject.numbered_placeholders().filter_map(|(host, mut found)| {
        found.retain(|(span, position)| *position < ORDINALS.len() && is_accident(span));
        (!found.is_empty()).then_some((host, found))
    });
    let (hosts, accidents): (Vec<Host>, Vec<_>) = accidents.unzip();
    let Some(found) = accidents.first() else { return Vec::new() };
    let ((first, position), written) = (&found[0], &text[found[0].0.clone()]);
    let argument = if accidents.iter().all(|other| other[0] == found[0]) {
        format!("the {} argument", ORDINALS[*position])
    } else {
        "an argument".to_owned()
    };
    let others = if found.len() > 1 {
        format!(", and likewise in {} more places", found.len() - 1)
    } else {
        String::new()
    };
    let message = format!("{} `{written}` with {argument} of a call{others}", they(&hosts, "replace"));
    let severity = if declares || subject.meant.body().contains("$ARGUMENTS") {
        Severity::Warning
    } else {
        Severity::Advice
    };
    // Other agents would show the backslash.
    let fix = Fix::safe(Change::Edits(
        found.iter().map(|(span, _)| (span.start..span.start, "\\".to_owned())).collect(),
    ))
    .unsafe_if(true);
    vec![
        subject
            .finding(
                severity,
                first.clone(),
                message,
                format!("write `\\{written}`, or move the code into a script"),
            )
            .on(hosts)
            .with_fix(Some(fix)),
    ]
}
