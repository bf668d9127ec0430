//! Hosts, and what their names tell.

use crate::pattern::pattern;
use crate::text::{head, is_among};

/// The host in an address, with or without a scheme. An unknown part of it becomes `*`.
pub(crate) fn host(address: &str) -> Option<String> {
    let address = head(address.trim(), 1024);
    let (has_scheme, rest) = match address.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+') => {
            (true, rest)
        }
        _ => (false, address),
    };
    let authority = rest.split(['/', '?', '#', ' ', '\\', '"', '\'', ')', '`']).next()?;
    let name = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches(['.', ',', ';', '>']);
    let name = pattern!(r"\$\{[^}]*\}|\$\w+").replace_in(name, "*").trim_end_matches('*').to_lowercase();
    let is_name = name.chars().all(|it| it.is_alphanumeric() || "-_.*".contains(it))
        && name.contains(char::is_alphanumeric);
    (is_name && !name.starts_with('.') && (has_scheme || name.contains('.') || name == "localhost"))
        .then_some(name)
}

pub(crate) fn is_local(host: &str) -> bool {
    matches!(host, "localhost" | "0.0.0.0")
        || host.ends_with(".localhost")
        || (host.starts_with("127.") && is_numeric(host))
}

fn is_numeric(host: &str) -> bool {
    host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Whether anyone can have the host for a minute, with no name attached: a number, a paste, a tunnel, a short link.
pub(crate) fn is_anonymous(host: &str) -> bool {
    let services = pattern!(
        r"(?x)(?:^|\.)(?: pastebin\.com | paste\.\w+ | hastebin\.com | rentry\.\w+ | glot\.io | transfer\.sh | 0x0\.st | file\.io
        | termbin\.com | webhook\.site | requestbin\.\w+ | pipedream\.net | ngrok(?:-free)?\.\w+ | trycloudflare\.com | oast\.\w+
        | interact\.sh | burpcollaborator\.net | bit\.ly | tinyurl\.com | is\.gd | duckdns\.org | onion )$"
    );
    (is_numeric(host) && !is_local(host)) || services.occurs_in(host)
}

/// Whether `address` is where a client trades its secret for a session, as in OAuth.
pub(crate) fn is_sign_in(address: &str) -> bool {
    let path = address.split(['?', '#']).next().unwrap_or(address);
    pattern!(
        r"(?i)[^/]/(?:oauth[\w.]*|oidc|openid-connect|(?:\w+_)?token|login|sign_?in|auth|authenticate)(?:/|$)"
    )
    .occurs_in(path)
}

/// Whether `address` is where a common tool's makers publish it.
pub(crate) fn is_well_known_installer(address: &str) -> bool {
    pattern!(
        r"(?x)^(?:https://)?(?: (?:sh\.rustup\.rs | astral\.sh | bun\.sh | deno\.land/(?:install|std) \S* | get\.docker\.com | get\.pnpm\.io | install\.python-poetry\.org
        | (?:deb|rpm)\.nodesource\.com | ollama\.com | claude\.ai/install\.\w+ | sdk\.cloud\.google\.com | dot\.net | get\.sdkman\.io | mise\.run | fly\.io | tailscale\.com)
        | raw\.githubusercontent\.com/(?:Homebrew|nvm-sh|helm) )(?:/[\w/-]*(?:\.\w[\w/-]*)*)?$"
    )
    .occurs_in(address)
}

/// The name in the domain or account that serves `address`, if that is called an installer.
pub(crate) fn maker_of_installer(address: &str) -> Option<&str> {
    let maker = pattern!(
        r"^https://(?:raw\.githubusercontent\.com/([a-z0-9-]{1,40})/|(?:[a-z0-9-]+\.)*([a-z0-9-]{1,40})\.[a-z]+/)"
    );
    maker
        .first_in(address)
        .filter(|name| address.contains("install") && !name.contains("install") && *name != "example")
}

/// Whether a secret belongs to a host.
#[derive(PartialEq, Eq)]
pub(crate) enum Issuer {
    Same,
    /// It is a well-known service's, and this is not that service.
    Other,
    Unknown,
}

/// Words in the names of well-known secrets, and the domains that they are for.
const ISSUERS: &[(&str, &str)] = &[
    ("aws", "amazonaws amazon aws"),
    ("github gh", "github githubusercontent ghcr"),
    ("gitlab", "gitlab"),
    ("anthropic claude", "anthropic claude"),
    ("openai codex", "openai chatgpt azure"),
    ("google gcp gcloud gemini", "google googleapis"),
    ("azure", "azure microsoft microsoftonline windows"),
    ("npm npmrc", "npmjs github"),
    ("pypi pypirc", "pypi"),
    ("slack", "slack"),
    ("stripe", "stripe"),
    ("hf huggingface", "huggingface hf"),
];

/// Compares the name of a variable or a file with `host`.
pub(crate) fn issuer(secret: &str, host: &str) -> Issuer {
    let secret = secret.to_ascii_lowercase();
    let words = || secret.split(|it: char| !it.is_ascii_alphanumeric());
    let domain = host.rsplit('.').nth(1).unwrap_or(host);
    let is_telling = |word: &&str| {
        word.len() >= 3 && !is_among("api key token secret access auth com the from value env ssh", word)
    };
    match ISSUERS.iter().find(|(names, _)| words().any(|word| is_among(names, word))) {
        // Anyone can put `github` in front of their own domain.
        Some((_, domains)) if is_among(domains, domain) => Issuer::Same,
        Some(_) => Issuer::Other,
        None if words().filter(is_telling).any(|word| host.contains(word)) => Issuer::Same,
        None => Issuer::Unknown,
    }
}
