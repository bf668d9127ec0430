//! Retries, time-outs and errors.

use std::time::{Duration, SystemTime};

use jeito_api::{ErrorKind, Limits, Request};
use jeito_mock::{Api, Ending, Mock, Turn};

use crate::{connect, greet, last_body, play, quick, request, send, user};

#[test]
fn a_passing_fault_is_retried_and_voids_the_text() {
    for api in Api::ALL {
        let statuses = [408, 409, 429, 500, 529].map(|status| (Turn::status(status), "answered"));
        for (fault, cause) in statuses.into_iter().chain([
            (Turn::broken("Half"), "broke off"),
            (Turn::ending("Half", Ending::Early), "ended before"),
            (Turn::ending("Half", Ending::Overloaded), "Overloaded"),
            (Turn::raw(""), "cannot reach"),
            (Turn::http(200, "text/event-stream", ""), "ended before"),
            (Turn::http(200, "text/event-stream", "data: {\"a\n\n"), "broke off"),
            (Turn::http(200, "text/event-stream", "event: error\ndata: busy\n\n"), "busy"),
            (Turn::http(502, "text/html", "<html><title>Bad Gateway</title>"), "titled \"Bad Gateway\""),
            (Turn::status(400).with_header("x-should-retry", "true"), "400"),
        ]) {
            let outcome = play(api, [fault, Turn::say("Whole.")]);
            assert_eq!(
                (outcome.result.unwrap().text.as_str(), outcome.streamed.as_str()),
                ("Whole.", "Whole.")
            );
            assert!(
                matches!(&outcome.retries[..], [(_, said)] if said.contains(cause)),
                "{:?}",
                outcome.retries
            );
        }
    }
}

#[test]
fn a_stalled_stream_times_out() {
    for api in Api::ALL {
        let mock = Mock::answering(|_| Turn::ending("Half", Ending::Stalled));
        let limits = Limits { silence: Duration::from_millis(300), retries: 1, ..quick() };
        let outcome = greet(&connect(&mock, api).with_limits(limits));
        assert!(outcome.result.unwrap_err().message.contains("stalled"));
        assert_eq!(outcome.retries.len(), 1);
    }
}

#[test]
fn the_wait_doubles_and_the_third_failure_is_final() {
    let mock = Mock::answering(|_| Turn::error(503, "down"));
    let outcome = greet(&connect(&mock, Api::Claude));
    let error = outcome.result.unwrap_err();
    assert_eq!((error.kind, mock.requests().len()), (ErrorKind::Unavailable, 3));
    assert!(error.message.ends_with("answered 503: down (tried 3 times)"), "{error}");
    assert!((750..=1000).contains(&outcome.retries[0].0.as_micros()));
    assert!((1500..=2000).contains(&outcome.retries[1].0.as_micros()));
}

#[test]
fn the_server_names_the_wait() {
    let limited = |seconds| Turn::error(429, "slow down").with_header("retry-after", seconds);
    let wait = |turn| play(Api::Claude, [turn, Turn::say("Hi.")]).retries[0].0.as_millis();
    assert_eq!(wait(limited("0.025")), 25);
    assert_eq!(wait(limited("60").with_header("retry-after-ms", "15")), 15);
    for nonsense in ["-1", "NaN", "soon", "Thu, 01 Jan 2015 00:00:00 GMT"] {
        assert!(wait(limited(nonsense)) <= 1);
    }
    for too_long in ["3600", &httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(1))] {
        let outcome = play(Api::Claude, [Turn::error(429, "slow down").with_header("retry-after", too_long)]);
        assert!(outcome.retries.is_empty() && outcome.result.unwrap_err().hint.starts_with("try again in 3"));
    }
}

#[test]
fn a_lasting_fault_is_not_retried_and_has_a_next_step() {
    let json = |status, body| Turn::http(status, "application/json", body);
    for api in Api::ALL {
        for (turn, kind, hint) in [
            (Turn::status(400), ErrorKind::Rejected, "--model"),
            (Turn::status(401), ErrorKind::Rejected, "_API_KEY"),
            (Turn::status(402), ErrorKind::Rejected, "billing"),
            (Turn::status(404), ErrorKind::Rejected, "_BASE_URL"),
            (Turn::status(413), ErrorKind::ContextFull, "shorten"),
            (Turn::status(500).with_header("x-should-retry", "false"), ErrorKind::Unavailable, "later"),
            (Turn::error(400, "prompt is too long: 9 tokens > 8 maximum"), ErrorKind::ContextFull, "shorten"),
            (
                json(400, r#"{"error": {"code": "context_length_exceeded"}}"#),
                ErrorKind::ContextFull,
                "shorten",
            ),
            (json(429, r#"{"error": {"code": "insufficient_quota"}}"#), ErrorKind::Rejected, "billing"),
            (json(200, r#"{"error": {"code": 401}}"#), ErrorKind::Rejected, "_API_KEY"),
            (json(200, r#"{"status": "ok"}"#), ErrorKind::BadReply, "_BASE_URL"),
            (Turn::http(200, "text/html", "\n<!doctype html><p>Sign in"), ErrorKind::BadReply, "web page"),
        ] {
            let outcome = play(api, [turn]);
            let error = outcome.result.unwrap_err();
            assert!(
                outcome.retries.is_empty() && error.kind == kind && error.hint.contains(hint),
                "{error:?}"
            );
        }
    }
}

#[test]
fn a_servers_words_are_one_short_line() {
    let words = format!("\u{1b}[2Jone\ntwo {}", "é".repeat(9000));
    let message = play(Api::OpenAi, [Turn::error(400, &words)]).result.unwrap_err().message;
    assert!(message.contains("one two") && message.ends_with('…') && !message.contains(char::is_control));
    assert!(message.chars().count() < 500);
}

#[test]
fn an_endless_reply_is_cut_off() {
    let body = format!("{{\"a\": \"{}", "a".repeat(64 << 20));
    let error = play(Api::OpenAi, [Turn::http(200, "application/json", body)]).result.unwrap_err();
    assert!(error.kind == ErrorKind::BadReply && error.message.contains("over 64 MiB"), "{error:?}");
}

#[test]
fn a_rejected_effort_is_lowered_and_then_dropped_once_for_each_model() {
    let mock = Mock::answering(|body| match (body["model"].as_str(), body["reasoning_effort"].as_str()) {
        (Some("plain"), Some(_)) => Turn::error(400, "Unsupported parameter: 'reasoning_effort'"),
        (_, Some("max")) => Turn::error(422, "Unsupported value: 'max'"),
        _ => Turn::say("Hi."),
    });
    let client = connect(&mock, Api::OpenAi).with_limits(Limits { retries: 0, ..quick() });
    let messages = [user("Hello.")];
    for (model, changes, effort) in [("plain", 2, None), ("deep", 1, Some("high")), ("plain", 0, None)] {
        let outcome = send(&client, &Request { model, effort: Some("max"), ..request(&messages) });
        outcome.result.unwrap();
        assert_eq!((outcome.retries.len(), last_body(&mock)["reasoning_effort"].as_str()), (changes, effort));
    }
}

#[test]
fn other_rejected_parameters_are_given_up() {
    let mock = Mock::answering(|body| match (body.get("stream_options"), body.get("max_tokens")) {
        (Some(_), _) => Turn::error(400, "Unknown field stream_options"),
        (_, Some(_)) => {
            Turn::error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        }
        _ => Turn::say("Hi."),
    });
    let messages = [user("Hello.")];
    send(&connect(&mock, Api::OpenAi), &Request { max_tokens: Some(9), ..request(&messages) })
        .result
        .unwrap();
    assert_eq!(last_body(&mock)["max_completion_tokens"], 9);
}

#[test]
fn a_server_that_blames_every_parameter_gets_only_a_few_tries() {
    let complaint = "reasoning_content reasoning_effort stream_options max_completion_tokens";
    let messages = [user("Hello.")];
    for (api, tries) in [(Api::Claude, 3), (Api::OpenAi, 6)] {
        let mock = Mock::answering(|_| Turn::error(400, complaint));
        let request = Request { effort: Some("max"), max_tokens: Some(9), ..request(&messages) };
        assert_eq!(send(&connect(&mock, api), &request).result.unwrap_err().kind, ErrorKind::Rejected);
        assert_eq!(mock.requests().len(), tries);
    }
}

#[test]
fn a_reply_has_at_most_256_calls() {
    for api in Api::ALL {
        let mock =
            Mock::new([256, 257].map(|count| Turn::calls(vec![("Read", serde_json::json!({})); count])));
        let (client, messages) = (connect(&mock, api), [user("Go.")]);
        assert_eq!(send(&client, &request(&messages)).result.unwrap().calls.len(), 256);
        let error = send(&client, &request(&messages)).result.unwrap_err();
        assert!(error.kind == ErrorKind::BadReply && error.message.contains("over 256"), "{error:?}");
    }
}
