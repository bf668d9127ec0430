//! Parsing: every field, spans, and what each host makes of a damaged file.

use jeito_core::{Document, Effort, Host, Rule, Value};

use crate::fixture::CLAUDE_AND_JEITO;

fn read(text: &str) -> Document<'_> {
    Host::Jeito.parse(text.as_bytes())
}

fn with_fields(fields: &str) -> String {
    format!("---\n{fields}\n---\nBody.\n")
}

#[test]
fn every_field_is_read_and_unknown_keys_are_kept() {
    let text = with_fields(
        "name: all\ndescription: Olá 😀\nwhen_to_use: Often\nlicense: MIT\ncompatibility: Needs git\nmetadata: {team: a}\n\
         allowed-tools: Read, Bash(git push *)\ndisallowed-tools: [Write]\nmodel: haiku\neffort: xhigh\n\
         disable-model-invocation: true\nuser-invocable: no\nargument-hint: <file>\narguments: from to\n\
         paths: \"src/*.{c,h}, docs/**\"\ncontext: fork\nagent: Explore\nhooks: {Stop: []}\nversion: 2",
    );
    for &host in &CLAUDE_AND_JEITO {
        let document = host.parse(text.as_bytes());
        let expected = serde_json::json!({
            "name": "all", "description": "Olá 😀", "when_to_use": "Often", "license": "MIT", "compatibility": "Needs git",
            "metadata": { "team": "a" }, "allowed_tools": ["Read", "Bash(git push *)"], "disallowed_tools": ["Write"],
            "model": "haiku", "effort": "xhigh", "user_only": true, "model_only": true, "argument_hint": "<file>",
            "arguments": ["from", "to"], "paths": ["src/*.{c,h}", "docs"], "fork": true, "agent": "Explore",
            "hooks": { "Stop": [] }, "unknown": { "version": 2.0 },
        });
        assert_eq!(serde_json::to_value(&document.fields).unwrap(), expected);
        assert_eq!((document.problems.len(), document.body()), (0, "Body.\n"));
    }
}

#[test]
fn spans_are_offsets_in_the_file_even_after_a_repair() {
    let text = "\u{feff}---\r\nnote: é: 😀\r\nname: \"ação\"\r\n---\r\nBody.";
    for &host in &CLAUDE_AND_JEITO {
        let document = host.parse(text.as_bytes());
        let (note, name) =
            (document.frontmatter.entry("note").unwrap(), document.frontmatter.entry("name").unwrap());
        assert_eq!((&text[name.key_span.clone()], &text[name.node.span.clone()]), ("name", "\"ação\""));
        assert_eq!(&text[note.node.span.clone()], "é: 😀");
        assert_eq!((document.problems[0].line, &text[document.problems[0].span.clone()]), (2, "é: 😀"));
    }
}

#[test]
fn text_that_yaml_would_take_for_something_else_is_kept() {
    let cases = [
        ("Use when: the user asks", "Use when: the user asks"),
        ("Use when:", "Use when:"),
        ("First line\n  use when: second", "First line use when: second"),
        ("\n  Use when: second", "Use when: second"),
        ("Fix issue #12 now # a comment", "Fix issue #12 now"),
        ("#tag first", "#tag first"),
        ("Before --- after", "Before --- after"),
        ("[beta] Does things", "[beta] Does things"),
        ("{{placeholder}}", "{{placeholder}}"),
        ("**Bold** & `code`", "**Bold** & `code`"),
        ("!important thing", "!important thing"),
        ("&co thing", "&co thing"),
        ("1.50", "1.50"),
        ("\"Say \"hi\" now\"", "Say \"hi\" now"),
        ("\"Go\" or \"run\"", "\"Go\" or \"run\""),
        ("'It's fine'", "It's fine"),
        ("\"C:\\Users\\me\"", "C:\\Users\\me"),
        ("\"one\ntwo\"", "one two"),
        (">\n\tone\n\ttwo", "one two"),
        (">\n  one\n  two\nargument-hint: [a] [b]", "one two"),
    ];
    for (written, meant) in cases {
        let text = with_fields(&format!("description: {written}\nlicense: MIT"));
        let document = read(&text);
        assert_eq!(document.fields.description.as_deref(), Some(meant), "{text}");
        assert_eq!(document.fields.license.as_deref(), Some("MIT"), "{text}");
        assert!(!document.problems.is_empty(), "nothing was said about {text}");
    }
}

#[test]
fn deliberate_yaml_keeps_its_meaning() {
    for fields in [
        "x: &a Text\ndescription: *a",
        "description: &a Text\nx: *a",
        "description: Text # why",
        "{\"description\": \"Text\"}",
        "b: &b\n  description: Text\n<<: *b",
    ] {
        let text = with_fields(fields);
        assert_eq!(
            (read(&text).fields.description.as_deref(), read(&text).problems.len()),
            (Some("Text"), 0),
            "{text}"
        );
    }
}

#[test]
fn horizontal_rules_under_a_title_are_not_frontmatter() {
    let text = "# Title\n\n---\n\nNote: some prose.\n\n---\nMore.\n";
    assert_eq!((read(text).body(), read(text).refusal), (text, None));
}

#[test]
fn a_protective_flag_is_honoured_or_the_skill_is_refused() {
    let honoured = [
        "disable_model_invocation: true",
        "DisableModelInvocation: Yes",
        "disable-model-invokation: true",
        "disable-model-invocation:true",
        "disable–model–invocation: true",
        "disable-model-invoke: true",
        "model-invocable: false",
        "metadata: {\"disable-model-invocation\": true, a: b}",
        "license: MIT disable-model-invocation: true",
        " disable-model-invocation: true",
        "note: a: b\ndisable-model-invocation: true # by hand",
        "metadata:\n  disable-model-invocation: true",
        "when_to_use: >\n  Often.\n  disable-model-invocation: true",
        "disable-model-invocation: true\ndisable-model-invocation: false",
        "# --- flags ---\ndisable-model-invocation: true",
    ];
    for fields in honoured {
        let text = with_fields(&format!("description: D\n{fields}"));
        assert!(read(&text).fields.user_only && read(&text).refusal.is_none(), "{text}");
    }
    let refused = [
        (with_fields("disable-model-invocation: ture"), Rule::InvalidValue),
        (with_fields("user-invocable:"), Rule::InvalidValue),
        (with_fields("description: |\n  a\n---\n  b\nuser-invocable: false"), Rule::MisplacedFlag),
        ("-\0-\0-\0\n\0".to_owned(), Rule::NotUtf8),
        (with_fields("disallowed-tools: Bash(rm *"), Rule::InvalidToolRule),
        (with_fields("description: D\ndisable-model-invocation true"), Rule::InvalidYaml),
        (with_fields("description: \"Never closed\ndisable-model-invocation: true"), Rule::InvalidYaml),
        ("---\ndisable-model-invocation: true\nBody.\n".to_owned(), Rule::FrontmatterUnclosed),
        ("description: D\ndisable-model-invocation: true\n---\nBody.\n".to_owned(), Rule::MisplacedFlag),
        ("```yaml\n---\ndisable-model-invocation: true\n---\n```\n".to_owned(), Rule::MisplacedFlag),
        ("+++\ndisable-model-invocation = true\n+++\n".to_owned(), Rule::MisplacedFlag),
        ("---\nname: a\n---\n---\ndisable-model-invocation: true\n---\n".to_owned(), Rule::MisplacedFlag),
    ];
    for (text, rule) in refused {
        assert_eq!(read(&text).refusal.map(|problem| problem.reason.rule), Some(rule), "{text}");
    }
}

#[test]
fn a_flag_in_an_example_sets_nothing() {
    let text = "Write skills like this:\n\n```yaml\ndisable-model-invocation: true\n```\n";
    let others =
        with_fields("description: \"Explains disable-model-invocation: true\"\nuser-invocable-by: admin");
    for text in [text, &others] {
        assert!(read(text).refusal.is_none() && !read(text).fields.user_only, "{text}");
    }
}

#[test]
fn values_that_are_ignored_are_reported() {
    let text = with_fields("effort: extreme\nhooks: [a]\ncontext: Fork");
    let document = read(&text);
    let fields: Vec<_> =
        document.problems.iter().map(|problem| (problem.reason.rule, problem.field.unwrap())).collect();
    assert_eq!(
        fields,
        [(Rule::InvalidValue, "effort"), (Rule::InvalidValue, "hooks"), (Rule::InvalidValue, "context")]
    );
    assert_eq!(
        (document.fields.effort, document.fields.hooks, document.fields.fork),
        (None::<Effort>, None::<Value>, true)
    );
}

#[test]
fn claude_code_is_told_what_it_loses_and_why() {
    let cases: [(&str, Rule, usize, &[&str]); 7] = [
        ("\n---\ndescription: D\n---\nB", Rule::FrontmatterNotFirst, 2, &["description"]),
        (
            "---\ndescription: a --- b\nmodel: haiku\n---\nB",
            Rule::DashesInFrontmatter,
            2,
            &["description", "model"],
        ),
        ("---\ndescription: a #1\n---\nB", Rule::UnquotedText, 2, &["description"]),
        (
            "---\ndescription: a: b\ndisable-model-invocation: true # c\n---\nB",
            Rule::InvalidYaml,
            2,
            &["disable-model-invocation"],
        ),
        ("---\ndescription: a: b\n---\nB", Rule::InvalidYaml, 2, &[]),
        (
            "---\ndescription: D\nallowed-tools: Bash (git:*)\n---\nB",
            Rule::InvalidToolRule,
            3,
            &["allowed-tools"],
        ),
        ("---\ndescription: D\nB", Rule::FrontmatterUnclosed, 1, &["frontmatter"]),
    ];
    for (text, rule, line, lost) in cases {
        let problems = Host::ClaudeCode.parse(text.as_bytes()).problems;
        let found: Vec<_> =
            problems.iter().map(|problem| (problem.reason.rule, problem.line, &problem.lost[..])).collect();
        assert_eq!(found, [(rule, line, lost)], "{text}");
    }
}

#[test]
fn a_utf_16_file_that_is_cut_short_is_faulted_for_its_encoding_alone() {
    let text = format!("\u{feff}{}", with_fields("name: a\ndescription: 漢字: a"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).chain([b'x']).collect();
    for &host in Host::ALL {
        let document = host.parse(&bytes);
        let faults: Vec<_> = document.problems.iter().chain(&document.refusal).collect();
        assert!(faults.iter().all(|fault| document.text.get(fault.span.clone()).is_some()), "{host}");
        assert!(faults.iter().any(|fault| fault.reason.message.contains("UTF-16LE")), "{host}");
    }
}
