//! Files that tools act on: lists of packages, hooks and servers in JSON, and notebooks.

use serde_json::Value as Json;

use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::syntax::Grammar;
use crate::text::{base_name, head};
use crate::value::Value;
use crate::{Kind, grant, hooks, script, shell};

/// A tree of JSON takes up to 40 times the memory of its text.
const LARGEST_JSON: usize = 16 << 20;

pub(crate) fn read(scan: &mut Scan, extension: &str) {
    let (name, text) = (base_name(scan.path), scan.text);
    if name.starts_with("requirements") && extension == "txt" {
        for (at, package) in pattern!(r"(?m)^(\w[^\s;#]*(?: *[=<>~@]+ *[^\s;#]+)?)").all_in(text) {
            scan.go_to(at..at);
            shell::install(scan, "pip", &package.replace(' ', ""), false);
        }
    } else if name == "pyproject.toml" || (extension == "py" && text.contains("# /// script")) {
        for (start, list) in pattern!(r#"(?m)^(?:# *)?dependencies *= *\[((?:[^\]"]|"[^"]*")*)"#).all_in(text)
        {
            for (at, package) in pattern!(r#""([^"]+)""#).all_in(list) {
                scan.go_to(start + at..start + at);
                shell::install(scan, "pip", package, false);
            }
        }
    } else if matches!(extension, "json" | "ipynb")
        && pattern!(r#""(?:hooks|mcpServers|permissions|scripts|dependencies|cells)""#).occurs_in(text)
    {
        if text.len() > LARGEST_JSON {
            return scan.unread("it is JSON of over 16 MiB, and was searched line by line");
        }
        match serde_json::from_str(text) {
            Ok(json) => read_json(scan, name, &json),
            Err(_) => scan.unread("it is not valid JSON, and was searched line by line"),
        }
    }
}

fn read_json(scan: &mut Scan, name: &str, json: &Json) {
    let text = scan.text;
    let members = |key: &str| json[key].as_object().into_iter().flatten();
    let start_of = |key: &str| text.find(&format!("\"{key}\"")).unwrap_or_default();
    // Members come in the order of the file, so each is looked for only a little way after the last.
    let go_to = |scan: &mut Scan, from: &mut usize, word: &str| {
        *from += head(&text[*from..], 4096).find(&format!("\"{}", head(word, 40))).unwrap_or_default();
        scan.go_to(*from..*from);
    };
    if json["hooks"].is_object()
        && (name == "hooks.json"
            || name == "plugin.json"
            || name.starts_with("settings")
            || scan.path.contains("hooks/"))
    {
        let start = start_of("hooks");
        hooks::read(scan, &json["hooks"], &text[start..], scan.lines.at(start));
    }
    if name.starts_with("settings") && scan.path.contains(".claude/") {
        let mut from = start_of("allow");
        for rule in json["permissions"]["allow"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            go_to(scan, &mut from, rule);
            scan.power(Kind::Grant, rule, false, &grant::describe(rule));
        }
    }
    let mut from = start_of("mcpServers");
    for (server, settings) in members("mcpServers") {
        go_to(scan, &mut from, server);
        let words =
            [&settings["command"]].into_iter().chain(settings["args"].as_array().into_iter().flatten());
        let words: Vec<_> = words.filter_map(Json::as_str).map(Value::known).collect();
        scan.nested(|scan| shell::run(scan, &words, &Value::default()));
        if let Some(address) = settings["url"].as_str().map(Value::known) {
            scan.request(&address, Some(&Value::unknown()), &Value::default());
        }
    }
    if name == "package.json" {
        for list in ["dependencies", "devDependencies", "optionalDependencies"] {
            let mut from = start_of(list);
            for (package, version) in members(list) {
                go_to(scan, &mut from, package);
                shell::install(
                    scan,
                    "npm",
                    &format!("{package}@{}", version.as_str().unwrap_or_default()),
                    false,
                );
            }
        }
        let mut from = start_of("scripts");
        for (event, command) in
            members("scripts").filter_map(|(event, command)| Some((event, command.as_str()?)))
        {
            go_to(scan, &mut from, event);
            if matches!(event.as_str(), "preinstall" | "install" | "postinstall" | "prepare") {
                hooks::command(scan, &format!("npm {event}"), command, "");
            } else {
                scan.within(Setting::Script, |scan| scan.nested(|scan| shell::read(scan, command, 1)));
            }
        }
    }
    let mut from = 0;
    for cell in json["cells"].as_array().into_iter().flatten() {
        from += text[from..].find("\"source\"").map_or(text.len() - from, |at| at + 1);
        scan.go_to(from..from);
        if cell["cell_type"] == "code" {
            let lines = cell["source"]
                .as_array()
                .into_iter()
                .flatten()
                .chain([&cell["source"]])
                .filter_map(Json::as_str);
            let (commands, code): (Vec<&str>, Vec<&str>) =
                lines.partition(|line| line.starts_with(['!', '%']));
            scan.nested(|scan| {
                for command in commands {
                    shell::read(scan, &command[1..], 1);
                }
                script::read(scan, Grammar::Python, &code.concat(), 1);
            });
        }
    }
}
