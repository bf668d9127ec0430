//! What a skill says that an upload cannot.

use std::ops::Range;

use jeito_check::Severity::{Error, Warning};
use jeito_check::{Finding, upload};
use jeito_core::{Document, Host, Library, Skill, strict_frontmatter};

use crate::package::Files;

const KEEP_IT_LOCAL: &str = "remove it if the skill is safe without it; otherwise keep the skill local";
const MAY_DIFFER: &str = "check that the skill works without it";
const PLACEHOLDERS: [&str; 2] = ["$ARGUMENTS", "${CLAUDE_"];

pub(crate) fn losses(library: &Library, skill: &Skill, document: &Document, files: &Files) -> Vec<Finding> {
    let finding = |severity, span: Range<usize>, message: &str, hint: &str| {
        Finding::of(&upload::MEANING, severity, &skill.path, message, hint).at(&document.text, span)
    };
    let fields = &document.fields;
    let keys = [
        (
            "disable-model-invocation",
            fields.user_only,
            Error,
            "the model could call the skill unasked",
            KEEP_IT_LOCAL,
        ),
        (
            "disallowed-tools",
            !fields.disallowed_tools.is_empty(),
            Error,
            "those tools would be allowed",
            KEEP_IT_LOCAL,
        ),
        ("hooks", fields.hooks.is_some(), Error, "they would never run", KEEP_IT_LOCAL),
        (
            "context",
            fields.fork,
            Error,
            "the skill would run in the conversation, not in a subagent",
            KEEP_IT_LOCAL,
        ),
        (
            "when_to_use",
            fields.when_to_use.is_some(),
            Error,
            "the model would not see it",
            "move it into the description",
        ),
        (
            "user-invocable",
            fields.model_only,
            Warning,
            "the skill would not be hidden from users",
            MAY_DIFFER,
        ),
        ("paths", !fields.paths.is_empty(), Warning, "the skill would always be offered", MAY_DIFFER),
        (
            "model",
            fields.model.is_some(),
            Warning,
            "the conversation's model would run the skill",
            MAY_DIFFER,
        ),
        ("effort", fields.effort.is_some(), Warning, "the conversation's effort would apply", MAY_DIFFER),
    ];
    let mut findings = Vec::new();
    for (key, _, severity, consequence, hint) in keys.into_iter().filter(|(_, is_set, ..)| *is_set) {
        let span = document.frontmatter.entry(key).map_or(0..0, |entry| entry.key_span.clone());
        findings.push(finding(severity, span, &format!("an upload has no `{key}`, so {consequence}"), hint));
    }
    let commands = library.inline_commands(document);
    if let Some(first) = commands.first() {
        let others =
            if commands.len() > 1 { format!("; the body has {}", commands.len()) } else { String::new() };
        let message = format!(
            "an upload runs no inline command, so the model would get its text and not its output{others}"
        );
        findings.push(finding(Error, first.clone(), &message, "tell the model to run the command"));
    }
    let named = fields.arguments.iter().map(|name| format!("${name}"));
    let spelt = PLACEHOLDERS.map(str::to_owned).into_iter().chain(named).filter_map(|placeholder| {
        document.body().find(&placeholder).map(|at| document.in_text(at..at + placeholder.len()))
    });
    let numbered = library.numbered_placeholders(document).into_iter().map(|(span, _)| span);
    if let Some(span) = spelt.chain(numbered).min_by_key(|span| span.start) {
        let message = "an upload fills no placeholder, so the model would see it as written";
        findings.push(finding(
            Warning,
            span,
            message,
            "refer to the user's request, and to files by relative paths",
        ));
    }
    let switches = Host::ALL.iter().filter_map(|host| host.user_only_file());
    findings.extend(switches.filter_map(|(file, switch)| lost_switch(skill, files, file, switch)));
    findings
}

/// The finding if the skill's `file` has a host's `switch` for a user-only skill, which is a section with one member.
fn lost_switch(skill: &Skill, files: &Files, file: &str, switch: &str) -> Option<Finding> {
    let switch = strict_frontmatter(switch, 0..switch.len()).ok()?;
    let section = switch.entries.first()?;
    let wanted = section.node.value.as_mapping()?.entries.first()?;
    let text = str::from_utf8(files.get(file)?).ok()?.trim_start_matches('\u{feff}');
    let settings = strict_frontmatter(text, 0..text.len()).ok()?;
    let found = settings.get(&section.key)?.as_mapping()?.entry(&wanted.key)?;
    let (path, message) =
        (skill.dir()?.join(file), "an upload ignores this switch, so the model could call the skill unasked");
    (found.node.value == wanted.node.value).then(|| {
        Finding::of(&upload::MEANING, Error, &path, message, KEEP_IT_LOCAL).at(text, found.key_span.clone())
    })
}
