//! The client: one request, tried until it has a reply.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use serde_json::Value;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

use crate::dialect::Dialect;
use crate::endpoint::{Endpoint, Variables};
use crate::failure::Failure;
use crate::json::items;
use crate::retry::Advice;
use crate::secrets::Secrets;
use crate::{Error, ErrorKind, Protocol, Reply, Request, claude, openai, proxy, stream};

const LARGEST_ERROR: u64 = 64 << 10;
const NAME_A_MODEL: &str = "pass --model, or set OPENAI_MODEL";

/// A connection to one model server. Clones share what they learn about it.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    limits: Limits,
}

struct Shared {
    agent: Agent,
    endpoint: Endpoint,
    secrets: Secrets,
    model: Option<String>,
    dialects: Mutex<BTreeMap<String, Dialect>>,
}

/// How long a client waits and how often it tries. The defaults are the official SDKs', apart from `total`.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Tries after the first: 2.
    pub retries: u32,
    /// The wait before the first retry, unless the server names one: half a second. It doubles, up to 8 s.
    pub first_wait: Duration,
    /// The time to connect: 5 s.
    pub connect: Duration,
    /// The longest silence of the server: 5 minutes.
    pub silence: Duration,
    /// The time for one try: an hour, which the longest replies of slow models need.
    pub total: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            retries: 2,
            first_wait: Duration::from_millis(500),
            connect: Duration::from_secs(5),
            silence: Duration::from_mins(5),
            total: Duration::from_hours(1),
        }
    }
}

/// What happens while a reply is awaited.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Progress<'a> {
    /// The next piece of the reply's text.
    Text(&'a str),
    /// A try failed and another follows. Any text so far is void.
    Retry {
        /// The number of the try that failed, from 1.
        attempt: u32,
        /// The time until the next. It is zero when the next does without a parameter that the server rejected.
        wait: Duration,
        /// What went wrong, without any key.
        cause: &'a str,
    },
}

impl Client {
    /// Sets a client up from environment variables.
    ///
    /// Claude takes `ANTHROPIC_API_KEY` or `ANTHROPIC_AUTH_TOKEN`, `ANTHROPIC_BASE_URL` and
    /// `ANTHROPIC_CUSTOM_HEADERS`. Other servers take `OPENAI_API_KEY`, `OPENAI_BASE_URL` and `OPENAI_MODEL`. A key
    /// or a base URL is enough. If both are set up, Claude is chosen when `model` is `claude-*`, `haiku`, `sonnet`,
    /// `opus` or absent. The usual proxy variables apply.
    pub fn from_variables(variables: &BTreeMap<String, String>, model: Option<&str>) -> Result<Self, Error> {
        let variables = Variables(variables);
        let endpoint = Endpoint::new(variables, model)?;
        let agent = Agent::config_builder()
            .proxy(proxy::choose(variables, &endpoint)?)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("jeito/", env!("CARGO_PKG_VERSION")))
            .build()
            .new_agent();
        let model = variables
            .get("OPENAI_MODEL")
            .filter(|_| endpoint.protocol == Protocol::OpenAi)
            .map(str::to_owned);
        let shared =
            Shared { agent, endpoint, secrets: Secrets::new(variables), model, dialects: Mutex::default() };
        Ok(Self { shared: Arc::new(shared), limits: Limits::default() })
    }

    /// The same client with other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The API that it speaks.
    pub fn protocol(&self) -> Protocol {
        self.shared.endpoint.protocol
    }

    /// `text` with the keys of both providers masked. A stand-in of under 8 characters is not taken for a key.
    pub fn mask(&self, text: &str) -> String {
        self.shared.secrets.mask(text)
    }

    /// The model to use when the user names none: `OPENAI_MODEL`, or else the only one that the server lists.
    pub fn default_model(&self) -> Result<String, Error> {
        let Shared { endpoint, secrets, model, .. } = &*self.shared;
        if let Some(model) = model {
            return Ok(model.clone());
        }
        let listed = if endpoint.is_provider() { Vec::new() } else { self.list_models()? };
        let message = match listed.as_slice() {
            [only] => return Ok(only.clone()),
            [] => "no model is named".to_owned(),
            many => {
                format!("no model is named, and the server has several: {}", secrets.quote(&many.join(", ")))
            }
        };
        Err(Error::not_set_up(message, NAME_A_MODEL))
    }

    /// Asks for a reply, and blocks until it is complete or the last try has failed.
    pub fn send(&self, request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Reply, Error> {
        let mut tries = Tries::default();
        loop {
            let known = self.dialects().get(request.model).copied();
            let mut dialect = known.unwrap_or_else(|| Dialect::new(&self.shared.endpoint));
            let mut advice = Advice::default();
            let failure = match self.try_once(request, dialect, &mut advice, progress) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            if let Some(change) = failure.complaint().and_then(|complaint| dialect.adapt(request, &complaint))
            {
                self.dialects().insert(request.model.to_owned(), dialect);
                tries.failed += 1;
                progress(Progress::Retry { attempt: tries.failed, wait: Duration::ZERO, cause: &change });
            } else {
                self.wait_or_give_up(&failure, advice, &mut tries, progress)?;
            }
        }
    }

    fn try_once(
        &self,
        request: &Request,
        dialect: Dialect,
        advice: &mut Advice,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Reply, Failure> {
        let protocol = self.protocol();
        let body = match protocol {
            Protocol::Claude => claude::body(request, dialect),
            Protocol::OpenAi => openai::body(request, dialect),
        };
        let post = self.shared.agent.post(format!("{}{}", self.shared.endpoint.base, protocol.path()));
        let stream =
            accept(self.prepare(post.content_type("application/json")).send(body.to_string()), advice)?;
        let on_text = &mut |text: &str| {
            if !text.is_empty() {
                progress(Progress::Text(text));
            }
        };
        let draft = match protocol {
            Protocol::Claude => stream::read::<claude::Content>(stream, on_text),
            Protocol::OpenAi => stream::read::<openai::Completion>(stream, on_text),
        };
        Ok(draft?.into_reply(request))
    }

    /// Empty if the server keeps no list.
    fn list_models(&self) -> Result<Vec<String>, Error> {
        let mut tries = Tries::default();
        loop {
            let get = self.shared.agent.get(format!("{}/models", self.shared.endpoint.base));
            let mut advice = Advice::default();
            match accept(self.prepare(get).call(), &mut advice) {
                Ok(body) => {
                    let list: Value =
                        serde_json::from_str(&read_text(body, stream::LARGEST_REPLY)).unwrap_or_default();
                    let ids = items(&list["data"]).iter().filter_map(|model| model["id"].as_str());
                    return Ok(ids.map(str::to_owned).collect());
                }
                Err(Failure::Refused { status: 404 | 405 | 501, .. }) => return Ok(Vec::new()),
                Err(failure) => self.wait_or_give_up(&failure, advice, &mut tries, &mut |_| {})?,
            }
        }
    }

    pub(crate) fn agent(&self) -> &Agent {
        &self.shared.agent
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.shared.endpoint
    }

    pub(crate) fn explain(&self, failure: &Failure) -> Error {
        failure.explain(&self.shared.endpoint, &self.shared.secrets)
    }

    pub(crate) fn prepare<B>(&self, mut request: RequestBuilder<B>) -> RequestBuilder<B> {
        if let Some(headers) = request.headers_mut() {
            headers.extend(self.shared.endpoint.headers.clone());
        }
        request
            .config()
            .timeout_connect(Some(self.limits.connect))
            .timeout_per_read(Some(self.limits.silence))
            .timeout_per_write(Some(self.limits.silence))
            .timeout_global(Some(self.limits.total))
            .build()
    }

    pub(crate) fn wait_or_give_up(
        &self,
        failure: &Failure,
        advice: Advice,
        tries: &mut Tries,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), Error> {
        let mut error = self.explain(failure);
        let is_transient = error.kind == ErrorKind::Unavailable;
        tries.failed += 1;
        let wait = advice.wait(is_transient, tries.retries, self.limits.first_wait);
        let Some(wait) = wait.filter(|_| tries.retries < self.limits.retries) else {
            if is_transient && tries.retries > 0 {
                error.message = format!("{} (tried {} times)", error.message, tries.failed);
            }
            if let Some(asked) = advice.wait.filter(|asked| is_transient && asked.as_secs() > 0) {
                error.hint = format!("try again in {} s, as the server asks", asked.as_secs());
            }
            return Err(error);
        };
        tries.retries += 1;
        progress(Progress::Retry { attempt: tries.failed, wait, cause: &error.message });
        thread::sleep(wait);
        Ok(())
    }

    fn dialects(&self) -> MutexGuard<'_, BTreeMap<String, Dialect>> {
        self.shared.dialects.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Client")
            .field("protocol", &self.protocol())
            .field("url", &self.mask(&self.shared.endpoint.base))
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Tries {
    failed: u32,
    /// Those that count against the limit. A try without a rejected parameter does not.
    retries: u32,
}

/// The body of a successful response. The advice is kept either way, since that body may yet break.
pub(crate) fn accept(
    sent: Result<Response<Body>, ureq::Error>,
    advice: &mut Advice,
) -> Result<impl Read + use<>, Failure> {
    let response = sent.map_err(Failure::Connection)?;
    *advice = Advice::new(response.headers());
    let status = response.status();
    let body = response.into_body().into_reader();
    if status.is_success() {
        return Ok(body);
    }
    Err(Failure::Refused { status: status.as_u16(), in_stream: false, body: read_text(body, LARGEST_ERROR) })
}

/// As much as can be read: an error's status matters more than the rest of its body.
fn read_text(body: impl Read, limit: u64) -> String {
    let mut bytes = Vec::new();
    body.take(limit).read_to_end(&mut bytes).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}
