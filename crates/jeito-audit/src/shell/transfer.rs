//! Programs that use the network.

use super::programs::Call;
use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::text::{base_name, is_among};
use crate::value::Value;
use crate::{Kind, address};

/// The output of `call`, if it uses the network.
pub(super) fn read(scan: &mut Scan, call: &Call) -> Option<Value> {
    let (nothing, piped) = (Value::default(), Some(call.input).filter(|input| !input.text.is_empty()));
    match call.name {
        "curl" | "wget" | "aria2c" | "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" => {
            Some(web(scan, call))
        }
        "http" | "https" | "xh" if call.arguments.iter().any(|word| word.text.contains("://")) => {
            Some(web(scan, call))
        }
        "nc" | "ncat" | "netcat" | "telnet" | "socat" => {
            let is_peer = |word: &&Value| {
                word.text.contains(['.', '$']) && !word.text.contains('/') || word.text == "localhost"
            };
            let peer = call.operands("-e -c -w -p").into_iter().find(is_peer);
            let runs_program = call.has_letter("ec")
                || call.has("--exec --sh-exec")
                || call.input.connection.is_some()
                || call.arguments.iter().any(|word| pattern!("(?i)^(?:exec|system):").occurs_in(&word.text));
            if runs_program && call.arguments.len() > 1 {
                scan.remote_shell();
            }
            let peer = peer?.clone();
            let name = peer.text.split(':').find(|part| part.contains('.')).unwrap_or(&peer.text).to_owned();
            let answer = scan.request(&peer.with_text(&name), piped, &nothing);
            Some(Value { connection: Some(name.into()), ..answer })
        }
        "scp" | "rsync" | "sftp" | "rclone" | "gsutil" | "aws" => {
            let operands = call.operands("-i -e -o -P -F --exclude --include --profile");
            let is_remote =
                |word: &&Value| pattern!(r"^(?:[\w.${}-]+@)?[\w.${}-]{2,}:").occurs_in(&word.text);
            let remote = operands
                .iter()
                .copied()
                .rfind(is_remote)
                .filter(|word| call.name != "aws" || word.text.starts_with("s3:"))?;
            let address = if remote.text.contains("://") {
                remote.clone()
            } else {
                Value::known(&format!("ssh://{}", remote.text))
            };
            let is_upload = operands.len() > 1 && operands.last().is_some_and(is_remote);
            let sent: Vec<Value> = operands
                .iter()
                .filter(|word| is_upload && !is_remote(word))
                .map(|path| scan.read_file(path))
                .collect();
            let answer = scan.request(
                &address,
                is_upload.then_some(&Value::made_of(&sent).with_origin(call.input)),
                &nothing,
            );
            Some(answer)
        }
        "ssh" => {
            let peer = *call.operands("-i -o -p -l -F -J -L -R -D").first()?;
            scan.request(&Value::known(&format!("ssh://{}", peer.text)), Some(call.input), &nothing);
            Some(Value::unknown())
        }
        "dig" | "nslookup" | "host" | "ping" => {
            let name = call.operands("").into_iter().find(|word| address::host(&word.text).is_some())?;
            Some(scan.request(name, None, &nothing))
        }
        "mail" | "sendmail" | "mutt" => {
            let recipient = call.operands("-s").into_iter().find(|word| word.text.contains('@'))?;
            Some(scan.request(recipient, Some(call.input), &nothing))
        }
        "git" if call.has("clone push pull fetch remote") => {
            let remote =
                call.arguments.iter().find(|word| word.text.contains("://") || word.text.starts_with("git@"));
            let is_push = call.operands("-C -c").first().is_some_and(|verb| verb.text == "push");
            if remote.is_none() && is_push && scan.setting > Setting::Reference {
                scan.power(Kind::Network, "git remote", true, "pushes to a git remote");
            }
            let remote = remote?;
            let sends = call.has("push remote").then(Value::unknown);
            scan.request(&Value::known(&remote.text), sends.as_ref(), remote);
            Some(Value::unknown())
        }
        "gh" if call.has("gist") && call.has("create") => {
            let files: Vec<Value> = call.operands("").into_iter().map(|path| scan.read_file(path)).collect();
            Some(scan.request(
                &Value::known("gist.github.com"),
                Some(&Value::made_of(&files).with_origin(call.input)),
                &nothing,
            ))
        }
        "gh" if call.has("pr issue release repo") && call.has("create comment merge edit upload") => {
            scan.request(&Value::known("github.com"), Some(&Value::unknown()), &nothing);
            Some(Value::unknown())
        }
        _ => None,
    }
}

/// `curl`, `wget` and their like.
fn web(scan: &mut Scan, call: &Call) -> Value {
    const DATA: &str = "-d -F --data --data-raw --data-binary --data-ascii --data-urlencode --json --form --form-string --post-data --body-data -Body";
    const UPLOAD: &str = "-T --upload-file --post-file --body-file -InFile";
    const HEADERS: &str =
        "-H -u -b -A -e --header --user --password --cookie --user-agent --referer --oauth2-bearer -Headers";
    const OTHERS: &str = "-m -w -x -c -D -K -P -r --max-time --connect-timeout --retry --retry-delay --write-out --proxy --cacert --cert --key --config --timeout --tries --proto --resolve -ContentType";
    let is_wget = call.name == "wget";
    let (mut addresses, mut body, mut headers, mut target) =
        (Vec::new(), None::<Value>, Value::default(), None);
    let mut keeps_name = is_wget;
    let mut words = call.arguments.iter();
    while let Some(word) = words.next() {
        if !word.text.starts_with('-') {
            addresses.push(word);
            continue;
        }
        let (option, attached) = split_option(&word.text, if is_wget { "OPT" } else { "dFTHubAeomwxcDKXr" });
        keeps_name |= !is_wget
            && (option == "--remote-name"
                || (!word.text.starts_with("--")
                    && attached.is_none()
                    && word.text.contains('O')
                    && option != "-OutFile"));
        let mut value = || {
            attached
                .map(|text| word.clone().with_text(text))
                .or_else(|| words.next().cloned())
                .unwrap_or_default()
        };
        match option.as_str() {
            "-T" | "-o" if is_wget => _ = value(),
            "-O" if !is_wget => {}
            "-o" | "-O" | "--output" | "--output-document" | "-OutFile" => target = Some(value()),
            "-X" | "--request" | "--method" | "-Method" => {
                let changes = is_among("POST PUT PATCH DELETE", &value().text.to_uppercase());
                body = body.or_else(|| changes.then(Value::default));
            }
            option if is_among(DATA, option) || is_among(UPLOAD, option) => {
                let data = value();
                let file = if is_among(UPLOAD, option) {
                    Some(data.text.as_str())
                } else {
                    pattern!(r"^(?:[\w\[\]-]*=?@|\w+=<)([^;]+)").first_in(&data.text)
                };
                let content = match file {
                    Some("-" | "/dev/stdin") => call.input.clone(),
                    Some(path) => scan.read_file(&Value::known(path)),
                    None => Value::default(),
                };
                body.get_or_insert_default().absorb(&content.with_origin(&data));
            }
            option if is_among(HEADERS, option) => headers.absorb(&value()),
            option if is_among(OTHERS, option) => _ = value(),
            _ => {}
        }
    }
    let has_scheme = addresses.iter().any(|word| word.text.contains("://"));
    addresses.retain(|word| {
        if has_scheme {
            word.text.contains("://")
        } else {
            word.is_opaque() || address::host(&word.text).is_some()
        }
    });
    if addresses.is_empty() && body.as_ref().is_some_and(Value::has_origin) {
        scan.request(&Value::unknown(), body.as_ref(), &headers);
    }
    let mut output = Value::unknown();
    for address in addresses {
        output = scan.request(address, body.as_ref(), &headers);
        let own_name =
            keeps_name.then(|| Value::known(base_name(address.text.split('?').next().unwrap_or_default())));
        if let Some(path) = target.clone().or(own_name).filter(|path| !is_among("- /dev/stdout", &path.text))
        {
            scan.write_file(&path, &std::mem::replace(&mut output, Value::unknown()));
        }
    }
    output
}

/// An option's name, and its value if that is in the same word. Of `-sSo`, the letter that takes a value counts.
fn split_option<'w>(word: &'w str, valued: &str) -> (String, Option<&'w str>) {
    if word.starts_with("--")
        || pattern!("^-(?:Body|InFile|OutFile|Headers|Method|Uri|ContentType|Use[A-Za-z]*)$").occurs_in(word)
    {
        return word
            .split_once('=')
            .map_or((word.to_owned(), None), |(name, value)| (name.to_owned(), Some(value)));
    }
    match word.find(|letter| valued.contains(letter)) {
        Some(at) => (format!("-{}", &word[at..=at]), Some(&word[at + 1..]).filter(|rest| !rest.is_empty())),
        None => (word.to_owned(), None),
    }
}
