//! Where a key goes, and where it does not.

use jeito_api::{Client, ErrorKind, Protocol};
use jeito_mock::{Api, Mock, Turn};

use crate::{client_from, connect, greet, play, variables};

#[test]
fn each_provider_gets_its_own_key_and_headers() {
    for (api, model) in [(Api::Claude, "sonnet"), (Api::OpenAi, "gpt")] {
        let mock = Mock::new([Turn::say("Hi.")]);
        let mut all =
            variables(&[("ANTHROPIC_CUSTOM_HEADERS", "X-Gate: pass:for-the-gate\r\n\nanthropic-beta: b")]);
        all.extend(Api::ALL.into_iter().flat_map(|api| mock.variables(api)));
        greet(&Client::from_variables(&all, Some(model)).unwrap()).result.unwrap();
        let headers = &mock.requests()[0].headers;
        assert_eq!(headers["authorization"], format!("Bearer {}", api.key()));
        let of_claude =
            ["x-api-key", "anthropic-version", "x-gate"].map(|name| headers.get(name).map(String::as_str));
        let expected =
            [api.key(), "2026-10-21", "pass:for-the-gate"].map(|value| (api == Api::Claude).then_some(value));
        assert_eq!(of_claude, expected);
    }
}

#[test]
fn a_server_without_a_key_does_not_get_the_other_providers() {
    let mock = Mock::new([Turn::say("Hi.")]);
    let all = variables(&[("ANTHROPIC_API_KEY", Api::Claude.key()), ("OPENAI_BASE_URL", &mock.url())]);
    let client = Client::from_variables(&all, Some("local")).unwrap();
    assert_eq!(client.protocol(), Protocol::OpenAi);
    greet(&client).result.unwrap();
    assert!(!format!("{:?}", mock.requests()).contains(Api::Claude.key()));
}

#[test]
fn a_pasted_token_is_trimmed() {
    let mock = Mock::new([Turn::say("Hi.")]);
    let client =
        client_from(&[("ANTHROPIC_BASE_URL", &mock.url()), ("ANTHROPIC_AUTH_TOKEN", " made-up-token\r\n")]);
    greet(&client).result.unwrap();
    let headers = &mock.requests()[0].headers;
    assert_eq!((headers["authorization"].as_str(), headers.get("x-api-key")), ("Bearer made-up-token", None));
}

#[test]
fn an_echoed_key_is_masked() {
    for api in Api::ALL {
        // The second lies across the point where a long message is cut.
        for padding in [0, 390] {
            let echo = format!("{}{}", "x".repeat(padding), api.key());
            let in_stream = Turn::http(200, "text/event-stream", format!("event: error\ndata: {echo}\n\n"));
            let outcome =
                play(api, [Turn::error(500, &echo), in_stream, Turn::http(401, "text/plain", echo)]);
            let shown = format!("{:?} {:?}", outcome.retries, outcome.result);
            assert!(!shown.contains("made-up") && shown.matches("[hidden]").count() == 3, "{shown}");
        }
    }
}

#[test]
fn a_short_key_is_masked_in_errors_only() {
    let mock = Mock::new([Turn::error(401, "bad key 'sk-1234'.")]);
    let client = client_from(&[("OPENAI_BASE_URL", &mock.url()), ("OPENAI_API_KEY", "sk-1234")]);
    assert!(greet(&client).result.unwrap_err().message.ends_with("bad key [hidden]"));
    assert_eq!(client.mask("task-1234"), "task-1234");
}

#[test]
fn masking_covers_every_secret_variable_and_debug_shows_none() {
    let client = client_from(&[
        ("ANTHROPIC_API_KEY", "made-up-1"),
        ("ANTHROPIC_AUTH_TOKEN", "made-up-1-longer"),
        ("ANTHROPIC_CUSTOM_HEADERS", "X-Gate: Bearer made-up-3\nanthropic-beta: public-flag"),
        ("OPENAI_API_KEY", "made-up/4\n"),
    ]);
    let masked = client.mask(r"made-up-1 made-up-1-longer made-up-3 made-up/4 made-up\/4 public-flag");
    assert_eq!(masked, format!("{}public-flag", "[hidden] ".repeat(5)));
    assert!(!format!("{client:#?}").contains("made-up"));
}

#[test]
fn no_redirect_is_followed() {
    let elsewhere = Mock::new([]);
    for api in Api::ALL {
        for status in [301, 302, 303, 307, 308] {
            let mock =
                Mock::new([Turn::http(status, "text/plain", "").with_header("location", &elsewhere.url())]);
            let error = greet(&connect(&mock, api)).result.unwrap_err();
            assert!(error.kind == ErrorKind::Rejected && error.hint.contains("redirect"), "{error:?}");
        }
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn loopback_bypasses_a_proxy() {
    let (mock, proxy) = (Mock::new([Turn::say("Hi.")]), Mock::new([]));
    greet(&client_from(&[("OPENAI_BASE_URL", &mock.url()), ("ALL_PROXY", &proxy.url())])).result.unwrap();
    assert!(proxy.requests().is_empty());
}
