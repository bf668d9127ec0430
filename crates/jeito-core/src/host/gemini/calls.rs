//! What the model gets from `activate_skill`: the body as written, and a tree of the skill's files.

use super::{builtins, names, reading, tree};
use crate::activate::{Rendered, Request};
use crate::file::read_within;
use crate::host::common::reasons;
use crate::limits::SKILL_FILE_BYTES;
use crate::parse::{intent, is_space, trim};
use crate::{Caller, Document, Fields, Reason, Rule, Skill};

/// The fields that elsewhere change what a call does.
const EFFECTS: [&str; 10] = [
    "allowed-tools",
    "disallowed-tools",
    "model",
    "effort",
    "disable-model-invocation",
    "user-invocable",
    "arguments",
    "context",
    "agent",
    "hooks",
];

/// The slash command for a skill. One that would hide a built-in command gets a number.
pub(super) fn command(name: &str) -> String {
    let name = name.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    format!("/{name}{}", if builtins::COMMANDS.contains(&name.as_str()) { "1" } else { "" })
}

pub(super) fn render(request: &Request) -> Rendered {
    let name = &request.skill.name;
    let stand_in = names::stand_in(request.skill, request.library).and_then(|other| {
        let bytes = read_within(&other.path, SKILL_FILE_BYTES).ok()?;
        let mut rendered = activated(name, other, &reading::parse(&bytes));
        rendered.left_out.push(names::answered_by(other));
        Some(rendered)
    });
    let mut rendered = stand_in.unwrap_or_else(|| activated(name, request.skill, request.document));
    match (trim(request.call.arguments), request.call.caller) {
        ("", _) => {}
        // They follow as the user's next message.
        (arguments, Caller::User) => rendered.text.extend(["\n\n", arguments]),
        _ => rendered.left_out.push(Reason::new(
            Rule::NotApplied,
            "the model cannot pass arguments to a skill",
            "have the skill take what it needs from the conversation",
        )),
    }
    rendered
}

fn activated(name: &str, skill: &Skill, document: &Document) -> Rendered {
    let (body, files) = (trim(document.body()), skill.dir().map(tree::draw).unwrap_or_default());
    let text = format!(
        "<activated_skill name=\"{name}\">\n  <instructions>\n    {body}\n  </instructions>\n\n  \
         <available_resources>\n    {files}\n  </available_resources>\n</activated_skill>"
    );
    Rendered { left_out: not_applied(document), ..Rendered::plain(text) }
}

fn not_applied(document: &Document) -> Vec<Reason> {
    let asked = intent::read(document.text.as_bytes()).fields.differences(&Fields::default());
    let fields = asked.into_iter().filter(|field| EFFECTS.contains(field)).map(reasons::ignored_field);
    fields.chain(reasons::unfilled_syntax(document.body())).collect()
}
