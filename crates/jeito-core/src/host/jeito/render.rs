//! The text that Jeito gives the model. There is one pass, so no argument is ever scanned.

use std::borrow::Cow;

use super::commands::{self, Script};
use crate::activate::{Rendered, Request};
use crate::host::claude_code::inline::Inline;
use crate::host::claude_code::models::Model;
use crate::host::claude_code::placeholders::{self, Placeholder, Variables};
use crate::host::claude_code::settings::{Origin, Settings};
use crate::host::claude_code::{calls, permissions, words};
use crate::host::common::reasons;
use crate::reason::line_of;
use crate::{Environment, InlineCommand, Reason, Rule, Scope};

pub(super) fn render(
    request: &Request,
    environment: &Environment,
    settings: &Settings,
    model: &Model,
    is_trusted: impl Fn() -> bool,
) -> Rendered {
    let (skill, fields) = (request.skill, &request.document.fields);
    let variables = Variables::new(
        request,
        skill.dir(),
        environment,
        fields.effort.unwrap_or_else(|| model.effort(None, settings)),
    );
    let mut left_out = Vec::new();
    let mut effects = calls::effects(request, settings, &variables, &mut left_out);
    if let Some(hooks) = &mut effects.hooks {
        hooks.edit_texts(&|text| *text = variables.expand(text));
    }

    let body = with_line_feeds(request.document.body());
    let first_line = line_of(&request.document.text, request.document.body_start);
    let (mut meant, shown) = commands::find(&body);
    if let Some(example) = shown.first() {
        let line = first_line + line_of(&body, example.whole.start) - 1;
        let message =
            format!("the inline command on line {line} stands in an example or a comment, and is not run");
        left_out.push(Reason::new(
            Rule::NotApplied,
            message,
            "move it into the running text if it is meant to run",
        ));
    }
    let has_powers = !effects.allowed_tools.is_empty() || effects.hooks.is_some() || !meant.is_empty();
    if has_powers && !is_trusted() {
        let withheld = [
            (!std::mem::take(&mut effects.allowed_tools).is_empty(), "`allowed-tools`"),
            (effects.hooks.take().is_some(), "hooks"),
            (!std::mem::take(&mut meant).is_empty(), "inline commands"),
        ];
        let withheld: Vec<&str> =
            withheld.into_iter().filter_map(|(is_withheld, what)| is_withheld.then_some(what)).collect();
        left_out.push(reasons::untrusted(&format!("these are not applied: {}", withheld.join(", "))));
    }
    let origin = match skill.scope {
        Scope::Enterprise => Origin::Managed,
        _ if skill.needs_trust() => Origin::Project,
        _ => Origin::User,
    };
    if permissions::are_hooks_off(settings, origin) && effects.hooks.take().is_some() {
        left_out.push(Reason::new(
            Rule::NotApplied,
            "a setting keeps the hooks from running",
            "remove `disableAllHooks`, or ask the administrator",
        ));
    }
    // Whoever forbids inline commands, no other settings file allows them again.
    let is_shell_disabled = settings.all("disableSkillShellExecution").any(|(_, value)| *value == true);
    if is_shell_disabled && skill.scope != Scope::Enterprise && !std::mem::take(&mut meant).is_empty() {
        left_out.push(calls::shell_disabled());
    }

    if !meant.is_empty() && fields.unknown.get("shell").is_some_and(|shell| shell.as_text() != Some("bash")) {
        left_out.push(Reason::new(
            Rule::NotApplied,
            "`shell` is ignored: inline commands are for bash",
            "write them for bash",
        ));
    }

    let (values, typed) = (request.call.values, request.call.arguments.trim());
    let parts = values.iter().map(String::as_str).chain([typed]).filter(|part| !part.is_empty());
    let arguments = &*parts.collect::<Vec<_>>().join(" ");
    // An apostrophe within a word is prose, not the start of a quotation.
    let words =
        words::split(typed, |quote, before| quote == '"' || !before.is_some_and(char::is_alphanumeric));
    let mut filler = Filler {
        arguments,
        words: [values, &words].concat(),
        names: &fields.arguments,
        takes_numbers: takes_numbers(fields),
        variables: &variables,
        has_placed_all: false,
        placed: Vec::new(),
        has_kept_number: false,
        withheld_lines: Vec::new(),
    };
    let (mut text, commands) = filler.fill(calls::base_directory_line(skill.dir()), &body, meant, first_line);
    let body_len = text.len();
    if !arguments.is_empty() && !filler.has_placed_all && (filler.placed.is_empty() || filler.has_kept_number)
    {
        text.push_str("\n\nARGUMENTS: ");
        text.push_str(arguments);
    }
    left_out.extend(filler.left_out());
    Rendered { text, body_len, effects, commands, left_out }
}

/// Whether `$0`, `$1`… are placeholders in this skill, and not prices or fields.
pub(super) fn takes_numbers(fields: &crate::Fields) -> bool {
    fields.argument_hint.is_some() || !fields.arguments.is_empty()
}

pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

struct Filler<'a> {
    arguments: &'a str,
    words: Vec<String>,
    names: &'a [String],
    takes_numbers: bool,
    variables: &'a Variables,
    has_placed_all: bool,
    /// The positions of the words that have found a placeholder.
    placed: Vec<usize>,
    /// Whether a `$1` that has an argument was left as written.
    has_kept_number: bool,
    /// The lines of the commands in which an argument could not stay data.
    withheld_lines: Vec<usize>,
}

enum Piece<'a> {
    Written(&'a str),
    Variable(&'a str),
    /// What the caller gave, whole and as separate words.
    Argument(&'a str, Vec<&'a str>),
}

impl Filler<'_> {
    /// Appends `body` to `text`. Each command stays there as written, and is returned ready to run.
    fn fill(
        &mut self,
        mut text: String,
        body: &str,
        inlines: Vec<Inline>,
        mut line: usize,
    ) -> (String, Vec<InlineCommand>) {
        let (mut commands, mut copied) = (Vec::new(), 0);
        for inline in inlines {
            self.fill_prose(&mut text, &body[copied..inline.whole.start]);
            line += body[copied..inline.whole.start].matches('\n').count();
            let mut script = Script::default();
            self.pieces(&body[inline.command], |piece| match piece {
                Piece::Written(code) => script.push_code(code),
                Piece::Argument(whole, words) => script.push_data(whole, &words, true),
                Piece::Variable(value) => script.push_data(value, &[value], false),
            });
            let written = &body[inline.whole.clone()];
            if script.reparses_argument() {
                self.withheld_lines.push(line);
            } else {
                let span = text.len()..text.len() + written.len();
                commands.push(InlineCommand {
                    command: script.text,
                    variables: script.variables,
                    span,
                    line,
                });
            }
            text.push_str(written);
            line += written.matches('\n').count();
            copied = inline.whole.end;
        }
        self.fill_prose(&mut text, &body[copied..]);
        (text, commands)
    }

    fn fill_prose(&mut self, text: &mut String, prose: &str) {
        self.pieces(prose, |(Piece::Written(part) | Piece::Variable(part) | Piece::Argument(part, _))| {
            text.push_str(part);
        });
    }

    fn pieces(&mut self, source: &str, mut emit: impl FnMut(Piece)) {
        let mut copied = 0;
        for (span, placeholder) in placeholders::find(source, self.names) {
            let single = |value| Piece::Argument(value, vec![value]);
            let piece = match placeholder {
                Placeholder::Escape => Some(Piece::Written("")),
                Placeholder::Variable(name) => self.variables.get(name).map(Piece::Variable),
                Placeholder::All => {
                    self.has_placed_all = true;
                    Some(Piece::Argument(self.arguments, self.words.iter().map(String::as_str).collect()))
                }
                Placeholder::Numbered(position) if !self.takes_numbers => {
                    self.has_kept_number |= position < self.words.len();
                    None
                }
                Placeholder::Indexed(position)
                | Placeholder::Numbered(position)
                | Placeholder::Named(position) => {
                    let word = self.words.get(position);
                    self.placed.extend(word.map(|_| position));
                    let nothing =
                        matches!(placeholder, Placeholder::Named(_)).then(|| Piece::Argument("", Vec::new()));
                    word.map(|word| single(word)).or(nothing)
                }
            };
            if let Some(piece) = piece {
                emit(Piece::Written(&source[copied..span.start]));
                emit(piece);
                copied = span.end;
            }
        }
        emit(Piece::Written(&source[copied..]));
    }

    /// What became of arguments that the caller may have expected to be used.
    fn left_out(mut self) -> Vec<Reason> {
        let withheld = self.withheld_lines.iter().map(|line| {
            let message =
                format!("the inline command on line {line} would run the arguments as code, and is not run");
            Reason::new(
                Rule::NotApplied,
                message,
                "pass them to a script as ordinary arguments, or leave out their special characters",
            )
        });
        let mut reasons: Vec<Reason> = withheld.collect();
        if self.has_kept_number {
            let message = "`$0`, `$1` and the like stay as written, because the skill declares no arguments";
            reasons.push(Reason::new(
                Rule::NotApplied,
                message,
                "if they are placeholders, add `argument-hint` or `arguments`",
            ));
        }
        self.placed.sort_unstable();
        let unplaced = self
            .words
            .iter()
            .enumerate()
            .filter(|(position, _)| self.placed.binary_search(position).is_err());
        let unplaced: Vec<&str> = unplaced.map(|(_, word)| word.as_str()).collect();
        if !self.has_placed_all && !self.placed.is_empty() && !self.has_kept_number && !unplaced.is_empty() {
            let message = format!("the body has no placeholder for these arguments: {}", unplaced.join(" "));
            reasons.push(Reason::new(
                Rule::NotApplied,
                message,
                "quote words that belong together; the first argument is `$0`",
            ));
        }
        reasons
    }
}
