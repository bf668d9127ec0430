//! The text that Claude Code injects: arguments and variables first, then commands found in the result.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::models::Model;
use super::placeholders::{self, Placeholder, Variables};
use super::settings::Settings;
use super::{calls, inline, words};
use crate::activate::{Rendered, Request};
use crate::parse::{is_space, trim};
use crate::reason::line_of;
use crate::{Caller, Effort, Environment, InlineCommand, Reason, Rule, Scope, Value};

pub(super) fn render(
    request: &Request,
    environment: &Environment,
    settings: &Settings,
    session_model: &Model,
) -> Rendered {
    let (skill, fields) = (request.skill, &request.document.fields);
    let is_by_user = request.call.caller == Caller::User;
    let switches_model = is_by_user || fields.fork;
    let model = fields.model.as_ref().map(|name| Model::named(name, settings));
    let is_numeric = matches!(request.document.frontmatter.get("effort"), Some(Value::Number(_)));
    let effort = model
        .as_ref()
        .unwrap_or(session_model)
        .effort(fields.effort.or(is_numeric.then_some(Effort::High)), settings);
    let dir = skill.dir().map(|dir| as_given(dir, skill.scope, environment));
    let variables = Variables::new(request, dir.as_deref(), environment, effort);

    let mut left_out = Vec::new();
    let mut effects = calls::effects(request, settings, &variables, &mut left_out);
    if !switches_model && effects.model.take().is_some() {
        let message = "Claude Code ignores `model` when the model calls the skill";
        left_out.push(Reason::new(Rule::NotApplied, message, "add `context: fork` to run it on that model"));
    }

    let head = calls::base_directory_line(dir.as_deref());
    let arguments = if is_by_user { trim(request.call.arguments) } else { request.call.arguments };
    let mut text = substitute(
        &without_sentinels(&(head.clone() + request.document.body())),
        &without_sentinels(arguments),
        &fields.arguments,
        &variables,
    );

    let found = inline::find(&text);
    let mut commands = Vec::new();
    if !found.is_empty() && settings.is_on("disableSkillShellExecution") && skill.scope != Scope::Enterprise {
        for inline in found.into_iter().rev() {
            text.replace_range(inline.whole, "[shell command execution disabled by policy]");
        }
        left_out.push(calls::shell_disabled());
    } else {
        let (mut line, mut counted) =
            (line_of(&request.document.text, request.document.body_start), head.len().min(text.len()));
        for inline in found {
            line += text.get(counted..inline.whole.start).map_or(0, |between| between.matches('\n').count());
            counted = inline.whole.start;
            commands.push(InlineCommand {
                command: text[inline.command].to_owned(),
                variables: Vec::new(),
                span: inline.whole,
                line,
            });
        }
    }
    // A note on the scoped namesakes follows as a block of its own, and a newline joins the two.
    if request
        .library
        .iter()
        .any(|other| other.overrides.as_deref() == Some(&skill.name) && other.standing.is_offered())
    {
        text.push('\n');
    }
    Rendered { body_len: text.len(), text, effects, commands, left_out }
}

/// A skill from an added folder is reported under that folder's path as it was given, relative or not.
fn as_given(dir: &Path, scope: Scope, environment: &Environment) -> PathBuf {
    let mut added = environment.added_dirs.iter().filter(|_| scope == Scope::Added);
    let given = added.find_map(|added| {
        Some(added.join(
            dir.strip_prefix(environment.resolve(added)).ok().filter(|rest| rest.starts_with(".claude"))?,
        ))
    });
    given.map_or_else(
        || dir.to_owned(),
        |path| path.components().filter(|part| part.as_os_str() != ".").collect(),
    )
}

/// Claude Code marks substituted text with these two non-characters, so it first removes any real ones.
fn without_sentinels(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn substitute(body: &str, arguments: &str, names: &[String], variables: &Variables) -> String {
    let words = words::split(arguments, |_, _| true);
    let mut written = inline::find(body).into_iter().map(|inline| inline.whole.start).peekable();
    // Where the commands that the author wrote start in the result.
    let mut starts = Vec::new();
    let mut copy = |text: &mut String, part: Range<usize>| {
        while let Some(start) = written.next_if(|&start| start < part.end) {
            starts.push(text.len() + start.saturating_sub(part.start));
        }
        text.push_str(&body[part]);
    };
    let (mut text, mut copied, mut has_filled) = (String::with_capacity(body.len()), 0, false);
    for (span, placeholder) in placeholders::find(body, names) {
        let word = |position: usize| words.get(position).map(String::as_str);
        let (value, is_argument) = match placeholder {
            Placeholder::Escape => (Some(""), false),
            Placeholder::Variable(name) => (variables.get(name), false),
            Placeholder::All => (Some(arguments), true),
            Placeholder::Indexed(position) | Placeholder::Numbered(position) => (word(position), true),
            Placeholder::Named(position) => (Some(word(position).unwrap_or_default()), true),
        };
        let Some(value) = value else { continue };
        copy(&mut text, copied..span.start);
        text.push_str(&if is_argument { variables.expand(&defuse(value)) } else { value.to_owned() });
        (copied, has_filled) = (span.end, has_filled || is_argument);
    }
    copy(&mut text, copied..body.len());
    if !has_filled && !arguments.is_empty() {
        text.push_str("\n\nARGUMENTS: ");
        text.push_str(&variables.expand(&defuse(arguments)));
    }
    break_new_commands(&text, &starts)
}

/// Keeps an argument from holding an inline command.
fn defuse(value: &str) -> String {
    let spaced = value.replace("`!", "` !").replace("!`", "! `");
    let mut defused = String::with_capacity(spaced.len());
    for character in spaced.chars() {
        if character == '!' && defused.chars().next_back().is_none_or(is_space) {
            defused.push('\\');
        }
        defused.push(character);
    }
    defused
}

/// Puts a space into the opening of each command that has formed only through substitution.
fn break_new_commands(text: &str, written_starts: &[usize]) -> String {
    let (mut broken, mut copied) = (String::with_capacity(text.len()), 0);
    for inline in inline::find(text)
        .into_iter()
        .filter(|inline| written_starts.binary_search(&inline.whole.start).is_err())
    {
        let gap = inline.whole.start + if text[inline.whole].starts_with('!') { 1 } else { "```".len() };
        broken.push_str(&text[copied..gap]);
        broken.push(' ');
        copied = gap;
    }
    broken + &text[copied..]
}
