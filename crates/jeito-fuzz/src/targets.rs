//! What must hold for any input. A panic, a hang and a glut of memory are failures in each target.

use jeito_check::{Policy, Repair, Safety, Standard, Survey};
use jeito_core::{Activation, Call, Caller, Conversation, Host, Mapping, Node, ToolCall, Value, Verdict};
use jeito_route::Predictor;

use crate::project::{FRONTMATTER, NAME, PROJECT};

type Target = (&'static str, fn(&[u8]));

pub(crate) const ALL: [Target; 7] = [
    ("frontmatter", frontmatter),
    ("check", check),
    ("permissions", permissions),
    ("substitution", substitution),
    ("source", source),
    ("audit", audit),
    ("prompt", prompt),
];

/// The input as texts, parted by zero bytes.
fn texts<const N: usize>(input: &[u8]) -> [String; N] {
    let mut parts = input.splitn(N, |&byte| byte == 0);
    std::array::from_fn(|_| String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned())
}

/// Every span that a host gives lies in the text.
fn frontmatter(input: &[u8]) {
    fn assert_node(node: &Node, text: &str) {
        assert!(text.get(node.span.clone()).is_some(), "{node:?}");
        match &node.value {
            Value::List(items) => items.iter().for_each(|item| assert_node(item, text)),
            Value::Map(mapping) => assert_mapping(mapping, text),
            _ => {}
        }
    }
    fn assert_mapping(mapping: &Mapping, text: &str) {
        for entry in &mapping.entries {
            assert!(text.get(entry.key_span.clone()).is_some(), "{entry:?}");
            assert_node(&entry.node, text);
        }
    }
    for host in Host::ALL {
        let document = host.parse(input);
        assert!(document.text.ends_with(document.body()));
        assert_mapping(&document.frontmatter, &document.text);
        for problem in document.problems.iter().chain(&document.refusal) {
            assert!(document.text.get(problem.span.clone()).is_some(), "{problem:?}");
        }
    }
}

/// No fix opens a user-only skill to the model.
fn check(input: &[u8]) {
    PROJECT.write("SKILL.md", input);
    let (survey, policy) = (Survey::new(&PROJECT.environment, Host::ALL, &[]), Policy::default());
    survey.check(&policy);
    survey.conform(Standard::Upload, &policy);
    for repair in survey.repairs(&policy, Safety::Unsafe) {
        if let Repair::Rewrite { after, .. } = repair {
            assert!(
                Host::Jeito.parse(after.as_bytes()).fields.user_only
                    || !Host::Jeito.parse(input).fields.user_only
            );
        }
    }
}

/// No restriction, however spelt, makes a call allowed.
fn permissions(input: &[u8]) {
    let [argument, granted, denied] = texts(input);
    for library in [Host::Jeito, Host::ClaudeCode].map(|host| PROJECT.library(host)) {
        for tool in ["Bash", "Read"] {
            let call = ToolCall::new(tool, &argument);
            let allows = |permissions: &_| {
                library.decide(permissions, &Conversation::default(), call).verdict == Verdict::Allow
            };
            let mut permissions = library.permissions().unwrap();
            _ = permissions.add(Verdict::Allow, &granted, "the fuzzer");
            let was_allowed = allows(&permissions);
            _ = permissions.add(Verdict::Deny, &denied, "the fuzzer");
            assert!(was_allowed || !allows(&permissions));
        }
    }
}

/// On the `jeito` host, arguments never add a command.
fn substitution(input: &[u8]) {
    let [body, arguments] = texts(input);
    PROJECT.write("SKILL.md", format!("{FRONTMATTER}Steps\n\n{body}"));
    let call = |host, caller, arguments| {
        PROJECT
            .library(host)
            .activate(&mut Conversation::default(), Call::new(caller, NAME).with_arguments(arguments))
    };
    for &host in Host::ALL {
        for mut activation in
            [Caller::User, Caller::Model].into_iter().flat_map(|caller| call(host, caller, &arguments))
        {
            activation.fill(|_| Ok::<_, ()>(String::new())).unwrap();
        }
    }
    let written = |activation: Activation| -> Vec<String> {
        activation.commands.iter().map(|command| activation.text[command.span.clone()].to_owned()).collect()
    };
    let [bare, filled] = ["", &arguments]
        .map(|arguments| call(Host::Jeito, Caller::User, arguments).map(written).unwrap_or_default());
    assert!(filled.iter().all(|command| bare.contains(command)));
}

/// No spelling gives git an option.
fn source(input: &[u8]) {
    let [text] = texts(input);
    if let Ok(source) = jeito_share::Source::parse(&text, &PROJECT.environment) {
        assert!(!source.shown().starts_with('-'));
    }
}

/// The same text is read as prose, and as each language.
fn audit(input: &[u8]) {
    for file in ["SKILL.md", "a.sh", "a.py", "a.js"] {
        PROJECT.write(file, input);
    }
    assert!(jeito_audit::audit(&PROJECT.skill_dir).findings.iter().all(|finding| finding.line >= 1));
}

/// A probability is one, whatever the description and the prompt.
fn prompt(input: &[u8]) {
    let [description, prompt] = texts(input);
    PROJECT.write(
        "SKILL.md",
        format!("---\ndescription: {}\n---\n{description}", jeito_check::yaml_string(&description)),
    );
    let library = jeito_core::Library::discover(Host::Jeito, &PROJECT.environment);
    jeito_route::too_broad(&description);
    assert_eq!(jeito_route::scan(&library, &prompt, 1), jeito_route::Router::new(&library).find(&prompt, 1));
    for (_, prediction) in Predictor::new(&library.catalog()).best(&prompt, 1) {
        assert!((0.0..=1.0).contains(&prediction.probability));
    }
}
