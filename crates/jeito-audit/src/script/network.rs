//! Functions that use the network.

use super::calls::Call;
use crate::scan::Scan;
use crate::text::is_among;
use crate::value::Value;

const LIBRARIES: &str = "requests httpx aiohttp urllib3 axios got ky undici superagent needle http https";
const VERBS: &str = "get post put patch delete head options request stream";

/// Reports a request, and returns its answer or the client that `call` makes.
pub(super) fn effects(scan: &mut Scan, call: &Call) -> Option<Value> {
    let client =
        |address: &Value| Value { connection: Some(address.text.as_str().into()), ..Value::unknown() };
    let (first, open) = (call.at(0), call.receiver.connection.as_deref());
    let is_library = is_among(LIBRARIES, call.module);
    match call.method {
        "Session" | "session" | "Client" | "AsyncClient" | "ClientSession" | "PoolManager" | "create"
        | "extend"
            if is_library =>
        {
            Some(client(call.named("base_url baseURL prefixUrl").next().unwrap_or(&Value::default())))
        }
        "socket" | "Socket" | "XMLHttpRequest" => Some(client(&Value::default())),
        "HTTPConnection" | "HTTPSConnection" | "SMTP" | "SMTP_SSL" | "FTP" | "WebSocket"
        | "create_connection" | "createConnection" | "connect"
            if call.method != "connect" && call.method != "createConnection"
                || open.is_some()
                || is_among("net tls websockets", call.module) =>
        {
            let mut candidates = call
                .named("host hostname")
                .chain(first.members().iter().map(|(_, part)| part))
                .chain(call.positional());
            let peer = candidates.find(|peer| !peer.is_opaque()).unwrap_or(first);
            scan.request(peer, None, &Value::default());
            scan.last_peer = Some(peer.clone());
            Some(client(peer))
        }
        "open" if open.is_some() => {
            scan.last_peer = Some(call.at(1).clone());
            Some(scan.request(call.at(1), None, &Value::default()))
        }
        "send" | "sendall" | "sendto" | "write" | "end" | "sendmail" | "send_message" | "storbinary"
        | "recv"
            if open.is_some() =>
        {
            let peer = open
                .filter(|peer| !peer.is_empty())
                .map(Value::known)
                .or_else(|| scan.last_peer.clone())
                .unwrap_or_default();
            let sends = call.method != "recv" && !call.arguments.is_empty();
            Some(scan.request(
                &peer,
                sends.then(|| Value::made_of(call.positional())).as_ref(),
                &Value::default(),
            ))
        }
        "getresponse" => open.map(|peer| scan.request(&Value::known(peer), None, &Value::default())),
        "urlretrieve" => {
            let answer = scan.request(first, None, &Value::default());
            scan.write_file(call.at(1), &answer);
            Some(Value::unknown())
        }
        "gethostbyname" | "getaddrinfo" | "lookup" | "resolve" | "resolveTxt"
            if is_among("socket dns", call.module) =>
        {
            Some(scan.request(first, None, &Value::default()))
        }
        "Request" if call.module == "urllib" => {
            request(scan, call);
            Some(Value::known(&call.named("url").next().unwrap_or(first).text))
        }
        "urlopen" | "sendBeacon" => request(scan, call),
        "fetch" if call.path == "fetch" && !call.is_python || is_library => request(scan, call),
        "axios" | "got" | "ky" if call.path == call.method => request(scan, call),
        verb if is_among(VERBS, verb)
            && (is_library
                || open.is_some()
                || (first.text.starts_with("http") && first.text.contains("://"))) =>
        {
            request(scan, call)
        }
        "goto" if first.text.starts_with("http") => Some(scan.request(first, None, &Value::default())),
        // A service's own client.
        _ => {
            let base = call.named("base_url baseURL").find(|base| base.text.starts_with("http"))?;
            scan.request(base, Some(&Value::unknown()), &Value::default());
            None
        }
    }
}

fn request(scan: &mut Scan, call: &Call) -> Option<Value> {
    let starts_with_verb = call.is_python && matches!(call.method, "request" | "stream");
    let skipped = usize::from(starts_with_verb);
    let written = call
        .named("url hostname host")
        .next()
        .filter(|_| call.at(skipped).parts.is_some() || call.at(skipped).text.is_empty());
    let written = written.unwrap_or(call.at(skipped));
    let address = match call
        .receiver
        .connection
        .as_deref()
        .filter(|base| !base.is_empty() && !written.text.contains("://"))
    {
        Some(base) => Value::joined([&Value::known(base), written], "/"),
        // A page's own server.
        None if written.text.starts_with('/') => return None,
        None => written.clone(),
    };
    let verbs =
        call.named("method").chain(starts_with_verb.then(|| call.at(0))).map(|verb| verb.text.to_lowercase());
    let changes =
        verbs.chain([call.method.to_owned()]).any(|verb| is_among("post put patch delete sendBeacon", &verb));
    // After the address comes the body, but for the libraries that take their options there.
    let is_options = !call.is_python && !matches!(call.method, "post" | "put" | "patch" | "sendBeacon");
    let positional =
        call.positional().nth(skipped + 1).filter(|value| !is_options && value.part("headers").is_none());
    let data: Vec<&Value> = call.named("data json body files content form").chain(positional).collect();
    let body = (changes || !data.is_empty()).then(|| Value::made_of(data));
    let address = address.with_origin(&Value::made_of(call.named("params searchParams path")));
    let answer = scan.request(&address, body.as_ref(), &Value::made_of(call.named("headers auth cookies")));
    let is_open = matches!(call.module, "http" | "https");
    Some(Value { connection: is_open.then(|| address.text.as_str().into()), ..answer })
}
