//! Hooks, whether in frontmatter or in a JSON file.

use jeito_core::digest;
use serde_json::Value as Json;

use crate::scan::{Scan, Setting};
use crate::text::head;
use crate::value::Value;
use crate::{Kind, prose, shell};

/// `source` is where `hooks` are written, from the line `first` on.
pub(crate) fn read(scan: &mut Scan, hooks: &Json, source: &str, first: usize) {
    let mut reader = Reader { source, line: first };
    match hooks.as_object() {
        Some(events) => events.iter().for_each(|(event, groups)| reader.visit(scan, event, groups)),
        None => reader.visit(scan, "on an unknown event", hooks),
    }
}

/// `settings` are whatever else decides what the command does.
pub(crate) fn command(scan: &mut Scan, event: &str, command: &str, settings: &str) {
    scan.within(Setting::Unasked, |scan| {
        note(scan, event, command, settings);
        scan.nested(|scan| shell::read(scan, command, 1));
    });
    scan.unasked.hooks.push(command.to_owned());
}

fn note(scan: &mut Scan, event: &str, action: &str, settings: &str) {
    let subject = digest(format!("{event}\n{action}\n{settings}").as_bytes());
    scan.power(Kind::Hook, &subject, false, &format!("{event}: {action}"));
}

/// Follows the source while the tree is visited, to give each hook its line.
struct Reader<'a> {
    source: &'a str,
    line: usize,
}

impl Reader<'_> {
    fn visit(&mut self, scan: &mut Scan, event: &str, value: &Json) {
        match value {
            Json::Array(items) => items.iter().for_each(|item| self.visit(scan, event, item)),
            Json::String(text) => {
                self.go_to(scan, text);
                command(scan, event, text, "");
            }
            Json::Object(members) => {
                let text = |key| members.get(key).and_then(Json::as_str);
                let event = text("matcher")
                    .map_or_else(|| event.to_owned(), |tools| format!("{event} {}", head(tools, 200)));
                let mut settings: Vec<String> =
                    members.iter().map(|(key, value)| format!("{key}={value}")).collect();
                settings.sort();
                if let Some(inner) = members.get("hooks") {
                    self.visit(scan, &event, inner);
                } else if let Some(program) = text("command").or_else(|| text("bash")) {
                    self.go_to(scan, program);
                    let arguments = members
                        .get("args")
                        .and_then(Json::as_array)
                        .into_iter()
                        .flatten()
                        .filter_map(Json::as_str);
                    let line =
                        arguments.fold(program.to_owned(), |line, word| line + " " + &shell::quote(word));
                    command(scan, &event, &line, &settings.join("\n"));
                } else if let Some(action) = text("url").or_else(|| text("prompt")) {
                    self.go_to(scan, action);
                    scan.within(Setting::Unasked, |scan| {
                        note(scan, &event, action, &settings.join("\n"));
                        match text("url") {
                            Some(url) => {
                                _ = scan.request(
                                    &Value::known(url),
                                    Some(&Value::unknown()),
                                    &Value::default(),
                                );
                            }
                            None => scan.nested(|scan| prose::read(scan, action, 1)),
                        }
                    });
                }
            }
            _ => {}
        }
    }

    fn go_to(&mut self, scan: &mut Scan, text: &str) {
        let start = text.trim_start().split(['\n', '"', '\'', '\\']).next().unwrap_or_default();
        if let Some(at) = head(self.source, 8192).find(head(start, 24)) {
            self.line += self.source[..at].matches('\n').count();
            self.source = &self.source[at + head(start, 24).len()..];
        }
        scan.go_to_lines(self.line, self.line + text.trim().matches('\n').count());
    }
}
