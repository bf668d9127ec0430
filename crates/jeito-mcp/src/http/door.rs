//! What a request must pass before it reaches the protocol. The SDK then checks `Host` and `Origin`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::{HeaderMap, Method, Request, StatusCode, Uri};
use jeito_core::digest;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;

use super::Http;
use crate::Server;
use crate::handler::Handler;
use crate::server::{LARGEST_REQUEST, TOO_LARGE};

pub(super) const PATH: &str = "/mcp";
const HEALTH_PATH: &str = "/health";
const BODY_TIME: Duration = Duration::from_secs(30);
const MOST_SESSIONS: usize = 1_024;

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Door {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// Digests are compared, so that not even the token's length shows in the time taken.
    token_digest: Option<String>,
    places: Arc<Semaphore>,
    most_requests: u32,
}

/// An origin with its port spelt out. To the SDK, one without a port stands for all ports.
pub(super) fn with_port(origin: &str) -> Option<String> {
    let uri: Uri = origin.parse().ok().filter(|uri: &Uri| uri.path() == "/")?;
    let (scheme, host) = (uri.scheme_str()?, uri.host().filter(|host| !host.contains('*'))?);
    Some(match (uri.port_u16(), scheme) {
        (Some(port), _) => format!("{scheme}://{host}:{port}"),
        (None, "http") => format!("http://{host}:80"),
        (None, "https") => format!("https://{host}:443"),
        (None, _) => format!("{scheme}://{host}"),
    })
}

impl Door {
    pub(super) fn new(options: &Http, server: Server) -> Self {
        let port = options.address.port();
        let (loopback, own) = (["localhost", "127.0.0.1", "[::1]"], options.address.to_string());
        let hosts = loopback.map(str::to_owned).into_iter().chain([own]).chain(options.hosts.iter().cloned());
        let origins = loopback.map(|host| format!("http://{host}:{port}")).into_iter();
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts)
            .with_allowed_origins(
                origins.chain(options.origins.iter().filter_map(|origin| with_port(origin))),
            )
            .with_legacy_session_mode(options.has_sessions)
            .with_json_response(true);
        let sessions = Arc::<LocalSessionManager>::default();
        Self {
            service: StreamableHttpService::new(
                move || Ok(Handler::new(server.clone())),
                sessions.clone(),
                config,
            ),
            sessions,
            token_digest: options.token.as_ref().map(|token| digest(token.as_bytes())),
            places: Arc::new(Semaphore::new(options.most_requests.into())),
            most_requests: options.most_requests.into(),
        }
    }

    pub(super) async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        Ok(match request.uri().path() {
            HEALTH_PATH => plain(StatusCode::OK, "ok"),
            PATH if self.is_authorized(request.headers()) => self.pass(request).await,
            PATH => plain(
                StatusCode::UNAUTHORIZED,
                "the token is missing or wrong; send `Authorization: Bearer TOKEN`",
            ),
            _ => plain(StatusCode::NOT_FOUND, "there is nothing here; the server is at /mcp"),
        })
    }

    fn is_authorized(&self, headers: &HeaderMap) -> bool {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map_or("", |(_, token)| token.trim());
        self.token_digest
            .as_ref()
            .is_none_or(|wanted| wanted.as_bytes().ct_eq(digest(given.as_bytes()).as_bytes()).into())
    }

    async fn pass(&self, request: Request<Incoming>) -> Response {
        let Ok(place) = self.places.clone().try_acquire_owned() else {
            return plain(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is at its limit of requests at once; try again, or start it with more --max-requests",
            );
        };
        let (head, body) = request.into_parts();
        let body = match tokio::time::timeout(BODY_TIME, Limited::new(body, LARGEST_REQUEST).collect()).await
        {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                return plain(StatusCode::PAYLOAD_TOO_LARGE, TOO_LARGE);
            }
            Ok(Err(_)) => {
                return plain(StatusCode::BAD_REQUEST, "the body broke off; send the request again");
            }
            Err(_) => {
                return plain(StatusCode::REQUEST_TIMEOUT, "the body took over 30 s; send the request again");
            }
        };
        let method =
            serde_json::from_slice::<Envelope>(&body).map(|envelope| envelope.method).unwrap_or_default();
        if method == "initialize" && self.sessions.sessions.read().await.len() >= MOST_SESSIONS {
            return plain(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is at its limit of 1,024 sessions; try again when one has been idle for 5 minutes",
            );
        }
        let is_for_notices = head.method == Method::GET || method == "subscriptions/listen";
        let response = self.service.handle(Request::from_parts(head, Full::new(body))).await;
        if is_for_notices {
            return response;
        }
        // In a session, the answer is a stream that begins before the work does, so the place goes with the body.
        response.map(|body| {
            body.map_err(move |never| {
                let _place = &place;
                never
            })
            .boxed()
        })
    }

    /// Waits for the requests under way, then ends the sessions and their streams.
    pub(super) async fn close(&self) {
        let _all_places = self.places.acquire_many(self.most_requests).await;
        self.service.config.cancellation_token.cancel();
    }
}

#[derive(serde::Deserialize)]
struct Envelope {
    method: String,
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Full::new(Bytes::from(format!("{text}\n"))).boxed());
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    match status {
        StatusCode::UNAUTHORIZED => _ = headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
        StatusCode::SERVICE_UNAVAILABLE => _ = headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
        _ => {}
    }
    response
}
