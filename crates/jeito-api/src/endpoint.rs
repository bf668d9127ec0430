//! Where requests go and with which headers, from the environment variables.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use crate::Error;

pub(crate) const CUSTOM_HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
const CLAUDE_API_VERSION: &str = "2026-10-21";

/// The API that a client speaks.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Protocol {
    /// The Claude Messages API.
    Claude,
    /// OpenAI's chat completions, which most other servers offer too.
    OpenAi,
}

impl Protocol {
    /// In order of precedence.
    const fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            Self::OpenAi => &["OPENAI_API_KEY"],
        }
    }

    pub(crate) const fn url_variable(self) -> &'static str {
        match self {
            Self::Claude => "ANTHROPIC_BASE_URL",
            Self::OpenAi => "OPENAI_BASE_URL",
        }
    }

    const fn provider_host(self) -> &'static str {
        match self {
            Self::Claude => "api.anthropic.com",
            Self::OpenAi => "api.openai.com",
        }
    }

    pub(crate) const fn path(self) -> &'static str {
        match self {
            Self::Claude => "/messages",
            Self::OpenAi => "/chat/completions",
        }
    }

    pub(crate) fn is_set_up(self, variables: Variables) -> bool {
        let mut names = self.key_variables().iter().copied().chain([self.url_variable()]);
        names.any(|name| variables.get(name).is_some())
    }

    fn choose(variables: Variables, model: Option<&str>) -> Result<Self, Error> {
        let is_claude =
            |model: &str| model.starts_with("claude-") || ["haiku", "sonnet", "opus"].contains(&model);
        match (Self::Claude.is_set_up(variables), Self::OpenAi.is_set_up(variables)) {
            (true, true) if !model.is_none_or(is_claude) => Ok(Self::OpenAi),
            (true, _) => Ok(Self::Claude),
            (false, true) => Ok(Self::OpenAi),
            (false, false) => Err(Error::not_set_up(
                "no model is set up",
                "set ANTHROPIC_API_KEY for Claude, OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for a \
                 compatible server, such as http://127.0.0.1:8080/v1",
            )),
        }
    }
}

/// The caller's variables, read without the spaces that pasting leaves. An empty one counts as unset.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a>(pub(crate) &'a BTreeMap<String, String>);

impl<'a> Variables<'a> {
    pub(crate) fn get(self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

pub(crate) struct Endpoint {
    pub(crate) protocol: Protocol,
    /// The URL that `/models` and the protocol's path are added to. It holds no secret.
    pub(crate) base: String,
    /// In lower case, without a port or brackets.
    pub(crate) host: String,
    pub(crate) headers: HeaderMap,
    /// The variable that the key came from.
    pub(crate) key_variable: Option<&'static str>,
}

impl Endpoint {
    pub(crate) fn new(variables: Variables, model: Option<&str>) -> Result<Self, Error> {
        let protocol = Protocol::choose(variables, model)?;
        let address = variables.get(protocol.url_variable()).unwrap_or(protocol.provider_host());
        let (base, host) = base_url(protocol, address)?;
        let mut endpoint = Self { protocol, base, host, headers: HeaderMap::new(), key_variable: None };
        if let Some((name, key)) =
            protocol.key_variables().iter().find_map(|name| Some((name, variables.get(name)?)))
        {
            endpoint.add_key(name, key)?;
        }
        if protocol == Protocol::Claude {
            endpoint.headers.insert("anthropic-version", HeaderValue::from_static(CLAUDE_API_VERSION));
            endpoint.add_custom_headers(variables.get(CUSTOM_HEADERS).unwrap_or_default())?;
        }
        Ok(endpoint)
    }

    /// Whether this is the provider's own server and not a compatible one.
    pub(crate) fn is_provider(&self) -> bool {
        self.host == self.protocol.provider_host()
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        self.base.starts_with("https:")
    }

    pub(crate) fn has_secret(&self) -> bool {
        self.headers.values().any(HeaderValue::is_sensitive)
    }

    pub(crate) fn key_hint(&self) -> String {
        match self.key_variable {
            Some(name) => format!("check that {name} holds a valid key for this server and model"),
            None => format!("set {} to a key for this server", self.protocol.key_variables()[0]),
        }
    }

    fn add_key(&mut self, variable: &'static str, key: &str) -> Result<(), Error> {
        let header = |text: &str| {
            secret_value(text).filter(|_| key.bytes().all(|byte| byte.is_ascii_graphic())).ok_or_else(|| {
                Error::not_set_up(
                    format!("{variable} has a space, a line break or a character outside ASCII in it"),
                    "copy the key again, with nothing around it",
                )
            })
        };
        self.headers.insert(AUTHORIZATION, header(&format!("Bearer {key}"))?);
        // Gateways written for earlier versions of the API look only here.
        if variable == "ANTHROPIC_API_KEY" && !self.is_provider() {
            self.headers.insert("x-api-key", header(key)?);
        }
        self.key_variable = Some(variable);
        Ok(())
    }

    fn add_custom_headers(&mut self, lines: &str) -> Result<(), Error> {
        for (index, line) in lines.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let header = line.split_once(':').and_then(|(name, value)| {
                Some((HeaderName::try_from(name.trim()).ok()?, secret_value(value.trim())?))
            });
            let (name, value) = header.ok_or_else(|| {
                Error::not_set_up(
                    format!("line {} of {CUSTOM_HEADERS} is not a header", index + 1),
                    "write one `Name: value` on each line",
                )
            })?;
            self.headers.insert(name, value);
        }
        Ok(())
    }
}

fn secret_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// The base URL and its host. An error never repeats `address`, which may be a key in the wrong variable.
fn base_url(protocol: Protocol, address: &str) -> Result<(String, String), Error> {
    let invalid =
        |fault: &str, hint: &str| Error::not_set_up(format!("{} {fault}", protocol.url_variable()), hint);
    let not_a_url =
        || invalid("is not an HTTP address", "write it like https://example.com/v1 or http://127.0.0.1:8080");
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let uri: Uri = format!("https://{rest}").parse().map_err(|_| not_a_url())?;
    let authority = uri.authority().filter(|authority| !authority.host().is_empty()).ok_or_else(not_a_url)?;
    if authority.as_str().contains('@') || uri.query().is_some() {
        let hint = format!("give only the address there, and the key in {}", protocol.key_variables()[0]);
        return Err(invalid("has a user name, a password or a query in it", &hint));
    }
    if authority.port().is_none() && authority.as_str() != authority.host() {
        return Err(not_a_url());
    }
    let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
    let is_provider = [Protocol::Claude, Protocol::OpenAi].iter().any(|other| host == other.provider_host());
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "http" if is_provider => {
            return Err(invalid("would send the key in clear text", "start it with https://"));
        }
        "http" => "http",
        "" if is_loopback(&host) => "http",
        "" | "https" => "https",
        _ => return Err(not_a_url()),
    };

    let path = uri.path().trim_end_matches('/');
    let path = path.strip_suffix(protocol.path()).unwrap_or(path);
    // By the SDKs' conventions, Claude's base URL stops before the version, and OpenAI's includes it.
    let has_version = match protocol {
        Protocol::Claude => path.ends_with("/v1"),
        Protocol::OpenAi => !path.is_empty(),
    };
    Ok((format!("{scheme}://{authority}{path}{}", if has_version { "" } else { "/v1" }), host))
}

/// Servers print `0.0.0.0` as their address, and a connection to it stays on this machine too.
pub(crate) fn is_loopback(host: &str) -> bool {
    let is_local = |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    host == "localhost" || host.parse().is_ok_and(is_local)
}
