//! Who may call a skill, and what the model then receives.

use std::ops::Range;

use super::related;
use crate::activate::{Rendered, Request};
use crate::host::claude_code::{inline, words};
use crate::host::common::reasons;
use crate::{Caller, Document, Reason, Rule};

pub(super) fn permit(request: &Request) -> Result<(), Reason> {
    let (name, fields) = (&request.skill.name, &request.document.fields);
    match request.call.caller {
        Caller::User if fields.model_only => Err(reasons::model_only(name)),
        Caller::Model | Caller::Skill(_) if fields.user_only => Err(reasons::user_only(name)),
        _ => Ok(()),
    }
}

pub(super) fn render(request: &Request) -> Rendered {
    let (skill, body) = (request.skill, request.document.body());
    let dir = skill.path.parent().unwrap_or(&skill.path);
    let mut text = format!(
        "<skill-context name=\"{}\">\nBase directory for this skill: {}\n\n{}",
        skill.name,
        dir.display(),
        related::paragraph(dir)
    );
    let (arguments, mut left_out) = (request.call.arguments.trim(), unapplied(request));
    let (filled, has_placeholder) = fill(body, arguments);
    let is_by_user = request.call.caller == Caller::User;
    text.push_str(if is_by_user { &filled } else { body });
    let body_len = text.len();
    if is_by_user && !has_placeholder && !arguments.is_empty() {
        text.push_str("\n\nARGUMENTS: ");
        text.push_str(arguments);
    } else if !is_by_user && (has_placeholder || !arguments.is_empty()) {
        let message = "the model's call takes no arguments, and placeholders stay as written";
        left_out.push(Reason::new(Rule::NotApplied, message, "say in words what to work on"));
    }
    text.push_str("\n</skill-context>");
    let mut rendered = Rendered { body_len, left_out, ..Rendered::plain(text) };
    rendered.effects.allowed_tools.clone_from(&request.document.fields.allowed_tools);
    rendered
}

/// What the skill asks for that Copilot does not know.
fn unapplied(request: &Request) -> Vec<Reason> {
    let body = request.document.body();
    let mut left_out: Vec<Reason> =
        reasons::ignored_keys(request.document).map(reasons::ignored_field).collect();
    if !inline::find(body).is_empty() {
        let hint = "tell the model to run them";
        left_out.push(Reason::new(Rule::NotApplied, "inline commands are not run", hint));
    }
    if body.contains("${CLAUDE_") {
        let hint = "give paths relative to the skill's folder";
        left_out.push(Reason::new(Rule::NotApplied, "`${CLAUDE_…}` variables stay as written", hint));
    }
    left_out
}

/// Each `$0`, `$1`… of a body, with its number.
pub(super) fn numbered_in(document: &Document) -> Vec<(Range<usize>, usize)> {
    let body = document.body();
    let at_sign = |at: usize| {
        let digits = body[at + 1..].split(|next: char| !next.is_ascii_digit()).next()?;
        let number = digits.parse().ok().filter(|_| !body[..at].ends_with('\\'))?;
        Some((document.in_text(at..at + 1 + digits.len()), number))
    };
    memchr::memchr_iter(b'$', body.as_bytes()).filter_map(at_sign).collect()
}

/// `body` with its placeholders replaced, and whether it has any.
fn fill(body: &str, arguments: &str) -> (String, bool) {
    let words = words::split(arguments, |_, _| true);
    let (mut filled, mut rest, mut has_placeholder) = (String::new(), body, false);
    while let Some((before, after)) = rest.split_once('$') {
        filled.push_str(before);
        rest = after;
        if before.ends_with('\\') {
            filled.pop();
            filled.push('$');
        } else if let Some((value, following)) = placeholder(after, arguments, &words) {
            filled.push_str(value);
            (rest, has_placeholder) = (following, true);
        } else {
            filled.push('$');
        }
    }
    (filled + rest, has_placeholder)
}

/// The value of the placeholder that starts `text`, after its `$`, and what follows it.
fn placeholder<'a>(text: &'a str, arguments: &'a str, words: &'a [String]) -> Option<(&'a str, &'a str)> {
    let word = |text: &'a str| {
        let rest = text.trim_start_matches(|next: char| next.is_ascii_digit());
        let index: usize = text[..text.len() - rest.len()].parse().ok()?;
        Some((words.get(index).map_or("", String::as_str), rest))
    };
    let indexed = text.strip_prefix("ARGUMENTS[").and_then(word);
    let whole = text
        .strip_prefix("ARGUMENTS")
        .filter(|rest| !rest.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_'));
    indexed
        .and_then(|(value, rest)| Some((value, rest.strip_prefix(']')?)))
        .or(whole.map(|rest| (arguments, rest)))
        .or_else(|| word(text))
}
