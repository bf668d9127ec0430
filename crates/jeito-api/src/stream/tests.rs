//! Properties of random streams. A failure names its seed.

use std::io::{self, Read};

use fastrand::Rng;
use jeito_mock::{Answer, Api};
use serde_json::json;

use crate::{Reply, Request, claude, openai};

const CASES: u64 = 200;

/// Hands over a few bytes at a time.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.1.usize(1..20).min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

fn random_text(rng: &mut Rng) -> String {
    let pieces = ["a", " ", "é", "語", "🌍", "\n", "\r\n", "\"", "\\", "}", "data: ", "[DONE]", "\u{2028}"];
    (0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn random_stream(api: Api, rng: &mut Rng) -> (Answer, Vec<u8>) {
    let calls =
        (0..rng.usize(..4)).map(|_| ("f".to_owned(), json!({"a": random_text(rng)}).to_string())).collect();
    let answer = Answer { thinking: random_text(rng), text: random_text(rng), calls, ..Answer::default() };
    let between = ["", ": comment\n", ":\n\n"][rng.usize(..3)];
    let stream = answer.events(api, 0).join(between).replace('\n', ["\n", "\r\n", "\r"][rng.usize(..3)]);
    (answer, stream.into_bytes())
}

fn read(api: Api, body: impl Read) -> Option<Reply> {
    let mut streamed = String::new();
    let on_text = &mut |text: &str| streamed.push_str(text);
    let draft = match api {
        Api::Claude => super::read::<claude::Content>(body, on_text),
        Api::OpenAi => super::read::<openai::Completion>(body, on_text),
    };
    let reply = draft.ok()?.into_reply(&Request::default());
    assert_eq!(reply.text, streamed);
    Some(reply)
}

fn for_each_stream(check: impl Fn(Api, &Answer, &[u8], Rng, u64)) {
    for seed in 0..CASES {
        for api in Api::ALL {
            let mut rng = Rng::with_seed(seed);
            let (answer, stream) = random_stream(api, &mut rng);
            check(api, &answer, &stream, rng, seed);
        }
    }
}

#[test]
fn a_stream_split_at_any_bytes_gives_the_same_reply() {
    for_each_stream(|api, answer, stream, rng, seed| {
        let whole = read(api, stream).unwrap();
        let calls =
            whole.calls.iter().map(|call| (call.name.clone(), call.input.as_ref().unwrap().to_string()));
        assert_eq!((&whole.text, &calls.collect()), (&answer.text, &answer.calls), "seed {seed}");
        assert_eq!(read(api, Trickle(stream, rng)), Some(whole), "seed {seed}");
    });
}

#[test]
fn a_stream_cut_at_any_byte_never_gives_part_of_a_reply() {
    for_each_stream(|api, _, stream, mut rng, seed| {
        let whole = read(api, stream).unwrap();
        for _ in 0..5 {
            if let Some(cut) = read(api, &stream[..rng.usize(..stream.len())]) {
                assert_eq!(
                    (&cut.text, &cut.calls, &cut.stop),
                    (&whole.text, &whole.calls, &whole.stop),
                    "seed {seed}"
                );
            }
        }
    });
}
