//! Seeded property tests of the parser, the budget and substitution.

use jeito_core::{Call, Conversation, Host, Mapping, Node, State, ToolCall, Value, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::fixture::{CLAUDE_AND_JEITO, Fixture, body_of};

pub(crate) fn config(cases: u32) -> ProptestConfig {
    // `PROPTEST_CASES` asks for a longer search.
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn soup(tokens: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(tokens), 0..most).prop_map(|tokens| tokens.concat())
}

const YAML: &[&str] = &[
    "\n",
    "\n",
    "\n  ",
    "\n\t",
    "\r\n",
    "\r",
    " ",
    "\ndescription: ",
    "\nname: ",
    "\nallowed-tools: ",
    "\nhooks:",
    "\nx:",
    "word",
    "é😀",
    ": ",
    "：",
    " #",
    "- ",
    "---",
    "...",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    ",",
    "&a ",
    "*a",
    "!",
    "|",
    ">",
    "\\",
    "<<: ",
    "? ",
    "\u{1b}",
    "\u{85}",
    "\u{a0}",
    "\u{feff}",
    "\0",
];

const BODY: &[&str] = &[
    "$",
    "$0",
    "$1",
    "$ARGUMENTS",
    "$a",
    "[0]",
    "\\",
    "!",
    "`",
    "```",
    "!`",
    "~~~",
    "<!--",
    "\n",
    "\r",
    " ",
    "    ",
    "'",
    "\"",
    "é",
    "${CLAUDE_EFFORT}",
];

/// Pieces of rules and of command lines.
const SHELL: &str = r#"(git|ls|cd|env|x=|é😀| |  |<<|2>|\$\(|\$\{|\$\(\(|\$'|:\*|\.\./|[\n\t;&|<>(){}\[\]`'"\\#*?~/,\x00-]){0,9}"#;

fn assert_spans(node: &Node, text: &str) {
    assert!(text.get(node.span.clone()).is_some(), "{node:?} in {text:?}");
    match &node.value {
        Value::List(items) => items.iter().for_each(|item| assert_spans(item, text)),
        Value::Map(mapping) => assert_entry_spans(mapping, text),
        _ => {}
    }
}

fn assert_entry_spans(mapping: &Mapping, text: &str) {
    for entry in &mapping.entries {
        assert!(text.get(entry.key_span.clone()).is_some(), "{entry:?} in {text:?}");
        assert_spans(&entry.node, text);
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn any_frontmatter_parses_with_spans_inside_the_text(before in soup(YAML, 2), fields in soup(YAML, 14), noise in vec(any::<u8>(), 0..3)) {
        let bytes = [format!("{before}---\n{fields}").as_bytes(), &noise, b"\n---\nBody"].concat();
        for &host in Host::ALL {
            let document = host.parse(&bytes);
            assert_entry_spans(&document.frontmatter, &document.text);
            prop_assert!(document.text.ends_with(document.body()));
            for problem in document.problems.iter().chain(&document.refusal) {
                prop_assert!(document.text.get(problem.span.clone()).is_some(), "{problem:?}");
            }
        }
    }

    #[test]
    fn the_user_only_flag_is_never_lost(before in soup(YAML, 3), above in soup(YAML, 8), below in soup(YAML, 8)) {
        // A line of dashes above the flag would make it part of the body.
        prop_assume!(!above.contains("---") && !before.contains("---"));
        let text = format!("{before}---\n{above}\ndisable-model-invocation: true\n{below}\n---\nBody");
        let document = Host::Jeito.parse(text.as_bytes());
        prop_assert!(document.fields.user_only || document.refusal.is_some(), "{text:?}");
    }

    #[test]
    fn a_quoted_description_comes_back_unchanged(description in "[^\\s\u{feff}-][^-]{0,40}[^\\s\u{feff}-]", is_crlf: bool) {
        let text = format!("---\ndescription: {}\n---\nBody", json!(description));
        let text = if is_crlf { text.replace('\n', "\r\n") } else { text };
        for &host in &CLAUDE_AND_JEITO {
            prop_assert_eq!(host.parse(text.as_bytes()).fields.description, Some(description.clone()));
        }
    }

    #[test]
    fn a_typed_description_comes_back_unchanged(words in vec("[a-zé]{1,5}|when:|#1|---|\\[x\\]|\\*\\*b\\*\\*|`c`|&|it's|\"q\"|C:\\\\d|@me", 0..8)) {
        let description = format!("Does {}", words.join(" ")).trim().to_owned();
        let text = format!("---\nname: a\ndescription: {description}\neffort: low\n---\nBody");
        let fields = Host::Jeito.parse(text.as_bytes()).fields;
        prop_assert_eq!((fields.description, fields.effort.is_some()), (Some(description), true));
    }
}

/// A library with these descriptions and counts of use.
fn library(skills: &[(String, u8)]) -> Fixture {
    let (fixture, mut usage) = (Fixture::new(), serde_json::Map::new());
    for (index, (description, count)) in skills.iter().enumerate() {
        fixture.file(
            &format!("project/.claude/skills/s{index:02}/SKILL.md"),
            format!("---\ndescription: {}\n---\n", json!(description)),
        );
        usage.insert(format!("s{index:02}"), json!({ "usageCount": count, "lastUsedAt": 0 }));
    }
    fixture.file("home/.claude.json", json!({ "skillUsage": usage }).to_string());
    fixture
}

fn skills() -> impl Strategy<Value = Vec<(String, u8)>> {
    vec(("(word|ação|日本語。|a sentence\\.|<b>|👩🏽‍💻| ){1,120}x", 0..3_u8), 1..14)
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn jeitos_catalog_keeps_its_budget_and_cuts_in_order(skills in skills(), budget in prop_oneof![0..200_usize, 200..4000_usize]) {
        let mut fixture = library(&skills);
        fixture.environment.budget = Some(budget);
        let library = fixture.jeito();
        let catalog = library.catalog();
        prop_assert!(catalog.budget.used == catalog.text.chars().count() && catalog.budget.used <= budget);
        prop_assert_eq!(catalog.cut().next().is_some(), catalog.budget.needed > budget);
        prop_assert!(catalog.cut().next().is_none() || catalog.text.is_empty() || catalog.text.ends_with(" more.)\n"));
        for (more, less) in catalog.entries.iter().flat_map(|more| catalog.entries.iter().map(move |less| (more, less))) {
            // A name goes only once no description is left, and the less used lose theirs first.
            prop_assert!(less.state != State::Hidden || more.state >= State::NameOnly);
            prop_assert!(more.skill.usage.count <= less.skill.usage.count || more.state < State::NameOnly || less.state >= more.state);
        }
        fixture.environment.budget = Some(catalog.budget.needed);
        let roomy = fixture.jeito();
        let whole = roomy.catalog();
        prop_assert_eq!(whole.cut().count(), 0);
        for (entry, full) in catalog.entries.iter().zip(&whole.entries) {
            prop_assert!(whole.line(full).starts_with(catalog.line(entry).trim_end_matches('…')));
        }
    }

    #[test]
    fn claude_codes_listing_keeps_every_name_and_wastes_no_room(skills in skills(), budget in 6000..9000_usize) {
        let mut fixture = library(&skills);
        fixture.environment.budget = Some(budget);
        let library = fixture.library(Host::ClaudeCode);
        let catalog = library.catalog();
        let taken = catalog.budget.used + catalog.budget.built_in;
        prop_assert_eq!(catalog.text.lines().count(), skills.len());
        prop_assert!(taken <= budget || catalog.entries.iter().all(|entry| entry.state == State::NameOnly));
        prop_assert!(catalog.cut().all(|entry| taken - catalog.line(entry).len() + entry.needed > budget));
    }

    #[test]
    fn arguments_never_change_which_commands_run(body in soup(BODY, 12), arguments in soup(BODY, 8)) {
        let fixture = Fixture::new();
        fixture.personal_skill("s", "arguments: [a]", &format!("B {body}"));
        let call = |host, arguments| fixture.library(host).activate(&mut Conversation::default(), Call::by_model("s").with_arguments(arguments)).unwrap();
        let (bare, filled) = (call(Host::Jeito, ""), call(Host::Jeito, &arguments));
        let written = |activation: &jeito_core::Activation| activation.commands.iter().map(|command| activation.text[command.span.clone()].to_owned()).collect::<Vec<_>>();
        prop_assert_eq!(written(&bare), written(&filled));
        let mut predicted = call(Host::ClaudeCode, &arguments);
        predicted.fill(|_| Ok::<_, ()>(String::new())).unwrap();
        prop_assert!(body_of(&predicted.text).starts_with('B'));
    }
}

#[test]
fn no_restriction_however_spelt_makes_a_call_allowed() {
    let fixture = Fixture::new();
    let library = fixture.jeito();
    let tools = || select(&["Bash", "Read", "Edit", "WebFetch", "Skill"][..]);
    proptest!(config(3000), |(tool in tools(), granted in SHELL, denied in SHELL, input in SHELL)| {
        let mut permissions = library.permissions().unwrap();
        let decide = |permissions: &_| library.decide(permissions, &Conversation::default(), ToolCall::new(tool, &input)).verdict;
        _ = permissions.add(Verdict::Allow, &format!("{tool}({granted})"), "a test");
        let before = decide(&permissions);
        _ = permissions.add(Verdict::Deny, &format!("{tool}({denied})"), "a test");
        prop_assert!(before == Verdict::Allow || decide(&permissions) != Verdict::Allow);
    });
}
