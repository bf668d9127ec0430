//! Whether and when to try again, by the rules of the official SDKs.

use std::time::{Duration, SystemTime};

use ureq::http::HeaderMap;

const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for more gets no retry: the user is better told than kept waiting.
const LONGEST_WAIT: Duration = Duration::from_mins(2);

/// What the headers of a response say about retrying.
#[derive(Clone, Copy, Default)]
pub(crate) struct Advice {
    pub(crate) should_retry: Option<bool>,
    pub(crate) wait: Option<Duration>,
}

impl Advice {
    pub(crate) fn new(headers: &HeaderMap) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
        let number = |name: &str, per_second: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
        };
        let date =
            || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
        let wait = number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date);
        Self {
            should_retry: header("x-should-retry").and_then(|value| value.parse().ok()),
            wait: wait.filter(|wait| !wait.is_zero()),
        }
    }

    /// The wait before another try, after `retries` of them, or `None` to give up.
    pub(crate) fn wait(self, is_transient: bool, retries: u32, first_wait: Duration) -> Option<Duration> {
        let backoff = first_wait.saturating_mul(2_u32.saturating_pow(retries)).min(LONGEST_BACKOFF);
        let wait = self.wait.unwrap_or_else(|| backoff.mul_f64(1.0 - 0.25 * fastrand::f64()));
        (self.should_retry.unwrap_or(is_transient) && wait <= LONGEST_WAIT).then_some(wait)
    }
}
