//! From variables to a protocol, an address and a model. Nothing here connects, except to a mock.

use jeito_api::{Client, ErrorKind, Protocol};
use jeito_mock::{Api, Mock};

use crate::{client_from, connect, variables};

#[test]
fn with_nothing_set_the_error_says_what_to_set() {
    let error = Client::from_variables(&variables(&[("ANTHROPIC_API_KEY", " ")]), None).unwrap_err();
    assert_eq!(error.kind, ErrorKind::NotSetUp);
    assert!(error.hint.contains("ANTHROPIC_API_KEY") && error.hint.contains("OPENAI_BASE_URL"));
}

#[test]
fn the_model_decides_only_when_both_are_set_up() {
    let (claude, openai) = (("ANTHROPIC_API_KEY", "a"), ("OPENAI_API_KEY", "b"));
    let protocol = |pairs: &[_], model| Client::from_variables(&variables(pairs), model).unwrap().protocol();
    for model in [None, Some("haiku"), Some("claude-opus-5-6")] {
        assert_eq!(protocol(&[claude, openai], model), Protocol::Claude);
        assert_eq!(protocol(&[openai], model), Protocol::OpenAi);
    }
    assert_eq!(protocol(&[claude, openai], Some("qwen")), Protocol::OpenAi);
    assert_eq!(protocol(&[claude], Some("qwen")), Protocol::Claude);
}

#[test]
fn a_base_url_may_be_written_in_several_ways() {
    for (name, written, meant) in [
        ("ANTHROPIC_API_KEY", "made-up", "https://api.anthropic.com/v1"),
        ("ANTHROPIC_BASE_URL", "https://a.example/claude/", "https://a.example/claude/v1"),
        ("ANTHROPIC_BASE_URL", "https://a.example/v1/", "https://a.example/v1"),
        ("ANTHROPIC_BASE_URL", "https://a.example/v1/messages", "https://a.example/v1"),
        ("OPENAI_API_KEY", "made-up", "https://api.openai.com/v1"),
        ("OPENAI_BASE_URL", "HTTP://a.example:81/\n", "http://a.example:81/v1"),
        ("OPENAI_BASE_URL", "https://a.example/v1/chat/completions", "https://a.example/v1"),
        ("OPENAI_BASE_URL", "a.example/v1beta/openai/", "https://a.example/v1beta/openai"),
        ("OPENAI_BASE_URL", "localhost:8080", "http://localhost:8080/v1"),
        ("OPENAI_BASE_URL", "[::1]:8080/v1", "http://[::1]:8080/v1"),
        ("OPENAI_BASE_URL", "127.0.0.1.example", "https://127.0.0.1.example/v1"),
    ] {
        let shown = format!("{:?}", client_from(&[(name, written)]));
        assert!(shown.contains(&format!("{meant:?}")), "{written}: {shown}");
    }
}

#[test]
fn an_unusable_variable_is_named_and_not_repeated() {
    for (name, value) in [
        ("ANTHROPIC_API_KEY", "secret\nx-other: 1"),
        ("ANTHROPIC_API_KEY", "“secret”"),
        ("ANTHROPIC_CUSTOM_HEADERS", "secret"),
        ("ANTHROPIC_BASE_URL", "http://api.anthropic.com"),
        ("ANTHROPIC_BASE_URL", "ftp://a.example/secret"),
        ("ANTHROPIC_BASE_URL", "https://me:secret@a.example"),
        ("ANTHROPIC_BASE_URL", "https://a.example?key=secret"),
        ("ANTHROPIC_BASE_URL", "https://a.example:secret"),
        ("ANTHROPIC_BASE_URL", "https://"),
        ("HTTPS_PROXY", "socks5://me:secret@a.example"),
    ] {
        let all = variables(&[("ANTHROPIC_API_KEY", "made-up"), (name, value)]);
        let error = Client::from_variables(&all, None).unwrap_err();
        assert!(error.message.contains(name) && !format!("{error:?}").contains("secret"), "{error:?}");
    }
}

#[test]
fn the_default_model_is_the_named_or_the_only_one() {
    let listing = |models| {
        let mock = Mock::new([]).listing(models);
        connect(&mock, Api::OpenAi).default_model()
    };
    assert_eq!(listing(&["a"]).unwrap(), "a");
    assert!(listing(&[]).unwrap_err().hint.contains("--model"));
    assert!(listing(&["a", "b"]).unwrap_err().message.ends_with("several: a, b"));

    let mock = Mock::new([]);
    let named = client_from(&[("OPENAI_BASE_URL", &mock.url()), ("OPENAI_MODEL", "mine")]);
    assert_eq!(named.default_model().unwrap(), "mine");
    let without_list = client_from(&[("OPENAI_BASE_URL", &format!("{}/other", mock.url()))]);
    assert!(without_list.default_model().unwrap_err().hint.contains("--model"));
}
