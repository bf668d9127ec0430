//! The choice of a proxy, from the caller's variables. Left alone, ureq would read the process's own.

use ureq::{Proxy, ProxyProtocol};

use crate::Error;
use crate::endpoint::{Endpoint, Variables, is_loopback};

pub(crate) fn choose(variables: Variables, endpoint: &Endpoint) -> Result<Option<Proxy>, Error> {
    let first_set =
        |names: &[&'static str]| names.iter().find_map(|name| Some((*name, variables.get(name)?)));
    let exempt =
        first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_listed(&endpoint.host, list));
    // A proxy can read a request that is not encrypted.
    let would_see_key = !endpoint.is_encrypted() && endpoint.has_secret();
    if is_loopback(&endpoint.host) || exempt || would_see_key {
        return Ok(None);
    }
    let names =
        if endpoint.is_encrypted() { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let Some((name, address)) = first_set(&names).or_else(|| first_set(&["all_proxy", "ALL_PROXY"])) else {
        return Ok(None);
    };
    match Proxy::new(address) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Error::not_set_up(
            format!("{name} is not the address of an HTTP proxy"),
            format!("write it like http://proxy.example.com:3128, or add {} to NO_PROXY", endpoint.host),
        )),
    }
}

/// An entry covers its subdomains, as in curl.
fn is_listed(host: &str, list: &str) -> bool {
    list.to_ascii_lowercase().split([',', ' ']).any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        entry == "*" || host == domain || (!domain.is_empty() && host.ends_with(&format!(".{domain}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy that is chosen.
    fn chosen(url: &str, extra: &[(&str, &str)]) -> Option<String> {
        let usual = [("OPENAI_BASE_URL", url), ("HTTPS_PROXY", "secure:1"), ("ALL_PROXY", "http://any:2")];
        let map =
            usual.iter().chain(extra).map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        let variables = Variables(&map);
        choose(variables, &Endpoint::new(variables, None).unwrap())
            .unwrap()
            .map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn the_scheme_picks_the_proxy() {
        assert_eq!(chosen("https://a.example", &[("OPENAI_API_KEY", "k")]).unwrap(), "secure");
        assert_eq!(chosen("http://a.example", &[]).unwrap(), "any");
    }

    #[test]
    fn a_proxy_never_sees_a_key_or_loopback() {
        assert_eq!(chosen("http://a.example", &[("OPENAI_API_KEY", "k")]), None);
        for url in ["https://LOCALHOST", "http://127.0.0.2:1", "http://[::1]"] {
            assert_eq!(chosen(url, &[]), None);
        }
    }

    #[test]
    fn no_proxy_covers_a_domain_and_what_is_under_it() {
        for (list, exempt) in
            [("*", true), ("x, API.a.example", true), (".a.example", true), ("pi.a.example,", false)]
        {
            assert_eq!(chosen("https://api.a.example", &[("NO_PROXY", list)]).is_none(), exempt, "{list}");
        }
    }
}
