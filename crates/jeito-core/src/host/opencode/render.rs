//! What the model receives: the body as it is from the `skill` tool, and as a template from the user.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::settings::Settings;
use crate::activate::{Rendered, Request};
use crate::discover::walk::SKILL_FILE;
use crate::host::common::reasons;
use crate::parse::trim;
use crate::reason::line_of;
use crate::{Caller, Document, InlineCommand, Reason, Rule};

const LISTED_FILES: usize = 10;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)\[Image\s+[0-9]+\]|"[^"]*"|'[^']*'|[^\s"']+"#));
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$([0-9]+)"));
static REPLACEMENT_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$[$&`']"));
static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern("!`([^`]+)`"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(super) fn render(request: &Request, settings: &Settings) -> Rendered {
    let dir = request.skill.dir().unwrap_or(&request.skill.path);
    let mut rendered = if request.call.caller == Caller::User {
        as_command(request, dir)
    } else {
        as_tool(request, dir, settings)
    };
    rendered.left_out.extend(reasons::ignored_keys(request.document).map(reasons::ignored_field));
    rendered
}

fn base_directory(dir: &Path, example: &str) -> String {
    format!(
        "Base directory for this skill: {}\n\
         Relative paths in this skill (e.g., scripts/, {example}/) are relative to this base directory.",
        dir.display()
    )
}

fn as_tool(request: &Request, dir: &Path, settings: &Settings) -> Rendered {
    let (name, body) = (&request.skill.name, trim(request.document.body()));
    let bundled =
        request.skill.bundle().into_iter().flat_map(|bundle| bundle.files).map(|file| dir.join(file.path));
    let files: Vec<String> = bundled
        .filter(|file| !file.ends_with(SKILL_FILE) && !file.is_symlink())
        .take(LISTED_FILES)
        .map(|file| format!("<file>{}</file>", file.display()))
        .collect();
    let text = format!(
        "<skill_content name=\"{name}\">\n# Skill: {name}\n\n{body}\n\n{}\nNote: file list is sampled.\n\n\
         <skill_files>\n{}\n</skill_files>\n</skill_content>",
        base_directory(dir, "reference"),
        files.join("\n")
    );
    let mut rendered = within_output_limits(text, settings);
    if body.contains("$ARGUMENTS") || COMMAND.is_match(body) {
        let message = "placeholders and inline commands stay as written when the model calls the skill";
        rendered.left_out.push(Reason::new(Rule::NotApplied, message, format!("call it as `/{name}`")));
    }
    rendered
}

/// The skill is a tool's output like any other, and is cut to whole lines.
fn within_output_limits(text: String, settings: &Settings) -> Rendered {
    let (max_lines, max_bytes) = settings.output_limits();
    let lines = text.split('\n').count();
    if lines <= max_lines && text.len() <= max_bytes {
        return Rendered::plain(text);
    }
    let line_ends = text.match_indices('\n').map(|(at, _)| at).take(max_lines);
    let (kept, end) = (1..).zip(line_ends).take_while(|&(_, end)| end <= max_bytes).last().unwrap_or((0, 0));
    let (lost, limit, unit) = if kept == max_lines {
        (lines - kept, max_lines, "lines")
    } else {
        (text.len() - end, max_bytes, "bytes")
    };
    let message = format!("the last {lost} {unit} are cut off, past the limit of {limit} on a tool's output");
    Rendered {
        left_out: vec![Reason::new(Rule::NotApplied, message, "move most of the text into files beside it")],
        ..Rendered::plain(format!("{}\n\n...{lost} {unit} truncated...", &text[..end]))
    }
}

fn as_command(request: &Request, dir: &Path) -> Rendered {
    let (document, arguments) = (request.document, request.call.arguments);
    let template = format!("{}\n\n{}", document.body(), base_directory(dir, "references"));
    let mut text = fill_all(&fill_numbered(&template, arguments), arguments);
    let body_len = trim(&text).len();
    if !NUMBERED.is_match(&template) && !template.contains("$ARGUMENTS") {
        text = format!("{text}\n\n{arguments}");
    }
    let text = trim(&text).to_owned();
    // Commands are looked for after the arguments are in, so those are shell code.
    let first_line = line_of(&document.text, document.body_start);
    let mut lines = COMMAND.find_iter(document.body()).scan((0, first_line), |(counted, line), written| {
        *line += document.body()[*counted..written.start()].matches('\n').count();
        *counted = written.start();
        Some(*line)
    });
    let commands = COMMAND.captures_iter(&text).map(|found| InlineCommand {
        command: found[1].to_owned(),
        variables: Vec::new(),
        span: found.get_match().range(),
        line: lines.next().unwrap_or(first_line),
    });
    Rendered { body_len, commands: commands.collect(), ..Rendered::plain(text) }
}

/// Each `$1`, `$2`… of a body, with the position of its word. `$0` is taken for the first.
pub(super) fn numbered_in(document: &Document) -> Vec<(Range<usize>, usize)> {
    let of_match = |found: regex::Match| {
        Some((document.in_text(found.range()), found.as_str()[1..].parse::<usize>().ok()?.saturating_sub(1)))
    };
    NUMBERED.find_iter(document.body()).filter_map(of_match).collect()
}

/// `$1` is the first word, and the highest number takes all the words from its own on.
fn fill_numbered(template: &str, arguments: &str) -> String {
    let words: Vec<&str> = WORD
        .find_iter(arguments)
        .map(|word| word.as_str())
        .map(|word| if word.starts_with(['"', '\'']) { &word[1..word.len() - 1] } else { word })
        .collect();
    let number = |found: &Captures| found[1].parse().unwrap_or(usize::MAX);
    let highest = NUMBERED.captures_iter(template).map(|found| number(&found)).max().unwrap_or(0);
    let filled = NUMBERED.replace_all(template, |found: &Captures| match number(found) {
        // `$0` is index -1 in JavaScript: the last word to `slice`, and otherwise no element.
        0 if highest == 0 => words.last().copied().unwrap_or_default().to_owned(),
        0 => "undefined".to_owned(),
        position if position > words.len() => String::new(),
        position if position == highest => words[position - 1..].join(" "),
        position => words[position - 1].to_owned(),
    });
    filled.into_owned()
}

/// Replaces `$ARGUMENTS` as JavaScript's `replaceAll` does, to which `$$` and the like are marks.
fn fill_all(template: &str, arguments: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for (at, placeholder) in template.match_indices("$ARGUMENTS") {
        text.push_str(&template[copied..at]);
        copied = at + placeholder.len();
        text.push_str(&REPLACEMENT_MARK.replace_all(arguments, |mark: &Captures| match &mark[0] {
            "$$" => "$",
            "$&" => placeholder,
            "$`" => &template[..at],
            _ => &template[copied..],
        }));
    }
    text + &template[copied..]
}
