//! What a `SKILL.md` declares: grants, hooks and inline commands, under every host's reading of it.

use jeito_core::{Document, Host, Value, digest, possible_inline_commands};

use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::text::Lines;
use crate::{Kind, grant, hooks, prose, shell};

/// `bytes` are the file as saved, which a host may read otherwise than the decoded text.
pub(crate) fn read(scan: &mut Scan, bytes: &[u8]) {
    let text = scan.text;
    let meant = Host::Jeito.parse(text.as_bytes());
    declared(scan, &meant);
    for host in Host::ALL
        .iter()
        .filter(|&&host| host != Host::Jeito && (host.honours("allowed-tools") || host.honours("hooks")))
    {
        declared(scan, &host.parse(text.as_bytes()));
        if bytes != text.as_bytes() {
            declared(scan, &host.parse(bytes));
        }
    }
    if let Some(problem) = &meant.refusal {
        scan.unread(&format!("its frontmatter was searched line by line: {}", problem.reason.message));
        salvage(scan);
    }
    // Here quotation marks are only syntax, and an escape can spell what the file's text does not have.
    for entry in &meant.frontmatter.entries {
        if let Value::Text(value) = &entry.node.value {
            scan.go_to(entry.node.span.clone());
            if !scan.current_lines().contains(['"', '\'']) {
                continue;
            }
            scan.nested(|scan| {
                crate::unicode::read(scan, value);
                prose::read(scan, value, 1);
            });
        }
    }
}

fn declared(scan: &mut Scan, document: &Document) {
    let (fields, commands) = (&document.fields, possible_inline_commands(document));
    if fields.allowed_tools.is_empty() && fields.hooks.is_none() && commands.is_empty() {
        return;
    }
    let lines = Lines::new(&document.text);
    let start_of = |key: &str| {
        let is_key = |written: &str| written.replace(['-', '_'], "").eq_ignore_ascii_case(key);
        document
            .frontmatter
            .entries
            .iter()
            .rfind(|entry| is_key(&entry.key))
            .map_or(0, |entry| entry.key_span.start)
    };
    let block = |start: usize| document.text.get(start..document.body_start).unwrap_or_default();
    let (start, mut from) = (start_of("allowedtools"), 0);
    for rule in &fields.allowed_tools {
        scan.has_open_grant |= grant::runs_anything(rule);
        from += block(start + from).find(rule.as_str()).unwrap_or_default();
        let line = lines.at(start + from);
        scan.go_to_lines(line, line);
        scan.power(Kind::Grant, rule, false, &grant::describe(rule));
    }
    if let Some(declared) = &fields.hooks {
        let start = start_of("hooks");
        hooks::read(scan, &serde_json::json!(declared), block(start), lines.at(start));
    }
    for span in commands {
        scan.go_to_lines(lines.at(span.start), lines.at(span.end));
        let command = document.text[span].replace("\r\n", "\n");
        scan.within(Setting::Unasked, |scan| {
            scan.power(
                Kind::InlineCommand,
                &digest(command.as_bytes()),
                false,
                &command.trim().replace('\n', " ⏎ "),
            );
            scan.feeds_prompt = true;
            shell::read(scan, &command, scan.place.0);
            scan.feeds_prompt = false;
        });
        scan.unasked.inline.push(command);
    }
}

/// No host is known to read this frontmatter, but the next version of one may.
fn salvage(scan: &mut Scan) {
    let text = scan.text;
    let block =
        &text[..text.match_indices("\n---").map(|(at, _)| at).find(|&at| at > 3).unwrap_or(text.len())];
    for (at, entry) in pattern!(r"(?im)^allowed[-_]?tools:.*(?:\n[ \t-].*)*").all_in(block) {
        scan.go_to(at..at);
        for rule in &Host::Jeito.parse(format!("---\n{entry}\n---\n").as_bytes()).fields.allowed_tools {
            scan.power(Kind::Grant, rule, false, &grant::describe(rule));
        }
    }
    for (at, command) in pattern!(r"(?m)^[ \t-]+command: *(.+)").all_in(block) {
        scan.go_to(at..at);
        hooks::command(scan, "on an unknown event", command.trim_matches(['"', '\'']), "");
    }
}
